#include "store/codec.h"

#include <string.h>
#include <xxhash.h>

/* One description of each record serves both directions, so they cannot disagree. */
typedef struct {
    byte_buffer *out; /* NULL when decoding */
    byte_reader in;
    codec_storage *storage;
} codec;

static void number(codec *way, uint64_t *value)
{
    if (way->out) {
        bytes_write_uleb(way->out, *value);
    } else {
        *value = bytes_read_uleb(&way->in);
    }
}

static void optional(codec *way, int64_t *value)
{
    uint64_t stored = *value < 0 ? 0 : (uint64_t)*value + 1;
    number(way, &stored);
    way->in.failed |= stored > INT64_MAX;
    *value = stored > INT64_MAX ? UNKNOWN : (int64_t)stored - 1;
}

static void flag(codec *way, bool *value)
{
    uint64_t stored = *value;
    number(way, &stored);
    *value = stored != 0;
}

static void text(codec *way, const char **value)
{
    if (way->out) {
        bytes_write_text(way->out, *value);
    } else {
        *value = bytes_read_text(&way->in);
    }
}

/* Older streams of the same version lack trailing fields. */
static bool has_ended(const codec *way)
{
    return !way->out && way->in.left == 0;
}

static void added_number(codec *way, uint64_t *value)
{
    if (has_ended(way)) {
        *value = 0;
    } else {
        number(way, value);
    }
}

static void added_text(codec *way, const char **value)
{
    if (has_ended(way)) {
        *value = "";
    } else {
        text(way, value);
    }
}

static void texts(codec *way, record_texts *list, text_views *storage)
{
    uint64_t count = list->count;
    number(way, &count);
    if (way->out) {
        for (size_t i = 0; i < count; i++) {
            bytes_write_text(way->out, list->items[i]);
        }
        return;
    }
    storage->count = 0;
    for (uint64_t i = 0; i < count && !way->in.failed; i++) {
        ARRAY_PUSH(storage, bytes_read_text(&way->in));
    }
    *list = (record_texts){storage->items, storage->count};
}

static void counts(codec *way, frame_counts *list, frame_count_array *storage)
{
    uint64_t count = list->count;
    number(way, &count);
    storage->count = 0;
    uint64_t frame = 0;
    for (uint64_t i = 0; i < count && !way->in.failed; i++) {
        frame_count item = way->out ? list->items[i] : (frame_count){0};
        uint64_t step = item.frame - frame;
        number(way, &step);
        number(way, &item.count);
        item.frame = frame += step;
        if (!way->out) {
            ARRAY_PUSH(storage, item);
        }
    }
    *list = (frame_counts){storage->items, storage->count};
}

static void place(codec *way, job_place *value)
{
    text(way, &value->launcher);
    number(way, &value->job);
    optional(way, &value->rank);
    optional(way, &value->ranks);
    optional(way, &value->local_rank);
    optional(way, &value->local_ranks);
}

static void start_fields(codec *way, start_record *start)
{
    text(way, &start->version);
    number(way, &start->unix_time_ns);
    texts(way, &start->command, &way->storage->command);
    text(way, &start->directory);
    texts(way, &start->environment, &way->storage->environment);
    place(way, &start->place);
    text(way, &start->engine);
    number(way, &start->period_ns);
    text(way, &start->stacks);
    text(way, &start->host);
    text(way, &start->kernel);
    text(way, &start->architecture);
    text(way, &start->cpu_model);
    text(way, &start->online_cpus);
    text(way, &start->allowed_cpus);
    number(way, &start->sve_bits);
    flag(way, &start->keeps_binaries);
    flag(way, &start->samples_kernel);
    texts(way, &start->events, &way->storage->events);
    added_text(way, &start->cpu_identity);
    uint64_t reads_counters = start->reads_counters;
    added_number(way, &reads_counters);
    start->reads_counters = reads_counters != 0;
}

static void module_fields(codec *way, module_record *module)
{
    number(way, &module->kind);
    text(way, &module->path);
    text(way, &module->identity);
    flag(way, &module->is_program);
    number(way, &module->modified_unix_ns);
}

static void frame_fields(codec *way, frame_record *frame)
{
    number(way, &frame->caller_distance);
    number(way, &frame->module);
    number(way, &frame->offset);
}

static void link_fields(codec *way, link_record *link)
{
    number(way, &link->number);
    number(way, &link->frame);
}

static void process_fields(codec *way, process_record *process)
{
    number(way, &process->number);
    optional(way, &process->parent);
    number(way, &process->pid);
    text(way, &process->program);
    place(way, &process->place);
    flag(way, &process->uses_mpi);
}

static void thread_fields(codec *way, thread_record *thread)
{
    number(way, &thread->number);
    number(way, &thread->process);
    number(way, &thread->tid);
    text(way, &thread->name);
    number(way, &thread->start_ns);
    optional(way, &thread->end_ns);
    text(way, &thread->allowed_cpus);
    added_number(way, &thread->sve_bits);
}

static void added_coverage(codec *way, event_coverages *list)
{
    uint64_t count = list->count;
    added_number(way, &count);
    way->in.failed |= count > (uint64_t)EVENT_LIMIT * CORE_TYPE_LIMIT;
    way->storage->coverage.count = 0;
    for (uint64_t i = 0; i < count && !way->in.failed; i++) {
        event_coverage item = way->out ? list->items[i] : (event_coverage){0};
        number(way, &item.event);
        number(way, &item.core);
        text(way, &item.core_name);
        number(way, &item.counted_ns);
        number(way, &item.missed_ns);
        if (!way->out) {
            ARRAY_PUSH(&way->storage->coverage, item);
        }
    }
    *list = (event_coverages){way->storage->coverage.items, way->storage->coverage.count};
}

static void slice_fields(codec *way, slice_record *slice)
{
    number(way, &slice->start_ns);
    number(way, &slice->end_ns);
    number(way, &slice->lost_records);
    number(way, &slice->throttles);
    added_coverage(way, &slice->coverage);
}

static void usage_fields(codec *way, usage_record *usage)
{
    number(way, &usage->thread);
    number(way, &usage->cpu_ns);
    number(way, &usage->preempted_ns);
    number(way, &usage->migrations);
    text(way, &usage->cpus);
    counts(way, &usage->samples, &way->storage->samples);
}

static void counts_fields(codec *way, counts_record *counted)
{
    number(way, &counted->thread);
    number(way, &counted->event);
    counts(way, &counted->counts, &way->storage->counts);
    added_number(way, &counted->core);
    if (has_ended(way)) {
        counted->samples = (frame_counts){0};
    } else {
        counts(way, &counted->samples, &way->storage->samples);
    }
}

static void note_fields(codec *way, note_record *note)
{
    text(way, &note->code);
    text(way, &note->message);
}

static void end_fields(codec *way, end_record *end)
{
    optional(way, &end->exit_code);
    optional(way, &end->signal);
    optional(way, &end->waited_cpu_ns);
    number(way, &end->recorder_cpu_ns);
}

static void part_fields(codec *way, part_record *part)
{
    number(way, &part->kind);
    optional(way, &part->number);
    number(way, &part->bytes);
    text(way, &part->cpus);
    text(way, &part->remark);
}

/* Each loop has the same number of fields, which a later release may raise. */
static void nests_fields(codec *way, nests_record *nests)
{
    enum { LEAST = 35, KNOWN = sizeof(nest_loop) / sizeof(uint64_t) };
    uint64_t width = KNOWN;
    uint64_t count = nests->count;
    number(way, &nests->thread);
    number(way, &width);
    number(way, &count);
    way->in.failed |= width < LEAST || count > NEST_LIMIT;
    way->storage->loops.count = 0;
    for (uint64_t i = 0; i < count && !way->in.failed; i++) {
        nest_loop loop = way->out ? nests->loops[i] : (nest_loop){0};
        uint64_t numbers[KNOWN + 1] = {0};
        memcpy(numbers, &loop, sizeof loop);
        for (uint64_t j = 0; j < width && !way->in.failed; j++) {
            number(way, &numbers[j < KNOWN ? j : KNOWN]);
        }
        if (!way->out) {
            memcpy(&loop, numbers, sizeof loop);
            ARRAY_PUSH(&way->storage->loops, loop);
        }
    }
    nests->loops = way->storage->loops.items;
    nests->count = way->storage->loops.count;
}

static void fields(codec *way, record *any)
{
    switch (any->kind) {
    case RECORD_START:
        start_fields(way, &any->start);
        break;
    case RECORD_MODULE:
        module_fields(way, &any->module);
        break;
    case RECORD_FRAME:
        frame_fields(way, &any->frame);
        break;
    case RECORD_LINK:
        link_fields(way, &any->link);
        break;
    case RECORD_PROCESS:
        process_fields(way, &any->process);
        break;
    case RECORD_THREAD:
        thread_fields(way, &any->thread);
        break;
    case RECORD_SLICE:
        slice_fields(way, &any->slice);
        break;
    case RECORD_USAGE:
        usage_fields(way, &any->usage);
        break;
    case RECORD_COUNTS:
        counts_fields(way, &any->counts);
        break;
    case RECORD_NOTE:
        note_fields(way, &any->note);
        break;
    case RECORD_END:
        end_fields(way, &any->end);
        break;
    case RECORD_PART:
        part_fields(way, &any->part);
        break;
    case RECORD_NESTS:
        nests_fields(way, &any->nests);
        break;
    case RECORD_KIND_LIMIT:
        break;
    }
}

void codec_encode(const record *source, byte_buffer *bytes)
{
    record copy = *source;
    codec_storage unused = {0};
    fields(&(codec){.out = bytes, .storage = &unused}, &copy);
}

bool codec_decode(const uint8_t *bytes, size_t size, record *decoded, codec_storage *storage)
{
    codec way = {.in = bytes_reader(bytes, size), .storage = storage};
    fields(&way, decoded);
    return !way.in.failed;
}

void codec_storage_free(codec_storage *storage)
{
    ARRAY_FREE(&storage->command);
    ARRAY_FREE(&storage->environment);
    ARRAY_FREE(&storage->events);
    ARRAY_FREE(&storage->samples);
    ARRAY_FREE(&storage->counts);
    ARRAY_FREE(&storage->coverage);
    ARRAY_FREE(&storage->loops);
}

uint32_t codec_checksum(const uint8_t *header, const uint8_t *payload, size_t size)
{
    byte_reader checked = bytes_reader(header, CHUNK_CHECKED_SIZE);
    return (uint32_t)XXH64(payload, size, bytes_read_fixed(&checked, CHUNK_CHECKED_SIZE));
}
