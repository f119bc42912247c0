/* Says what a recording lacks: ranks, its end, or records on the way. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/unicode.h"
#include "profile/passes.h"

enum { RANK_LIST_WIDTH = 200 };

static char *name_ranks(const number_set *ranks)
{
    char *list = number_set_format(ranks);
    char *short_list = unicode_shorten(list, RANK_LIST_WIDTH);
    char *text = text_format("rank%s %s", text_plural(number_set_size(ranks)), short_list);
    free(short_list);
    free(list);
    return text;
}

static void check_missing_ranks(profile *loaded)
{
    number_set present = {0};
    int64_t ranks = 0;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        const job_place *place = &loaded->recorders.items[i].place;
        if (place->rank != UNKNOWN) {
            number_set_add(&present, (uint64_t)place->rank);
            ranks = place->ranks > ranks ? place->ranks : ranks;
            ranks = place->rank >= ranks ? place->rank + 1 : ranks;
        }
    }
    number_set missing = {0};
    for (uint64_t rank = 0; rank < (uint64_t)ranks; rank++) {
        if (!number_set_contains(&present, rank)) {
            number_set_add(&missing, rank);
        }
    }
    if (missing.count) {
        char *names = name_ranks(&missing);
        loaded->lacks_ranks = true;
        loaded->is_complete = false;
        profile_warn(loaded, "missing-ranks",
                     "the run is incomplete: there is no data from %s of %" PRId64
                     ". Check that every rank runs under loopscope, and that all nodes share the "
                     "experiment directory",
                     names, ranks);
        free(names);
    }
    ARRAY_FREE(&missing);
    ARRAY_FREE(&present);
}

static void check_endings(profile *loaded)
{
    number_set ranks = {0};
    bool all_ended = true;
    uint64_t shortest_ns = UINT64_MAX;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        const profile_recorder *recorder = &loaded->recorders.items[i];
        all_ended &= recorder->has_ended;
        if (!recorder->has_ended && recorder->wall_ns < shortest_ns) {
            shortest_ns = recorder->wall_ns;
        }
        if (!recorder->has_ended && recorder->place.rank != UNKNOWN) {
            number_set_add(&ranks, (uint64_t)recorder->place.rank);
        }
    }
    if (!all_ended) {
        char *names = ranks.count ? name_ranks(&ranks) : text_copy("the program");
        loaded->is_complete = false;
        profile_warn(loaded, "incomplete",
                     "the run is incomplete: the recording of %s has no end. It is still running, "
                     "was killed or ran out of disk space; the figures cover what was written, "
                     "%s%.1f s",
                     names, number_set_size(&ranks) > 1 ? "for one of them only " : "",
                     clock_seconds(shortest_ns));
        free(names);
    }
    ARRAY_FREE(&ranks);
}

static void check_losses(profile *loaded)
{
    uint64_t lost = 0;
    uint64_t throttles = 0;
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        lost += loaded->recorders.items[i].lost_records;
        throttles += loaded->recorders.items[i].throttles;
    }
    if (lost) {
        profile_warn(loaded, "lost-samples",
                     "%" PRIu64
                     " samples or other events were lost while the recorder fell behind. "
                     "Their time is under [system or unsampled]. Lower --rate or raise 'ulimit -l'",
                     lost);
    }
    if (throttles) {
        profile_warn(loaded, "throttled",
                     "the kernel paused the sampling %" PRIu64 " times because the rate was above "
                     "its limit. That time is under [system or unsampled]. Lower --rate",
                     throttles);
    }
}

void profile_check_recording(profile *loaded)
{
    for (size_t i = 0; i < loaded->warnings.count; i++) {
        loaded->is_complete &= !text_equal(loaded->warnings.items[i].code, NOTE_RANKS_NOT_SEEN);
    }
    check_missing_ranks(loaded);
    check_endings(loaded);
    check_losses(loaded);
}
