#include "collect/counters/loop_node.h"

#include <math.h>

#include "base/index_map.h"

static const double LEAST_LINEARITY = 0.97;
static const double MOST_DOUBT = 0.3;
static const double LEAST_RUN_SHARE = 0.9;
/* Once in 400 times, so many samples' worth of a loop's end get none. */
static const double UNSEEN_END = 6;
/* In a shorter loop, samples gather on the iterations that follow a mispredicted branch. */
static const double EVENLY_SAMPLED_TRIPS = 64;

static void extend(mark_range *range, int64_t mark)
{
    range->least = range->count && range->least < mark ? range->least : mark;
    range->most = range->count && range->most > mark ? range->most : mark;
    range->count++;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b && a != 1) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void add_progress(progress_sums *sums, const loop_reading *reading)
{
    double trips = (double)reading->trips;
    double reached = loop_reading_has(reading, MARK_DONE)
                         ? (double)reading->marks[MARK_DONE] + 1
                         : trips + (double)reading->marks[MARK_LEFT];
    if (loop_reading_has(reading, MARK_DONE) || loop_reading_has(reading, MARK_LEFT)) {
        double share = fmin(fmax(reached, 1) / trips, 1);
        *sums = (progress_sums){sums->count + 1, sums->sum + share, fmax(sums->most, share)};
    }
}

void loop_node_add_marks(loop_node *node, const loop_reading *reading, const loop_reading *around)
{
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        if (loop_reading_has(reading, kind)) {
            extend(&node->own[kind], reading->marks[kind]);
        }
        if (loop_reading_has(reading, kind) && kind != MARK_COUNT) {
            node->mark_sums[kind] += fabs((double)reading->marks[kind]);
        }
        if (loop_reading_has(around, kind)) {
            extend(&node->of_parent[kind], around->marks[kind]);
            mark_range range = node->of_parent[kind];
            uint64_t *stride = &node->parent_strides[kind];
            *stride = common_divisor(*stride, (uint64_t)(around->marks[kind] - range.least));
            *stride = common_divisor(*stride, (uint64_t)(range.most - range.least));
        }
    }
    double trips = (double)reading->trips;
    if (reading->trips > 0) {
        node->sums.trips++;
        node->trip_sum += trips;
        node->trip_inverses += 1 / trips;
        node->trip_inverse_squares += 1 / (trips * trips);
        add_progress(&node->progress, reading);
    }
    if (reading->trips > 0 && loop_reading_has(around, MARK_DONE)) {
        double done = (double)around->marks[MARK_DONE];
        line_sums sums = node->slope;
        node->slope =
            (line_sums){sums.count + 1,        sums.x + done,          sums.y + trips,
                        sums.xx + done * done, sums.xy + done * trips, sums.yy + trips * trips};
    }
}

static uint64_t scaled(double value)
{
    return value > 0 && value < 1e15 ? (uint64_t)llround(value * NEST_SCALE) : 0;
}

static uint64_t spread_of(double sum, double squares, uint64_t count)
{
    double excess = sum > 0 ? squares * (double)count / (sum * sum) - 1 : 0;
    return scaled(sqrt(fmax(excess, 0)));
}

/* The first kind that was read nearly as often as any. */
static mark_kind usual_kind(const mark_range *ranges, mark_kind limit)
{
    mark_kind usual = 0;
    for (mark_kind kind = 1; kind < limit; kind++) {
        usual = ranges[kind].count > 2 * ranges[usual].count ? kind : usual;
    }
    return usual;
}

static uint64_t span_of(mark_range range)
{
    return range.count ? (uint64_t)(range.most - range.least) + 1 : 0;
}

/* As in a triangular nest. */
static double find_middle_trips(const loop_node *node, const loop_node *parent)
{
    const line_sums *sums = &node->slope;
    if (!parent || !parent->sums.trips || 2 * sums->count < (double)node->sums.samples) {
        return 0;
    }
    double xx = sums->xx - sums->x * sums->x / sums->count;
    double xy = sums->xy - sums->x * sums->y / sums->count;
    double yy = sums->yy - sums->y * sums->y / sums->count;
    double length = parent->trip_sum / (double)parent->sums.trips;
    if (xx <= 0 || yy < sums->count || xy * xy < LEAST_LINEARITY * xx * yy ||
        length * parent->trip_inverses > (2 - LEAST_LINEARITY) * (double)parent->sums.trips) {
        return 0;
    }
    double slope = xy / xx;
    double middle = (sums->y - slope * sums->x) / sums->count + slope * (length - 1) / 2;
    return middle >= LEAST_LINEARITY * fabs(slope) * (length - 1) / 2 - 1 ? middle : 0;
}

/* The share of a window's iterations that lie in the unseen ends of its runs. */
static double doubt_of(const nest_window *window)
{
    double ends = (double)window->runs * fmax((double)window->advance / (double)window->steps, 1);
    return ends / (ends + (double)window->advance);
}

/* The surest one, and the nearest that is good: fewer trip counts lie between that and the loop. */
static void choose_windows(const loop_node *node, nest_window *chosen)
{
    for (size_t i = WATCHED_ANCESTORS; i-- > 0;) {
        nest_window window = node->windows[i].sums;
        window.distance = i + 1;
        if (!window.advance || doubt_of(&window) > MOST_DOUBT) {
            continue;
        }
        if (!chosen[0].advance || doubt_of(&window) < doubt_of(&chosen[0])) {
            chosen[1] = chosen[0];
            chosen[0] = window;
        } else {
            chosen[1] = window;
        }
    }
}

/* Short entries among long ones get too few samples to show, however many they are. So what the
 * trip count varies with must have stood still, as its own counter or one run of a loop inside
 * shows. */
static bool has_even_entries(const loop_node *node, const loop_node *nodes)
{
    unsigned reach = node->length_reach;
    for (unsigned level = 2; level <= reach && node->parent != NO_INDEX; level++) {
        node = &nodes[node->parent];
        const nest_window *own = &node->sums.own;
        if (own->runs == 1 && (double)own->steps >= LEAST_RUN_SHARE * (double)node->sums.samples &&
            (level < reach || own->advance == 0)) {
            return true;
        }
    }
    return reach == 0;
}

/* By what share the bound may exceed the trip count. Entries that all break off early leave the end
 * without samples. If they do so at random, the mean sample lies at a third, not a half; but that
 * also happens where loops inside get shorter. */
static double find_shortfall(const loop_node *node)
{
    const progress_sums *sums = &node->progress;
    if (!node->may_break_off || sums->count == 0) {
        return 0;
    }
    double unreached = 1 / sums->most - 1 - UNSEEN_END / sums->count;
    double lag = 0.5 - sums->sum / sums->count - 3 / sqrt(12 * sums->count);
    bool is_even =
        !node->holds_loops && node->trip_sum >= EVENLY_SAMPLED_TRIPS * (double)node->sums.trips;
    return fmax(unreached, is_even ? 6 * lag : 0);
}

nest_loop loop_node_describe(const loop_node *node, const loop_node *nodes)
{
    const loop_node *parent = node->parent == NO_INDEX ? NULL : &nodes[node->parent];
    nest_loop loop = node->sums;
    loop.is_witnessed = loop_node_is_witnessed(node);
    choose_windows(node, loop.outer);
    loop.trip_middle = scaled(find_middle_trips(node, parent));
    loop.advance_spread =
        spread_of((double)loop.own.advance, node->advance_squares, loop.own.steps);
    if (loop.trips) {
        loop.trip_mean = scaled(node->trip_sum / (double)loop.trips);
        loop.trip_harmonic_mean = scaled((double)loop.trips / node->trip_inverses);
        loop.trip_inverse_spread =
            spread_of(node->trip_inverses, node->trip_inverse_squares, loop.trips);
        loop.trip_shortfall = scaled(find_shortfall(node));
    }
    mark_kind kind = usual_kind(node->own, MARK_COUNT);
    mark_range own = node->own[kind];
    if (own.count && 2 * loop.trips < own.count && has_even_entries(node, nodes)) {
        /* The pass that only tests is seen with nothing left, but seldom with everything done. */
        uint64_t first = kind == MARK_DONE || !node->tests_first;
        loop.places = own.count;
        loop.place_most = (uint64_t)(kind == MARK_DONE ? own.most : -own.least) + first;
        loop.place_mean = scaled(node->mark_sums[kind] / (double)own.count + (double)first);
    }
    loop.span = span_of(node->own[usual_kind(node->own, MARK_KIND_COUNT)]);
    if (loop.entry != ENTRY_ALWAYS) {
        kind = usual_kind(node->of_parent, MARK_KIND_COUNT);
        loop.parent_span = span_of(node->of_parent[kind]);
        loop.parent_stride = node->parent_strides[kind];
    }
    return loop;
}
