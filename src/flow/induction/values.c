/* Each pass goes through the blocks in reverse postorder, and assumes that a place comes round a
 * cycle unchanged until a pass shows otherwise. */
#include "flow/induction/values.h"

#include <string.h>

#include "base/memory.h"
#include "flow/induction/kept_registers.h"
#include "flow/induction/value_step.h"

enum { MOST_PASSES = 12, MOST_INSTRUCTIONS = 16000, MOST_CELLS = 1 << 19, SPARE_SLOTS = 8 };
enum { WAYPOINT_INTERVAL = 64 };

typedef struct {
    function_values *values;
    const cfg *graph;
    effect *effects;
    index_list order;
    uint32_t *position; /* by block, in that order */
    bool *is_entered;   /* by block, in this pass */
    bool *has_come_round;
    bool *changes; /* by block and place: it does not come round unchanged */
} search;

static void order_blocks(search *self)
{
    const digraph *edges = &self->graph->edges;
    uint32_t *next_edge = indexes_new(edges->node_count);
    index_list path = {0};
    ARRAY_PUSH(&path, self->graph->entry);
    next_edge[self->graph->entry] = 0;
    while (path.count) {
        uint32_t block = *ARRAY_LAST(&path);
        node_span next = digraph_successors(edges, block);
        if (next_edge[block] == next.count) {
            ARRAY_PUSH(&self->order, block);
            path.count--;
            continue;
        }
        uint32_t successor = next.items[next_edge[block]++];
        if (next_edge[successor] == NO_INDEX) {
            next_edge[successor] = 0;
            ARRAY_PUSH(&path, successor);
        }
    }
    for (size_t i = 0; i < self->order.count / 2; i++) {
        size_t j = self->order.count - 1 - i;
        uint32_t swapped = self->order.items[i];
        self->order.items[i] = self->order.items[j];
        self->order.items[j] = swapped;
    }
    for (uint32_t i = 0; i < self->order.count; i++) {
        self->position[self->order.items[i]] = i;
    }
    ARRAY_FREE(&path);
    free(next_edge);
}

/* The vector registers from which a word may be copied back, if any is copied there. */
static uint32_t find_parking(const search *self)
{
    uint32_t found = 0;
    bool parks = false;
    for (uint32_t before = UINT32_MAX; before != found;) {
        before = found;
        for (uint32_t i = 0; i < self->graph->code.count; i++) {
            const effect *work = &self->effects[i];
            bool is_wanted = work->vectors.to == VECTOR_NONE || found & work->vectors.written;
            found |= is_wanted ? vector_bit(work->vectors.from) : 0;
            parks |= work->vectors.to != VECTOR_NONE && work->vectors.from == VECTOR_NONE;
        }
    }
    return parks ? found : 0;
}

static void count_places(const search *self)
{
    function_values *values = self->values;
    index_map offsets = {0};
    for (uint32_t i = 0; i < self->graph->code.count; i++) {
        const effect_inputs *inputs = &self->effects[i].inputs;
        if (operand_is_stack_slot(&inputs->accessed) && !inputs->reads_vector) {
            index_map_put(&offsets, inputs->accessed.form.offset, inputs->accessed.form.base, 0);
        }
    }
    size_t count = VALUE_FIRST_SLOT + offsets.count + offsets.count / 2 + SPARE_SLOTS;
    index_map_free(&offsets);
    values->parking = find_parking(self);
    uint32_t vectors = (uint32_t)__builtin_popcount(values->parking);
    uint32_t room = VALUE_PLACE_LIMIT - vectors;
    values->first_vector = count < room ? (uint32_t)count : room;
    values->place_count = values->first_vector + vectors;
}

static size_t state_size(const function_values *values)
{
    return values->place_count * sizeof(uint32_t);
}

/* The last one that is not after the instruction. */
static uint32_t *waypoint_of(const function_values *values, uint32_t index)
{
    return values->waypoints + (size_t)(index / WAYPOINT_INTERVAL) * values->place_count;
}

/* Calls are taken to spare a slot that cycles. If the function does not step it, they fill it. */
static void feed_cycle(function_values *values, uint32_t block, uint32_t place, uint32_t again)
{
    uint32_t cycle = value_of_atom(values, ATOM_CYCLE, block, place);
    value_feed_atom(values, cycle, again);
    uint32_t number = function_values_form(values, cycle).atoms[0];
    linear form = function_values_form(values, again);
    bool is_stepped = again != cycle && linear_factor(&form, number) == 1;
    bool is_shared = place >= VALUE_FIRST_SLOT && place - VALUE_FIRST_SLOT < values->slots.count &&
                     values->slots.items[place - VALUE_FIRST_SLOT].is_shared;
    value_atom *atom = &values->atoms.items[number];
    atom->is_returned |= is_shared && !is_stepped;
    atom->is_from_vector |= place >= values->first_vector && again == VALUE_JUNK;
}

static void come_round(search *self, uint32_t block, const uint32_t *state)
{
    function_values *values = self->values;
    value_block *head = &values->blocks[block];
    bool *changes = self->changes + (size_t)block * values->place_count;
    for (uint32_t place = 0; place < values->place_count; place++) {
        bool agrees = !self->has_come_round[block] || head->again[place] == state[place];
        head->again[place] = agrees ? state[place] : NO_INDEX;
        if (changes[place]) {
            feed_cycle(values, block, place, state[place]);
        } else if (head->state[place] != state[place] && head->state[place] != VALUE_JUNK) {
            changes[place] = values->is_stale = true;
        }
    }
    self->has_come_round[block] = true;
}

static void arrive(search *self, uint32_t block, const uint32_t *state)
{
    function_values *values = self->values;
    uint32_t *joined = values->blocks[block].state;
    if (!self->is_entered[block]) {
        memcpy(joined, state, state_size(values));
        self->is_entered[block] = true;
        return;
    }
    for (uint32_t place = 0; place < values->place_count; place++) {
        if (joined[place] == VALUE_JUNK || state[place] == VALUE_JUNK) {
            joined[place] = VALUE_JUNK;
        } else if (joined[place] != state[place]) {
            uint32_t either = value_of_atom(values, ATOM_JOIN, block, place);
            if (joined[place] != either) {
                value_feed_atom(values, either, joined[place]);
            }
            value_feed_atom(values, either, state[place]);
            joined[place] = either;
        }
    }
}

/* A loop that ends when a pointer reaches its bound leaves the bound in that pointer, and the loop
 * around it may go on from there. */
static void settle_counter(const search *self, uint32_t from, uint32_t to, uint32_t *state)
{
    function_values *values = self->values;
    const loop_forest *forest = &values->flow->forest;
    const value_block *block = &values->blocks[from];
    uint32_t loop = forest->innermost[from];
    if (loop == NO_INDEX || block->test == NO_INDEX || block->relation > RELATION_UNEQUAL ||
        loop_forest_holds(forest, loop, to)) {
        return;
    }
    uint32_t target = listing_branch_target(&self->graph->code, cfg_last(self->graph, from));
    bool is_taken = target != NO_INDEX && self->graph->block_of[target] == to;
    linear zero = function_values_form(values, block->test);
    for (unsigned i = 0; is_taken == (block->relation == RELATION_EQUAL) && i < zero.count; i++) {
        value_atom atom = values->atoms.items[zero.atoms[i]];
        if (atom.kind != ATOM_CYCLE || atom.block != forest->loops[loop].header ||
            zero.factors[i] * zero.factors[i] != 1) {
            continue;
        }
        for (uint32_t place = 0; place < values->place_count; place++) {
            linear form = function_values_form(values, state[place]);
            uint64_t factor = linear_factor(&form, zero.atoms[i]);
            form = linear_add(form, -factor * zero.factors[i], zero);
            if (factor && !form.is_lost) {
                state[place] = linear_table_intern(&values->table, form);
            }
        }
        return;
    }
}

static void run_block(search *self, uint32_t block)
{
    function_values *values = self->values;
    value_block *own = &values->blocks[block];
    if (own->first) {
        for (uint32_t place = 0; place < values->place_count; place++) {
            if (own->state[place] == VALUE_JUNK && place >= VALUE_FIRST_SLOT) {
                own->state[place] = value_of_atom(values, ATOM_LEFT, block, place);
            }
            own->first[place] = own->state[place];
            if (self->changes[(size_t)block * values->place_count + place]) {
                own->state[place] = value_of_atom(values, ATOM_CYCLE, block, place);
                value_feed_atom(values, own->state[place], own->first[place]);
            }
        }
    }
    uint32_t state[VALUE_PLACE_LIMIT];
    memcpy(state, own->state, state_size(values));
    cfg_block span = self->graph->blocks.items[block];
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        if (i % WAYPOINT_INTERVAL == 0) {
            memcpy(waypoint_of(values, i), state, state_size(values));
        }
        value_step(values, i, &self->effects[i], state);
    }
    node_span next = digraph_successors(&self->graph->edges, block);
    for (uint32_t i = 0; i < next.count; i++) {
        uint32_t passed[VALUE_PLACE_LIMIT];
        memcpy(passed, state, state_size(values));
        settle_counter(self, block, next.items[i], passed);
        if (self->position[next.items[i]] > self->position[block]) {
            arrive(self, next.items[i], passed);
        } else {
            come_round(self, next.items[i], passed);
        }
    }
}

static void run_pass(search *self)
{
    function_values *values = self->values;
    values->is_stale = false;
    values->feeds.count = 0;
    function_values_address(values, 0);
    memset(self->is_entered, 0, self->graph->blocks.count);
    memset(self->has_come_round, 0, self->graph->blocks.count);
    uint32_t state[VALUE_PLACE_LIMIT] = {VALUE_JUNK};
    for (uint32_t place = 0; place < values->first_vector; place++) {
        state[place] = value_of_atom(values, ATOM_ENTRY, self->graph->entry, place);
    }
    arrive(self, self->graph->entry, state);
    for (size_t i = 0; i < self->order.count; i++) {
        run_block(self, self->order.items[i]);
    }
}

static void allocate_states(const search *self)
{
    function_values *values = self->values;
    for (uint32_t i = 0; i < self->order.count; i++) {
        uint32_t block = self->order.items[i];
        node_span before = digraph_predecessors(&self->graph->edges, block);
        bool is_head = false;
        for (uint32_t j = 0; j < before.count; j++) {
            uint32_t position = self->position[before.items[j]];
            is_head |= position != NO_INDEX && position >= i;
        }
        uint32_t *states = memory_new(is_head ? 3 : 1, state_size(values));
        values->blocks[block] = (value_block){
            states, is_head ? states + values->place_count : NULL,
            is_head ? states + 2 * (size_t)values->place_count : NULL, NO_INDEX, RELATION_OTHER};
    }
}

static bool settle(search *self)
{
    function_values *values = self->values;
    size_t block_count = self->graph->blocks.count;
    if (block_count * values->place_count > MOST_CELLS) {
        return false;
    }
    order_blocks(self);
    values->kept = kept_registers_find(values->flow, self->effects, &self->order);
    allocate_states(self);
    values->waypoints =
        memory_new(self->graph->code.count / WAYPOINT_INTERVAL + 1, state_size(values));
    self->is_entered = memory_new(block_count, sizeof(bool));
    self->has_come_round = memory_new(block_count, sizeof(bool));
    self->changes = memory_new(block_count, values->place_count);
    unsigned passes = 0;
    do {
        run_pass(self);
    } while (values->is_stale && ++passes < MOST_PASSES);
    free(self->is_entered);
    free(self->has_come_round);
    free(self->changes);
    return !values->is_stale;
}

bool function_values_find(const function_flow *flow, function_values *values)
{
    const cfg *graph = &flow->graph;
    *values = (function_values){0};
    if (graph->entry == NO_INDEX || graph->code.count > MOST_INSTRUCTIONS) {
        return false;
    }
    search self = {values, graph, memory_new(graph->code.count, sizeof(effect)),
                   .position = indexes_new(graph->blocks.count)};
    for (uint32_t i = 0; i < graph->code.count; i++) {
        self.effects[i] = listing_effect(&graph->code, i);
    }
    values->flow = flow;
    linear_table_intern(&values->table, (linear){.is_lost = true});
    count_places(&self);
    values->blocks = memory_new(graph->blocks.count, sizeof *values->blocks);
    bool is_settled = settle(&self);
    ARRAY_FREE(&self.order);
    free(self.position);
    free(self.effects);
    if (!is_settled) {
        function_values_free(values);
    }
    return is_settled;
}

void function_values_free(function_values *values)
{
    for (size_t i = 0; values->blocks && i < values->flow->graph.blocks.count; i++) {
        free(values->blocks[i].state);
    }
    free(values->blocks);
    free(values->waypoints);
    free(values->kept);
    linear_table_free(&values->table);
    ARRAY_FREE(&values->atoms);
    index_map_free(&values->atom_by_origin);
    index_map_free(&values->words);
    ARRAY_FREE(&values->feeds);
    ARRAY_FREE(&values->slots);
    *values = (function_values){0};
}

bool function_values_at(function_values *values, uint32_t index, bool is_in_call, uint32_t *state)
{
    const cfg *graph = &values->flow->graph;
    uint32_t block = graph->block_of[index];
    if (!values->blocks[block].state) {
        return false;
    }
    size_t feeds = values->feeds.count;
    uint32_t first = graph->blocks.items[block].first;
    uint32_t near = index - index % WAYPOINT_INTERVAL;
    memcpy(state, near > first ? waypoint_of(values, index) : values->blocks[block].state,
           state_size(values));
    for (uint32_t i = near > first ? near : first; i < index + is_in_call; i++) {
        effect work = listing_effect(&graph->code, i);
        value_step(values, i, &work, state);
    }
    values->feeds.count = feeds;
    return true;
}
