/* The sums of one loop in a loop_tree. */
#ifndef LOOPSCOPE_COLLECT_COUNTERS_LOOP_NODE_H
#define LOOPSCOPE_COLLECT_COUNTERS_LOOP_NODE_H

#include "flow/induction/reading.h"
#include "store/record.h"

enum { WATCHED_ANCESTORS = 8 };

/* Of one kind of mark. */
typedef struct {
    uint64_t count;
    int64_t least;
    int64_t most;
} mark_range;

typedef struct {
    nest_window sums;
    /* At the last sample that it counted: those of the loop, and the ancestor's own sums. */
    uint64_t samples;
    uint64_t runs;
    uint64_t advance;
} open_window;

/* For a straight line through the trip counts, over the parent's iterations. */
typedef struct {
    double count;
    double x;
    double y;
    double xx;
    double xy;
    double yy;
} line_sums;

/* Of the share of its bound that an entry had reached, with the sampled iteration. */
typedef struct {
    double count;
    double sum;
    double most;
} progress_sums;

typedef struct {
    uint32_t parent;
    uint64_t key;
    nest_loop sums; /* the fields that are plain counts */
    bool tests_first;
    bool may_break_off;
    bool holds_loops; /* as far as samples showed, here or in a callee */
    uint8_t length_reach;
    uint64_t witnessed; /* samples in which the parent's counter was read */
    /* The last reading. */
    loop_reading last;
    uint64_t last_sample;
    uint64_t parent_epoch;
    uint64_t epoch; /* grows whenever it, or a loop around it, is seen to have moved on */
    double advance_squares;
    open_window windows[WATCHED_ANCESTORS]; /* the parent's first */
    double trip_sum;
    double trip_inverses;
    double trip_inverse_squares;
    line_sums slope;
    progress_sums progress;
    mark_range own[MARK_KIND_COUNT];
    double mark_sums[MARK_COUNT];
    mark_range of_parent[MARK_KIND_COUNT];
    uint64_t parent_strides[MARK_KIND_COUNT];
} loop_node;

static inline bool loop_node_is_witnessed(const loop_node *node)
{
    return 2 * node->witnessed > node->sums.samples;
}

/* Adds what one sample says by itself. `around` is the parent's reading. */
void loop_node_add_marks(loop_node *node, const loop_reading *reading, const loop_reading *around);

/* All but the distance to the parent. `nodes` are those of its tree. */
nest_loop loop_node_describe(const loop_node *node, const loop_node *nodes);

#endif
