/* The loops that one thread was seen in, each under the loops and calls around it, with sums of
 * what their counters showed. Only counts of iterations are kept, and never a register's value. */
#ifndef LOOPSCOPE_COLLECT_COUNTERS_LOOP_TREE_H
#define LOOPSCOPE_COLLECT_COUNTERS_LOOP_TREE_H

#include "base/array.h"
#include "base/index_map.h"
#include "collect/counters/loop_node.h"
#include "store/stream_writer.h"

/* One loop in one sample. */
typedef struct {
    uint64_t module; /* the stream's number */
    /* As its gauge has them. */
    elf_address header;
    uint32_t instructions;
    bool tests_first;
    bool may_break_off;
    /* The nearest loop that its trip count may vary with: 1 is itself, 2 its parent, and 0 none. */
    uint8_t length_reach;
    loop_reading reading;
    /* The way from the loop around it. */
    uint64_t calls; /* a hash */
    nest_entry entry;
    uint8_t unsafe_distance;
    bool has_gap; /* a frame on it may hold loops that we do not know */
    bool is_provisional;
} loop_sighting;

/* All zeros is empty. */
typedef struct {
    ARRAY(loop_node) nodes; /* parents first */
    index_map by_way;
    uint64_t samples;
    uint64_t written_samples;
    uint64_t interrupted_at; /* no run goes back beyond this sample */
    uint64_t pruned_below;   /* loops with fewer samples have been dropped */
} loop_tree;

/* Takes every sample of the thread, with its loops from the outermost in. */
void loop_tree_add(loop_tree *tree, const loop_sighting *loops, size_t count);

/* Samples were lost here. */
void loop_tree_interrupt(loop_tree *tree);

/* No sample will follow. Frees the loops if they are too rare to be of use. */
void loop_tree_close(loop_tree *tree);

/* Adds a record, if this is the last chance or the samples have doubled since the one before. */
void loop_tree_write(loop_tree *tree, uint64_t thread, bool is_last, stream_writer *stream);

void loop_tree_free(loop_tree *tree);

#endif
