/* Tells a nest of loops that share one header from one loop with several back edges. */
#ifndef LOOPSCOPE_FLOW_SHARED_HEADER_H
#define LOOPSCOPE_FLOW_SHARED_HEADER_H

#include "flow/cfg.h"
#include "flow/loop_forest.h"

/* Gives the outer loop of each such nest a junction as its header, and returns whether there was
 * one: the forest is then out of date.
 *
 * Back edges form an inner loop when they test a counter, every way out of their cycles stays in
 * the loop, and the rest of the loop sets the counter or its bound afresh. A `continue` fails this,
 * as its cycle holds the loop's own test. Debug information is not used, so that stripping a binary
 * does not change its loops. */
bool shared_headers_separate(cfg *graph, const loop_forest *forest);

#endif
