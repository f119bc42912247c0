/* The callers that samples have been given on the evidence of a graph. Each step from a node to its
 * caller is a claim, and a link of the stream, so that later reads can prove it or take it back. */
#ifndef LOOPSCOPE_COLLECT_STACKS_CLAIMS_H
#define LOOPSCOPE_COLLECT_STACKS_CLAIMS_H

#include "collect/stacks/caller_graph.h"
#include "collect/stacks/frame_writer.h"

typedef struct {
    uint32_t node;
    uint32_t route; /* NO_INDEX for whichever turns out to be the node's only one */
    uint32_t site;
    basis route_basis;
    basis site_basis;
    uint32_t above;   /* the frame that the caller hangs from */
    uint32_t frame;   /* the link's own */
    uint32_t verdict; /* as the stream has it */
} claim;

typedef ARRAY(claim) claim_list;

/* Zeros but for the first two is empty. */
typedef struct {
    caller_graph *graph;
    frame_writer writer;
    claim_list all;
    index_map by_content;
    uint64_t first_link; /* the number of the first of `all` */
    claim_list path;
} claims;

/* Whether claims_make() may do better after more reads. */
bool claims_await_read(const claims *made, uint32_t node, uint64_t time_ns);

/* The frame from which a sample's exact frames hang, if they end in `node`. */
uint32_t claims_make(claims *made, uint32_t node, uint64_t time_ns);

/* Writes the links whose evidence has changed. */
void claims_review(claims *made);

/* Lets the links stand as they are, for good. New claims can be made afterwards. */
void claims_forget(claims *made);

#endif
