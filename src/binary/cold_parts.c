/* Compilers write the frame description of a cold part right after that of its function, and
 * linkers keep the order. So a part with no name has one possible parent, and a function one
 * possible part, and neither question needs a search through the whole binary. */
#include "binary/cold_parts.h"

#include <string.h>

#include "binary/code_walk.h"

enum { CASE_LIMIT = 1 << 20 };

/* The length of F in `F.cold` or `F.cold.N`, or 0. */
static size_t parent_name_length(const char *name, bool *is_numbered)
{
    for (const char *suffix = name; (suffix = strstr(suffix, ".cold")); suffix++) {
        const char *rest = suffix + strlen(".cold");
        uint64_t number = 0;
        *is_numbered = rest[0] == '.' && text_to_unsigned(rest + 1, &number);
        if (*is_numbered || rest[0] == '\0') {
            return (size_t)(suffix - name);
        }
    }
    return 0;
}

static bool has_alias(const symbol_table *table, elf_address address, const char *name,
                      size_t length)
{
    for (size_t i = ADDRESSES_UP_TO(&table->symbols, address);
         i > 0 && table->symbols.items[i - 1].address == address; i--) {
        if (code_symbol_is_named(&table->symbols.items[i - 1], name, length)) {
            return true;
        }
    }
    return false;
}

static uint32_t parent_by_name(const piece_list *pieces, symbol_table *table, const piece *part,
                               size_t length)
{
    const char *name = part->symbol->name;
    if (part->previous_frame != NO_INDEX &&
        has_alias(table, pieces->items[part->previous_frame].range.start, name, length)) {
        return part->previous_frame;
    }
    const code_symbol *parent = symbol_table_find(table, name, length, part->symbol->source);
    return parent ? ADDRESSES_FIND(pieces, parent->address) : NO_INDEX;
}

static void propose_parents(piece_list *pieces, symbol_table *symbols, const plt_table *plt)
{
    for (uint32_t i = 0; i < pieces->count; i++) {
        piece *part = &pieces->items[i];
        if (part->parent != NO_INDEX || plt_table_stub_at(plt, part->range.start)) {
            continue;
        }
        if (part->symbol) {
            /* `F.cold.N` is a part under gcc 8, but a function that F calls under LLVM. */
            size_t length = parent_name_length(part->symbol->name, &part->is_parent_suspected);
            part->parent = length ? parent_by_name(pieces, symbols, part, length) : NO_INDEX;
        } else if (part->previous_frame != NO_INDEX &&
                   !plt_table_stub_at(plt, pieces->items[part->previous_frame].range.start)) {
            part->parent = part->previous_frame;
            part->is_parent_suspected = true;
        }
        /* The usual case: simply the next function, which needs no decoding to rule out. */
        if (part->is_parent_suspected && part->parent + 1 == i && !part->starts_in_frame &&
            !part->symbol) {
            part->parent = NO_INDEX;
        }
    }
}

void cold_parts_link(piece_list *pieces, symbol_table *symbols, const plt_table *plt)
{
    propose_parents(pieces, symbols, plt);
    for (uint32_t i = 0; i < pieces->count; i++) {
        piece *part = &pieces->items[i];
        if (part->parent != NO_INDEX) {
            part->next_part = pieces->items[part->parent].first_part;
            pieces->items[part->parent].first_part = i;
        }
    }
}

typedef struct {
    bool jumps_to_start;
    bool branches_to_start;
    bool enters_middle;
    bool calls;
} transfers;

static transfers find_transfers(const elf_file *file, elf_range from, elf_range to)
{
    transfers found = {0};
    code_walk walk = code_walk_start(file, from);
    for (instruction decoded; code_walk_next(&walk, &decoded);) {
        if (range_holds(to, decoded.target)) {
            bool to_start = decoded.target == to.start;
            bool is_jump = decoded.control == CONTROL_JUMP;
            bool is_branch = decoded.control == CONTROL_BRANCH;
            found.jumps_to_start |= is_jump && to_start;
            found.branches_to_start |= is_branch && to_start;
            found.enters_middle |= (is_jump || is_branch) && !to_start;
            found.calls |= decoded.control == CONTROL_CALL;
        }
    }
    return found;
}

/* Whether a switch table of `function` leads both into its own middle and into `part`. */
static bool has_case_in(const elf_file *file, elf_range function, elf_range part)
{
    elf_range middle = {function.start + 1, function.end};
    size_t budget = CASE_LIMIT;
    code_walk walk = code_walk_start(file, function);
    for (instruction decoded; code_walk_next(&walk, &decoded);) {
        bool has_hot_case = false;
        bool has_cold_case = false;
        for (size_t i = 0; decoded.reference && budget > 0; i++, budget--) {
            elf_address target =
                code_table_target(file, (elf_range){decoded.reference, UINT64_MAX}, i);
            if (!range_holds(middle, target) && !range_holds(part, target)) {
                break;
            }
            has_hot_case |= range_holds(middle, target);
            has_cold_case |= range_holds(part, target);
        }
        if (has_hot_case && has_cold_case) {
            return true;
        }
    }
    return false;
}

/* Compilers call a function that never returns: they make no tail call to it. */
static bool is_dead_end(const elf_file *file, elf_range range)
{
    code_walk walk = code_walk_start(file, range);
    control_kind last = CONTROL_NEXT;
    for (instruction decoded; code_walk_next(&walk, &decoded); last = decoded.control) {
        bool is_jump = decoded.control == CONTROL_JUMP || decoded.control == CONTROL_BRANCH;
        if (decoded.control == CONTROL_RETURN || decoded.control == CONTROL_JUMP_INDIRECT ||
            (is_jump && !range_holds(range, decoded.target))) {
            return false;
        }
    }
    return last == CONTROL_CALL || last == CONTROL_CALL_INDIRECT || last == CONTROL_TRAP;
}

static bool code_confirms(const elf_file *file, const piece *parent, const piece *part)
{
    if (parent->starts_in_frame) {
        return false;
    }
    /* Cold sections come first. No jump need be seen: it may go through a table. */
    if (part->starts_in_frame && part->range.start < parent->range.start) {
        return true;
    }
    transfers in = find_transfers(file, parent->range, part->range);
    if (in.calls) {
        return false;
    }
    /* A plain jump to the start is also how a tail call looks. */
    return in.branches_to_start || in.enters_middle ||
           (in.jumps_to_start && (part->starts_in_frame || is_dead_end(file, part->range))) ||
           find_transfers(file, part->range, parent->range).enters_middle ||
           has_case_in(file, parent->range, part->range);
}

static uint32_t confirmed_parent(piece_list *pieces, const elf_file *file, uint32_t index)
{
    piece *part = &pieces->items[index];
    if (part->parent != NO_INDEX && part->is_parent_suspected) {
        part->is_parent_suspected = false;
        if (!code_confirms(file, &pieces->items[part->parent], part)) {
            part->parent = NO_INDEX;
        }
    }
    return part->parent;
}

uint32_t cold_parts_parent(piece_list *pieces, const elf_file *file, uint32_t index)
{
    uint32_t parent = confirmed_parent(pieces, file, index);
    return parent != NO_INDEX && confirmed_parent(pieces, file, parent) == NO_INDEX ? parent
                                                                                    : NO_INDEX;
}
