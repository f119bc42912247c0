#include "flow/table_reader.h"

#include "base/bytes.h"

enum {
    MAX_HOLE = 256,                  /* null entries in a row, in a table of labels */
    MAX_NEIGHBOUR_BYTES = 256 << 10, /* of another function, searched for a reference */
};

static bool is_absolute(const jump_formula *formula)
{
    return formula->entry_size == sizeof(elf_address) && formula->base == 0;
}

/* An index may come ready scaled, and only tables of labels can be columns of wider records. */
static uint64_t step_of(const jump_formula *formula)
{
    return is_absolute(formula) && formula->stride > formula->entry_size ? formula->stride
                                                                         : formula->entry_size;
}

static uint64_t entry_count(const jump_table *table)
{
    const jump_formula *formula = &table->formula;
    uint64_t highest = table->bound.highest;
    if (formula->entry_size == 0) {
        return formula->scale == 0 ? 1 : highest < TABLE_MAX_ENTRIES ? highest + 1 : 0;
    }
    uint64_t count = TABLE_MAX_ENTRIES;
    if (highest < TABLE_MAX_ENTRIES && formula->stride < TABLE_MAX_ENTRIES) {
        count = highest * formula->stride / step_of(formula) + 1;
    }
    uint64_t room = (table->limit - formula->table - 1) / step_of(formula) + 1;
    count = room < count ? room : count;
    return count < TABLE_MAX_ENTRIES ? count : TABLE_MAX_ENTRIES;
}

static bool read_entry(binary *module, const jump_formula *formula, uint64_t index, uint64_t *entry)
{
    elf_address address = formula->table + index * step_of(formula);
    if (formula->entry_size == 0) {
        *entry = index;
        return true;
    }
    if (is_absolute(formula) && binary_pointer_at(module, address, entry)) {
        return true;
    }
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module, address, &size);
    byte_reader reader = bytes_reader(bytes, bytes ? size : 0);
    *entry = formula->is_signed ? (uint64_t)bytes_read_fixed_signed(&reader, formula->entry_size)
                                : bytes_read_fixed(&reader, formula->entry_size);
    return !reader.failed && (!is_absolute(formula) || *entry == 0);
}

static bool range_refers_to(tracer *state, elf_range range, elf_address address)
{
    binary *module = state->graph->code.module;
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module, range.start, &size);
    size = range.end - range.start < size ? range.end - range.start : size;
    instruction item;
    for (size_t at = 0;
         bytes && at < size && at < MAX_NEIGHBOUR_BYTES && tracer_spend(state, 1) &&
         instruction_decode(binary_isa(module), bytes + at, size - at, range.start + at, &item);
         at += item.length) {
        if (item.reference == address) {
            return true;
        }
    }
    return false;
}

/* Read from the wrong base, the first entry of the next function's table can hit an instruction
 * of ours. Read from its own, it leads to a function that names this very address. */
static bool starts_foreign_table(tracer *state, const jump_formula *formula, uint64_t index,
                                 uint64_t entry)
{
    const listing *code = &state->graph->code;
    elf_address address = formula->table + index * step_of(formula);
    if (formula->base != formula->table || listing_landing(code, address + entry) != NO_INDEX) {
        return false;
    }
    const binary_function *other = binary_function_at(code->module, address + entry);
    for (size_t i = 0; other && i < other->range_count; i++) {
        if (range_refers_to(state, other->ranges[i], address)) {
            return true;
        }
    }
    return false;
}

/* clang sends the cases that cannot happen to the end of the function. A checked table may also
 * lead to a cold part that was not joined to it. */
static bool may_skip(const listing *code, const jump_table *table, elf_address target)
{
    const binary_function *holder = binary_function_at(code->module, target);
    bool is_at_end = target > 0 && holder != code->function &&
                     binary_function_at(code->module, target - 1) == code->function;
    return is_at_end || (table->bound.is_checked && holder && holder != code->function);
}

/* On aarch64 nearly any byte leads to some instruction. The true table reaches at least to the
 * last case that nothing else leads to, and beyond that only while its entries start blocks. */
static void trim_narrow_table(const cfg *graph, index_list *targets)
{
    index_map seen = {0};
    size_t kept = 0;
    for (uint32_t i = 0; i < targets->count; i++) {
        uint32_t block = graph->block_of[targets->items[i]];
        node_span predecessors = digraph_predecessors(&graph->edges, block);
        bool is_first = index_map_intern(&seen, targets->items[i], 0, i) == i;
        bool starts_block = graph->blocks.items[block].first == targets->items[i];
        /* Edges from junctions come last, and may be those of this table from an earlier round. */
        bool needs_table =
            predecessors.count == 0 || cfg_last(graph, predecessors.items[0]) == NO_INDEX;
        bool follows_code = targets->items[i] > 0 &&
                            cfg_fall_through(graph, targets->items[i] - 1) != NO_INDEX &&
                            !graph->code.items[targets->items[i] - 1].is_padding;
        if (starts_block && block != graph->entry &&
            (kept == i || (is_first && needs_table && !follows_code))) {
            kept = i + 1;
        }
    }
    targets->count = kept;
    index_map_free(&seen);
}

void table_read(tracer *state, const jump_table *table, index_list *targets)
{
    const listing *code = &state->graph->code;
    const jump_formula *formula = &table->formula;
    uint64_t count = entry_count(table);
    uint64_t entry;
    unsigned hole = 0;
    bool is_local = false;
    targets->count = 0;
    for (uint64_t i = 0; i < count && hole < MAX_HOLE && tracer_spend(state, 1) &&
                         read_entry(code->module, formula, i, &entry);
         i++) {
        elf_address address = formula->base + formula->scale * entry;
        uint32_t target = listing_at(code, address);
        hole = address == 0 ? hole + 1 : 0;
        if (target == NO_INDEX && (address == 0 || may_skip(code, table, address))) {
            continue;
        }
        if (target == NO_INDEX ||
            (i > 0 && !table->bound.is_checked && starts_foreign_table(state, formula, i, entry))) {
            break;
        }
        ARRAY_PUSH(targets, target);
        /* A table of functions may hold this one too. */
        is_local = is_local || address != code->function->entry;
    }
    /* Code read as narrow entries looks valid, but compilers put no such table among code. */
    bool is_narrow = formula->entry_size > 0 && formula->entry_size <= 2;
    if (!is_local || (is_narrow && !table->bound.is_checked &&
                      listing_landing(code, formula->table) != NO_INDEX)) {
        targets->count = 0;
    } else if (is_narrow && !table->bound.is_checked) {
        trim_narrow_table(state->graph, targets);
    }
}
