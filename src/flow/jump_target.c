/* Evaluates operands backwards to the form `constant + scale * variable`. One evaluator covers the
 * idioms of all compilers on both instruction sets, in any order and through copies and spills. */
#include "flow/jump_target.h"

enum {
    MAX_DEPTH = 10,
    MAX_EVALUATIONS = 500, /* for one formula */
    MAX_MERGED = 16,       /* definitions of one place that are searched for an address */
    /* Linux maps nothing below this, so a smaller absolute constant is only a number. */
    LOWEST_ABSOLUTE_ADDRESS = 0x10000,
};

typedef struct {
    jump_formula formula;
    trace_point variable; /* x itself, which may in turn index a table */
    bool is_address;      /* `formula.base` is one */
} value;

typedef struct {
    tracer *trace;
    unsigned choice;
    unsigned evaluations_left;
} evaluator;

bool jump_target_is_address(const listing *code, uint32_t index, uint64_t constant)
{
    size_t size;
    return code->items[index].names_page ||
           (constant != 0 && constant == code->items[index].reference) ||
           (constant >= LOWEST_ABSOLUTE_ADDRESS && binary_bytes_at(code->module, constant, &size));
}

static value unknown(trace_point point)
{
    return (value){.formula = {.scale = 1, .index = point}, .variable = point};
}

static bool is_fixed_address(const value *known)
{
    return known->is_address && known->formula.scale == 0;
}

static value evaluate_place(evaluator *state, trace_point point, unsigned depth);

static value evaluate_register(evaluator *state, register_id id, uint32_t before, unsigned depth)
{
    if (id == REGISTER_NONE) {
        return (value){0};
    }
    return evaluate_place(state, (trace_point){operand_register(id), before}, depth + 1);
}

/* False when both have a variable part. */
static bool add(value *sum, value term, uint64_t factor)
{
    if (sum->formula.scale != 0 && term.formula.scale != 0) {
        return false;
    }
    uint64_t base = sum->formula.base + term.formula.base * factor;
    bool is_address = sum->is_address || term.is_address;
    if (term.formula.scale != 0) {
        *sum = term;
        sum->formula.scale *= factor;
    }
    sum->formula.base = base;
    sum->is_address = is_address;
    return true;
}

/* The load of an entry often leaves its sign extension to a later instruction. */
static value extend(value narrow, const effect *work)
{
    if (work && work->source_size == narrow.formula.entry_size && narrow.formula.scale == 1) {
        narrow.formula.is_signed = work->is_signed;
    }
    return narrow;
}

/* `work`, unless NULL, says how the last register of the form is extended. */
static bool evaluate_form(evaluator *state, address_form form, uint32_t at, const effect *work,
                          unsigned depth, value *sum)
{
    *sum =
        (value){.formula.base = form.offset,
                .is_address = jump_target_is_address(&state->trace->graph->code, at, form.offset)};
    value base = evaluate_register(state, form.base, at, depth);
    if (form.index == REGISTER_NONE || form.index == form.base) {
        return add(sum, extend(base, work), form.index == REGISTER_NONE ? 1 : form.scale + 1);
    }
    value index = evaluate_register(state, form.index, at, depth);
    /* Addresses are neither scaled nor added together: this one came by a path that cannot run. */
    if (is_fixed_address(&index) && (form.scale != 1 || is_fixed_address(&base))) {
        index = unknown((trace_point){operand_register(form.index), at});
    }
    return add(sum, base, 1) && add(sum, extend(index, work), form.scale);
}

static value evaluate_source(evaluator *state, const definition *made, unsigned depth)
{
    const effect *work = &made->work;
    trace_point point = {work->source, made->index};
    value result;
    if (!work->source.is_memory) {
        bool is_linear = evaluate_form(state, work->source.form, made->index, work, depth, &result);
        return is_linear ? result : unknown(point);
    }
    result = evaluate_place(state, point, depth + 1);
    if (result.formula.entry_size > 0 && result.variable.before == made->index) {
        result.formula.entry_size = work->source_size;
    }
    return extend(result, work);
}

/* False when nothing useful is known. An index that was merely shifted by a number stays unknown,
 * since the table starts at the shifted index. */
static bool evaluate_definition(evaluator *state, const definition *made, unsigned depth,
                                value *result)
{
    if (made->work.kind == EFFECT_OTHER || made->work.kind == EFFECT_MASK) {
        return false;
    }
    *result = evaluate_source(state, made, depth);
    if (made->work.kind == EFFECT_ADD) {
        trace_point before = {made->work.destination, made->index};
        if (!add(result, evaluate_place(state, before, depth + 1), 1)) {
            return false;
        }
    }
    const jump_formula *formula = &result->formula;
    bool is_scaled = formula->base == 0 && (formula->scale > 1 || formula->entry_size > 0);
    return result->is_address || is_scaled;
}

/* A table's base is the same on all true paths, so other values on other paths do not matter. */
static bool choose_address(evaluator *state, const definition_list *all, unsigned depth,
                           value *result)
{
    unsigned seen = 0;
    for (size_t i = 0; i < all->count && i < MAX_MERGED && seen <= state->choice; i++) {
        value candidate;
        if (evaluate_definition(state, &all->items[i], depth, &candidate) &&
            is_fixed_address(&candidate) &&
            (seen == 0 || candidate.formula.base != result->formula.base)) {
            *result = candidate;
            seen++;
        }
    }
    return seen > 0;
}

static value evaluate_load(evaluator *state, trace_point point, unsigned depth)
{
    value address;
    value result = unknown(point);
    if (!evaluate_form(state, point.place.form, point.before, NULL, depth, &address) ||
        !address.is_address) {
        return result;
    }
    elf_address pointer;
    if (address.formula.scale != 0) {
        result.formula.table = address.formula.base;
        result.formula.stride = address.formula.scale;
        result.formula.entry_size = sizeof(elf_address);
        result.formula.index = address.variable;
    } else if (binary_pointer_at(state->trace->graph->code.module, address.formula.base,
                                 &pointer) &&
               pointer != 0) {
        result = (value){.formula.base = pointer, .is_address = true};
    }
    return result;
}

static bool is_variable(const operand *place)
{
    return operand_is_register(place) || operand_is_stack_slot(place);
}

static value evaluate_place(evaluator *state, trace_point point, unsigned depth)
{
    bool is_stack_pointer = !point.place.is_memory && point.place.form.base == REGISTER_STACK;
    if (depth > MAX_DEPTH || state->evaluations_left == 0 || is_stack_pointer) {
        return unknown(point);
    }
    /* A tangled index must not use up what the table's base needs. */
    unsigned reserve = state->evaluations_left / 4;
    state->evaluations_left -= reserve + 1;
    definition_list all = {0};
    bool is_complete = is_variable(&point.place) && tracer_definitions(state->trace, point, &all);
    value result;
    if (all.count == 0) {
        result = point.place.is_memory ? evaluate_load(state, point, depth) : unknown(point);
    } else if (all.count == 1 && is_complete
                   ? !evaluate_definition(state, &all.items[0], depth, &result)
                   : !choose_address(state, &all, depth, &result)) {
        result = unknown(point);
    }
    ARRAY_FREE(&all);
    state->evaluations_left += reserve;
    return result;
}

/* Queues the definitions of what `made` copies. False if it is no copy of a whole variable. */
static bool follow_copy(tracer *trace, definition made, definition_list *queue, bool *is_complete)
{
    bool moves = made.work.kind == EFFECT_ASSIGN || made.work.kind == EFFECT_JUMP;
    if (!moves || !is_variable(&made.work.source)) {
        return false;
    }
    size_t before = queue->count;
    *is_complete &= tracer_definitions(trace, (trace_point){made.work.source, made.index}, queue);
    return queue->count > before;
}

/* Compilers merge the computed gotos of a function into one jump, so each value that can reach
 * the jump is evaluated apart. */
bool jump_target_formulas(tracer *state, uint32_t jump, unsigned choice, jump_formulas *found)
{
    definition_list queue = {0};
    index_map seen = {0};
    bool is_complete = true;
    ARRAY_PUSH(&queue, (definition){jump, tracer_effect(state, jump)});
    for (uint32_t next = 0; next < queue.count; next++) {
        definition made = queue.items[next];
        if (index_map_intern(&seen, made.index, 0, next) != next ||
            follow_copy(state, made, &queue, &is_complete)) {
            continue;
        }
        evaluator context = {state, choice, MAX_EVALUATIONS};
        value target;
        if (evaluate_definition(&context, &made, 0, &target) &&
            (target.is_address || target.formula.entry_size > 0)) {
            ARRAY_PUSH(found, target.formula);
        } else {
            is_complete = false;
        }
    }
    ARRAY_FREE(&queue);
    index_map_free(&seen);
    return is_complete;
}
