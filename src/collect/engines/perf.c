/* The perf_event engine: merges the rings of all CPUs into one sequence in time order. Read ring
 * by ring, a sample could come before the mapping that it lies in, or after its replacement. */
#include <poll.h>

#include "base/memory.h"
#include "collect/engines/perf_counters.h"

enum { USUAL_MAP_RECORD_SIZE = 512 };

/* What we know of a ring beyond its content. */
typedef struct {
    uint64_t read_to;
    uint64_t full_at; /* its head when it was found full, or 0 */
    uint64_t last_time_ns;
    uint64_t told_losses;
    bool has_untold_gap;
    bool was_ever_full;
} ring_progress;

typedef struct {
    uint64_t time_ns;
    uint64_t position;
    uint32_t cpu_index;
    bool is_gap;
} queued_record;

typedef struct {
    perf_setup setup;
    perf_counters counters;
    perf_decoder decoder;
    ring_progress *progress;
    struct pollfd *watched; /* one for each CPU, then the caller's */
    ARRAY(queued_record) queue;
    byte_buffer scratch;
} perf_engine;

static void perf_close(void *state)
{
    perf_engine *perf = state;
    perf_counters_close(&perf->counters, &perf->setup);
    perf_setup_close(&perf->setup);
    free(perf->progress);
    free(perf->watched);
    ARRAY_FREE(&perf->queue);
    ARRAY_FREE(&perf->scratch);
    free(perf);
}

static void *perf_open(const engine_options *options, error *err)
{
    perf_engine *perf = memory_new(1, sizeof *perf);
    if (!perf_setup_open(&perf->setup, options, err)) {
        perf_close(perf);
        return NULL;
    }
    size_t count = perf->setup.cpus.count;
    perf->decoder = (perf_decoder){.clock = &perf->setup.attributes,
                                   .counter_by_id = &perf->counters.counter_by_id};
    perf->decoder.frame.vector_granules = (uint8_t)(options->node->sve_bits / 64);
    perf->progress = memory_new(count, sizeof *perf->progress);
    perf->watched = memory_new(count + 1, sizeof *perf->watched);
    for (size_t i = 0; i < count; i++) {
        perf->watched[i] = (struct pollfd){.fd = perf->setup.cpus.items[i].fd, .events = POLLIN};
    }
    return perf;
}

static bool perf_samples_kernel(void *state)
{
    return !((perf_engine *)state)->setup.attributes.exclude_kernel;
}

static bool perf_add_counter(void *state, const char *name, error *err)
{
    perf_engine *perf = state;
    return perf_counters_add(&perf->counters, &perf->setup, name, err);
}

static void perf_read_coverage(void *state, event_handler *handle, void *context)
{
    perf_engine *perf = state;
    perf_counters_read_coverage(&perf->counters, &perf->setup, handle, context);
}

static bool perf_wait(void *state, int fd, int timeout_ms)
{
    perf_engine *perf = state;
    size_t count = perf->setup.cpus.count;
    perf->watched[count] = (struct pollfd){.fd = fd, .events = POLLIN};
    if (poll(perf->watched, count + 1, timeout_ms) <= 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        /* An event with no thread left would end every later wait at once. */
        if (perf->watched[i].revents & (POLLHUP | POLLERR)) {
            perf->watched[i].fd = -1;
        }
    }
    return perf->watched[count].revents != 0;
}

/* The kernel tells of a loss only with the next record that fits, which may never come. */
static uint64_t check_fullness(perf_engine *perf, uint32_t index)
{
    const perf_ring *ring = &perf->setup.cpus.items[index].ring;
    uint64_t head = perf_ring_head(ring);
    size_t needed = perf->setup.cpus.items[index].sample_size + USUAL_MAP_RECORD_SIZE;
    if (head - ring->tail + needed > ring->size) {
        perf->progress[index].full_at = head;
        perf->progress[index].was_ever_full = true;
    }
    return head;
}

static void queue_records(perf_engine *perf, uint32_t index, uint64_t until_ns)
{
    const perf_ring *ring = &perf->setup.cpus.items[index].ring;
    ring_progress *progress = &perf->progress[index];
    uint64_t head = check_fullness(perf, index);
    for (;;) {
        uint64_t position = progress->read_to;
        if (progress->full_at && position >= progress->full_at) {
            progress->full_at = 0;
            ARRAY_PUSH(&perf->queue,
                       (queued_record){progress->last_time_ns, position, index, true});
        }
        if (position >= head || perf_record_time(ring, position) > until_ns) {
            return;
        }
        progress->last_time_ns = perf_record_time(ring, position);
        progress->read_to += perf_ring_header(ring, position).size;
        ARRAY_PUSH(&perf->queue, (queued_record){progress->last_time_ns, position, index, false});
    }
}

static int compare_queued(const void *left, const void *right)
{
    const queued_record *a = left;
    const queued_record *b = right;
    if (a->time_ns != b->time_ns) {
        return COMPARE(a->time_ns, b->time_ns);
    }
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(b->is_gap, a->is_gap);
}

static bool make_event(perf_engine *perf, const queued_record *queued, event *made)
{
    const perf_cpu *cpu = &perf->setup.cpus.items[queued->cpu_index];
    ring_progress *progress = &perf->progress[queued->cpu_index];
    *made = (event){.kind = EVENT_GAP, .time_ns = queued->time_ns, .cpu = cpu->number};
    progress->has_untold_gap = queued->is_gap;
    if (queued->is_gap) {
        return true;
    }
    if (!perf_record_decode(&perf->decoder, perf_ring_header(&cpu->ring, queued->position),
                            perf_ring_body(&cpu->ring, queued->position, &perf->scratch), made)) {
        return false;
    }
    if (made->kind == EVENT_LOST) {
        progress->told_losses += made->lost;
    } else if (made->kind == EVENT_COUNT) {
        made->count.core = perf_counters_core(&perf->counters, made->count.counter, cpu->number);
    }
    return true;
}

/* An event that another depends on was written before that one was timed. Since `until_ns` is past,
 * whatever is handed over here has all its causes handed over too. */
static void perf_drain(void *state, uint64_t until_ns, event_handler *handle, void *context)
{
    perf_engine *perf = state;
    uint32_t count = (uint32_t)perf->setup.cpus.count;
    perf->queue.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        queue_records(perf, i, until_ns);
    }
    ARRAY_SORT(&perf->queue, compare_queued);
    for (size_t i = 0; i < perf->queue.count; i++) {
        event next;
        if (make_event(perf, &perf->queue.items[i], &next)) {
            handle(context, &next);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        check_fullness(perf, i);
        perf_ring_release(&perf->setup.cpus.items[i].ring, perf->progress[i].read_to);
    }
}

static uint64_t perf_untold_losses(void *state)
{
    perf_engine *perf = state;
    uint64_t untold = 0;
    for (size_t i = 0; i < perf->setup.cpus.count; i++) {
        const ring_progress *progress = &perf->progress[i];
        /* Some kernels' count also rises by a few, now and then, while the ring is nearly empty. */
        if (!progress->was_ever_full) {
            continue;
        }
        perf_reading reading;
        if (perf_read(perf->setup.cpus.items[i].fd, &reading) && reading.has_lost) {
            /* Those told include the losses of counted events, which this reading does not. */
            untold +=
                reading.lost > progress->told_losses ? reading.lost - progress->told_losses : 0;
        } else {
            /* An older kernel keeps no count, so this is the least that a full ring can mean. */
            untold += progress->has_untold_gap;
        }
    }
    return untold;
}

const engine PERF_ENGINE = {
    .name = "perf",
    .open = perf_open,
    .samples_kernel = perf_samples_kernel,
    .add_counter = perf_add_counter,
    .read_coverage = perf_read_coverage,
    .wait = perf_wait,
    .drain = perf_drain,
    .untold_losses = perf_untold_losses,
    .close = perf_close,
};
