#include "flow/induction/kept_registers.h"

#include "base/index_map.h"
#include "base/memory.h"

enum { MOST_CALLEE_BYTES = 4096 };

typedef struct {
    uint32_t preserved; /* with the numbers that name no register */
    uint32_t results;
    uint32_t arguments;
} convention;

static convention convention_of(isa_kind isa)
{
    /* x19-x29 and sp; x0, x1 and x30; x0-x7. Then rbx, rbp, r12-r15 and rsp; rax and rdx; the six.
     */
    return isa == ISA_AARCH64 ? (convention){0xbff80000, 0x40000003, 0xff}
                              : (convention){0xfffff038, 0x5, 0x3c6};
}

/* By instruction: those that are read after it before they are set. */
static uint32_t *find_live(const cfg *graph, const effect *effects, const index_list *order)
{
    uint32_t *after = memory_new(graph->code.count, sizeof *after);
    uint32_t *at_start = memory_new(graph->blocks.count, sizeof *at_start);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = order->count; i-- > 0;) {
            uint32_t block = order->items[i];
            node_span next = digraph_successors(&graph->edges, block);
            uint32_t live = 0;
            for (uint32_t j = 0; j < next.count; j++) {
                live |= at_start[next.items[j]];
            }
            cfg_block span = graph->blocks.items[block];
            for (uint32_t j = span.first + span.count; j-- > span.first;) {
                after[j] = live;
                live = (live & ~effects[j].written) | effects[j].inputs.read;
            }
            has_grown |= live != at_start[block];
            at_start[block] = live;
        }
    }
    free(at_start);
    return after;
}

/* Those of `wanted` that a small callee never writes, if it leads to no other function. */
static uint32_t find_spared(binary *module, elf_address entry, uint32_t wanted)
{
    const binary_function *callee = binary_function_at(module, entry);
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module, entry, &size);
    if (!callee || callee->range_count != 1 || callee->ranges->start != entry || !bytes) {
        return 0;
    }
    size_t length = callee->ranges->end - entry;
    wanted = length <= size && length <= MOST_CALLEE_BYTES ? wanted : 0;
    instruction item = {0};
    for (size_t at = 0; wanted && at < length; at += item.length) {
        if (!instruction_decode(binary_isa(module), bytes + at, length - at, entry + at, &item) ||
            instruction_is_call(&item) || item.control == CONTROL_JUMP_INDIRECT ||
            (item.target && item.target - entry >= length)) {
            return 0;
        }
        wanted &= ~effect_decode(binary_isa(module), bytes + at, length - at, entry + at).written;
    }
    return wanted;
}

/* A register that is read after the call must have been spared. One that only the next call reads
 * does not show so, and the callee has to be looked at. */
uint32_t *kept_registers_find(const function_flow *flow, const effect *effects,
                              const index_list *order)
{
    const cfg *graph = &flow->graph;
    convention rules = convention_of(binary_isa(graph->code.module));
    uint32_t *kept = find_live(graph, effects, order);
    index_map spared = {0}; /* by callee, which generated code may call thousands of times */
    for (uint32_t i = 0; i < graph->code.count; i++) {
        const instruction *item = &graph->code.items[i];
        kept[i] = rules.preserved | (kept[i] & ~rules.results);
        if (item->control == CONTROL_CALL &&
            flow->forest.innermost[graph->block_of[i]] != NO_INDEX) {
            if (index_map_get(&spared, item->target, 0) == NO_INDEX) {
                index_map_put(&spared, item->target, 0,
                              find_spared(graph->code.module, item->target, rules.arguments));
            }
            kept[i] |= index_map_get(&spared, item->target, 0);
        }
    }
    index_map_free(&spared);
    return kept;
}
