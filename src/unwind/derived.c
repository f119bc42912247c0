#include "unwind/derived.h"

#include <string.h>

#include "base/memory.h"
#include "binary/code_walk.h"
#include "binary/range_map.h"
#include "unwind/frame_flow.h"
#include "unwind/landmarks.h"

enum { BYTES_LIMIT = 1 << 20, VERDICT_LIMIT = 3000, SCANNED_BYTES_LIMIT = 4096 };

typedef struct {
    elf_range range; /* one of the function's, so that a look-up needs no bounds */
    rule_runs runs;
    bool is_frameless;
} derived_range;

struct derived_rules {
    const elf_file *file;
    isa_kind isa;
    bounds_finder *bounds;
    ARRAY(derived_range) ranges; /* by address */
    rule_pool pool;
    size_t run_count;
    index_map verdicts; /* by entry and return address */
};

derived_rules *derived_rules_new(const elf_file *file, cfi_index *descriptions)
{
    derived_rules *derived = memory_new(1, sizeof *derived);
    *derived = (derived_rules){.file = file,
                               .isa = code_isa(file),
                               .bounds = bounds_finder_new(file, code_isa(file), descriptions)};
    return derived;
}

static void forget_functions(derived_rules *derived)
{
    for (size_t i = 0; i < derived->ranges.count; i++) {
        ARRAY_FREE(&derived->ranges.items[i].runs);
    }
    ARRAY_FREE(&derived->ranges);
    rule_pool_free(&derived->pool);
    derived->run_count = 0;
}

void derived_rules_free(derived_rules *derived)
{
    if (!derived) {
        return;
    }
    forget_functions(derived);
    index_map_free(&derived->verdicts);
    bounds_finder_free(derived->bounds);
    free(derived);
}

static bool is_frameless(isa_kind isa, const frame_ops *ops)
{
    for (const frame_op *op = ops->items; op < ops->items + ops->count; op++) {
        bool moves_stack = op->stack_change != 0 || (op->written >> unwind_stack_register(isa) & 1);
        if (frame_op_is_call(op) || (moves_stack && op->control != CONTROL_RETURN)) {
            return false;
        }
    }
    return true;
}

static derived_range derive(derived_rules *derived, const function_bounds *bounds, elf_address site)
{
    derived_range result = {.range = {site, site + 1}};
    for (size_t i = 0; i < bounds->range_count; i++) {
        result.range = range_holds(bounds->ranges[i], site) ? bounds->ranges[i] : result.range;
    }
    frame_ops ops = {0};
    if (frame_ops_read(derived->file, bounds, &ops) && ops.count > 0) {
        frame_flow_derive(derived->isa, bounds, &ops, &derived->pool, &result.runs);
        result.is_frameless = is_frameless(derived->isa, &ops);
    }
    ARRAY_FREE(&ops);
    return result;
}

static const derived_range *range_at(derived_rules *derived, elf_address site)
{
    size_t after = ADDRESSES_UP_TO(&derived->ranges, site);
    if (after > 0 && site < derived->ranges.items[after - 1].range.end) {
        return &derived->ranges.items[after - 1];
    }
    function_bounds bounds;
    if (!bounds_finder_find(derived->bounds, site, &bounds)) {
        return NULL;
    }
    size_t bytes = derived->pool.bytes.count + derived->run_count * sizeof(rule_run) +
                   derived->ranges.count * sizeof(derived_range);
    if (bytes > BYTES_LIMIT) {
        forget_functions(derived);
    }
    derived_range fresh = derive(derived, &bounds, site);
    derived->run_count += fresh.runs.capacity;
    size_t position = ADDRESSES_UP_TO(&derived->ranges, fresh.range.start);
    ARRAY_RESERVE(&derived->ranges, derived->ranges.count + 1);
    derived_range *slot = derived->ranges.items + position;
    memmove(slot + 1, slot, (derived->ranges.count++ - position) * sizeof *slot);
    *slot = fresh;
    return slot;
}

derived_result derived_rules_find(derived_rules *derived, elf_address site, frame_rule *rule)
{
    const derived_range *found = range_at(derived, site);
    if (!found) {
        return DERIVED_NO_OBJECTION;
    }
    size_t after = found->runs.count > 0 ? ADDRESSES_UP_TO(&found->runs, site) : 0;
    uint32_t position = after > 0 ? found->runs.items[after - 1].rule : NO_INDEX;
    if (position == NO_INDEX) {
        return found->is_frameless ? DERIVED_NO_OBJECTION : DERIVED_UNSETTLED;
    }
    const frame_rule *stored = rule_pool_at(&derived->pool, position);
    memcpy(rule, stored, rule_size(stored));
    return DERIVED_FOUND;
}

/* Whether control may pass from the range to other code by any way but a call or a return. */
static bool may_jump_out(const elf_file *file, elf_range range)
{
    if (range.end - range.start > SCANNED_BYTES_LIMIT) {
        return true;
    }
    code_walk walk = code_walk_start(file, range);
    bool falls_out = true;
    for (instruction next; code_walk_next(&walk, &next);) {
        bool is_direct = next.control == CONTROL_JUMP || next.control == CONTROL_BRANCH;
        if (next.control == CONTROL_JUMP_INDIRECT ||
            (is_direct && !range_holds(range, next.target))) {
            return true;
        }
        if (!next.is_padding) {
            falls_out = next.control == CONTROL_NEXT || next.control == CONTROL_BRANCH;
        }
    }
    return falls_out;
}

static bool judge_caller(derived_rules *derived, elf_address entry, elf_address return_address)
{
    uint64_t call_size = derived->isa == ISA_AARCH64 ? 4 : 5;
    code_walk walk =
        code_walk_start(derived->file, (elf_range){return_address - call_size, return_address});
    instruction call;
    function_bounds callee;
    return !code_walk_next(&walk, &call) || call.control != CONTROL_CALL ||
           call.length != call_size || call.target == entry ||
           landmarks_is_stub(derived->file, call.target) ||
           !bounds_finder_find(derived->bounds, call.target, &callee) || callee.entry == entry ||
           callee.range_count > 1 || may_jump_out(derived->file, callee.ranges[0]);
}

bool derived_rules_admit_caller(derived_rules *derived, elf_address entry,
                                elf_address return_address)
{
    if (!elf_file_code_at(derived->file, return_address - 1)) {
        return true;
    }
    uint32_t verdict = index_map_get(&derived->verdicts, entry, return_address);
    if (verdict == NO_INDEX) {
        if (derived->verdicts.count >= VERDICT_LIMIT) {
            index_map_free(&derived->verdicts);
        }
        verdict = judge_caller(derived, entry, return_address);
        index_map_put(&derived->verdicts, entry, return_address, verdict);
    }
    return verdict;
}
