#include "collect/engines/perf_records.h"

#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/engines/perf_registers.h"

enum {
    WORD = 8,
    READ_FORMAT_LOST = 1 << 4, /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */
    BUILD_ID_FIELD_SIZE = 20,
    /* A record holds less than 64 KiB, with the registers and the chain. */
    LARGEST_COPY = 62 << 10,
    SMALLEST_COPY = 4 << 10,
    /* Enough for the innermost frames that have yet to set their frame pointer, or never do. */
    FRAME_POINTER_COPY = 512,
    /* A ring holds the samples of this long, so the recorder can be late by most of it. */
    RING_SPAN_MS = 40,
    /* At this rate and above, the recorder has much work of its own to be late with. */
    HIGH_RATE_HZ = 4000,
    HIGH_RATE_SPAN_MS = 80,
    FEWEST_SAMPLES = 16,
};

static const uint64_t COMMON_FIELDS =
    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;

static struct perf_event_attr common_attributes(void)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_type = COMMON_FIELDS,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

struct perf_event_attr perf_clock_attributes(const engine_options *options)
{
    struct perf_event_attr clock = common_attributes();
    clock.type = PERF_TYPE_SOFTWARE;
    clock.config = PERF_COUNT_SW_CPU_CLOCK;
    clock.sample_period = options->period_ns;
    clock.read_format |= READ_FORMAT_LOST;
    clock.mmap = clock.mmap2 = clock.build_id = 1;
    clock.comm = clock.comm_exec = clock.task = clock.context_switch = 1;
    clock.watermark = 1;
    clock.sample_type |= PERF_SAMPLE_REGS_USER;
    clock.sample_regs_user = perf_registers_mask(options->stacks != STACKS_OFF);
    if (options->stacks != STACKS_OFF) {
        clock.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
        clock.exclude_callchain_kernel = 1;
    }
    return clock;
}

/* The kernel stops copying where the stack ends, so a large copy costs room more than time. */
uint32_t perf_copy_size(const engine_options *options, size_t ring_size)
{
    if (options->stacks != STACKS_DWARF) {
        return options->stacks == STACKS_FP ? FRAME_POINTER_COPY : 0;
    }
    uint64_t span_ms =
        options->period_ns > NS_PER_S / HIGH_RATE_HZ ? RING_SPAN_MS : HIGH_RATE_SPAN_MS;
    uint64_t samples = span_ms * NS_PER_MS / options->period_ns;
    uint64_t size = ring_size / (samples > FEWEST_SAMPLES ? samples : FEWEST_SAMPLES) / WORD * WORD;
    return size < SMALLEST_COPY  ? SMALLEST_COPY
           : size > LARGEST_COPY ? LARGEST_COPY
                                 : (uint32_t)size;
}

struct perf_event_attr perf_counter_attributes(void)
{
    struct perf_event_attr counter = common_attributes();
    counter.sample_type |= PERF_SAMPLE_PERIOD;
    counter.exclude_kernel = 1;
    return counter;
}

void perf_ask_vector_length(struct perf_event_attr *counter)
{
    enum { ARM64_VG = 46 }; /* PERF_REG_ARM64_VG, which older headers lack */
    counter->sample_type |= PERF_SAMPLE_REGS_USER;
    counter->sample_regs_user = UINT64_C(1) << ARM64_VG;
}

bool perf_drop_feature(struct perf_event_attr *attributes)
{
    if (attributes->read_format & READ_FORMAT_LOST) { /* Linux 6.0 */
        attributes->read_format &= ~(uint64_t)READ_FORMAT_LOST;
        return true;
    }
    if (attributes->build_id) { /* Linux 5.12 */
        attributes->build_id = 0;
        return true;
    }
    return false;
}

size_t perf_sample_size(const struct perf_event_attr *attributes, uint32_t copy_size)
{
    size_t chain = attributes->sample_type & PERF_SAMPLE_CALLCHAIN ? PERF_MAX_STACK_DEPTH + 1 : 0;
    size_t words = 2 + (size_t)__builtin_popcountll(attributes->sample_type) + chain +
                   (size_t)__builtin_popcountll(attributes->sample_regs_user);
    return WORD * words + copy_size;
}

bool perf_read(int fd, perf_reading *reading)
{
    uint64_t words[3] = {0}; /* the count comes first */
    ssize_t size = read(fd, words, sizeof words);
    *reading = (perf_reading){words[1], words[2], size == sizeof words};
    return size >= (ssize_t)2 * WORD;
}

/* A sample has its time in its fourth word, and every other record in its last but one. */
uint64_t perf_record_time(const perf_ring *ring, uint64_t position)
{
    struct perf_event_header header = perf_ring_header(ring, position);
    uint64_t offset = header.type == PERF_RECORD_SAMPLE ? 3 * WORD : header.size - 2 * WORD;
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

/* The chain starts with a mark for user space and with the sampled address itself. */
static byte_reader read_chain(byte_reader *body)
{
    uint64_t size = bytes_read_fixed(body, WORD) * WORD;
    byte_reader chain = bytes_reader(bytes_read_span(body, size), size);
    bytes_read_span(&chain, (uint64_t)2 * WORD);
    return chain;
}

/* False for a thread that has no user state, as during its exit. */
static bool read_user_state(perf_decoder *decoder, byte_reader *body, sample_event *sample)
{
    const struct perf_event_attr *clock = decoder->clock;
    if (clock->sample_type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain = read_chain(body);
    }
    uint64_t abi = bytes_read_fixed(body, WORD);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) {
        return false;
    }
    perf_registers_read(body, clock->sample_regs_user, &decoder->frame);
    sample->frame = &decoder->frame;
    sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    sample->stack_address = decoder->frame.values[unwind_stack_register(ISA_NATIVE)];
    uint64_t room = clock->sample_type & PERF_SAMPLE_STACK_USER ? bytes_read_fixed(body, WORD) : 0;
    if (room) {
        sample->stack = bytes_read_span(body, room);
        sample->stack_size = bytes_read_fixed(body, WORD);
    }
    return sample->stack_size <= room;
}

static bool read_sample(perf_decoder *decoder, uint16_t misc, byte_reader *body, event *decoded)
{
    process_address address = bytes_read_fixed(body, WORD);
    read_thread(body, decoded);
    bytes_read_span(body, WORD); /* the time */
    uint32_t counter = index_map_get(decoder->counter_by_id, bytes_read_fixed(body, WORD), 0);
    if (counter != NO_INDEX) {
        decoded->kind = EVENT_COUNT;
        decoded->count = (count_event){counter, bytes_read_fixed(body, WORD), .address = address};
        if (body->left && bytes_read_fixed(body, WORD) == PERF_SAMPLE_REGS_ABI_64) {
            decoded->count.sve_bits = (uint32_t)bytes_read_fixed(body, WORD) * 64;
        }
        return true;
    }
    decoded->kind = EVENT_SAMPLE;
    decoded->sample = (sample_event){.is_in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                                     PERF_RECORD_MISC_KERNEL};
    return read_user_state(decoder, body, &decoded->sample);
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

bool perf_record_decode(perf_decoder *decoder, struct perf_event_header header, byte_reader body,
                        event *decoded)
{
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return read_sample(decoder, header.misc, &body, decoded) && !body.failed;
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
        decoded->is_preempted = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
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
