#include "analysis/body/invariants.h"

enum { DEEPEST_DEFINITION = 8 };

/* An origin that is no instruction. */
static const uint64_t FROM_CALLER = UINT64_MAX;

/* A register's value in each trial. */
typedef struct {
    uint64_t bits[TRIALS];
} guess;

typedef struct {
    function_code *code;
    ARRAY(guess) made;
    index_map made_by_definition;
} inquiry;

/* SplitMix64's finaliser. */
uint64_t scramble(uint64_t a, uint64_t b)
{
    uint64_t bits = a * 0x9e3779b97f4a7c15U + b + 1;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A value of which only the origin is known. */
static guess opaque(uint64_t origin, register_id id)
{
    guess result;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        result.bits[trial] = scramble(scramble(origin, id), trial);
    }
    return result;
}

static bool is_constant(guess value)
{
    return value.bits[0] == value.bits[1];
}

static guess value_before(inquiry *self, uint32_t before, register_id id, unsigned depth);

static bool is_traceable(register_id id)
{
    return id < REGISTER_STACK || id == REGISTER_NONE;
}

/* False unless one register was spilled there. A constant is refused, since the slot may be a
 * variable that a callee has set through its address. */
static bool value_in_slot(inquiry *self, trace_point slot, unsigned depth, guess *result)
{
    if (!slot.place.is_memory || slot.place.form.base != REGISTER_STACK ||
        slot.place.form.index != REGISTER_NONE) {
        return false;
    }
    definition_list found = {0};
    bool is_known = tracer_definitions(&self->code->definitions, slot, &found) && found.count == 1;
    if (is_known) {
        const definition *spill = &found.items[0];
        register_id id = spill->work.source.form.base;
        is_known = spill->work.kind == EFFECT_ASSIGN && operand_is_register(&spill->work.source) &&
                   is_traceable(id);
        *result = is_known ? value_before(self, spill->index, id, depth + 1) : *result;
    }
    ARRAY_FREE(&found);
    return is_known && !is_constant(*result);
}

static guess work_out(inquiry *self, uint32_t index, register_id id, unsigned depth)
{
    operation work = function_code_operation(self->code, index);
    guess result = opaque(index, id);
    if (work.bits.keep && work.reads.count == 1 && is_traceable(work.reads.items[0])) {
        guess input = value_before(self, index, work.reads.items[0], depth + 1);
        uint64_t bits = (input.bits[0] >> work.bits.shift & work.bits.keep) | work.bits.set;
        if (is_constant(input)) {
            return (guess){{bits, bits}};
        }
    }
    const formula *rule = &work.formulas[0];
    guess reloaded = result;
    if (work.formula_count && rule->destination == id && rule->base == REGISTER_MEMORY &&
        work.kind == OPERATION_MOVE &&
        value_in_slot(self, (trace_point){{work.access.address, true}, index}, depth, &reloaded)) {
        return reloaded;
    }
    if (!work.formula_count || rule->destination != id || !is_traceable(rule->base) ||
        !is_traceable(rule->index) || !is_traceable(rule->factor)) {
        return result;
    }
    guess base = value_before(self, index, rule->base, depth + 1);
    guess scaled = value_before(self, index, rule->index, depth + 1);
    guess factor = value_before(self, index, rule->factor, depth + 1);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        result.bits[trial] = formula_value(
            rule, (const uint64_t[]){base.bits[trial], scaled.bits[trial], factor.bits[trial]});
    }
    return result;
}

static guess value_made_by(inquiry *self, uint32_t index, register_id id, unsigned depth)
{
    uint32_t slot = index_map_get(&self->made_by_definition, index, id);
    if (slot < self->made.count) {
        return self->made.items[slot];
    }
    if (depth >= DEEPEST_DEFINITION) {
        return opaque(index, id);
    }
    guess result = work_out(self, index, id, depth);
    index_map_put(&self->made_by_definition, index, id, (uint32_t)self->made.count);
    ARRAY_PUSH(&self->made, result);
    return result;
}

/* Whether the definitions all give one constant. They are not followed far. */
static bool agree(inquiry *self, const definition_list *found, register_id id, unsigned depth,
                  guess *common)
{
    unsigned late = depth > DEEPEST_DEFINITION - 2 ? depth : DEEPEST_DEFINITION - 2;
    for (size_t i = 0; depth < DEEPEST_DEFINITION && i < found->count; i++) {
        guess made = work_out(self, found->items[i].index, id, late);
        if (!is_constant(made) || (i > 0 && made.bits[0] != common->bits[0])) {
            return false;
        }
        *common = made;
    }
    return depth < DEEPEST_DEFINITION && found->count > 0;
}

/* One definition starts a counter or a pointer of another loop, and the other moves it on. Those
 * that are moved in one block have been moved equally often. The `start` of an argument is
 * NO_INDEX. */
static bool follow_induction(inquiry *self, uint32_t start, uint32_t move, register_id id,
                             unsigned depth, guess *result)
{
    operation work = function_code_operation(self->code, move);
    formula rule = work.formulas[0];
    if (depth >= DEEPEST_DEFINITION || !work.formula_count || rule.destination != id ||
        rule.base != id || rule.index == id || !is_traceable(rule.index) ||
        rule.factor != REGISTER_NONE) {
        return false;
    }
    const function_flow *flow = &self->code->flow;
    uint32_t block = flow->graph.block_of[move];
    uint32_t loop = flow->forest.innermost[block];
    if (loop == NO_INDEX || (start != NO_INDEX &&
                             loop_forest_holds(&flow->forest, loop, flow->graph.block_of[start]))) {
        return false;
    }
    guess times = opaque(block, REGISTER_NONE);
    guess step = value_before(self, move, rule.index, depth + 1);
    *result =
        start == NO_INDEX ? opaque(FROM_CALLER, id) : value_made_by(self, start, id, depth + 1);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        result->bits[trial] += times.bits[trial] * (step.bits[trial] * rule.scale + rule.offset);
    }
    return true;
}

static bool merge(inquiry *self, const definition_list *found, bool is_complete, register_id id,
                  unsigned depth, guess *result)
{
    if (!is_complete) {
        return found->count == 1 &&
               follow_induction(self, NO_INDEX, found->items[0].index, id, depth, result);
    }
    for (size_t i = 0; found->count == 2 && i < 2; i++) {
        if (follow_induction(self, found->items[i].index, found->items[1 - i].index, id, depth,
                             result)) {
            return true;
        }
    }
    return agree(self, found, id, depth, result);
}

/* Where the same definitions reach two places, the register is taken to be the same in both. */
static guess value_before(inquiry *self, uint32_t before, register_id id, unsigned depth)
{
    guess result = {0};
    if (id == REGISTER_NONE) {
        return result;
    }
    definition_list found = {0};
    bool is_complete = tracer_definitions(&self->code->definitions,
                                          (trace_point){operand_register(id), before}, &found);
    if (is_complete && found.count == 1) {
        result = value_made_by(self, found.items[0].index, id, depth);
    } else if (!merge(self, &found, is_complete, id, depth, &result)) {
        uint64_t origin = is_complete ? 0 : FROM_CALLER;
        for (size_t i = 0; i < found.count; i++) {
            origin += scramble(1, found.items[i].index);
        }
        result = opaque(origin, id);
    }
    ARRAY_FREE(&found);
    return result;
}

/* The last instruction before the loop; NO_INDEX if it is entered from several. */
static uint32_t find_entrance(const function_code *code, uint32_t loop)
{
    const function_flow *flow = &code->flow;
    node_span sources = digraph_predecessors(&flow->graph.edges, flow->forest.loops[loop].header);
    uint32_t entrance = NO_INDEX;
    for (uint32_t i = 0; i < sources.count; i++) {
        if (!loop_forest_holds(&flow->forest, loop, sources.items[i])) {
            if (entrance != NO_INDEX) {
                return NO_INDEX;
            }
            cfg_block span = flow->graph.blocks.items[sources.items[i]];
            entrance = span.first + span.count - 1;
        }
    }
    return entrance;
}

static guess value_after(inquiry *self, uint32_t index, register_id id)
{
    return tracer_effect(&self->code->definitions, index).written & register_bit(id)
               ? value_made_by(self, index, id, 0)
               : value_before(self, index, id, 0);
}

static bool is_frame_pointer(function_code *code, uint32_t before)
{
    definition_list found = {0};
    tracer_definitions(&code->definitions, (trace_point){operand_register(REGISTER_FRAME), before},
                       &found);
    const effect *work = found.count == 1 ? &found.items[0].work : NULL;
    bool is_pointer = work && work->kind == EFFECT_ASSIGN && !work->source.is_memory &&
                      work->source.form.base == REGISTER_STACK;
    ARRAY_FREE(&found);
    return is_pointer;
}

static uint32_t inputs_of(const formula *rule)
{
    return register_bit(rule->base) | register_bit(rule->index) | register_bit(rule->factor);
}

/* Each is a mask of register_bit()s. */
typedef struct {
    uint32_t incoming; /* used in a formula or an address before the path sets them */
    uint32_t changed;
    uint32_t bases;
} register_use;

static register_use find_use(const loop_body *body)
{
    register_use use = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        uint32_t base = register_bit(work->access.address.base);
        uint32_t used =
            base | register_bit(work->access.address.index) | inputs_of(&work->writeback);
        for (uint8_t j = 0; j < work->formula_count; j++) {
            used |= inputs_of(&work->formulas[j]);
        }
        use.incoming |= used & ~use.changed;
        for (uint8_t j = 0; j < work->writes.count; j++) {
            use.changed |= register_bit(work->writes.items[j]);
        }
        use.changed |= register_bit(work->writeback.destination);
        use.bases |= base;
    }
    return use;
}

static void find_slots(inquiry *self, const loop_body *body, invariants *found)
{
    unsigned tried = 0;
    for (size_t i = 0; i < body->steps.count && tried < MOST_SLOTS; i++) {
        const body_step *step = &body->steps.items[i];
        const memory_access *access = &step->work.access;
        if (!access->loads || step->work.is_vector || access->address.base != REGISTER_STACK) {
            continue;
        }
        tried++;
        guess value = {0};
        if (value_in_slot(self, (trace_point){{access->address, true}, step->index}, 0, &value)) {
            found->slots[found->slot_count++] =
                (slot_value){access->address.offset, {value.bits[0], value.bits[1]}};
        }
    }
}

invariants invariants_find(function_code *code, const loop_body *body)
{
    register_use use = find_use(body);
    inquiry self = {.code = code};
    invariants found = {0};
    uint32_t first = body->steps.items[0].index;
    uint32_t entrance = find_entrance(code, body->loop);
    for (register_id id = 0; id != REGISTER_STACK; id++) {
        bool changes = use.changed & register_bit(id);
        if (!(use.incoming & register_bit(id)) || (changes && entrance == NO_INDEX)) {
            continue;
        }
        guess value =
            changes ? value_after(&self, entrance, id) : value_before(&self, first, id, 0);
        found.known |= register_bit(id);
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            found.values[id][trial] = value.bits[trial];
        }
    }
    if (!body->shape->has_children && !(use.changed & register_bit(REGISTER_STACK))) {
        find_slots(&self, body, &found);
    }
    found.has_frame_pointer =
        (use.bases & register_bit(REGISTER_FRAME)) && is_frame_pointer(code, first);
    ARRAY_FREE(&self.made);
    index_map_free(&self.made_by_definition);
    return found;
}
