/* One pass over the gap cuts it into runs: code from one place where control cannot fall in to the
 * next. A run starts a function if something calls it, or if no branch ties it to earlier runs. */
#include "binary/gaps.h"

#include "binary/code_walk.h"

enum { FUNCTION_ALIGNMENT = 16 };

typedef struct {
    elf_range range;
    bool follows_call;      /* which may or may not return */
    bool has_computed_jump; /* so later runs may be its targets */
    bool is_entry;          /* called, or declared by a symbol */
    bool is_pointed_to;
    bool is_referenced;
    size_t tied_until; /* the last run that a branch joins to this one */
} run;

typedef struct {
    elf_address source;
    elf_address target;
    bool is_conditional;
} branch;

typedef struct {
    ARRAY(run) runs;
    ARRAY(branch) branches;
    address_list calls;
    address_list references;
} gap_scan;

static bool is_filler(const code_walk *walk, const instruction *decoded)
{
    /* lld fills with int3. */
    return decoded->is_padding ||
           (walk->isa == ISA_X86_64 && decoded->length == 1 && walk->code.next[-1] == 0xcc);
}

/* Untyped local symbols are mostly labels inside a function. */
static bool declares_function(const code_symbol *symbol)
{
    return symbol && (symbol->type != STT_NOTYPE || symbol->binding != STB_LOCAL);
}

static void note_instruction(gap_scan *scan, elf_range gap, const instruction *decoded)
{
    run *current = ARRAY_LAST(&scan->runs);
    current->range.end = decoded->address + decoded->length;
    bool stays_inside = range_holds(gap, decoded->target);
    if (decoded->control == CONTROL_CALL && stays_inside) {
        ARRAY_PUSH(&scan->calls, decoded->target);
    } else if ((decoded->control == CONTROL_JUMP || decoded->control == CONTROL_BRANCH) &&
               stays_inside) {
        ARRAY_PUSH(&scan->branches,
                   (branch){decoded->address, decoded->target, decoded->control == CONTROL_BRANCH});
    } else if (decoded->control == CONTROL_JUMP_INDIRECT) {
        current->has_computed_jump = true;
    } else if (decoded->reference && range_holds(gap, decoded->reference)) {
        ARRAY_PUSH(&scan->references, decoded->reference);
    }
}

static void cut_into_runs(gap_scan *scan, const elf_file *file, const symbol_table *symbols,
                          elf_range gap)
{
    code_walk walk = code_walk_start(file, gap);
    control_kind last = CONTROL_TRAP;
    for (instruction decoded;;) {
        bool follows_call = last == CONTROL_CALL || last == CONTROL_CALL_INDIRECT;
        bool falls_in = last == CONTROL_NEXT || last == CONTROL_BRANCH;
        if (!falls_in && !follows_call) {
            code_walk_skip_zeros(&walk);
        }
        if (!code_walk_next(&walk, &decoded)) {
            return;
        }
        bool is_declared = declares_function(symbol_table_at(symbols, decoded.address));
        if (!is_declared && !falls_in && is_filler(&walk, &decoded)) {
            continue;
        }
        if (is_declared || !falls_in) {
            ARRAY_PUSH(&scan->runs, (run){.range.start = decoded.address,
                                          .follows_call = follows_call,
                                          .is_entry = is_declared});
        }
        note_instruction(scan, gap, &decoded);
        last = decoded.control;
    }
}

static void mark_entries(gap_scan *scan, const elf_file *file, const address_list *pointers)
{
    ADDRESSES_SORT(&scan->calls);
    ADDRESSES_SORT(&scan->references);
    for (size_t i = 0; i < scan->runs.count; i++) {
        run *current = &scan->runs.items[i];
        elf_address start = current->range.start;
        current->is_entry |=
            start == file->entry || ADDRESSES_FIND(&scan->calls, start) != NO_INDEX;
        current->is_pointed_to = ADDRESSES_FIND(pointers, start) != NO_INDEX;
        current->is_referenced = ADDRESSES_FIND(&scan->references, start) != NO_INDEX;
    }
}

/* A branch that passes an entry is a tail call or leads to a cold part, and ties nothing. */
static void tie_runs(gap_scan *scan)
{
    address_list entries = {0};
    for (size_t i = 0; i < scan->runs.count; i++) {
        if (scan->runs.items[i].is_entry) {
            ARRAY_PUSH(&entries, scan->runs.items[i].range.start);
        }
    }
    for (size_t i = 0; i < scan->branches.count; i++) {
        branch edge = scan->branches.items[i];
        size_t from = ADDRESSES_UP_TO(&scan->runs, edge.source);
        size_t to = ADDRESSES_UP_TO(&scan->runs, edge.target);
        if (to == 0 ||
            ADDRESSES_UP_TO(&entries, edge.source) != ADDRESSES_UP_TO(&entries, edge.target)) {
            continue;
        }
        const run *target = &scan->runs.items[to - 1];
        if (!edge.is_conditional && edge.target == target->range.start &&
            (target->is_pointed_to || target->is_referenced)) {
            continue;
        }
        run *earlier = &scan->runs.items[(from < to ? from : to) - 1];
        size_t later = (from < to ? to : from) - 1;
        earlier->tied_until = later > earlier->tied_until ? later : earlier->tied_until;
    }
    ARRAY_FREE(&entries);
}

/* For a run that no branch ties to those before it. */
static bool starts_function(const run *current, bool follows_computed_jump)
{
    bool is_aligned = current->range.start % FUNCTION_ALIGNMENT == 0;
    if (follows_computed_jump) {
        /* Cases of a switch are reached by no branch, and tables of labels point to them. */
        return current->is_referenced && is_aligned;
    }
    return !current->follows_call || current->is_pointed_to || current->is_referenced;
}

static void join_runs(const gap_scan *scan, range_list *functions)
{
    size_t tied_until = 0;
    bool follows_computed_jump = false;
    for (size_t i = 0; i < scan->runs.count; i++) {
        const run *current = &scan->runs.items[i];
        if (i == 0 || current->is_entry ||
            (i > tied_until && starts_function(current, follows_computed_jump))) {
            ARRAY_PUSH(functions, current->range);
            follows_computed_jump = false;
        }
        ARRAY_LAST(functions)->end = current->range.end;
        tied_until = current->tied_until > tied_until ? current->tied_until : tied_until;
        follows_computed_jump |= current->has_computed_jump;
    }
}

/* With no decoder, a symbol with no size is taken to reach the next. */
static void split_at_symbols(const symbol_table *symbols, elf_range gap, range_list *functions)
{
    size_t first = functions->count;
    for (size_t i = gap.start ? ADDRESSES_UP_TO(&symbols->symbols, gap.start - 1) : 0;
         i < symbols->symbols.count && symbols->symbols.items[i].address < gap.end; i++) {
        const code_symbol *symbol = &symbols->symbols.items[i];
        if (declares_function(symbol) && symbol == symbol_table_at(symbols, symbol->address)) {
            if (functions->count > first) {
                ARRAY_LAST(functions)->end = symbol->address;
            }
            ARRAY_PUSH(functions, (elf_range){symbol->address, gap.end});
        }
    }
}

bool gap_has_code(const elf_file *file, elf_range gap)
{
    code_walk walk = code_walk_start(file, gap);
    instruction decoded;
    do {
        code_walk_skip_zeros(&walk);
        if (!code_walk_next(&walk, &decoded)) {
            return walk.isa == ISA_OTHER;
        }
    } while (is_filler(&walk, &decoded));
    return true;
}

void gap_split(const elf_file *file, const symbol_table *symbols, const address_list *pointers,
               elf_range gap, range_list *functions)
{
    if (code_isa(file) == ISA_OTHER) {
        split_at_symbols(symbols, gap, functions);
        return;
    }
    gap_scan scan = {0};
    cut_into_runs(&scan, file, symbols, gap);
    mark_entries(&scan, file, pointers);
    tie_runs(&scan);
    join_runs(&scan, functions);
    ARRAY_FREE(&scan.runs);
    ARRAY_FREE(&scan.branches);
    ARRAY_FREE(&scan.calls);
    ARRAY_FREE(&scan.references);
}
