#include "collect/ledger.h"

#include "base/clock.h"

/* The scheduler updates its figure for a running thread once a tick, and at least at 100 Hz. */
static const uint64_t LONGEST_TICK_NS = 10 * NS_PER_MS;

void ledger_advance(ledger *thread, uint64_t time_ns)
{
    if (time_ns > thread->since_ns) {
        thread->cpu_ns += thread->is_running ? time_ns - thread->since_ns : 0;
        thread->preempted_ns += thread->is_preempted ? time_ns - thread->since_ns : 0;
        thread->since_ns = time_ns;
    }
}

static void move_to(ledger *thread, uint32_t cpu)
{
    thread->migrations += thread->has_run && thread->cpu != cpu;
    number_set_add(&thread->cpus, cpu);
    thread->has_run = true;
    thread->cpu = cpu;
}

void ledger_running(ledger *thread, uint32_t cpu, uint64_t time_ns)
{
    if (thread->is_polled || (thread->is_running && thread->cpu == cpu)) {
        return;
    }
    /* If we missed its leaving another CPU, we do not know until when it ran there. */
    thread->is_running = false;
    ledger_advance(thread, time_ns);
    move_to(thread, cpu);
    thread->is_running = true;
    thread->is_preempted = false;
}

void ledger_polled(ledger *thread, uint32_t cpu, uint64_t cpu_ns, uint64_t more_preempted_ns)
{
    move_to(thread, cpu);
    thread->is_polled = true;
    thread->is_running = false;
    thread->cpu_ns = cpu_ns;
    thread->preempted_ns += more_preempted_ns;
}

void ledger_stopped(ledger *thread, uint64_t time_ns, bool is_preempted)
{
    ledger_advance(thread, time_ns);
    thread->is_running = false;
    thread->is_preempted = is_preempted;
}

static void add_to(frame_sums *sums, uint32_t frame, uint64_t amount)
{
    uint32_t fresh = (uint32_t)sums->all.count;
    uint32_t index = index_map_intern(&sums->by_frame, frame, 0, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&sums->all, (frame_count){frame, 0});
    }
    sums->all.items[index].count += amount;
}

void ledger_add_sample(ledger *thread, uint32_t frame)
{
    add_to(&thread->samples, frame, 1);
}

void ledger_add_count(ledger *thread, uint32_t counter, uint32_t core, uint32_t frame,
                      uint64_t amount)
{
    size_t index = (size_t)counter * CORE_TYPE_LIMIT + core;
    while (thread->counters.count <= index) {
        ARRAY_PUSH(&thread->counters, (counter_sums){0});
    }
    add_to(&thread->counters.items[index].amounts, frame, amount);
    add_to(&thread->counters.items[index].samples, frame, 1);
}

void ledger_correct(ledger *thread, uint64_t scheduler_ns, uint64_t lag_ns)
{
    uint64_t least = scheduler_ns > lag_ns ? scheduler_ns - lag_ns : 0;
    uint64_t most = scheduler_ns + (thread->is_running ? LONGEST_TICK_NS : lag_ns);
    if (thread->cpu_ns < least) {
        thread->cpu_ns = least;
    } else if (thread->cpu_ns > most) {
        thread->cpu_ns = most;
    }
}

size_t ledger_size(const ledger *thread)
{
    size_t size = thread->samples.all.count;
    for (size_t i = 0; i < thread->counters.count; i++) {
        size += thread->counters.items[i].amounts.all.count +
                thread->counters.items[i].samples.all.count;
    }
    return size;
}

bool ledger_has_news(const ledger *thread)
{
    return thread->cpu_ns > thread->written_cpu_ns || thread->samples.all.count > 0 ||
           thread->counters.count > 0 || thread->preempted_ns > 0;
}

static int compare_frames(const void *a, const void *b)
{
    return COMPARE(((const frame_count *)a)->frame, ((const frame_count *)b)->frame);
}

static frame_counts sorted(frame_sums *sums)
{
    ARRAY_SORT(&sums->all, compare_frames);
    return (frame_counts){sums->all.items, sums->all.count};
}

static void write_records(ledger *thread, uint64_t thread_number, uint64_t cpu_ns,
                          stream_writer *stream)
{
    char *cpus = number_set_format(&thread->cpus);
    usage_record usage = {thread_number,      cpu_ns, thread->preempted_ns,
                          thread->migrations, cpus,   sorted(&thread->samples)};
    stream_writer_add(stream, &(record){RECORD_USAGE, .usage = usage});
    free(cpus);
    for (size_t i = 0; i < thread->counters.count; i++) {
        counter_sums *sums = &thread->counters.items[i];
        counts_record counts = {thread_number, i / CORE_TYPE_LIMIT, sorted(&sums->amounts),
                                i % CORE_TYPE_LIMIT, sorted(&sums->samples)};
        if (counts.counts.count) {
            stream_writer_add(stream, &(record){RECORD_COUNTS, .counts = counts});
        }
    }
}

void ledger_write(ledger *thread, uint64_t thread_number, stream_writer *stream)
{
    uint64_t cpu_ns =
        thread->cpu_ns > thread->written_cpu_ns ? thread->cpu_ns - thread->written_cpu_ns : 0;
    if (stream) {
        write_records(thread, thread_number, cpu_ns, stream);
    }
    thread->written_cpu_ns += cpu_ns;
    thread->preempted_ns = thread->migrations = 0;
    ledger_free(thread);
    if (thread->is_running) {
        number_set_add(&thread->cpus, thread->cpu);
    }
}

static void free_sums(frame_sums *sums)
{
    ARRAY_FREE(&sums->all);
    index_map_free(&sums->by_frame);
}

void ledger_free(ledger *thread)
{
    ARRAY_FREE(&thread->cpus);
    free_sums(&thread->samples);
    for (size_t i = 0; i < thread->counters.count; i++) {
        free_sums(&thread->counters.items[i].amounts);
        free_sums(&thread->counters.items[i].samples);
    }
    ARRAY_FREE(&thread->counters);
}
