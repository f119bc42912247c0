#include "unwind/frame_flow.h"

#include "base/memory.h"
#include "binary/range_map.h"
#include "unwind/frame_state.h"

/* The states of this many blocks take 5 MB. Real code settles in two or three passes. */
enum { BLOCK_LIMIT = 8192, PASS_LIMIT = 64, CALL_ALIGNMENT = 16 };

/* Code with one way in. Conditional branches may leave it anywhere. */
typedef struct {
    uint32_t first;
    bool is_reached;
    bool is_pending;
    bool is_waiting; /* it ends in a call, and nothing else has reached the next block yet */
    bool has_waited;
    bool is_case;      /* nothing but a computed jump can reach it */
    frame_state state; /* before the first instruction */
} block;

typedef struct {
    isa_kind isa;
    const frame_ops *ops;
    uint32_t entry;
    frame_state at_entry;
    uint32_t *block_at; /* for each instruction: the block that it starts, or NO_INDEX */
    block *blocks;
    size_t block_count;
    size_t budget; /* instructions that may still be visited */
    bool has_switch;
    frame_state at_switch;
    /* A second try, which takes nothing for a case and does not run on from a call into what could
     * be one. `at_switch` is then that of the first try. */
    bool is_wary;
    bool has_uneven_join;
} flow;

static bool find_blocks(flow *graph)
{
    const frame_ops *ops = graph->ops;
    uint32_t *marks = graph->block_at = memory_new(ops->count, sizeof *marks);
    marks[graph->entry] = true;
    bool is_cut_off = true;
    for (size_t i = 0; i < ops->count; i++) {
        if (ops->items[i].target != NO_INDEX) {
            marks[ops->items[i].target] = true;
        }
        marks[i] |= is_cut_off && !ops->items[i].is_padding;
        is_cut_off = (is_cut_off && ops->items[i].is_padding) || !frame_ops_run_on(ops, i);
    }
    for (size_t i = 0; i < ops->count; i++) {
        marks[i] = marks[i] ? (uint32_t)graph->block_count++ : NO_INDEX;
    }
    if (graph->block_count > BLOCK_LIMIT) {
        return false;
    }
    graph->blocks = memory_new(graph->block_count, sizeof(block));
    for (uint32_t i = 0; i < ops->count; i++) {
        if (marks[i] != NO_INDEX) {
            graph->blocks[marks[i]].first = i;
        }
    }
    return true;
}

static bool depths_differ(isa_kind isa, const frame_state *a, const frame_state *b)
{
    int64_t first = 0;
    int64_t second = 0;
    return frame_state_depth(isa, a, &first) && frame_state_depth(isa, b, &second) &&
           first != second;
}

static void reach(flow *graph, uint32_t op, const frame_state *state)
{
    block *target = &graph->blocks[graph->block_at[op]];
    if (target->is_reached) {
        graph->has_uneven_join |= depths_differ(graph->isa, state, &target->state);
        target->is_pending |= frame_state_merge(&target->state, state);
    } else {
        target->state = *state;
        target->is_reached = target->is_pending = true;
    }
}

/* A call to abort() and its like may be followed by unrelated code. Branches therefore have the
 * first word on the next block, and a call that disagrees with them does not return. */
static void run_on_from_call(flow *graph, block *source, uint32_t op, const frame_state *state)
{
    const block *target = &graph->blocks[graph->block_at[op]];
    if (!target->is_reached && !source->has_waited) {
        source->is_waiting = true;
    } else if (!target->is_reached || !depths_differ(graph->isa, state, &target->state)) {
        reach(graph, op, state);
    }
}

/* A computed jump that follows an epilogue is a tail call. */
static void note_computed_jump(flow *graph, const frame_state *state, bool had_frame)
{
    int64_t depth = 0;
    if (graph->is_wary ||
        (had_frame && frame_state_depth(graph->isa, state, &depth) && depth == 0)) {
        return;
    }
    if (graph->has_switch) {
        frame_state_merge(&graph->at_switch, state);
    } else {
        graph->at_switch = *state;
        graph->has_switch = true;
    }
}

static bool is_call_off_switch(const flow *graph, const frame_op *op, const frame_state *state)
{
    return frame_op_is_call(op) && graph->has_switch &&
           depths_differ(graph->isa, state, &graph->at_switch);
}

static bool stops_at(const flow *graph, uint32_t op, const frame_state *state)
{
    return !frame_ops_run_on(graph->ops, op) ||
           (graph->is_wary && is_call_off_switch(graph, &graph->ops->items[op], state));
}

static bool ends_block(const flow *graph, uint32_t op, const frame_state *state)
{
    return stops_at(graph, op, state) || graph->block_at[op + 1] != NO_INDEX;
}

static void run_block(flow *graph, block *current)
{
    frame_state state = current->state;
    bool follows_call = false;
    bool had_frame = false;
    uint32_t i = current->first;
    for (;; i++) {
        const frame_op *op = &graph->ops->items[i];
        int64_t depth = 0;
        had_frame |= !frame_state_depth(graph->isa, &state, &depth) || depth != 0;
        frame_state_apply(graph->isa, &state, op, i);
        graph->budget -= graph->budget > 0;
        follows_call = op->is_padding ? follows_call : frame_op_is_call(op);
        if (op->target != NO_INDEX && frame_op_is_call(op)) { /* a subroutine of its own */
            frame_state fresh;
            frame_state_at_entry(graph->isa, &fresh);
            reach(graph, op->target, &fresh);
        } else if (op->target != NO_INDEX) {
            reach(graph, op->target, &state);
        } else if (op->control == CONTROL_JUMP_INDIRECT && !op->uses_fixed_slot) {
            note_computed_jump(graph, &state, had_frame);
        }
        if (ends_block(graph, i, &state)) {
            break;
        }
    }
    if (stops_at(graph, i, &state)) {
        return;
    }
    if (follows_call) {
        run_on_from_call(graph, current, i + 1, &state);
    } else {
        reach(graph, i + 1, &state);
    }
}

static bool run_pending(flow *graph)
{
    bool has_run = false;
    for (block *item = graph->blocks; item < graph->blocks + graph->block_count; item++) {
        if (item->is_pending) {
            item->is_pending = false;
            run_block(graph, item);
            has_run = true;
        }
    }
    return has_run;
}

static bool release_one_waiting(flow *graph)
{
    for (block *item = graph->blocks; item < graph->blocks + graph->block_count; item++) {
        if (item->is_waiting) {
            item->is_waiting = false;
            item->has_waited = item->is_pending = true;
            return true;
        }
    }
    return false;
}

/* No table is read: any block that nothing else reaches may be a case of any switch. */
static bool reach_cases(flow *graph)
{
    bool has_changed = false;
    for (block *item = graph->blocks;
         graph->has_switch && item < graph->blocks + graph->block_count; item++) {
        item->is_case |= !item->is_reached;
        if (item->is_case) {
            reach(graph, item->first, &graph->at_switch);
            has_changed |= item->is_pending;
        }
    }
    return has_changed;
}

static bool settle(flow *graph)
{
    for (block *item = graph->blocks; item < graph->blocks + graph->block_count; item++) {
        *item = (block){.first = item->first};
    }
    graph->budget = graph->ops->count * PASS_LIMIT;
    reach(graph, graph->entry, &graph->at_entry);
    while (graph->budget > 0 && (run_pending(graph) || release_one_waiting(graph) ||
                                 (!graph->is_wary && reach_cases(graph)))) {
        graph->budget -= graph->budget > graph->block_count / PASS_LIMIT
                             ? graph->block_count / PASS_LIMIT
                             : graph->budget;
    }
    return graph->budget > 0;
}

/* Signs of whether the entry is one: code that is jumped to with a frame in place looks otherwise.
 */
typedef struct {
    bool is_contradicted;
    bool returns;
    bool has_sound_call;
    bool has_odd_call;
    bool has_call_off_switch; /* at another depth than the switches */
    bool jumps_out_in_frame;
} evidence;

static void weigh(const flow *graph, const frame_state *state, const frame_op *op, evidence *signs)
{
    isa_kind isa = graph->isa;
    int64_t depth = 0;
    if (!frame_state_depth(isa, state, &depth)) {
        return;
    }
    signs->is_contradicted |= depth < 0 || (op->control == CONTROL_RETURN && depth != 0);
    signs->returns |= op->control == CONTROL_RETURN;
    signs->has_call_off_switch |= is_call_off_switch(graph, op, state);
    signs->jumps_out_in_frame |= depth != 0 && op->target == NO_INDEX &&
                                 (op->control == CONTROL_JUMP || op->uses_fixed_slot) &&
                                 !frame_op_is_call(op);
    if (frame_op_is_call(op)) {
        /* The call itself pushes a word on x86-64. On aarch64 it needs a frame for the link. */
        bool is_sound = isa == ISA_AARCH64 ? depth > 0 : (depth + 8) % CALL_ALIGNMENT == 0;
        signs->has_sound_call |= is_sound;
        signs->has_odd_call |= !is_sound;
    }
}

static void add_run(rule_runs *runs, elf_address start, uint32_t rule)
{
    if (runs->count > 0 && ARRAY_LAST(runs)->start == start) {
        runs->count--;
    }
    if (runs->count == 0 || ARRAY_LAST(runs)->rule != rule) {
        ARRAY_PUSH(runs, (rule_run){start, rule});
    }
}

static void describe_block(const flow *graph, const block *item, rule_pool *pool, rule_runs *runs,
                           evidence *signs)
{
    frame_state state = item->state;
    frame_rule rule = {.entry = graph->ops->items[graph->entry].address};
    uint32_t position = NO_INDEX;
    for (uint32_t i = item->first;; i++) {
        const frame_op *op = &graph->ops->items[i];
        weigh(graph, &state, op, signs);
        if (i == item->first || op[-1].written || op[-1].stack_change || op[-1].action) {
            frame_state_make_rule(graph->isa, &state, &rule);
            position = rule.outcome == UNWIND_STEPPED ? rule_pool_add(pool, &rule) : NO_INDEX;
        }
        add_run(runs, op->address, position);
        frame_state_apply(graph->isa, &state, op, i);
        if (ends_block(graph, i, &state)) {
            add_run(runs, op->address + op->length, NO_INDEX);
            return;
        }
    }
}

/* A case may have been reached from a call that never returns, or other code taken for a case. */
static bool mistakes_cases(const flow *graph, const evidence *signs)
{
    return graph->has_switch && !graph->is_wary &&
           ((signs->has_call_off_switch && (signs->jumps_out_in_frame || graph->has_uneven_join)) ||
            (graph->isa == ISA_AARCH64 && signs->has_odd_call));
}

static bool describe(const flow *graph, bool is_stated, rule_pool *pool, rule_runs *runs)
{
    evidence signs = {0};
    for (const block *item = graph->blocks; item < graph->blocks + graph->block_count; item++) {
        if (item->is_reached) {
            describe_block(graph, item, pool, runs, &signs);
        }
    }
    bool is_sound = !signs.is_contradicted && !mistakes_cases(graph, &signs) &&
                    (is_stated || signs.returns || (signs.has_sound_call && !signs.has_odd_call));
    runs->count = is_sound ? runs->count : 0;
    return is_sound;
}

void frame_flow_derive(isa_kind isa, const function_bounds *bounds, const frame_ops *ops,
                       rule_pool *pool, rule_runs *runs)
{
    flow graph = {.isa = isa, .ops = ops, .entry = ADDRESSES_FIND(ops, bounds->entry)};
    if (bounds->is_lazy_binder) {
        frame_state_at_lazy_binding(&graph.at_entry);
    } else {
        frame_state_at_entry(isa, &graph.at_entry);
    }
    if (graph.entry != NO_INDEX && find_blocks(&graph)) {
        bool is_done = settle(&graph) && describe(&graph, bounds->is_stated, pool, runs);
        graph.is_wary = true;
        if (!is_done && graph.has_switch && settle(&graph)) {
            describe(&graph, bounds->is_stated, pool, runs);
        }
    }
    free(graph.blocks);
    free(graph.block_at);
}
