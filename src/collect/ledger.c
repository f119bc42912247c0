#include "collect/ledger.h"

#include "base/clock.h"

/* The scheduler updates its figure for a running thread once a tick, and at least at 100 Hz. */
static const uint64_t LONGEST_TICK_NS = 10 * NS_PER_MS;

void ledger_advance(ledger *thread, uint64_t time_ns)
{
    if (thread->is_running && time_ns > thread->running_since_ns) {
        thread->cpu_ns += time_ns - thread->running_since_ns;
        thread->running_since_ns = time_ns;
    }
}

void ledger_running(ledger *thread, uint32_t cpu, uint64_t time_ns)
{
    if (thread->is_running && thread->cpu == cpu) {
        return;
    }
    thread->migrations += thread->used_cpus.count > 0 && thread->cpu != cpu;
    if (!number_set_contains(&thread->used_cpus, cpu)) {
        number_set_add(&thread->used_cpus, cpu);
        number_set_add(&thread->new_cpus, cpu);
    }
    thread->is_running = true;
    thread->cpu = cpu;
    thread->running_since_ns = time_ns;
}

void ledger_stopped(ledger *thread, uint64_t time_ns)
{
    ledger_advance(thread, time_ns);
    thread->is_running = false;
}

void ledger_add_sample(ledger *thread, uint32_t frame)
{
    uint32_t fresh = (uint32_t)thread->samples.count;
    uint32_t index = index_map_intern(&thread->sample_by_frame, frame, 0, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&thread->samples, (frame_count){frame, 0});
    }
    thread->samples.items[index].count++;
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

bool ledger_has_news(const ledger *thread)
{
    return thread->cpu_ns > thread->written_cpu_ns || thread->samples.count > 0;
}

static int compare_frames(const void *a, const void *b)
{
    return COMPARE(((const frame_count *)a)->frame, ((const frame_count *)b)->frame);
}

void ledger_write(ledger *thread, uint64_t thread_number, stream_writer *stream)
{
    ARRAY_SORT(&thread->samples, compare_frames);
    char *new_cpus = number_set_format(&thread->new_cpus);
    usage_record usage = {
        .thread = thread_number,
        .cpu_ns =
            thread->cpu_ns > thread->written_cpu_ns ? thread->cpu_ns - thread->written_cpu_ns : 0,
        .migrations = thread->migrations,
        .new_cpus = new_cpus,
        .samples = {thread->samples.items, thread->samples.count},
    };
    stream_writer_add(stream, &(record){RECORD_USAGE, .usage = usage});
    free(new_cpus);
    thread->written_cpu_ns += usage.cpu_ns;
    thread->migrations = 0;
    ARRAY_FREE(&thread->new_cpus);
    ARRAY_FREE(&thread->samples);
    index_map_free(&thread->sample_by_frame);
}

void ledger_free(ledger *thread)
{
    ARRAY_FREE(&thread->used_cpus);
    ARRAY_FREE(&thread->new_cpus);
    ARRAY_FREE(&thread->samples);
    index_map_free(&thread->sample_by_frame);
}
