#include "collect/stacks/history.h"

#include "base/clock.h"

enum {
    /* Reads with less of the thread's work between them count as one. */
    DISTINCT_READS_NS = 400000,
    LONGEST_FLICKER_READS = 2,
    /* A caller with a twentieth of the time escapes this many reads once in a billion. */
    AMPLE_SUPPORT = 400,
    /* Up to here, each read makes much of a difference. */
    EARLY_SUPPORT = 16,
    /* A gap may be this part of a run, and no whole run is likely to hide in it. */
    GAP_DIVISOR = 4,
};

static const uint64_t USUAL_DELAY_NS = 3 * NS_PER_MS;

/* A thread's CPU time is corrected now and then, and a new thread may take over the stack. */
static uint64_t distance_ns(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns - b_ns : b_ns - a_ns;
}

static void end_run(history *past)
{
    /* The first run began before we looked, so its length says nothing. */
    if (past->has_several) {
        uint64_t length_ns = distance_ns(past->last_cpu_ns, past->run_start_cpu_ns) + 1;
        if (!past->shortest_run_ns || length_ns < past->shortest_run_ns) {
            past->shortest_run_ns = length_ns;
        }
        if (past->run_reads <= LONGEST_FLICKER_READS) {
            past->has_flickered = true;
            past->calm = 0;
        }
    }
    past->has_several = true;
}

static bool is_long_gap(const history *past, const sighting *seen)
{
    uint64_t gap_ns = distance_ns(seen->cpu_ns, past->last_cpu_ns);
    if (past->shortest_run_ns && gap_ns > past->shortest_run_ns / 2) {
        return true;
    }
    uint64_t run_ns = past->shortest_run_ns
                          ? past->shortest_run_ns
                          : distance_ns(past->last_cpu_ns, past->run_start_cpu_ns);
    return gap_ns > seen->usual_gap_ns + USUAL_DELAY_NS && gap_ns > run_ns / GAP_DIVISOR;
}

static void count_read(history *past, const sighting *seen)
{
    past->run_reads++;
    past->counted_cpu_ns = seen->cpu_ns;
    /* Any other read may show a return address that has lain there unused since the one before. */
    if (seen->follows_sample || (seen->names_callee && past->was_missed)) {
        past->support++;
        past->first_support += past->latest.is_first_run;
        past->calm++;
        past->began_calm |= !past->has_flickered && past->calm >= AMPLE_SUPPORT;
    }
}

bool history_add(history *past, const sighting *seen)
{
    bool is_new_run = !past->has_value || past->latest.value != seen->value;
    if (is_new_run || is_long_gap(past, seen)) {
        bool is_first_run = !past->has_value || (past->latest.is_first_run && !is_new_run);
        past->earlier = past->latest;
        past->latest = (stretch){seen->value, is_first_run, .from_ns = seen->time_ns};
    }
    if (is_new_run) {
        if (past->has_value) {
            end_run(past);
        }
        past->run_reads = 0;
        past->run_start_cpu_ns = seen->cpu_ns;
    }
    if (is_new_run || distance_ns(seen->cpu_ns, past->counted_cpu_ns) >= DISTINCT_READS_NS) {
        count_read(past, seen);
    }
    past->has_value = true;
    past->was_missed = false;
    past->latest.to_ns = seen->time_ns;
    past->last_cpu_ns = seen->cpu_ns;
    return !past->has_flickered &&
           (is_new_run || (seen->follows_sample && past->support < EARLY_SUPPORT));
}

void history_add_miss(history *past)
{
    past->was_missed = true;
}

void history_add_proof(history *past, bool agrees)
{
    past->proofs += agrees;
    past->has_several |= !agrees;
}

basis history_value_at(const history *past, uint64_t time_ns, uint32_t *value)
{
    const stretch *near =
        time_ns < past->latest.from_ns && past->earlier.to_ns ? &past->earlier : &past->latest;
    *value = near->value;
    if (past->has_value && near->from_ns <= time_ns && time_ns <= near->to_ns) {
        if (past->has_flickered) {
            return past->calm >= AMPLE_SUPPORT ? BASIS_CALM_AGAIN : BASIS_NONE;
        }
        return near->is_first_run ? BASIS_FIRST_RUN : BASIS_BRACKETED;
    }
    return past->has_value && !past->has_several ? BASIS_ONLY_VALUE : BASIS_NONE;
}

bool history_awaits_read(const history *past, uint64_t time_ns)
{
    return past->latest.to_ns < time_ns && (!past->has_flickered || past->calm >= AMPLE_SUPPORT);
}

bool history_upholds(const history *past, basis claimed, uint64_t needed_support)
{
    if (claimed == BASIS_NONE || claimed == BASIS_CALM_AGAIN) {
        return claimed == BASIS_CALM_AGAIN;
    }
    if (!past->has_several) {
        return past->has_value && past->support + past->proofs >= needed_support;
    }
    uint64_t support = claimed == BASIS_FIRST_RUN ? past->first_support : past->support;
    return claimed != BASIS_ONLY_VALUE && support >= needed_support &&
           (!past->has_flickered || past->began_calm);
}
