/* One pass over the gap cuts it into runs: code from one place where control cannot fall in to the
 * next. A run starts a function if something calls it, or if no branch ties it to earlier runs. */
#include "binary/gaps.h"

#include "binary/code_walk.h"

enum { FUNCTION_ALIGNMENT = 16 };

typedef struct {
    elf_range range;
    bool follows_call;      /* which may or may not return */
    bool has_computed_jump; /* so later runs may be its targets */
    bool is_branch_target;
    bool is_entry;         /* called, or declared by a symbol */
    bool is_address_taken; /* by code or by data */
    size_t tied_until;     /* the last run that a branch joins to this one */
} run;

typedef struct {
    elf_address source;
    elf_address target;
    bool is_conditional;
} branch;

typedef struct {
    elf_address data;
    elf_address user;
} data_use;

typedef struct {
    ARRAY(run) runs;
    ARRAY(branch) branches;
    address_list calls;
    ARRAY(data_use) data_uses;
    address_list computed_jumps;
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
        ARRAY_PUSH(&scan->computed_jumps, decoded->address);
    }
    if (decoded->reference) {
        ARRAY_PUSH(&scan->data_uses, (data_use){decoded->reference, decoded->address});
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

static void mark_entries(gap_scan *scan, const elf_file *file, const gap_pointers *pointers)
{
    ADDRESSES_SORT(&scan->calls);
    ADDRESSES_SORT(&scan->data_uses);
    for (size_t i = 0; i < scan->runs.count; i++) {
        run *current = &scan->runs.items[i];
        elf_address start = current->range.start;
        current->is_entry |=
            start == file->entry || ADDRESSES_FIND(&scan->calls, start) != NO_INDEX;
        current->is_address_taken = ADDRESSES_FIND(&pointers->targets, start) != NO_INDEX ||
                                    ADDRESSES_FIND(&scan->data_uses, start) != NO_INDEX;
    }
}

static void add_case(gap_scan *scan, elf_range gap, elf_address user, elf_address target)
{
    if (range_holds(gap, target)) {
        ARRAY_PUSH(&scan->branches, (branch){user, target, true});
    }
}

/* Labels, unlike the functions of a dispatch table, are several and follow the jump to them. */
static void follow_labels(gap_scan *scan, const gap_pointers *pointers, elf_range gap,
                          elf_range table, elf_address user)
{
    size_t first = ADDRESSES_FIND(&pointers->slots, table.start);
    size_t jump = ADDRESSES_UP_TO(&scan->computed_jumps, user - 1);
    if (first == NO_INDEX || jump == scan->computed_jumps.count) {
        return;
    }
    const code_pointer *labels = pointers->slots.items + first;
    size_t count = 0;
    while (first + count < pointers->slots.count && labels[count].slot < table.end &&
           labels[count].slot == table.start + count * sizeof(elf_address)) {
        count++;
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (labels[i].target > scan->computed_jumps.items[jump]) {
            add_case(scan, gap, user, labels[i].target);
        }
    }
}

/* Adds a branch for each case of a switch and each label of a computed goto. A table ends, at the
 * latest, where the next datum in use begins. */
static void follow_tables(gap_scan *scan, const elf_file *file, const gap_pointers *pointers,
                          elf_range gap)
{
    const data_use *uses = scan->data_uses.items;
    for (size_t i = 0; scan->computed_jumps.count > 0 && i < scan->data_uses.count; i++) {
        elf_range table = {uses[i].data,
                           i + 1 < scan->data_uses.count ? uses[i + 1].data : UINT64_MAX};
        elf_address target = 0;
        for (size_t entry = 0; (target = code_table_target(file, table, entry)); entry++) {
            add_case(scan, gap, uses[i].user, target);
        }
        follow_labels(scan, pointers, gap, table, uses[i].user);
    }
}

/* A branch that passes an entry is a tail call or leads to a cold part, and ties nothing. */
static void tie_runs(gap_scan *scan, bool by_conditional_branches)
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
        if (to == 0 || edge.is_conditional != by_conditional_branches ||
            ADDRESSES_UP_TO(&entries, edge.source) != ADDRESSES_UP_TO(&entries, edge.target)) {
            continue;
        }
        scan->runs.items[to - 1].is_branch_target |=
            edge.target == scan->runs.items[to - 1].range.start;
        run *earlier = &scan->runs.items[(from < to ? from : to) - 1];
        size_t later = (from < to ? to : from) - 1;
        earlier->tied_until = later > earlier->tied_until ? later : earlier->tied_until;
    }
    ARRAY_FREE(&entries);
}

/* Makes an entry of each run that is tied to none before it, and is a likely start. */
static void promote_runs(gap_scan *scan, isa_kind isa, bool needs_address_taken)
{
    size_t tied_until = 0;
    bool may_be_case = false; /* only the switch tables of x86-64 are read */
    for (size_t i = 0; i < scan->runs.count; i++) {
        run *current = &scan->runs.items[i];
        bool is_aligned = current->range.start % FUNCTION_ALIGNMENT == 0;
        /* Padding after a call aligns either a loop or, if the call never returns, a function. */
        bool is_set_apart =
            !current->follows_call || (is_aligned && !current->is_branch_target && i > 0 &&
                                       scan->runs.items[i - 1].range.end < current->range.start);
        bool is_likely = current->is_address_taken
                             ? !may_be_case || is_aligned
                             : !needs_address_taken && !may_be_case && is_set_apart;
        current->is_entry |= i == 0 || (i > tied_until && is_likely);
        tied_until = current->tied_until > tied_until ? current->tied_until : tied_until;
        may_be_case = (may_be_case && !current->is_entry) ||
                      (current->has_computed_jump && isa != ISA_X86_64);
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

void gap_split(const elf_file *file, const symbol_table *symbols, const gap_pointers *pointers,
               elf_range gap, range_list *functions)
{
    if (code_isa(file) == ISA_OTHER) {
        split_at_symbols(symbols, gap, functions);
        return;
    }
    gap_scan scan = {0};
    cut_into_runs(&scan, file, symbols, gap);
    mark_entries(&scan, file, pointers);
    follow_tables(&scan, file, pointers, gap);
    /* A plain jump may be a tail call, so it counts only once the surest entries are known. */
    tie_runs(&scan, true);
    promote_runs(&scan, code_isa(file), true);
    tie_runs(&scan, false);
    promote_runs(&scan, code_isa(file), false);
    for (size_t i = 0; i < scan.runs.count; i++) {
        if (scan.runs.items[i].is_entry) {
            ARRAY_PUSH(functions, scan.runs.items[i].range);
        }
        ARRAY_LAST(functions)->end = scan.runs.items[i].range.end;
    }
    ARRAY_FREE(&scan.computed_jumps);
    ARRAY_FREE(&scan.runs);
    ARRAY_FREE(&scan.branches);
    ARRAY_FREE(&scan.calls);
    ARRAY_FREE(&scan.data_uses);
}
