#include "collect/stacks/live_walk.h"

#include "base/clock.h"

enum { DOUBTED_READS = 8 };

static caller_node *node_at(const live_walk *walk, uint32_t node)
{
    return &walk->graph->nodes.items[node];
}

static bool is_read(const live_walk *walk, uint32_t node)
{
    return node != NO_INDEX && node_at(walk, node)->last_round == walk->round;
}

static bool append(live_walk *walk, const unwind_frame *frame, call_path path)
{
    frame_identity identity;
    if (!caller_graph_identify(&walk->owner.code, frame, &identity)) {
        return false;
    }
    uint32_t node = caller_graph_find_node(walk->graph, &walk->owner, &identity);
    ARRAY_PUSH(&walk->frames, (live_frame){*frame, identity, node, path});
    return true;
}

/* A library calls through pointers all the time, as in clock_gettime(). That it should call back a
 * function at the very depth at which that one's own module calls it is not to be believed. So that
 * its own module gets the chance to show that, a sampled node passes over its first few. */
static bool is_stray_callback(live_walk *walk, const live_frame *callee, code_place site)
{
    uint32_t module = callee->identity.site.module;
    if (site.module == module || callee->node == NO_INDEX) {
        return false;
    }
    const caller_route *route = caller_graph_last_route(walk->graph, callee->node);
    return route ? node_at(walk, route->caller)->function.module == module
                 : node_at(walk, callee->node)->doubted_reads++ < DOUBTED_READS;
}

/* Once a function's callee is gone, it may be gone too, and any call through a pointer may have put
 * a return address in its place, as in the barrier that follows an OpenMP region. */
static bool is_new_caller(const live_walk *walk, const live_frame *callee, code_place site)
{
    const caller_route *route = caller_graph_last_route(walk->graph, callee->node);
    return route && !code_place_equal(node_at(walk, route->caller)->function,
                                      code_map_function(&walk->owner.code, site));
}

/* Returns whether the frames reach the end of the stack, or a node that has done so. */
static bool append_callers(live_walk *walk, bool has_lost_callee)
{
    const code_map *code = &walk->owner.code;
    for (;;) {
        const live_frame *callee = ARRAY_LAST(&walk->frames);
        if (is_read(walk, callee->node)) {
            return !node_at(walk, callee->node)->routes.was_missed;
        }
        if (callee->identity.is_last || walk->frames.count >= STACK_DEPTH_LIMIT) {
            /* A rule goes wrong like that when a saved register has been written over. */
            return callee->identity.end != TRUNCATED_BAD_RULE;
        }
        unwind_frame caller = callee->frame;
        unwind_details details;
        if (code_map_step(code, callee->identity.site, &walk->memory, &caller, &details) !=
            UNWIND_STEPPED) {
            return false;
        }
        call_path path =
            call_paths_find(walk->paths, code, &walk->memory, &caller, callee->identity.function);
        code_place site = code_map_find(code, unwind_frame_site(&caller));
        bool may_be_gone = has_lost_callee && walk->frames.count == 1;
        /* Where the stack is executable, any pointer into it would pass for generated code. */
        if (path == CALL_PATH_NONE || !code_map_calls(code, site) ||
            (path == CALL_PATH_POSSIBLE && (is_stray_callback(walk, callee, site) ||
                                            (may_be_gone && is_new_caller(walk, callee, site)))) ||
            !append(walk, &caller, path)) {
            return false;
        }
    }
}

static caller_route *add_route(live_walk *walk, uint32_t callee, uint32_t caller, sighting seen)
{
    seen.value = caller_graph_route(walk->graph, callee, caller);
    walk->wants_more |= history_add(&node_at(walk, callee)->routes, &seen);
    node_at(walk, callee)->last_round = walk->round;
    return &walk->graph->routes.items[seen.value];
}

static void add_sightings(live_walk *walk)
{
    sighting seen = walk->moment;
    seen.time_ns = clock_now_ns(CLOCK_MONOTONIC);
    uint32_t callee = NO_INDEX;
    for (size_t i = 0; i < walk->frames.count; i++) {
        const live_frame *next = &walk->frames.items[i];
        uint32_t node = caller_graph_node(walk->graph, &walk->owner, &next->identity, &next->frame);
        if (callee != NO_INDEX) {
            seen.names_callee = next->path == CALL_PATH_FOUND;
            seen.value =
                caller_graph_site(walk->graph, &walk->owner.code, callee, &next->frame, next->path);
            walk->wants_more |= history_add(&add_route(walk, callee, node, seen)->sites, &seen);
            uint32_t locator =
                caller_graph_find_locator(walk->graph, &walk->owner, next->identity.site);
            if (locator != NO_INDEX) {
                add_route(walk, locator, node, seen);
            }
        }
        callee = node;
    }
}

/* Returns the node that called the outermost of them when it was last seen, or NO_INDEX. */
static uint32_t add_misses(live_walk *walk)
{
    uint32_t above = NO_INDEX;
    for (size_t i = 0; i < walk->frames.count; i++) {
        uint32_t node = walk->frames.items[i].node;
        if (node == NO_INDEX) {
            continue;
        }
        node_at(walk, node)->last_round = walk->round;
        history_add_miss(&node_at(walk, node)->routes);
        caller_route *route = caller_graph_last_route(walk->graph, node);
        if (route) {
            history_add_miss(&route->sites);
            above = route->caller;
        }
    }
    return above;
}

void live_walk_from(live_walk *walk, uint32_t node)
{
    /* The callers of a function that has returned may still be there, and samples need them. */
    for (bool has_lost_callee = false; node != NO_INDEX && !is_read(walk, node);
         has_lost_callee = true) {
        walk->frames.count = 0;
        if (!append(walk, &node_at(walk, node)->frame, CALL_PATH_NONE) ||
            walk->frames.items[0].node != node) {
            return; /* its code has been unmapped */
        }
        if (append_callers(walk, has_lost_callee)) {
            add_sightings(walk);
            return;
        }
        node = add_misses(walk);
    }
}
