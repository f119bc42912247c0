#include "collect/counters/loop_tree.h"

enum {
    LEAST_WRITTEN_SAMPLES = 12,
    LEAST_THREAD_SAMPLES = 32,
    FIRST_RECORD_SAMPLES = 200,
    /* Without a witness, a loop that was not seen for longer is taken to have been left. */
    LONGEST_ABSENCE = 32,
};

/* The iterations between two readings. False if they share no kind of mark; negative if they cannot
 * be of one run. */
static bool find_advance(const loop_reading *before, const loop_reading *now, int64_t *advance)
{
    bool is_found = false;
    for (mark_kind kind = 0; kind < MARK_KIND_COUNT; kind++) {
        if (loop_reading_has(before, kind) && loop_reading_has(now, kind) &&
            !(is_found && kind == MARK_COUNT)) {
            int64_t step = now->marks[kind] - before->marks[kind];
            *advance = is_found && step != *advance ? -1 : step;
            is_found = true;
        }
    }
    return is_found;
}

static void follow_counter(const loop_tree *tree, loop_node *node, const loop_reading *reading)
{
    uint64_t periods = tree->samples - node->last_sample;
    int64_t advance = 0;
    bool may_go_on =
        node->last_sample > tree->interrupted_at && find_advance(&node->last, reading, &advance);
    if (may_go_on && advance >= 0 && (loop_node_is_witnessed(node) || periods <= LONGEST_ABSENCE)) {
        node->sums.own.steps += periods;
        node->sums.own.advance += (uint64_t)advance;
        node->sums.rises += advance > 0;
        node->advance_squares += (double)advance * (double)advance / (double)periods;
        node->epoch += advance > 0;
    } else {
        node->sums.falls += may_go_on && advance < 0;
        node->sums.own.runs++;
        node->epoch++;
    }
    node->last = *reading;
    node->last_sample = tree->samples;
}

/* An outer counter is followed only from the first to the last sample of this loop in each of its
 * runs, since other runs may never enter the loop. */
static void follow_ancestors(const loop_tree *tree, loop_node *node)
{
    uint32_t next = node->parent;
    for (size_t i = 0; i < WATCHED_ANCESTORS && next != NO_INDEX; i++) {
        const loop_node *ancestor = &tree->nodes.items[next];
        const nest_window *moved = &ancestor->sums.own;
        open_window *window = &node->windows[i];
        next = ancestor->parent;
        if (ancestor->last_sample != tree->samples) {
            continue;
        }
        if (window->runs == moved->runs) {
            window->sums.steps += node->sums.samples - window->samples;
            window->sums.advance += moved->advance - window->advance;
        } else {
            window->sums.runs++;
        }
        *window = (open_window){window->sums, node->sums.samples, moved->runs, moved->advance};
    }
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
    uint64_t key = seen->calls ^ (2 * seen->module + seen->is_provisional) << 44 ^ seen->header;
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t index = index_map_intern(&tree->by_way, key, parent, fresh);
    if (index == fresh) {
        nest_loop sums = {.module = seen->module,
                          .header = seen->header,
                          .instructions = seen->instructions,
                          .entry = seen->entry,
                          .unsafe_distance = seen->unsafe_distance,
                          .is_provisional = seen->is_provisional};
        ARRAY_PUSH(&tree->nodes, (loop_node){parent, key, sums, .tests_first = seen->tests_first,
                                             .may_break_off = seen->may_break_off,
                                             .length_reach = seen->length_reach});
        if (parent != NO_INDEX) {
            tree->nodes.items[parent].holds_loops = true;
        }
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
        loop_node_add_marks(node, &reading, &around);
        if (!around.known && loop_node_is_witnessed(node)) {
            reading.known = 0;
        }
        if (reading.known) {
            follow_counter(tree, node, &reading);
        }
        follow_ancestors(tree, node);
        parent_epoch = node->epoch;
        around = reading;
    }
}

void loop_tree_interrupt(loop_tree *tree)
{
    tree->interrupted_at = tree->samples;
}

void loop_tree_close(loop_tree *tree)
{
    if (tree->samples < LEAST_THREAD_SAMPLES) {
        loop_tree_free(tree);
    }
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
            nest_loop loop = loop_node_describe(node, tree->nodes.items);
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
