#include "report/roofline/loop_verdict.h"

#include <math.h>

static const double NOTABLE_HEADROOM = 1.1;
/* Beyond any machine's memory, and within an integer. */
static const double LARGEST_FOOTPRINT = 1e18;

const char *loop_verdict_name(const loop_bound *bound)
{
    static const char *const NAMES[BOUND_COUNT] = {
        [BOUND_COMPUTE] = "compute",        [BOUND_L1] = "l1",       [BOUND_CHAIN] = "latency",
        [BOUND_MEMORY_LATENCY] = "latency", [BOUND_CACHE] = "cache", [BOUND_MEMORY] = "memory"};
    return NAMES[bound->kind];
}

const char *loop_verdict_phrase(const loop_bound *bound)
{
    static const char *const PHRASES[BOUND_COUNT] = {
        [BOUND_COMPUTE] = "compute",          [BOUND_L1] = "L1 access",
        [BOUND_CHAIN] = "dependency latency", [BOUND_MEMORY_LATENCY] = "memory latency",
        [BOUND_CACHE] = "cache bandwidth",    [BOUND_MEMORY] = "memory bandwidth"};
    if (bound->kind == BOUND_CACHE && bound->has_level) {
        return bound->level == TIER_L2 ? "L2 bandwidth" : "L3 bandwidth";
    }
    return PHRASES[bound->kind];
}

static cell figure(double value)
{
    return value > 0 ? cell_real(value) : UNKNOWN_CELL;
}

static uint64_t footprint_of(const loop_bound *bound)
{
    return (uint64_t)fmin(bound->footprint_bytes, LARGEST_FOOTPRINT);
}

void loop_verdict_add_data(const loop_review *loop, datum *measured)
{
    const loop_bound *bound = &loop->bound;
    datum_add(measured, "cycles_per_iteration", figure(bound->cycles));
    datum_add(measured, "bound", cell_text(loop_verdict_name(bound)));
    datum_add(measured, "bound_detail", cell_text(loop_verdict_phrase(bound)));
    datum_add(measured, "bound_note", cell_text(bound->note));
    datum_add(measured, "headroom", figure(bound->headroom));
    datum_add(measured, "footprint_bytes", cell_unless_zero(footprint_of(bound)));
}

static void describe_headroom(char **text, const loop_bound *bound)
{
    if (bound->roof > 0) {
        text_append(text, ": %.1f of %.1f GB/s", bound->traffic, bound->roof);
    } else if (bound->kind == BOUND_MEMORY || bound->kind == BOUND_CACHE) {
        text_append(text, ": %.1f GB/s", bound->traffic);
    }
    if (bound->headroom >= NOTABLE_HEADROOM) {
        text_append(text, ", %.1fx below the roof", bound->headroom);
    } else if (bound->headroom > 0) {
        text_append(text, ", at the roof");
    }
}

char *loop_verdict_describe(page *sheet, const loop_review *loop)
{
    const loop_bound *bound = &loop->bound;
    if (!bound->kind && !bound->note) {
        return NULL;
    }
    char *text = bound->kind ? text_format("by %s", loop_verdict_phrase(bound))
                             : text_format("unknown: %s", bound->note);
    describe_headroom(&text, bound);
    if (bound->kind && bound->note) {
        text_append(&text, " (%s)", bound->note);
    }
    if (bound->cycles > 0) {
        text_append(&text, "; measured %.1f cycles an iteration", bound->cycles);
    }
    if (footprint_of(bound)) {
        text_append(&text, "; each entry walks %s", page_size(sheet, footprint_of(bound)));
    }
    return text;
}
