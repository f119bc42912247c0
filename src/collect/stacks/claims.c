#include "collect/stacks/claims.h"

/* Each read halves, at the least, the chance that a caller with most of the samples stays unseen.
 * A call through a pointer needs more, since it may have been to any function. */
enum { SUPPORT_FOR_NAMED_CALL = 4, SUPPORT_FOR_POINTER = 8 };

typedef enum {
    VERDICT_UNSEEN, /* what a link with no record means */
    VERDICT_CHANGES,
    VERDICT_FUNCTION, /* the caller is settled, but not which of its calls it was */
    VERDICT_SITE,
} verdict;

static uint32_t intern(claims *made, claim wanted)
{
    /* A route belongs to one node. */
    uint64_t what = wanted.route == NO_INDEX ? wanted.node : wanted.route;
    uint64_t how = (uint64_t)wanted.site << 8 | wanted.route_basis << 4 | wanted.site_basis;
    uint32_t fresh = (uint32_t)made->all.count;
    uint32_t index = index_map_intern(&made->by_content, what << 32 | wanted.above, how, fresh);
    if (index == fresh) {
        wanted.frame =
            frame_writer_mark(&made->writer, NO_INDEX, MODULE_LINK, made->first_link + index);
        ARRAY_PUSH(&made->all, wanted);
    }
    return made->all.items[index].frame;
}

/* What a node hangs from when the time of the sample tells nothing about its caller. */
static uint32_t above_at_any_time(claims *made, uint32_t index)
{
    const caller_node *node = &made->graph->nodes.items[index];
    if (node->is_last || node->routes.has_several) {
        return frame_writer_end(&made->writer,
                                node->is_last ? node->end : TRUNCATED_CALLERS_CHANGE);
    }
    return intern(made, (claim){.node = index, .route = NO_INDEX, .above = NO_INDEX});
}

bool claims_await_read(const claims *made, uint32_t node, uint64_t time_ns)
{
    const caller_graph *graph = made->graph;
    for (size_t depth = 0; depth < STACK_DEPTH_LIMIT && !graph->nodes.items[node].is_last;
         depth++) {
        const history *routes = &graph->nodes.items[node].routes;
        uint32_t route = 0;
        if (history_awaits_read(routes, time_ns)) {
            return true;
        }
        if (history_value_at(routes, time_ns, &route) == BASIS_NONE) {
            break;
        }
        node = graph->routes.items[route].caller;
    }
    return false;
}

uint32_t claims_make(claims *made, uint32_t node, uint64_t time_ns)
{
    const caller_graph *graph = made->graph;
    made->path.count = 0;
    while (made->path.count < STACK_DEPTH_LIMIT) {
        claim step = {.node = node};
        step.route_basis = history_value_at(&graph->nodes.items[node].routes, time_ns, &step.route);
        if (step.route_basis == BASIS_NONE) {
            break;
        }
        const caller_route *route = &graph->routes.items[step.route];
        step.site_basis = history_value_at(&route->sites, time_ns, &step.site);
        ARRAY_PUSH(&made->path, step);
        node = route->caller;
    }
    uint32_t above = made->path.count + 1 < STACK_DEPTH_LIMIT
                         ? above_at_any_time(made, node)
                         : frame_writer_end(&made->writer, TRUNCATED_TOO_DEEP);
    for (size_t i = made->path.count; i-- > 0;) {
        made->path.items[i].above = above;
        above = intern(made, made->path.items[i]);
    }
    return above;
}

static uint64_t needed_support(claims *made, const claim *stated)
{
    const caller_graph *graph = made->graph;
    const caller_node *node = &graph->nodes.items[stated->node];
    if (node->is_locator) {
        return SUPPORT_FOR_NAMED_CALL;
    }
    if (graph->sites.items[stated->site].path != CALL_PATH_FOUND) {
        return SUPPORT_FOR_POINTER;
    }
    bool needs_none =
        node->routes.support < SUPPORT_FOR_NAMED_CALL && !node->routes.has_several &&
        caller_graph_is_only_call(made->graph, made->writer.modules, stated->node, stated->site);
    return needs_none ? 0 : SUPPORT_FOR_NAMED_CALL;
}

static verdict judge(claims *made, const claim *stated)
{
    const caller_graph *graph = made->graph;
    const caller_node *node = &graph->nodes.items[stated->node];
    uint64_t needed = needed_support(made, stated);
    if (!history_upholds(&node->routes, stated->route_basis, needed)) {
        return node->routes.has_several ? VERDICT_CHANGES : VERDICT_UNSEEN;
    }
    const caller_route *route = &graph->routes.items[stated->route];
    if (node->is_locator || history_upholds(&route->sites, stated->site_basis, needed)) {
        return VERDICT_SITE;
    }
    bool has_start = graph->nodes.items[route->caller].function.offset != NO_FUNCTION;
    return has_start ? VERDICT_FUNCTION : VERDICT_CHANGES;
}

static uint32_t write_caller(claims *made, const claim *stated)
{
    const caller_graph *graph = made->graph;
    if (stated->verdict == VERDICT_UNSEEN || stated->verdict == VERDICT_CHANGES) {
        return frame_writer_end(&made->writer, stated->verdict == VERDICT_UNSEEN
                                                   ? TRUNCATED_BEYOND_COPY
                                                   : TRUNCATED_CALLERS_CHANGE);
    }
    if (graph->nodes.items[stated->node].is_locator) {
        return stated->above;
    }
    uint32_t caller = graph->routes.items[stated->route].caller;
    return frame_writer_place(&made->writer, stated->above,
                              stated->verdict == VERDICT_SITE
                                  ? graph->sites.items[stated->site].place
                                  : graph->nodes.items[caller].function);
}

/* Gives a claim that has no route the one that its node has shown since. */
static bool fill_in(claims *made, claim *open)
{
    const caller_route *route = caller_graph_last_route(made->graph, open->node);
    if (route) {
        open->route = made->graph->nodes.items[open->node].routes.latest.value;
        open->site = route->sites.latest.value;
        open->route_basis = open->site_basis = BASIS_ONLY_VALUE;
        open->above = above_at_any_time(made, route->caller);
    }
    return route != NULL;
}

void claims_review(claims *made)
{
    for (size_t i = 0; i < made->all.count; i++) {
        claim stated = made->all.items[i]; /* a copy, since the list may grow */
        if (stated.route == NO_INDEX && !fill_in(made, &stated)) {
            continue;
        }
        verdict found = judge(made, &stated);
        if (found != stated.verdict) {
            stated.verdict = found;
            link_record link = {made->first_link + i, write_caller(made, &stated)};
            stream_writer_add(made->writer.frames->stream, &(record){RECORD_LINK, .link = link});
        }
        made->all.items[i] = stated;
    }
}

void claims_forget(claims *made)
{
    made->first_link += made->all.count;
    ARRAY_FREE(&made->all);
    ARRAY_FREE(&made->path);
    index_map_free(&made->by_content);
}
