#include "profile/iterations.h"

#include <math.h>
#include <stdlib.h>

#include "base/index_map.h"
#include "base/memory.h"

enum {
    LEAST_PERIODS = 8,
    LEAST_TRIPS = 8,
    LEAST_PLACES = 48,
    /* Without a witness: so many periods, and so many rises, for each fall of the counter. */
    SURE_PERIODS = 32,
    LEAST_RISES = 4,
    /* What entering a loop may cost, in its iterations. */
    ENTRY_COST = 4,
};

static const double MOST_ERROR = 0.15;
static const double NOTABLE_VARIATION = 0.03;
static const double LEAST_COVER = 0.85;
/* Ten instructions a cycle at 4 GHz. */
static const double MOST_INSTRUCTIONS_PER_S = 40e9;

typedef struct {
    const nest_loop *seen;
    uint32_t parent;
    bool varies; /* its trip count */
    bool holds_varying;
    bool is_suspect; /* its counter may have wrapped round between samples */
    bool is_trusted; /* its runs are real */
    bool is_provisional;
    double instructions;
} nest_node;

static double unscaled(uint64_t value)
{
    return (double)value / NEST_SCALE;
}

/* Samples fall on an entry in proportion to its iterations, so the harmonic mean over samples is
 * the plain mean over entries. */
static void trips_by_bounds(const nest_node *nodes, const nest_node *node, loop_count *count)
{
    const nest_loop *seen = node->seen;
    double mean = unscaled(seen->trip_harmonic_mean);
    double shortfall = unscaled(seen->trip_shortfall);
    /* Where the parent's middle lies follows from its bound. */
    double of_middle =
        shortfall +
        (node->parent == NO_INDEX ? 0 : unscaled(nodes[node->parent].seen->trip_shortfall));
    if (seen->trip_middle && !node->holds_varying && of_middle <= MOST_ERROR) {
        count->trips = (float)unscaled(seen->trip_middle);
        count->trip_error = 0.5F / count->trips + (float)of_middle;
        return;
    }
    double variation = fabs(unscaled(seen->trip_mean) / mean - 1);
    double margin = 1.96 * unscaled(seen->trip_inverse_spread) / sqrt((double)seen->trips) +
                    variation * ENTRY_COST / (mean + ENTRY_COST) + shortfall;
    if (margin <= MOST_ERROR && !(node->varies && node->holds_varying)) {
        count->trips = (float)mean;
        count->trip_error = (float)margin;
    }
}

/* If all entries are equally long, samples lie evenly between 1 and the trip count. */
static void trips_by_places(const nest_loop *seen, loop_count *count)
{
    double most = (double)seen->place_most;
    double places = (double)seen->places;
    double trips = most + floor(most / places);
    double skew = fabs((2 * unscaled(seen->place_mean) - 1) / trips - 1);
    double chance_skew = 1 / sqrt(3 * places);
    double margin = 1.5 * fmax(skew - chance_skew, 0) + 3 / places;
    if (margin <= MOST_ERROR) {
        count->trips = (float)trips;
        count->trip_error = (float)margin;
    }
}

static bool has_trips(const nest_loop *seen)
{
    return seen->trips >= LEAST_TRIPS && seen->trips >= seen->samples / 4 &&
           seen->trip_harmonic_mean;
}

static void find_trips(nest_node *nodes, loop_count *counts, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        nest_node *node = &nodes[i];
        const nest_loop *seen = node->seen;
        if (has_trips(seen)) {
            node->varies = (double)seen->trip_mean >
                           (1 + NOTABLE_VARIATION) * (double)seen->trip_harmonic_mean;
            trips_by_bounds(nodes, node, &counts[i]);
        } else if (seen->places >= LEAST_PLACES && seen->place_most) {
            trips_by_places(seen, &counts[i]);
        }
        if (node->parent != NO_INDEX) {
            nodes[node->parent].holds_varying |= node->varies || node->holds_varying;
        }
    }
}

/* A loop that comes round in about a period looks like a slow one, as a wheel does on film. The
 * counter around it tells them apart. Without that, it must rise for long between its falls. */
static void judge_runs(nest_node *nodes, nest_node *node, bool allows_suspects)
{
    const nest_loop *seen = node->seen;
    double falls = (double)seen->falls;
    double periods = (double)seen->own.steps;
    if (seen->is_witnessed && node->parent != NO_INDEX && nodes[node->parent].is_trusted) {
        node->is_trusted = falls <= 1 + periods / 50;
        return;
    }
    bool rises = (double)seen->rises >= LEAST_RISES * fmax(falls, 1);
    node->is_suspect = periods < SURE_PERIODS * fmax(falls, 1);
    node->is_trusted = rises && periods >= SURE_PERIODS && (allows_suspects || !node->is_suspect);
}

/* The counter's pace varies as the trip counts inside it do. Its own steps show too little of that,
 * since an entry with short loops may be over before its second sample. */
static double pace_spread(const nest_node *nodes, const nest_node *node, const nest_node *counter)
{
    double spread = fmax(unscaled(counter->seen->advance_spread), 0.1);
    for (; node != counter; node = &nodes[node->parent]) {
        if (node->varies && !node->seen->trip_middle) {
            spread = fmax(spread, unscaled(node->seen->trip_inverse_spread));
        }
    }
    return spread;
}

/* The iterations of the window's own loop. A run also covers the ends before its first reading and
 * after its last. */
static bool count_window(const nest_node *nodes, const nest_node *node, const nest_node *counter,
                         const nest_window *window, loop_count *count)
{
    if (!counter->is_trusted || window->steps < LEAST_PERIODS || !window->advance) {
        return false;
    }
    double pace = (double)window->advance / (double)window->steps;
    double runs = (double)window->runs;
    double iterations = (double)window->advance + runs * fmax(pace, 1);
    double elsewhere = fmax(1 - (double)node->seen->samples / (double)counter->seen->samples, 0);
    double spread = pace_spread(nodes, node, counter) + elsewhere;
    count->samples = (float)((double)window->steps + runs);
    count->iterations = (float)iterations;
    count->error = (float)(runs * (pace < 1 ? 1 : pace * spread) / iterations);
    count->variance = (float)(count->samples * elsewhere);
    return true;
}

/* The share of the parent's iterations in which the loop is thought to run. A window on the parent
 * itself spans only those. */
static double cover_of(const nest_loop *seen, const nest_loop *parent, const loop_count *around,
                       bool has_window)
{
    if (seen->entry > ENTRY_RANGE || seen->parent_stride > 1) {
        return 0;
    }
    if (seen->entry <= ENTRY_FIXED || has_window || seen->trip_middle) {
        return 1;
    }
    double span = (double)seen->parent_span;
    double whole = fmax((double)parent->span, around->trips);
    if (span == 0 || whole < 1) {
        return seen->entry == ENTRY_VERSION;
    }
    return fmin((span + floor(2 * span / (double)seen->samples)) / whole, 1);
}

/* Multiplies `count` by the trip counts from a loop up to the one at `distance`, which it returns;
 * or gives the reason against that, and returns NULL. */
static const nest_node *climb(const nest_node *nodes, const loop_count *counts, size_t index,
                              uint64_t distance, loop_count *count)
{
    for (uint64_t left = distance; left > 0; left--) {
        const nest_node *node = &nodes[index];
        const nest_loop *seen = node->seen;
        if (node->parent == NO_INDEX) {
            return NULL;
        }
        double cover =
            cover_of(seen, nodes[node->parent].seen, &counts[node->parent], distance == 1);
        if ((seen->unsafe_distance && seen->unsafe_distance <= left) || cover < LEAST_COVER) {
            count->outcome = UNCOUNTED_CONDITIONAL;
            return NULL;
        }
        if (counts[index].trips == 0) {
            count->outcome = !seen->span                    ? UNCOUNTED_NO_OUTER_COUNT
                             : seen->samples < LEAST_PLACES ? UNCOUNTED_FEW_SAMPLES
                                                            : UNCOUNTED_IRREGULAR;
            return NULL;
        }
        count->iterations *= counts[index].trips;
        count->error += counts[index].trip_error + (float)(1 - cover);
        index = node->parent;
    }
    return &nodes[index];
}

static bool is_recursive(const nest_node *nodes, const nest_node *node)
{
    for (uint32_t i = node->parent; i != NO_INDEX; i = nodes[i].parent) {
        if (nodes[i].seen->header == node->seen->header &&
            nodes[i].seen->module == node->seen->module) {
            return true;
        }
    }
    return false;
}

static double whole_error(const loop_count *count)
{
    return count->error + 1.96 * sqrt((double)count->variance) / count->samples;
}

static void try_window(const nest_node *nodes, loop_count *counts, size_t index,
                       const nest_window *window)
{
    loop_count *best = &counts[index];
    loop_count factor = {.outcome = best->outcome, .iterations = 1};
    const nest_node *counter = climb(nodes, counts, index, window->distance, &factor);
    loop_count tried = *best;
    if (!counter || !count_window(nodes, &nodes[index], counter, window, &tried)) {
        best->outcome = loop_count_is_known(best) ? best->outcome : factor.outcome;
        return;
    }
    tried.outcome = window->distance ? COUNTED_BY_NEST : COUNTED_BY_COUNTER;
    tried.iterations *= factor.iterations;
    tried.error += factor.error;
    if (tried.error <= MOST_ERROR &&
        (!loop_count_is_known(best) || whole_error(&tried) < whole_error(best))) {
        *best = tried;
    } else if (!loop_count_is_known(best) && window->distance) {
        best->outcome = factor.error > MOST_ERROR / 2 ? UNCOUNTED_IRREGULAR : UNCOUNTED_FEW_SAMPLES;
    }
}

static void count_loop(const nest_node *nodes, loop_count *counts, size_t index)
{
    const nest_node *node = &nodes[index];
    const nest_loop *seen = node->seen;
    loop_count *count = &counts[index];
    *count = (loop_count){.outcome = UNCOUNTED_NO_OUTER_COUNT,
                          .header = seen->header,
                          .samples = (float)seen->samples,
                          .trips = count->trips,
                          .trip_error = count->trip_error};
    try_window(nodes, counts, index, &seen->own);
    for (size_t i = 0; i < NEST_WINDOWS; i++) {
        if (seen->outer[i].distance) {
            try_window(nodes, counts, index, &seen->outer[i]);
        }
    }
    if (is_recursive(nodes, node)) {
        count->outcome = UNCOUNTED_RECURSIVE;
    } else if (!loop_count_is_known(count)) {
        count->outcome = seen->span || seen->trips ? count->outcome : UNCOUNTED_NO_COUNTER;
        /* A caller that is not yet analysed hides the loops around it, and may skip any call. */
        bool is_early = node->is_provisional && (count->outcome == UNCOUNTED_NO_OUTER_COUNT ||
                                                 count->outcome == UNCOUNTED_CONDITIONAL);
        count->samples = is_early ? 0 : count->samples;
    }
}

static void sum_instructions(nest_node *nodes, const loop_count *counts, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        if (loop_count_is_known(&counts[i])) {
            nodes[i].instructions += counts[i].iterations * (double)nodes[i].seen->instructions;
        }
        if (nodes[i].parent != NO_INDEX) {
            nodes[nodes[i].parent].instructions += nodes[i].instructions;
        }
    }
}

/* A suspect is cleared if no CPU could have gone once more round the loop in each period. */
static bool is_cleared(const nest_node *node, double period_s)
{
    const nest_loop *seen = node->seen;
    double speed = node->instructions / ((double)seen->samples * period_s);
    return speed * (double)seen->own.steps > MOST_INSTRUCTIONS_PER_S * fmax((double)seen->falls, 1);
}

bool iterations_estimate(const nests_record *nests, double period_s, loop_count *counts)
{
    nest_node *nodes = memory_new(nests->count, sizeof *nodes);
    for (size_t i = 0; i < nests->count; i++) {
        uint64_t distance = nests->loops[i].parent_distance;
        if (distance > i || !nests->loops[i].samples) {
            free(nodes);
            return false;
        }
        nodes[i] =
            (nest_node){&nests->loops[i], .parent = distance ? (uint32_t)(i - distance) : NO_INDEX};
        nodes[i].is_provisional =
            nests->loops[i].is_provisional || (distance && nodes[i - distance].is_provisional);
        counts[i] = (loop_count){0};
    }
    find_trips(nodes, counts, nests->count);
    for (size_t i = 0; i < nests->count; i++) {
        judge_runs(nodes, &nodes[i], true);
        count_loop(nodes, counts, i);
    }
    sum_instructions(nodes, counts, nests->count);
    for (size_t i = 0; i < nests->count; i++) {
        judge_runs(nodes, &nodes[i], is_cleared(&nodes[i], period_s));
        count_loop(nodes, counts, i);
    }
    free(nodes);
    return true;
}
