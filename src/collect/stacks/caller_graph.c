#include "collect/stacks/caller_graph.h"

static bool note_first_read(void *context, process_address address, uint64_t *word)
{
    (void)word;
    process_address *first = context;
    *first = *first ? *first : address;
    return false;
}

bool caller_graph_identify(const code_map *code, const unwind_frame *frame, frame_identity *found)
{
    *found = (frame_identity){.site = code_map_find(code, unwind_frame_site(frame))};
    found->function = code_map_function(code, found->site);
    unwind_frame trial = *frame;
    unwind_details details;
    unwind_outcome outcome = code_map_step(
        code, found->site, &(unwind_memory){note_first_read, &found->position}, &trial, &details);
    if (outcome == UNWIND_STEPPED) { /* the return address is in a register */
        found->position = details.cfa;
    } else if (outcome != UNWIND_NO_MEMORY && outcome != UNWIND_NO_REGISTER) {
        found->is_last = true;
        found->end = code_map_truncation(code, found->site, outcome);
        found->position = found->end;
    }
    return outcome != UNWIND_NO_REGISTER;
}

uint32_t caller_graph_find_node(const caller_graph *graph, const stack_owner *owner,
                                const frame_identity *identity)
{
    uint32_t function =
        index_map_get(&graph->function_numbers, code_place_key(identity->function), owner->process);
    return index_map_get(&graph->node_by_position, identity->position, function);
}

uint32_t caller_graph_node(caller_graph *graph, const stack_owner *owner,
                           const frame_identity *identity, const unwind_frame *frame)
{
    uint32_t function =
        index_map_intern(&graph->function_numbers, code_place_key(identity->function),
                         owner->process, (uint32_t)graph->function_numbers.count);
    uint32_t fresh = (uint32_t)graph->nodes.count;
    uint32_t index =
        index_map_intern(&graph->node_by_position, identity->position, function, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&graph->nodes, (caller_node){.is_last = identity->is_last,
                                                .end = identity->end,
                                                .function = identity->function});
    }
    if (index == fresh || frame->known >> unwind_frame_register(ISA_NATIVE) & 1) {
        graph->nodes.items[index].frame = *frame;
    }
    return index;
}

uint32_t caller_graph_find_locator(const caller_graph *graph, const stack_owner *owner,
                                   code_place site)
{
    return index_map_get(&graph->locator_by_site, code_place_key(site), owner->thread);
}

uint32_t caller_graph_locator(caller_graph *graph, const stack_owner *owner, code_place site)
{
    uint32_t fresh = (uint32_t)graph->nodes.count;
    uint32_t index =
        index_map_intern(&graph->locator_by_site, code_place_key(site), owner->thread, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&graph->nodes, (caller_node){.is_locator = true});
    }
    return index;
}

uint32_t caller_graph_route(caller_graph *graph, uint32_t callee, uint32_t caller)
{
    uint32_t fresh = (uint32_t)graph->routes.count;
    uint32_t index = index_map_intern(&graph->route_by_ends, callee, caller, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&graph->routes, (caller_route){.caller = caller});
    }
    return index;
}

bool caller_graph_is_only_call(caller_graph *graph, module_table *modules, uint32_t node,
                               uint32_t index)
{
    caller_site *site = &graph->sites.items[index];
    code_place callee = graph->nodes.items[node].function;
    call_check *calls = site->is_searched || site->place.module != callee.module
                            ? NULL
                            : module_table_calls(modules, callee.module);
    if (calls) {
        transfer call = call_check_call_at(calls, site->place.offset);
        site->is_searched = true;
        site->is_only_call = call.kind == TRANSFER_DIRECT &&
                             site->place.offset + (uint64_t)call.distance == callee.offset &&
                             call_check_uses(calls, callee.offset) == USES_ONE_CALL;
    }
    return site->is_only_call;
}

uint32_t caller_graph_site(caller_graph *graph, const code_map *code, uint32_t callee,
                           const unwind_frame *caller, call_path path)
{
    code_place place = code_map_find(code, unwind_frame_site(caller));
    code_place function = graph->nodes.items[callee].function;
    uint32_t fresh = (uint32_t)graph->sites.count;
    uint32_t index = index_map_intern(&graph->site_by_place, code_place_key(place),
                                      code_place_key(function), fresh);
    if (index == fresh) {
        ARRAY_PUSH(&graph->sites, (caller_site){.place = place, .path = path});
        /* By the time that a stack needs this site, the file may be closed. */
        module_table_publish(code->modules, place.module);
    }
    return index;
}

caller_route *caller_graph_last_route(const caller_graph *graph, uint32_t node)
{
    const history *routes = &graph->nodes.items[node].routes;
    return routes->has_value ? &graph->routes.items[routes->latest.value] : NULL;
}

void caller_graph_add_proofs(caller_graph *graph, const stack_owner *owner,
                             const exact_frames *frames)
{
    for (size_t i = 0; i + 1 < frames->count; i++) {
        const exact_frame *callee = &frames->items[i];
        frame_identity identity = {.function = code_map_function(&owner->code, callee->site),
                                   .position = callee->return_slot};
        uint32_t node =
            callee->return_slot ? caller_graph_find_node(graph, owner, &identity) : NO_INDEX;
        caller_route *route = node == NO_INDEX ? NULL : caller_graph_last_route(graph, node);
        if (!route) {
            continue;
        }
        code_place site = frames->items[i + 1].site;
        bool is_same_caller = code_place_equal(code_map_function(&owner->code, site),
                                               graph->nodes.items[route->caller].function);
        history_add_proof(&graph->nodes.items[node].routes, is_same_caller);
        if (is_same_caller) {
            history_add_proof(
                &route->sites,
                code_place_equal(site, graph->sites.items[route->sites.latest.value].place));
        }
    }
}

void caller_graph_free(caller_graph *graph)
{
    ARRAY_FREE(&graph->nodes);
    ARRAY_FREE(&graph->routes);
    ARRAY_FREE(&graph->sites);
    index_map_free(&graph->node_by_position);
    index_map_free(&graph->function_numbers);
    index_map_free(&graph->locator_by_site);
    index_map_free(&graph->route_by_ends);
    index_map_free(&graph->site_by_place);
}
