#include "flow/jump_tables.h"

#include "flow/table_reader.h"

enum {
    MAX_ROUNDS = 8,  /* a table can be out of reach until the switch around it has its edges */
    MAX_CHOICES = 3, /* of a table's address, see jump_target_formulas() */
};

typedef struct {
    cfg *graph;
    tracer trace;
    index_list jumps;
    ARRAY(elf_address) mentioned; /* the addresses that the code computes, sorted */
    /* The results of one round. */
    ARRAY(jump_table) tables;
    index_map table_numbers;
    cfg_dispatch dispatch;
    index_list open_jumps;      /* with no table */
    index_list half_open_jumps; /* with a table on some paths only */
    index_list targets;
} resolver;

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const elf_address *)a, *(const elf_address *)b);
}

/* One pass in address order, which is enough to pair aarch64's page and offset. */
static void find_mentioned_addresses(resolver *state)
{
    const listing *code = &state->graph->code;
    elf_address held[REGISTER_NONE] = {0};
    uint32_t holders = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const instruction *item = &code->items[i];
        effect work = tracer_effect(&state->trace, i);
        const address_form *form = &work.source.form;
        elf_address address = item->reference;
        bool is_built = (holders & register_bit(form->base)) && form->index == REGISTER_NONE;
        if (is_built) {
            address = held[form->base] + form->offset;
        } else if (operand_is_constant(&work.source) &&
                   jump_target_is_address(code, i, form->offset)) {
            address = form->offset;
        }
        if (address != 0 && !item->names_page) {
            ARRAY_PUSH(&state->mentioned, address);
        }
        holders &= ~work.written;
        if ((is_built || item->names_page) && work.kind == EFFECT_ASSIGN &&
            !work.source.is_memory && operand_is_register(&work.destination)) {
            holders |= register_bit(work.destination.form.base);
            held[work.destination.form.base] = address;
        }
    }
    ARRAY_SORT(&state->mentioned, compare_addresses);
}

static elf_address next_mentioned(const resolver *state, elf_address address)
{
    size_t low = 0;
    size_t high = state->mentioned.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (state->mentioned.items[middle] <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < state->mentioned.count ? state->mentioned.items[low] : UINT64_MAX;
}

/* The table's number, or NO_INDEX if it leads nowhere in this function. */
static uint32_t add_table(resolver *state, const jump_formula *formula)
{
    jump_table table = {*formula, {UINT64_MAX, false}, UINT64_MAX};
    if (formula->scale != 0) {
        table.bound = index_bound_at(&state->trace, formula->index);
    }
    uint32_t number = index_map_get(&state->table_numbers, formula->table, formula->base);
    if (number != NO_INDEX) {
        jump_table *known = &state->tables.items[number];
        known->bound = table.bound.highest > known->bound.highest ? table.bound : known->bound;
        return number;
    }
    table_read(&state->trace, &table, &state->targets);
    if (state->targets.count == 0) {
        return NO_INDEX;
    }
    number = (uint32_t)state->tables.count;
    index_map_put(&state->table_numbers, formula->table, formula->base, number);
    ARRAY_PUSH(&state->tables, table);
    return number;
}

static void resolve_jump(resolver *state, uint32_t jump)
{
    edge_list *links = &state->dispatch.jumps;
    size_t before = links->count;
    jump_formulas formulas = {0};
    bool is_complete = false;
    for (unsigned choice = 0; choice < MAX_CHOICES && links->count == before; choice++) {
        formulas.count = 0;
        is_complete = jump_target_formulas(&state->trace, jump, choice, &formulas);
        for (size_t i = 0; i < formulas.count; i++) {
            uint32_t number = add_table(state, &formulas.items[i]);
            if (number != NO_INDEX && (links->count == before || ARRAY_LAST(links)->to != number)) {
                ARRAY_PUSH(links, (edge){jump, number});
            }
        }
        if (formulas.count == 0) {
            break;
        }
    }
    if (links->count == before) {
        ARRAY_PUSH(&state->open_jumps, jump);
    } else if (!is_complete) {
        ARRAY_PUSH(&state->half_open_jumps, jump);
    }
    ARRAY_FREE(&formulas);
}

/* Code may name single entries in a table of labels, so only another table ends one. */
static elf_address limit_of(resolver *state, const jump_table *table)
{
    if (table->formula.base != 0 && !table->bound.is_checked) {
        return next_mentioned(state, table->formula.table);
    }
    elf_address limit = UINT64_MAX;
    tracer_spend(&state->trace, state->tables.count);
    for (size_t i = 0; i < state->tables.count && state->trace.steps_left > 0; i++) {
        elf_address other = state->tables.items[i].formula.table;
        limit = other > table->formula.table && other < limit ? other : limit;
    }
    return limit;
}

/* Adds `state->targets` to the cases of a table, each once. */
static void add_cases(resolver *state, uint32_t number, index_map *added)
{
    edge_list *cases = &state->dispatch.cases;
    for (size_t i = 0; i < state->targets.count; i++) {
        uint32_t fresh = (uint32_t)cases->count;
        if (index_map_intern(added, number, state->targets.items[i], fresh) == fresh) {
            ARRAY_PUSH(cases, (edge){number, state->targets.items[i]});
        }
    }
}

static void run_round(resolver *state)
{
    state->tables.count = state->open_jumps.count = state->half_open_jumps.count = 0;
    state->dispatch.jumps.count = state->dispatch.cases.count = 0;
    index_map_free(&state->table_numbers);
    for (size_t i = 0; i < state->jumps.count; i++) {
        resolve_jump(state, state->jumps.items[i]);
    }
    index_map added = {0};
    for (uint32_t number = 0; number < state->tables.count; number++) {
        jump_table *table = &state->tables.items[number];
        table->limit = limit_of(state, table);
        table_read(&state->trace, table, &state->targets);
        add_cases(state, number, &added);
    }
    index_map_free(&added);
    state->dispatch.table_count = (uint32_t)state->tables.count;
}

typedef enum { FRAME_NEVER_MADE, FRAME_RELEASED, FRAME_UNCLEAR } frame_state;

/* Judges by the last change of the stack pointer, on one path back from the jump. */
static frame_state frame_at(resolver *state, uint32_t jump)
{
    const cfg *graph = state->graph;
    uint32_t block = graph->block_of[jump];
    for (size_t visited = 0; visited < graph->blocks.count && tracer_spend(&state->trace, 1);
         visited++) {
        cfg_block span = graph->blocks.items[block];
        tracer_spend(&state->trace, span.count);
        for (uint32_t i = span.first + span.count; i-- > span.first;) {
            effect work = tracer_effect(&state->trace, i);
            if (instruction_is_call(&graph->code.items[i]) || work.stack_change < 0) {
                return FRAME_UNCLEAR;
            }
            if (work.stack_change > 0 || (work.written & register_bit(REGISTER_STACK))) {
                return FRAME_RELEASED;
            }
        }
        node_span predecessors = digraph_predecessors(&graph->edges, block);
        if (block == graph->entry || predecessors.count == 0) {
            break;
        }
        block = predecessors.items[0];
    }
    return FRAME_NEVER_MADE;
}

static bool has_orphans(const cfg *graph)
{
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        if (cfg_is_orphan(graph, block)) {
            return true;
        }
    }
    return false;
}

/* Adds a last table, of the labels that the code names or keeps in arrays. False if there are none.
 */
static bool add_taken_labels(resolver *state)
{
    const listing *code = &state->graph->code;
    uint32_t number = state->dispatch.table_count;
    index_map used = {0};
    index_map added = {0};
    for (size_t i = 0; i < state->tables.count; i++) {
        const jump_formula *formula = &state->tables.items[i].formula;
        if (formula->scale != 0 &&
            (formula->base != 0 || state->tables.items[i].bound.is_checked)) {
            index_map_put(&used, formula->base, 0, 0);
            index_map_put(&used, formula->table, 0, 0);
        }
    }
    for (size_t i = 0; i < state->mentioned.count; i++) {
        elf_address address = state->mentioned.items[i];
        if (index_map_intern(&used, address, 0, (uint32_t)i + 1) != i + 1) {
            continue;
        }
        jump_table labels = {{.scale = 1, .table = address, .entry_size = sizeof(elf_address)},
                             {UINT64_MAX, false},
                             next_mentioned(state, address)};
        if (listing_at(code, address) != NO_INDEX) {
            labels.formula = (jump_formula){.base = address};
        }
        table_read(&state->trace, &labels, &state->targets);
        add_cases(state, number, &added);
    }
    bool found = added.count > 0;
    state->dispatch.table_count += found;
    index_map_free(&used);
    index_map_free(&added);
    return found;
}

static void settle_open_jumps(resolver *state)
{
    cfg *graph = state->graph;
    uint32_t labels = state->dispatch.table_count;
    bool has_labels = add_taken_labels(state);
    size_t in_frame = 0;
    size_t doubtful = 0;
    for (size_t i = 0; i < state->open_jumps.count; i++) {
        uint32_t jump = state->open_jumps.items[i];
        frame_state frame = frame_at(state, jump);
        /* A variable may hold a label, but only in a function that takes one's address. */
        elf_address slot = listing_fixed_slot(&graph->code, jump);
        if (frame != FRAME_RELEASED &&
            !(slot && (!has_labels || binary_import_at(graph->code.module, slot)))) {
            ARRAY_PUSH(&state->half_open_jumps, jump);
            in_frame += frame == FRAME_UNCLEAR;
            doubtful++;
        }
    }
    if (has_labels && state->half_open_jumps.count > 0) {
        for (size_t i = 0; i < state->half_open_jumps.count; i++) {
            ARRAY_PUSH(&state->dispatch.jumps, (edge){state->half_open_jumps.items[i], labels});
        }
        cfg_connect(graph, &state->dispatch);
    }
    /* With no frame and no code left over, a jump has nowhere to go but another function. */
    graph->unresolved_jumps = has_orphans(graph) ? doubtful : has_labels ? 0 : in_frame;
}

static void resolve_all(resolver *state)
{
    find_mentioned_addresses(state);
    size_t known_edges = 0;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        run_round(state);
        size_t edges = state->dispatch.jumps.count + state->dispatch.cases.count;
        if (edges > 0 || known_edges > 0) {
            cfg_connect(state->graph, &state->dispatch);
        }
        /* A round that the budget cuts short would undo this one. */
        bool is_affordable = state->trace.steps_left > TRACER_MAX_STEPS / 2;
        if (state->open_jumps.count == 0 || edges == known_edges || !is_affordable) {
            break;
        }
        known_edges = edges;
    }
    if (state->open_jumps.count + state->half_open_jumps.count > 0) {
        settle_open_jumps(state);
    }
}

void jump_tables_resolve(cfg *graph)
{
    resolver state = {.graph = graph};
    for (uint32_t i = 0; i < graph->code.count; i++) {
        if (graph->code.items[i].control == CONTROL_JUMP_INDIRECT) {
            ARRAY_PUSH(&state.jumps, i);
        }
    }
    if (state.jumps.count == 0) {
        return;
    }
    state.trace = tracer_new(graph);
    resolve_all(&state);
    tracer_free(&state.trace);
    ARRAY_FREE(&state.jumps);
    ARRAY_FREE(&state.mentioned);
    ARRAY_FREE(&state.tables);
    index_map_free(&state.table_numbers);
    ARRAY_FREE(&state.dispatch.jumps);
    ARRAY_FREE(&state.dispatch.cases);
    ARRAY_FREE(&state.open_jumps);
    ARRAY_FREE(&state.half_open_jumps);
    ARRAY_FREE(&state.targets);
}
