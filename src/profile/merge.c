/* Reads the streams one at a time, turning each one's own numbers into the profile's. */

#include "base/clock.h"
#include "profile/passes.h"
#include "store/stream_reader.h"

enum { NOTE_LIMIT = 100 };

/* A year. No sum of such times can overflow. */
static const uint64_t TIME_LIMIT_NS = NS_PER_S * 86400 * 366;

typedef ARRAY(uint32_t) index_list;

/* What one stream's numbers mean in the profile. */
typedef struct {
    const char *path;
    bool has_started;
    uint32_t sve_bits;
    size_t first_process;
    size_t first_thread;
    index_list modules;
    index_list frames;
    index_list thread_counts; /* for each of its processes */
    index_map samples_by_thread_and_frame;
} stream_state;

typedef struct {
    profile *loaded;
    index_map module_by_identity;
    index_map site_by_place;
    index_map frame_by_caller_and_site;
    stream_state stream;
} merger;

static const char *keep(merger *self, const char *text)
{
    return text_pool_add(&self->loaded->texts, text);
}

static bool keep_place(merger *self, const job_place *place, job_place *kept)
{
    *kept = *place;
    kept->launcher = keep(self, place->launcher);
    return place->rank < NUMBER_SET_LIMIT && place->ranks <= NUMBER_SET_LIMIT;
}

static bool merge_start(merger *self, const start_record *start)
{
    profile *loaded = self->loaded;
    profile_recorder recorder = {
        .path = keep(self, self->stream.path),
        .node = keep(self, start->host),
        .engine = keep(self, start->engine),
        .allowed_cpus = keep(self, start->allowed_cpus),
        .period_s = clock_seconds(start->period_ns),
        .has_stacks = !text_equal(start->stacks, "off"),
    };
    if (!keep_place(self, &start->place, &recorder.place) || start->period_ns == 0 ||
        start->period_ns > TIME_LIMIT_NS) {
        return false;
    }
    for (size_t i = 0; loaded->recorders.count == 0 && i < start->command.count; i++) {
        text_list_add(&loaded->command, start->command.items[i]);
    }
    ARRAY_PUSH(&loaded->recorders, recorder);
    loaded->keeps_binaries |= start->keeps_binaries;
    self->stream.has_started = true;
    self->stream.sve_bits = (uint32_t)start->sve_bits;
    return true;
}

static const char *module_name(merger *self, const module_record *module)
{
    switch (module->kind) {
    case MODULE_FILE:
        return keep(self, text_base_name(module->path));
    case MODULE_ANONYMOUS:
        return "[anonymous]";
    default:
        return NULL;
    }
}

/* One build is one module, on any node and under any name. */
static bool merge_module(merger *self, const module_record *module)
{
    profile *loaded = self->loaded;
    const char *identity = *module->identity ? keep(self, module->identity) : NULL;
    const char *path = keep(self, module->path);
    uint32_t fresh = (uint32_t)loaded->modules.count;
    uint32_t index = index_map_intern(&self->module_by_identity,
                                      (uintptr_t)(identity ? identity : path), module->kind, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&loaded->modules,
                   (profile_module){.kind = (module_kind)module->kind,
                                    .name = module_name(self, module),
                                    .path = path,
                                    .identity = identity,
                                    .sources.built_unix_ns = module->modified_unix_ns,
                                    .sve_bits = self->stream.sve_bits});
    }
    loaded->modules.items[index].is_program |= module->is_program;
    ARRAY_PUSH(&self->stream.modules, index);
    return true;
}

static bool merge_frame(merger *self, const frame_record *frame)
{
    profile *loaded = self->loaded;
    index_list *frames = &self->stream.frames;
    if (frame->module >= self->stream.modules.count || frame->caller_distance > frames->count) {
        return false;
    }
    uint32_t module = self->stream.modules.items[frame->module];
    uint32_t fresh = (uint32_t)loaded->sites.count;
    uint32_t site = index_map_intern(&self->site_by_place, frame->offset, module, fresh);
    if (site == fresh) {
        ARRAY_PUSH(&loaded->sites, (profile_site){module, frame->offset, 0, NO_INDEX, NO_INDEX});
    }
    uint32_t caller =
        frame->caller_distance ? frames->items[frames->count - frame->caller_distance] : NO_INDEX;
    fresh = (uint32_t)loaded->frames.count;
    uint32_t index = index_map_intern(&self->frame_by_caller_and_site, caller, site, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&loaded->frames, (profile_frame){caller, site});
    }
    ARRAY_PUSH(frames, index);
    return true;
}

static bool merge_process(merger *self, const process_record *described)
{
    profile *loaded = self->loaded;
    size_t first = self->stream.first_process;
    job_place place;
    if (described->number > loaded->processes.count - first ||
        described->parent >= (int64_t)described->number ||
        !keep_place(self, &described->place, &place)) {
        return false;
    }
    if (first + described->number == loaded->processes.count) {
        ARRAY_PUSH(&loaded->processes,
                   (profile_process){.recorder = (uint32_t)loaded->recorders.count - 1});
        ARRAY_PUSH(&self->stream.thread_counts, 0);
    }
    profile_process *process = &loaded->processes.items[first + described->number];
    process->parent =
        described->parent == UNKNOWN ? NO_INDEX : (uint32_t)(first + (size_t)described->parent);
    process->pid = (int64_t)described->pid;
    process->program = keep(self, described->program);
    process->place = place;
    process->uses_mpi = described->uses_mpi;
    return true;
}

static bool merge_thread(merger *self, const thread_record *described)
{
    profile *loaded = self->loaded;
    stream_state *stream = &self->stream;
    if (described->number > loaded->threads.count - stream->first_thread ||
        described->process >= stream->thread_counts.count) {
        return false;
    }
    if (stream->first_thread + described->number == loaded->threads.count) {
        uint32_t ordinal = stream->thread_counts.items[described->process]++;
        ARRAY_PUSH(&loaded->threads, (profile_thread){.process = (uint32_t)(stream->first_process +
                                                                            described->process),
                                                      .ordinal = ordinal});
    }
    profile_thread *thread = &loaded->threads.items[stream->first_thread + described->number];
    thread->tid = (int64_t)described->tid;
    thread->name = keep(self, described->name);
    thread->start_ns = described->start_ns;
    thread->end_ns = described->end_ns;
    return true;
}

static bool merge_slice(merger *self, const slice_record *slice)
{
    profile_recorder *recorder = ARRAY_LAST(&self->loaded->recorders);
    if (slice->end_ns < slice->start_ns || slice->end_ns > TIME_LIMIT_NS) {
        return false;
    }
    recorder->wall_ns = slice->end_ns;
    recorder->lost_records += slice->lost_records;
    recorder->throttles += slice->throttles;
    return true;
}

static void add_samples(merger *self, uint64_t thread_number, uint32_t frame, uint32_t count)
{
    profile_thread *thread =
        &self->loaded->threads.items[self->stream.first_thread + thread_number];
    index_map *known = &self->stream.samples_by_thread_and_frame;
    uint32_t index = index_map_get(known, thread_number, frame);
    if (index == NO_INDEX || thread->samples.items[index].count > UINT32_MAX - count) {
        index = (uint32_t)thread->samples.count;
        index_map_put(known, thread_number, frame, index);
        ARRAY_PUSH(&thread->samples, (profile_samples){frame, 0});
    }
    thread->samples.items[index].count += count;
    thread->sample_count += count;
}

static bool merge_usage(merger *self, const usage_record *usage)
{
    profile *loaded = self->loaded;
    const stream_state *stream = &self->stream;
    if (usage->thread >= loaded->threads.count - stream->first_thread ||
        usage->cpu_ns > TIME_LIMIT_NS) {
        return false;
    }
    for (size_t i = 0; i < usage->samples.count; i++) {
        const frame_count *samples = &usage->samples.items[i];
        if (samples->frame >= stream->frames.count || samples->count > UINT32_MAX) {
            return false;
        }
        add_samples(self, usage->thread, stream->frames.items[samples->frame],
                    (uint32_t)samples->count);
    }
    profile_thread *thread = &loaded->threads.items[stream->first_thread + usage->thread];
    thread->cpu_ns += usage->cpu_ns;
    loaded->processes.items[thread->process].cpu_ns += usage->cpu_ns;
    thread->migrations += usage->migrations;
    return !*usage->new_cpus || number_set_parse(&thread->cpus, usage->new_cpus);
}

/* The kernel goes on working for a thread after its last event, to free its memory. That time is
 * known only as a sum, from rusage, and goes to the first thread as time with no samples. */
static bool merge_end(merger *self, const end_record *end)
{
    profile *loaded = self->loaded;
    profile_recorder *recorder = ARRAY_LAST(&loaded->recorders);
    recorder->has_ended = true;
    recorder->end = *end;
    uint64_t counted_ns = 0;
    for (size_t i = self->stream.first_process; i < loaded->processes.count; i++) {
        counted_ns += loaded->processes.items[i].cpu_ns;
    }
    if (loaded->threads.count > self->stream.first_thread && end->waited_cpu_ns > 0 &&
        (uint64_t)end->waited_cpu_ns > counted_ns) {
        profile_thread *first = &loaded->threads.items[self->stream.first_thread];
        first->cpu_ns += (uint64_t)end->waited_cpu_ns - counted_ns;
    }
    return end->exit_code <= UINT8_MAX && end->signal <= UINT8_MAX;
}

static bool merge_note(merger *self, const note_record *note)
{
    if (self->loaded->warnings.count < NOTE_LIMIT) {
        profile_warn(self->loaded, note->code, "%s", note->message);
    }
    return true;
}

static bool merge_record(void *context, const record *next)
{
    merger *self = context;
    if (self->stream.has_started == (next->kind == RECORD_START)) {
        return false;
    }
    switch (next->kind) {
    case RECORD_START:
        return merge_start(self, &next->start);
    case RECORD_MODULE:
        return merge_module(self, &next->module);
    case RECORD_FRAME:
        return merge_frame(self, &next->frame);
    case RECORD_PROCESS:
        return merge_process(self, &next->process);
    case RECORD_THREAD:
        return merge_thread(self, &next->thread);
    case RECORD_SLICE:
        return merge_slice(self, &next->slice);
    case RECORD_USAGE:
        return merge_usage(self, &next->usage);
    case RECORD_NOTE:
        return merge_note(self, &next->note);
    case RECORD_END:
        return merge_end(self, &next->end);
    default:
        return true;
    }
}

static bool merge_stream(merger *self, const char *path, error *err)
{
    profile *loaded = self->loaded;
    self->stream = (stream_state){.path = path,
                                  .first_process = loaded->processes.count,
                                  .first_thread = loaded->threads.count};
    stream_outcome outcome = stream_read(path, merge_record, self, err);
    if (outcome == STREAM_DAMAGED) {
        loaded->is_complete = false;
        profile_warn(loaded, "damaged-stream",
                     "%s, and is read only up to there. Copy the experiment again if you can",
                     err->message);
        error_clear(err);
    }
    ARRAY_FREE(&self->stream.modules);
    ARRAY_FREE(&self->stream.frames);
    ARRAY_FREE(&self->stream.thread_counts);
    index_map_free(&self->stream.samples_by_thread_and_frame);
    return outcome != STREAM_REFUSED;
}

bool profile_merge_streams(profile *loaded, const text_list *paths, error *err)
{
    merger self = {.loaded = loaded};
    loaded->is_complete = true;
    bool is_read = true;
    for (size_t i = 0; is_read && i < paths->count; i++) {
        is_read = merge_stream(&self, paths->items[i], err);
    }
    index_map_free(&self.module_by_identity);
    index_map_free(&self.site_by_place);
    index_map_free(&self.frame_by_caller_and_site);
    if (is_read && loaded->threads.count == 0) {
        return !loaded->is_complete
                   ? error_set(err, "%s", ARRAY_LAST(&loaded->warnings)->message)
                   : error_set(err,
                               "nothing was recorded yet in %s. The run is still starting, or was "
                               "killed in its first moments",
                               loaded->directory);
    }
    return is_read;
}
