/* Reads a live stack from a node upwards, and adds what it shows to the graph.
 *
 * The node's function has often returned by then, and left its frame to be written over. So a read
 * counts only if each return address follows a call that can reach the function below it, all the
 * way to the end of the stack. */
#ifndef LOOPSCOPE_COLLECT_STACKS_LIVE_WALK_H
#define LOOPSCOPE_COLLECT_STACKS_LIVE_WALK_H

#include "collect/stacks/caller_graph.h"

typedef struct {
    unwind_frame frame;
    frame_identity identity;
    uint32_t node;  /* NO_INDEX if the graph has none yet */
    call_path path; /* from this frame to the one below */
} live_frame;

typedef struct {
    caller_graph *graph;
    call_paths *paths;
    stack_owner owner;
    unwind_memory memory;
    uint64_t round;  /* from 1. No node is read twice in a round */
    sighting moment; /* with the fields that are the same for all frames */
    bool wants_more; /* set when a history needs more reads soon */
    ARRAY(live_frame) frames;
} live_walk;

void live_walk_from(live_walk *walk, uint32_t node);

#endif
