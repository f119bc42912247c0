#include "collect/counters/loop_tree.h"

#include <math.h>

#include "base/memory.h"

enum {
    LEAST_WRITTEN_SAMPLES = 12,
    FIRST_RECORD_SAMPLES = 200,
    /* Without a witness, a loop that was not seen for longer is taken to have been left. */
    LONGEST_ABSENCE = 32,
};

/* Of one kind of mark. */
typedef struct {
    uint64_t count;
    int64_t least;
    int64_t most;
} mark_range;

typedef struct loop_node {
    uint32_t parent;
    uint64_t key;
    nest_loop sums; /* the fields that are plain counts */
    bool tests_first;
    uint64_t witnessed; /* samples in which the parent's counter was read */
    /* The last reading. */
    loop_reading last;
    uint64_t last_sample;
    uint64_t parent_epoch;
    uint64_t epoch; /* grows whenever it, or a loop around it, is seen to have moved on */
    double advance_squares;
    double trip_sum;
    double trip_inverses;
    double trip_inverse_squares;
    mark_range own[MARK_KIND_COUNT];
    double mark_sums[MARK_COUNT];
    mark_range of_parent[MARK_KIND_COUNT];
    uint64_t parent_strides[MARK_KIND_COUNT];
} loop_node;

static bool has_mark(const loop_reading *reading, mark_kind kind)
{
    return reading->known >> kind & 1;
}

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

static void add_marks(loop_node *node, const loop_reading *reading, const loop_reading *around)
{
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        if (has_mark(reading, kind)) {
            extend(&node->own[kind], reading->marks[kind]);
        }
        if (has_mark(reading, kind) && kind != MARK_COUNT) {
            node->mark_sums[kind] += fabs((double)reading->marks[kind]);
        }
        if (has_mark(around, kind)) {
            extend(&node->of_parent[kind], around->marks[kind]);
            mark_range range = node->of_parent[kind];
            uint64_t *stride = &node->parent_strides[kind];
            *stride = common_divisor(*stride, (uint64_t)(around->marks[kind] - range.least));
            *stride = common_divisor(*stride, (uint64_t)(range.most - range.least));
        }
    }
    int64_t trips = reading->marks[MARK_DONE] - reading->marks[MARK_LEFT] + !node->tests_first;
    if (has_mark(reading, MARK_DONE) && has_mark(reading, MARK_LEFT) && trips > 0) {
        node->sums.trips++;
        node->trip_sum += (double)trips;
        node->trip_inverses += 1 / (double)trips;
        node->trip_inverse_squares += 1 / ((double)trips * (double)trips);
    }
}

/* The iterations between two readings. False if they share no kind of mark; negative if they cannot
 * be of one run. */
static bool find_advance(const loop_reading *before, const loop_reading *now, int64_t *advance)
{
    bool is_found = false;
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        if (has_mark(before, kind) && has_mark(now, kind) && !(is_found && kind == MARK_COUNT)) {
            int64_t step = now->marks[kind] - before->marks[kind];
            *advance = is_found && step != *advance ? -1 : step;
            is_found = true;
        }
    }
    return is_found;
}

static bool is_witnessed(const loop_node *node)
{
    return 2 * node->witnessed > node->sums.samples;
}

static void follow_counter(const loop_tree *tree, loop_node *node, const loop_reading *reading)
{
    uint64_t periods = tree->samples - node->last_sample;
    int64_t advance = 0;
    bool may_go_on =
        node->last_sample > tree->interrupted_at && find_advance(&node->last, reading, &advance);
    if (may_go_on && advance >= 0 && (is_witnessed(node) || periods <= LONGEST_ABSENCE)) {
        node->sums.periods += periods;
        node->sums.advance += (uint64_t)advance;
        node->sums.rises += advance > 0;
        node->advance_squares += (double)advance * (double)advance / (double)periods;
        node->epoch += advance > 0;
    } else {
        node->sums.falls += may_go_on && advance < 0;
        node->sums.runs++;
        node->epoch++;
    }
    node->last = *reading;
    node->last_sample = tree->samples;
}

static void prune(loop_tree *tree)
{
    uint32_t moved_to[NEST_LIMIT];
    size_t count = tree->nodes.count;
    tree->nodes.count = 0;
    index_map_free(&tree->by_way);
    for (size_t i = 0; i < count; i++) {
        loop_node node = tree->nodes.items[i];
        moved_to[i] = (uint32_t)tree->nodes.count;
        if (node.sums.samples >= tree->pruned_below) {
            node.parent = node.parent == NO_INDEX ? NO_INDEX : moved_to[node.parent];
            index_map_put(&tree->by_way, node.key, node.parent, moved_to[i]);
            tree->nodes.items[tree->nodes.count++] = node;
        }
    }
}

/* Rare loops make room for the later phases of a long run. */
static void make_room(loop_tree *tree, size_t wanted)
{
    if (tree->nodes.count + wanted <= NEST_LIMIT) {
        return;
    }
    prune(tree);
    while (tree->nodes.count + wanted > NEST_LIMIT * 3 / 4 && tree->nodes.count) {
        tree->pruned_below = 2 * tree->pruned_below + 2;
        prune(tree);
    }
}

static uint32_t node_of(loop_tree *tree, uint32_t parent, const loop_sighting *seen)
{
    uint64_t key = seen->calls ^ seen->module << 44 ^ seen->header;
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t index = index_map_intern(&tree->by_way, key, parent, fresh);
    if (index == fresh) {
        uint64_t missed = seen->missed + tree->pruned_below;
        uint64_t earlier =
            (parent == NO_INDEX ? tree->samples : tree->nodes.items[parent].sums.samples) - 1;
        nest_loop sums = {.module = seen->module,
                          .header = seen->header,
                          .instructions = seen->instructions,
                          .entry = seen->entry,
                          .missed = missed < earlier ? missed : earlier};
        ARRAY_PUSH(&tree->nodes, (loop_node){parent, key, sums, .tests_first = seen->tests_first});
    }
    return index;
}

void loop_tree_add(loop_tree *tree, const loop_sighting *loops, size_t count)
{
    tree->samples++;
    make_room(tree, count);
    uint32_t parent = NO_INDEX;
    uint64_t parent_epoch = 0;
    loop_reading around = {0};
    for (size_t i = 0; i < count; i++) {
        parent = node_of(tree, parent, &loops[i]);
        loop_node *node = &tree->nodes.items[parent];
        node->sums.samples++;
        node->witnessed += around.known && !loops[i].has_gap;
        if (node->parent_epoch != parent_epoch) {
            node->parent_epoch = parent_epoch;
            node->last.known = 0;
            node->epoch++;
        }
        loop_reading reading = loops[i].reading;
        add_marks(node, &reading, &around);
        if (!around.known && is_witnessed(node)) {
            reading.known = 0;
        }
        if (reading.known) {
            follow_counter(tree, node, &reading);
        }
        parent_epoch = node->epoch;
        around = reading;
    }
}

void loop_tree_interrupt(loop_tree *tree)
{
    tree->interrupted_at = tree->samples;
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

static nest_loop describe(const loop_node *node)
{
    nest_loop loop = node->sums;
    loop.is_witnessed = is_witnessed(node);
    loop.advance_spread = spread_of((double)loop.advance, node->advance_squares, loop.periods);
    if (loop.trips) {
        loop.trip_mean = scaled(node->trip_sum / (double)loop.trips);
        loop.trip_harmonic_mean = scaled((double)loop.trips / node->trip_inverses);
        loop.trip_inverse_spread =
            spread_of(node->trip_inverses, node->trip_inverse_squares, loop.trips);
    }
    mark_kind kind = usual_kind(node->own, MARK_COUNT);
    mark_range own = node->own[kind];
    if (own.count && 2 * loop.trips < own.count) {
        /* The pass that only tests is seen with nothing left, but seldom with everything done. */
        uint64_t first = kind == MARK_DONE || !node->tests_first;
        loop.places = own.count;
        loop.place_most = (uint64_t)(kind == MARK_DONE ? own.most : -own.least) + first;
        loop.place_mean = scaled(node->mark_sums[kind] / (double)own.count + (double)first);
    }
    loop.span = span_of(node->own[usual_kind(node->own, MARK_KIND_COUNT)]);
    if (loop.entry == ENTRY_GUARDED) {
        kind = usual_kind(node->of_parent, MARK_KIND_COUNT);
        loop.parent_span = span_of(node->of_parent[kind]);
        loop.parent_stride = node->parent_strides[kind];
    }
    return loop;
}

void loop_tree_write(loop_tree *tree, uint64_t thread, bool is_last, stream_writer *stream)
{
    bool is_due = is_last ? tree->samples > tree->written_samples
                          : tree->samples >= 2 * tree->written_samples + FIRST_RECORD_SAMPLES;
    if (!is_due) {
        return;
    }
    tree->written_samples = tree->samples;
    ARRAY(nest_loop) loops = {0};
    size_t position[NEST_LIMIT];
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const loop_node *node = &tree->nodes.items[i];
        position[i] = loops.count;
        if (node->sums.samples >= LEAST_WRITTEN_SAMPLES) {
            nest_loop loop = describe(node);
            loop.parent_distance =
                node->parent == NO_INDEX ? 0 : loops.count - position[node->parent];
            ARRAY_PUSH(&loops, loop);
        }
    }
    if (loops.count) {
        stream_writer_add(stream,
                          &(record){RECORD_NESTS, .nests = {thread, loops.items, loops.count}});
    }
    ARRAY_FREE(&loops);
}

void loop_tree_free(loop_tree *tree)
{
    ARRAY_FREE(&tree->nodes);
    index_map_free(&tree->by_way);
}
