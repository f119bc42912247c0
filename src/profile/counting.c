#include "profile/counting.h"

#include <math.h>

#include "base/clock.h"
#include "base/index_map.h"

/* Older kernels time the clock and the counters apart, and the two differ a little. */
static const double NEGLIGIBLE_SHARE = 0.02;
/* Beyond this share of time that no scaling makes up for, a column would mislead. */
static const double BLIND_SHARE_LIMIT = 0.05;

static uint32_t index_of(const text_list *names, const char *name)
{
    for (uint32_t i = 0; i < names->count; i++) {
        if (text_equal(names->items[i], name)) {
            return i;
        }
    }
    return NO_INDEX;
}

/* NO_INDEX when there are too many. */
static uint32_t intern_core_type(profile *loaded, const char *name)
{
    text_list *known = &loaded->core_types;
    if (!text_list_contains(known, name) && known->count < CORE_TYPE_LIMIT) {
        text_list_add(known, name);
    }
    return index_of(known, name);
}

static count_scale take_coverage(profile *loaded, const event_coverage *coverage,
                                 event_times *times)
{
    double counted_s = clock_seconds(coverage->counted_ns);
    double missed_s = clock_seconds(coverage->missed_ns);
    double all_s = counted_s + missed_s;
    uint32_t core = intern_core_type(loaded, coverage->core_name);
    times->all_s += all_s;
    if (core == NO_INDEX || counted_s <= NEGLIGIBLE_SHARE * all_s) {
        times->blind_s += all_s;
        return (count_scale){0, core == NO_INDEX ? 0 : core};
    }
    times->by_core_s[core] += all_s;
    if (missed_s <= NEGLIGIBLE_SHARE * all_s) {
        return (count_scale){0, core};
    }
    times->scaled_s += missed_s;
    return (count_scale){missed_s / counted_s, core};
}

bool counting_start_slice(profile *loaded, const slice_record *slice, bool is_selected,
                          const uint32_t *events, size_t event_count, count_scales *scales)
{
    event_times unused[EVENT_LIMIT] = {0};
    event_times *times = is_selected ? ARRAY_LAST(&loaded->recorders)->event_times : unused;
    for (size_t i = 0; i < slice->coverage.count; i++) {
        const event_coverage *coverage = &slice->coverage.items[i];
        if (coverage->event >= event_count || coverage->event >= EVENT_LIMIT ||
            coverage->core >= CORE_TYPE_LIMIT) {
            return false;
        }
        scales->of[coverage->event][coverage->core] =
            take_coverage(loaded, coverage, &times[events[coverage->event]]);
    }
    return true;
}

uint64_t counting_scale(count_scale scale, uint64_t count)
{
    return count + (uint64_t)fmin(round((double)count * scale.missed_per_counted), 0x1p62);
}

static void drop_if_blind(profile *loaded, size_t event)
{
    double worst = 0;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        profile_recorder *recorder = &loaded->recorders.items[i];
        event_times *times = &recorder->event_times[event];
        if (times->blind_s > BLIND_SHARE_LIMIT * times->all_s) {
            worst = fmax(worst, times->blind_s / times->all_s);
            recorder->events &= ~(1U << event);
            *times = (event_times){0};
        }
    }
    if (worst > 0) {
        profile_warn(loaded, "uncounted-event",
                     "the event '%s' had no counter for up to %.0f%% of the CPU time, so its "
                     "column is empty. The counters were taken, or a type of core lacks it",
                     loaded->events.items[event], 100 * worst);
    }
}

static void warn_of_multiplexing(profile *loaded)
{
    char *shares = NULL;
    for (size_t event = 0; event < loaded->events.count; event++) {
        double least = 1;
        for (size_t i = 0; i < loaded->recorders.count; i++) {
            const event_times *times = &loaded->recorders.items[i].event_times[event];
            least = times->all_s > 0 ? fmin(least, 1 - times->scaled_s / times->all_s) : least;
        }
        if (least < 1 - NEGLIGIBLE_SHARE) {
            text_append(&shares, "%s%s %.0f%%", shares ? ", " : "", loaded->events.items[event],
                        100 * least);
        }
    }
    if (shares) {
        profile_warn(loaded, "multiplexed",
                     "events took turns at too few counters, and were counted for only part of "
                     "the time: %s. Their columns are scaled up, and so are estimates. Record "
                     "fewer events at once",
                     shares);
    }
    free(shares);
}

/* Summed over the events. */
static double time_on(const profile *loaded, size_t core)
{
    double seconds = 0;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        for (size_t event = 0; event < loaded->events.count; event++) {
            seconds += loaded->recorders.items[i].event_times[event].by_core_s[core];
        }
    }
    return seconds;
}

static void warn_of_core_types(profile *loaded)
{
    double all_s = 0;
    double by_core_s[CORE_TYPE_LIMIT] = {0};
    for (size_t core = 0; core < loaded->core_types.count; core++) {
        by_core_s[core] = time_on(loaded, core);
        all_s += by_core_s[core];
    }
    char *shares = NULL;
    size_t used = 0;
    for (size_t i = 0; i < loaded->core_types.count; i++) {
        const char *name = loaded->core_types.items[i];
        if (by_core_s[i] > 0) {
            text_append(&shares, "%s%s %.0f%%", used++ ? ", " : "", *name ? name : "others",
                        100 * by_core_s[i] / all_s);
        }
    }
    if (used > 1) {
        profile_warn(loaded, "mixed-cores",
                     "the program ran on unlike cores (%s), and the events' columns add them up. "
                     "The columns with an @ keep them apart. To use one type, bind the program "
                     "to the CPUs in /sys/bus/event_source/devices/TYPE/cpus",
                     shares);
    }
    free(shares);
}

static bool has_hardware_counts(const profile_recorder *recorder)
{
    bool has_any = false;
    for (size_t i = 0; i < EVENT_LIMIT; i++) {
        has_any |= recorder->event_times[i].all_s > 0;
    }
    return has_any;
}

static void warn_of_cpu_models(profile *loaded)
{
    const profile_recorder *first = NULL;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        const profile_recorder *next = &loaded->recorders.items[i];
        if (!has_hardware_counts(next)) {
            continue;
        }
        first = first ? first : next;
        if (!text_equal(next->cpu_model, first->cpu_model)) {
            profile_warn(loaded, "mixed-cores",
                         "%s and %s have unlike CPUs, and the events' columns add them up. "
                         "--by node keeps them apart",
                         first->node, next->node);
            return;
        }
    }
}

void counting_finish(profile *loaded)
{
    loaded->cycles_event = index_of(&loaded->events, "cycles");
    loaded->instructions_event = index_of(&loaded->events, "instructions");
    for (size_t event = 0; event < loaded->events.count; event++) {
        drop_if_blind(loaded, event);
    }
    warn_of_multiplexing(loaded);
    warn_of_core_types(loaded);
    warn_of_cpu_models(loaded);
}
