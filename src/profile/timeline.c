#include "profile/timeline.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "store/stream_reader.h"

typedef struct {
    const profile *loaded;
    const frame_class *classes;
    const timeline_shape *shape;
    float *seconds;
    double *lacking_s; /* by thread: CPU time that no sample has stood for yet */
    /* Of the stream at hand. */
    const profile_recorder *recorder;
    uint64_t records;
    double slice_from_s;
    double slice_to_s;
} timeline_reader;

static void spread(timeline_reader *self, uint32_t lane, uint32_t category, double seconds)
{
    const timeline_shape *shape = self->shape;
    float *steps = self->seconds + (lane * shape->categories + category) * shape->steps;
    double from = (self->slice_from_s - shape->from_s) / shape->step_s;
    double to = (self->slice_to_s - shape->from_s) / shape->step_s;
    for (size_t step = (size_t)fmax(from, 0); step < shape->steps && (double)step < to; step++) {
        double overlap = fmin(to, (double)step + 1) - fmax(from, (double)step);
        steps[step] += (float)(seconds * overlap / (to - from));
    }
}

static void add_usage(timeline_reader *self, const usage_record *usage)
{
    const profile_recorder *recorder = self->recorder;
    size_t thread = recorder->first_thread + usage->thread;
    if (usage->thread >= self->loaded->threads.count - recorder->first_thread ||
        self->shape->lane_of_thread[thread] == NO_INDEX) {
        return;
    }
    uint32_t lane = self->shape->lane_of_thread[thread];
    double *lacking_s = &self->lacking_s[thread];
    *lacking_s += clock_seconds(usage->cpu_ns);
    for (size_t i = 0; i < usage->samples.count; i++) {
        const frame_count *samples = &usage->samples.items[i];
        double seconds = (double)samples->count * recorder->period_s;
        if (samples->frame < recorder->frames.count) {
            spread(self, lane, self->classes[recorder->frames.items[samples->frame]].category,
                   seconds);
            *lacking_s -= seconds;
        }
    }
    /* Up to a period is only waiting for the next sample. */
    if (*lacking_s > recorder->period_s) {
        spread(self, lane, CATEGORY_SYSTEM, *lacking_s - recorder->period_s);
        *lacking_s = recorder->period_s;
    }
}

/* A stream that is still growing is read only as far as the profile has it. */
static bool read_record(void *context, const record *next)
{
    timeline_reader *self = context;
    const profile_recorder *recorder = self->recorder;
    if (self->records++ > recorder->records) {
        return false;
    }
    if (next->kind == RECORD_SLICE) {
        bool is_selected = next->slice.start_ns >= recorder->from_ns &&
                           next->slice.start_ns < recorder->from_ns + recorder->wall_ns;
        self->slice_from_s = clock_seconds(next->slice.start_ns);
        self->slice_to_s = is_selected ? clock_seconds(next->slice.end_ns) : 0;
    } else if (next->kind == RECORD_USAGE && self->slice_to_s > self->slice_from_s) {
        add_usage(self, &next->usage);
    }
    return true;
}

float *timeline_read(const profile *loaded, const frame_class *classes, const timeline_shape *shape)
{
    float *seconds = memory_new(shape->lanes * shape->categories * shape->steps, sizeof *seconds);
    double *lacking_s = memory_new(loaded->threads.count, sizeof *lacking_s);
    allowance room = {0}; /* as in the first pass, so that no stream is refused now */
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        timeline_reader self = {loaded,  classes,   shape,
                                seconds, lacking_s, .recorder = &loaded->recorders.items[i]};
        error ignored = {0}; /* the profile has warned of it */
        stream_read_within(self.recorder->path, NULL, &room, read_record, &self, &ignored);
        error_clear(&ignored);
    }
    allowance_free(&room);
    free(lacking_s);
    return seconds;
}
