#include "report/roofline/run_limits.h"

#include "base/index_map.h"
#include "machine/limits/limits_file.h"

static const char *const NOT_MEASURED =
    "this type of CPU has not been measured. Run 'loopscope calibrate' on an idle node of the "
    "run's type, with the experiment's directory after it";

/* The profile holds each text once, so equal ones are the same. */
static size_t count_nodes(const group *threads)
{
    index_map seen = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < threads->member_count; i++) {
        uintptr_t node = (uintptr_t)threads->members[i].recorder->node;
        count += threads->members[i].is_working && index_map_intern(&seen, node, 0, count) == count;
    }
    index_map_free(&seen);
    return count ? count : 1;
}

static bool is_of_type(const profile_recorder *recorder, cpu_type type)
{
    return text_equal(recorder->cpu_identity, type.identity) &&
           text_equal(recorder->cpu_model, type.model);
}

static void read_caches(const profile_recorder *recorder, uint64_t bytes[TIER_MEMORY])
{
    static const part_kind KINDS[TIER_MEMORY] = {PART_L1D, PART_L2, PART_L3};
    for (size_t i = 0; i < recorder->parts.count; i++) {
        const part_record *part = &recorder->parts.items[i];
        for (tier level = 0; level < TIER_MEMORY; level++) {
            if (part->kind == KINDS[level] && part->bytes > bytes[level]) {
                bytes[level] = part->bytes;
            }
        }
    }
}

static const char *find_measured(const profile *loaded, run_limits *found)
{
    if (!*found->type.identity) {
        return "the experiment does not say which CPU it ran on. Record it again";
    }
    found->source = limits_experiment_read(loaded->directory, found->type, &found->machine.limits)
                        ? "experiment"
                    : limits_cache_read(found->type, &found->machine.limits) ? "cache"
                                                                             : NULL;
    return found->source ? NULL : NOT_MEASURED;
}

run_limits run_limits_find(const profile *loaded, const group *threads)
{
    const profile_recorder *first = threads->members[0].recorder;
    run_limits found = {.type = {first->cpu_identity, first->cpu_model},
                        .machine.nodes = count_nodes(threads)};
    for (size_t i = 0; i < threads->member_count; i++) {
        if (!is_of_type(threads->members[i].recorder, found.type)) {
            found.absence = "the run used several types of CPU. Choose those of one with --rank";
            return found;
        }
    }
    found.absence = find_measured(loaded, &found);
    found.machine.is_calibrated = !found.absence;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        if (is_of_type(&loaded->recorders.items[i], found.type)) {
            read_caches(&loaded->recorders.items[i], found.machine.cache_bytes);
        }
    }
    for (tier level = 0; !found.absence && level < TIER_MEMORY; level++) {
        uint64_t measured = found.machine.limits.tiers[level].bytes;
        found.machine.cache_bytes[level] = measured ? measured : found.machine.cache_bytes[level];
    }
    return found;
}
