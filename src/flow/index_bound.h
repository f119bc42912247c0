/* The highest value that the index of a jump table can have. */
#ifndef LOOPSCOPE_FLOW_INDEX_BOUND_H
#define LOOPSCOPE_FLOW_INDEX_BOUND_H

#include "flow/tracer.h"

typedef struct {
    uint64_t highest; /* UINT64_MAX when some path sets no bound */
    /* It comes from range checks, so the table is that long. A mask or the width of a load only
     * caps the index, and the table may end earlier. */
    bool is_checked;
} index_bound;

index_bound index_bound_at(tracer *state, trace_point index);

#endif
