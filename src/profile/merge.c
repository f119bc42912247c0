/* Turns each stream's own numbers into the profile's, one stream at a time, while other threads
 * read and unpack the next ones. */

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "machine/host.h"
#include "profile/counting.h"
#include "profile/limits.h"
#include "profile/passes.h"
#include "profile/stack_merger.h"
#include "store/stream_reader.h"

enum { NOTE_LIMIT = 100 };
enum { VARIABLE_LIMIT = 256, PART_LIMIT = 1 << 16 }; /* for each recorder */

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
    index_list events;
    count_scales scales; /* of the latest slice */
    bool has_slice;
    bool is_selected;         /* the latest slice */
    index_list thread_counts; /* for each of its processes */
    index_map samples_by_thread_and_frame;
    index_map counts_by_thread_and_frame;
} stream_state;

typedef struct {
    profile *loaded;
    const profile_options *options;
    const text_list *paths;
    error *failure;
    stack_merger *stacks;
    uint64_t recorded_until_ns;
    stream_state stream;
    allowance room;
    error excess; /* the limit that was passed */
} merger;

static const char *keep(merger *self, const char *text)
{
    return text_pool_add(&self->loaded->texts, text);
}

static job_place keep_place(merger *self, job_place place)
{
    place.launcher = keep(self, place.launcher);
    return place;
}

/* The name of an event, or of a type of core, becomes a key in JSON and CSV. */
static bool is_plain_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length && name[length] && strchr("_-.:=", name[length]))) {
        length++;
    }
    return length > 0 && !name[length];
}

static bool merge_events(merger *self, record_texts names, profile_recorder *recorder)
{
    text_list *known = &self->loaded->events;
    for (size_t i = 0; i < names.count; i++) {
        uint32_t index = 0;
        while (index < known->count && !text_equal(known->items[index], names.items[i])) {
            index++;
        }
        if (index == EVENT_LIMIT || !is_plain_name(names.items[i])) {
            return false;
        }
        if (index == known->count) {
            text_list_add(known, names.items[i]);
        }
        ARRAY_PUSH(&self->stream.events, index);
        recorder->events |= 1U << index;
    }
    return true;
}

/* A stream with no identity may still come from a CPU like this machine's. */
static cpu_kind recorded_cpu(const start_record *start)
{
    if (*start->cpu_identity) {
        return cpu_from_identity(start->cpu_identity, (uint32_t)start->sve_bits);
    }
    char *own_model = host_cpu_model();
    char *own_identity = text_equal(own_model, start->cpu_model) ? cpu_identity_of_host() : NULL;
    cpu_kind kind = cpu_from_identity(own_identity, (uint32_t)start->sve_bits);
    free(own_identity);
    free(own_model);
    return kind;
}

static bool merge_start(merger *self, const start_record *start)
{
    profile *loaded = self->loaded;
    profile_recorder recorder = {
        .path = keep(self, self->stream.path),
        .node = keep(self, start->host),
        .engine = keep(self, start->engine),
        .allowed_cpus = keep(self, start->allowed_cpus),
        .online_cpus = keep(self, start->online_cpus),
        .cpu_model = keep(self, start->cpu_model),
        .cpu_identity = keep(self, start->cpu_identity),
        .kernel = keep(self, start->kernel),
        .architecture = keep(self, start->architecture),
        .cpu = recorded_cpu(start),
        .place = keep_place(self, start->place),
        .samples_kernel = start->samples_kernel,
        .reads_counters = start->reads_counters,
        .period_s = clock_seconds(start->period_ns),
        .has_stacks = !text_equal(start->stacks, "off"),
        .first_thread = self->stream.first_thread,
    };
    if (start->period_ns == 0 || start->period_ns > TIME_LIMIT_NS ||
        !merge_events(self, start->events, &recorder)) {
        return false;
    }
    for (size_t i = 0; loaded->recorders.count == 0 && i < start->command.count; i++) {
        text_list_add(&loaded->command, start->command.items[i]);
    }
    for (size_t i = 0; i < start->environment.count && i < VARIABLE_LIMIT; i++) {
        ARRAY_PUSH(&recorder.variables, keep(self, start->environment.items[i]));
    }
    ARRAY_PUSH(&loaded->recorders, recorder);
    loaded->keeps_binaries |= start->keeps_binaries;
    self->stream.has_started = true;
    self->stream.sve_bits = (uint32_t)start->sve_bits;
    return true;
}

static bool merge_process(merger *self, const process_record *described)
{
    profile *loaded = self->loaded;
    size_t first = self->stream.first_process;
    if (described->number > loaded->processes.count - first ||
        described->parent >= (int64_t)described->number) {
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
    process->place = keep_place(self, described->place);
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
    thread->end_ns = described->end_ns == UNKNOWN ? UINT64_MAX : (uint64_t)described->end_ns;
    thread->allowed_cpus = *described->allowed_cpus ? keep(self, described->allowed_cpus) : NULL;
    thread->sve_bits = described->sve_bits ? described->sve_bits : stream->sve_bits;
    return true;
}

static bool has_plain_cores(const slice_record *slice)
{
    bool is_plain = true;
    for (size_t i = 0; is_plain && i < slice->coverage.count; i++) {
        const char *name = slice->coverage.items[i].core_name;
        is_plain = !*name || is_plain_name(name);
    }
    return is_plain;
}

static bool merge_slice(merger *self, const slice_record *slice)
{
    profile_recorder *recorder = ARRAY_LAST(&self->loaded->recorders);
    if (slice->end_ns < slice->start_ns || slice->end_ns > TIME_LIMIT_NS ||
        !has_plain_cores(slice)) {
        return false;
    }
    const profile_options *options = self->options;
    uint64_t middle_ns = (slice->start_ns + slice->end_ns) / 2;
    self->stream.is_selected =
        middle_ns >= options->from_ns && (!options->to_ns || middle_ns <= options->to_ns);
    self->loaded->is_time_filtered |= !self->stream.is_selected;
    self->recorded_until_ns =
        slice->end_ns > self->recorded_until_ns ? slice->end_ns : self->recorded_until_ns;
    if (self->stream.is_selected) {
        recorder->from_ns = self->stream.has_slice ? recorder->from_ns : slice->start_ns;
        recorder->wall_ns += slice->end_ns - slice->start_ns;
        recorder->lost_records += slice->lost_records;
        recorder->throttles += slice->throttles;
        self->stream.has_slice = true;
    }
    return counting_start_slice(self->loaded, slice, self->stream.is_selected,
                                self->stream.events.items, self->stream.events.count,
                                &self->stream.scales);
}

/* Until the stream's end, the frames here are the stream's own. */
static void add_samples(merger *self, uint64_t thread_number, uint32_t frame, uint32_t count)
{
    profile_thread *thread =
        &self->loaded->threads.items[self->stream.first_thread + thread_number];
    index_map *known = &self->stream.samples_by_thread_and_frame;
    uint32_t fresh = (uint32_t)thread->samples.count;
    uint32_t index = index_map_intern(known, thread_number, frame, fresh);
    if (index != fresh && thread->samples.items[index].count > UINT32_MAX - count) {
        index_map_put(known, thread_number, frame, index = fresh);
    }
    if (index == fresh) {
        ARRAY_PUSH(&thread->samples, (profile_samples){frame, 0});
    }
    thread->samples.items[index].count += count;
    thread->sample_count += count;
}

/* The thread of a record whose frames all exist, or NULL. */
static profile_thread *checked_thread(merger *self, uint64_t number, frame_counts counts)
{
    profile *loaded = self->loaded;
    for (size_t i = 0; i < counts.count; i++) {
        if (!stack_merger_has_frame(self->stacks, counts.items[i].frame)) {
            return NULL;
        }
    }
    size_t first = self->stream.first_thread;
    return number < loaded->threads.count - first ? &loaded->threads.items[first + number] : NULL;
}

static bool merge_usage(merger *self, const usage_record *usage)
{
    profile_thread *thread = checked_thread(self, usage->thread, usage->samples);
    if (!thread || usage->cpu_ns > TIME_LIMIT_NS || usage->preempted_ns > TIME_LIMIT_NS) {
        return false;
    }
    self->loaded->processes.items[thread->process].cpu_ns += usage->cpu_ns;
    if (!self->stream.is_selected) {
        return true;
    }
    for (size_t i = 0; i < usage->samples.count; i++) {
        const frame_count *samples = &usage->samples.items[i];
        if (samples->count > UINT32_MAX) {
            return false;
        }
        add_samples(self, usage->thread, (uint32_t)samples->frame, (uint32_t)samples->count);
    }
    thread->cpu_ns += usage->cpu_ns;
    thread->preempted_ns += usage->preempted_ns;
    thread->migrations += usage->migrations;
    return !*usage->cpus || number_set_parse(&thread->cpus, usage->cpus);
}

static bool merge_counts(merger *self, const counts_record *counted)
{
    profile_thread *thread = checked_thread(self, counted->thread, counted->counts);
    if (!thread || counted->event >= self->stream.events.count || counted->event >= EVENT_LIMIT ||
        counted->core >= CORE_TYPE_LIMIT) {
        return false;
    }
    count_scale scale = self->stream.scales.of[counted->event][counted->core];
    uint32_t event = self->stream.events.items[counted->event];
    for (size_t i = 0; self->stream.is_selected && i < counted->counts.count; i++) {
        const frame_count *next = &counted->counts.items[i];
        uint32_t fresh = (uint32_t)thread->counts.count;
        uint32_t index = index_map_intern(&self->stream.counts_by_thread_and_frame, counted->thread,
                                          next->frame << 32 | scale.core << 16 | event, fresh);
        if (index == fresh) {
            ARRAY_PUSH(&thread->counts, (profile_count){(uint32_t)next->frame, (uint16_t)event,
                                                        .core = (uint16_t)scale.core});
        }
        thread->counts.items[index].count += counting_scale(scale, next->count);
        thread->counts.items[index].samples +=
            i < counted->samples.count ? counted->samples.items[i].count : 0;
    }
    return true;
}

static bool merge_nests(merger *self, const nests_record *nests)
{
    profile_thread *thread = checked_thread(self, nests->thread, (frame_counts){0});
    if (!thread) {
        return false;
    }
    thread->loop_counts.count = 0;
    ARRAY_RESERVE(&thread->loop_counts, nests->count);
    loop_count *counts = thread->loop_counts.items;
    bool is_sound =
        iterations_estimate(nests, ARRAY_LAST(&self->loaded->recorders)->period_s, counts);
    for (size_t i = 0; is_sound && i < nests->count; i++) {
        counts[i].module = stack_merger_module(self->stacks, nests->loops[i].module);
        is_sound = counts[i].module != NO_INDEX;
    }
    thread->loop_counts.count = is_sound ? nests->count : 0;
    return is_sound;
}

/* The kernel goes on working for a thread after its last event, to free its memory. Only the sum
 * of that is known, from rusage. The processes share it by their CPU time, as time with no samples
 * on their first threads. */
static void share_out_remainder(merger *self, uint64_t waited_ns)
{
    profile *loaded = self->loaded;
    uint64_t counted_ns = 0;
    for (size_t i = self->stream.first_process; i < loaded->processes.count; i++) {
        counted_ns += loaded->processes.items[i].cpu_ns;
    }
    double ratio = counted_ns && waited_ns > counted_ns
                       ? (double)(waited_ns - counted_ns) / (double)counted_ns
                       : 0;
    for (size_t i = self->stream.first_thread; i < loaded->threads.count; i++) {
        profile_thread *thread = &loaded->threads.items[i];
        if (thread->ordinal == 0) {
            thread->cpu_ns +=
                (uint64_t)(ratio * (double)profile_process_of(loaded, thread)->cpu_ns);
        }
    }
}

static bool merge_end(merger *self, const end_record *end)
{
    profile_recorder *recorder = ARRAY_LAST(&self->loaded->recorders);
    if (recorder->has_ended || end->exit_code > UINT8_MAX || end->signal > UINT8_MAX) {
        return false;
    }
    recorder->has_ended = true;
    recorder->end = *end;
    if (end->waited_cpu_ns != UNKNOWN && self->stream.is_selected && recorder->from_ns == 0) {
        share_out_remainder(self, (uint64_t)end->waited_cpu_ns);
    }
    return true;
}

static bool merge_note(merger *self, const note_record *note)
{
    if (self->loaded->warnings.count < NOTE_LIMIT) {
        profile_warn(self->loaded, note->code, "%s", note->message);
    }
    return true;
}

static bool merge_part(merger *self, part_record part)
{
    profile_recorder *recorder = ARRAY_LAST(&self->loaded->recorders);
    if (recorder->parts.count == PART_LIMIT) {
        return false;
    }
    part.cpus = keep(self, part.cpus);
    part.remark = keep(self, part.remark);
    ARRAY_PUSH(&recorder->parts, part);
    return true;
}

static bool merge_record(void *context, const record *next)
{
    merger *self = context;
    if (self->stream.has_started == (next->kind == RECORD_START) ||
        !limits_admit_record(self->loaded, next, stack_merger_frame_count(self->stacks),
                             &self->excess)) {
        return false;
    }
    if (self->stream.has_started) {
        ARRAY_LAST(&self->loaded->recorders)->records++;
    }
    switch (next->kind) {
    case RECORD_START:
        return merge_start(self, &next->start);
    case RECORD_MODULE:
        return stack_merger_add_module(self->stacks, &next->module, self->stream.sve_bits);
    case RECORD_FRAME:
        return stack_merger_add_frame(self->stacks, &next->frame);
    case RECORD_LINK:
        return stack_merger_add_link(self->stacks, &next->link);
    case RECORD_PROCESS:
        return merge_process(self, &next->process);
    case RECORD_THREAD:
        return merge_thread(self, &next->thread);
    case RECORD_SLICE:
        return merge_slice(self, &next->slice);
    case RECORD_USAGE:
        return merge_usage(self, &next->usage);
    case RECORD_COUNTS:
        return merge_counts(self, &next->counts);
    case RECORD_NOTE:
        return merge_note(self, &next->note);
    case RECORD_END:
        return merge_end(self, &next->end);
    case RECORD_PART:
        return merge_part(self, next->part);
    case RECORD_NESTS:
        return merge_nests(self, &next->nests);
    default:
        return true;
    }
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static uint32_t resolve_sampled(merger *self, uint32_t own_frame)
{
    uint32_t frame = stack_merger_resolve(self->stacks, own_frame);
    if (self->options->wants_timeline) {
        profile_recorder *recorder = ARRAY_LAST(&self->loaded->recorders);
        while (recorder->frames.count <= own_frame) {
            ARRAY_PUSH(&recorder->frames, frame);
        }
        recorder->frames.items[own_frame] = frame;
    }
    return frame;
}

static void finish_thread(merger *self, profile_thread *thread)
{
    for (size_t i = 0; i < thread->samples.count; i++) {
        uint32_t *frame = &thread->samples.items[i].frame;
        *frame = resolve_sampled(self, *frame);
    }
    for (size_t i = 0; i < thread->counts.count; i++) {
        uint32_t *frame = &thread->counts.items[i].frame;
        *frame = stack_merger_resolve(self->stacks, *frame);
    }
    const profile_recorder *recorder = profile_recorder_of(self->loaded, thread);
    uint64_t to_ns = recorder->from_ns + recorder->wall_ns;
    thread->start_ns = clamp(thread->start_ns, recorder->from_ns, to_ns);
    thread->end_ns = clamp(thread->end_ns, thread->start_ns, to_ns);
}

static bool merge_stream(merger *self, const char *path, const stream_ahead *ahead, error *err)
{
    profile *loaded = self->loaded;
    self->stream = (stream_state){.path = path,
                                  .first_process = loaded->processes.count,
                                  .first_thread = loaded->threads.count};
    stack_merger_start_stream(self->stacks);
    stream_outcome outcome = stream_read_within(path, ahead, &self->room, merge_record, self, err);
    if (outcome == STREAM_DAMAGED) {
        loaded->is_complete = false;
        profile_warn(loaded, "damaged-stream",
                     "%s, and is read only up to there. Copy the experiment again if you can",
                     err->message);
        error_clear(err);
    }
    for (size_t i = self->stream.first_thread; i < loaded->threads.count; i++) {
        finish_thread(self, &loaded->threads.items[i]);
    }
    ARRAY_FREE(&self->stream.events);
    index_map_free(&self->stream.counts_by_thread_and_frame);
    ARRAY_FREE(&self->stream.thread_counts);
    index_map_free(&self->stream.samples_by_thread_and_frame);
    loaded->stored_bytes = self->room.stored;
    if (self->excess.message ||
        !limits_admit_stacks(loaded, stack_merger_depths(self->stacks), &self->excess)) {
        return error_set(err, "%s is beyond the limit of %s", path, self->excess.message);
    }
    return outcome != STREAM_REFUSED;
}

static void *read_ahead(void *context, size_t index)
{
    return stream_read_ahead(((const merger *)context)->paths->items[index]);
}

static void discard(void *ahead)
{
    stream_ahead_free(ahead);
}

static bool merge_next(void *context, size_t index, void *ahead)
{
    merger *self = context;
    progress_show(&self->loaded->meter, "reading streams", index, self->paths->count);
    bool is_read = merge_stream(self, self->paths->items[index], ahead, self->failure);
    stream_ahead_free(ahead);
    return is_read;
}

static bool explain_emptiness(const merger *self, error *err)
{
    const profile *loaded = self->loaded;
    if (self->recorded_until_ns && (self->options->from_ns || self->options->to_ns)) {
        return error_set(err,
                         "--from and --to select nothing: %s has data up to %.2f s, in slices of "
                         "0.1 s or more. Widen the span",
                         loaded->directory, clock_seconds(self->recorded_until_ns));
    }
    for (size_t i = 0; i < loaded->warnings.count; i++) {
        const profile_warning *warning = &loaded->warnings.items[i];
        if (text_equal(warning->code, "damaged-stream") ||
            text_equal(warning->code, NOTE_PHASE_MISSED)) {
            return error_set(err, "%s", warning->message);
        }
    }
    return error_set(err,
                     "nothing was recorded yet in %s. The run is still starting, or was killed in "
                     "its first moments",
                     loaded->directory);
}

bool profile_merge_streams(profile *loaded, const text_list *paths, const profile_options *options,
                           error *err)
{
    merger self = {loaded, options, paths, err, .stacks = stack_merger_new(loaded)};
    loaded->is_complete = true;
    bool is_read =
        parallel_pipeline(paths->count, &(parallel_stages){read_ahead, merge_next, discard}, &self);
    stack_merger_free(self.stacks);
    allowance_free(&self.room);
    error_clear(&self.excess);
    bool has_time = false;
    for (size_t i = 0; i < loaded->threads.count; i++) {
        has_time |= loaded->threads.items[i].end_ns > loaded->threads.items[i].start_ns;
    }
    return is_read && (has_time || explain_emptiness(&self, err));
}
