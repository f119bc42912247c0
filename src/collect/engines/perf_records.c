#include "collect/engines/perf_records.h"

#include <time.h>

enum {
    WORD = 8,
    BUILD_ID_FIELD_SIZE = 20,
};

struct perf_event_attr perf_clock_attributes(const engine_options *options)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = options->period_ns,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .read_format = PERF_FORMAT_LOST,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .context_switch = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
    };
}

bool perf_drop_feature(struct perf_event_attr *attributes)
{
    if (attributes->read_format & PERF_FORMAT_LOST) { /* Linux 6.0 */
        attributes->read_format = 0;
        return true;
    }
    if (attributes->build_id) { /* Linux 5.12 */
        attributes->build_id = 0;
        return true;
    }
    return false;
}

size_t perf_sample_size(const struct perf_event_attr *attributes)
{
    return WORD * (1 + (size_t)__builtin_popcountll(attributes->sample_type));
}

/* A sample has its time in its fourth word, and every other record in its last. */
uint64_t perf_record_time(const perf_ring *ring, uint64_t position)
{
    struct perf_event_header header = perf_ring_header(ring, position);
    uint64_t offset = header.type == PERF_RECORD_SAMPLE ? 3 * WORD : header.size - WORD;
    return perf_ring_word(ring, position + offset);
}

static pid_t read_id(byte_reader *body)
{
    return (pid_t)bytes_read_fixed(body, 4);
}

static void read_thread(byte_reader *body, event *decoded)
{
    decoded->pid = read_id(body);
    decoded->tid = read_id(body);
}

static void read_sample(byte_reader *body, event *decoded)
{
    decoded->kind = EVENT_SAMPLE;
    decoded->sample = (sample_event){.address = bytes_read_fixed(body, WORD)};
    read_thread(body, decoded);
}

static void read_map(byte_reader *body, bool has_build_id, event *decoded)
{
    decoded->kind = EVENT_MAP;
    read_thread(body, decoded);
    map_event *map = &decoded->map;
    *map = (map_event){0};
    map->start = bytes_read_fixed(body, WORD);
    map->length = bytes_read_fixed(body, WORD);
    map->offset = bytes_read_fixed(body, WORD);
    if (has_build_id) {
        size_t size = bytes_read_fixed(body, 4) & 0xff;
        map->build_id_size = size <= BUILD_ID_FIELD_SIZE ? size : 0;
        map->build_id = bytes_read_span(body, BUILD_ID_FIELD_SIZE);
    } else {
        bytes_read_span(body, WORD); /* the device, which stat() gives differently on btrfs */
        map->inode = bytes_read_fixed(body, WORD);
        map->inode_generation = bytes_read_fixed(body, WORD);
    }
    bytes_read_span(body, WORD); /* protection and flags */
    map->path = bytes_read_text(body);
}

static void read_task(byte_reader *body, event_kind kind, event *decoded)
{
    decoded->kind = kind;
    decoded->pid = read_id(body);
    decoded->parent.pid = read_id(body);
    decoded->tid = read_id(body);
    decoded->parent.tid = read_id(body);
}

bool perf_record_decode(struct perf_event_header header, byte_reader body, event *decoded)
{
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        read_sample(&body, decoded);
        break;
    case PERF_RECORD_MMAP2:
        read_map(&body, header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID, decoded);
        break;
    case PERF_RECORD_COMM:
        decoded->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_RENAME;
        read_thread(&body, decoded);
        decoded->name = bytes_read_text(&body);
        break;
    case PERF_RECORD_FORK:
        read_task(&body, EVENT_FORK, decoded);
        break;
    case PERF_RECORD_EXIT:
        read_task(&body, EVENT_EXIT, decoded);
        break;
    case PERF_RECORD_SWITCH:
        decoded->kind =
            header.misc & PERF_RECORD_MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
        read_thread(&body, decoded);
        break;
    case PERF_RECORD_LOST:
        decoded->kind = EVENT_LOST;
        bytes_read_span(&body, WORD);
        decoded->lost = bytes_read_fixed(&body, WORD);
        break;
    case PERF_RECORD_THROTTLE:
        decoded->kind = EVENT_THROTTLE;
        break;
    default:
        return false;
    }
    return !body.failed;
}
