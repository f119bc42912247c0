#include "analysis/body/invariants.h"

enum { DEEPEST_DEFINITION = 3 };

static bool constant_before(function_code *code, uint32_t before, register_id id, unsigned depth,
                            uint64_t *value);

static bool constant_made_by(function_code *code, uint32_t index, register_id id, unsigned depth,
                             uint64_t *value)
{
    operation work = function_code_operation(code, index);
    const formula *rule = &work.formulas[0];
    if (!work.formula_count || rule->destination != id) {
        return false;
    }
    const register_id inputs[] = {rule->base, rule->index, rule->factor};
    uint64_t operands[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        if (inputs[i] != REGISTER_NONE &&
            !constant_before(code, index, inputs[i], depth + 1, &operands[i])) {
            return false;
        }
    }
    *value = formula_value(rule, operands);
    return true;
}

static bool constant_before(function_code *code, uint32_t before, register_id id, unsigned depth,
                            uint64_t *value)
{
    definition_list found = {0};
    bool is_known = depth < DEEPEST_DEFINITION && id < REGISTER_STACK &&
                    tracer_definitions(&code->definitions,
                                       (trace_point){operand_register(id), before}, &found) &&
                    found.count > 0;
    for (size_t i = 0; is_known && i < found.count; i++) {
        uint64_t made = 0;
        is_known = constant_made_by(code, found.items[i].index, id, depth, &made) &&
                   (i == 0 || made == *value);
        *value = made;
    }
    ARRAY_FREE(&found);
    return is_known;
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

invariants invariants_find(function_code *code, const loop_body *body)
{
    uint32_t used = 0;
    uint32_t changed = 0;
    bool uses_frame = false;
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        for (uint8_t j = 0; j < work->formula_count; j++) {
            used |= inputs_of(&work->formulas[j]);
        }
        for (uint8_t j = 0; j < work->writes.count; j++) {
            changed |= register_bit(work->writes.items[j]);
        }
        used |= inputs_of(&work->writeback);
        changed |= register_bit(work->writeback.destination);
        uses_frame |= work->access.address.base == REGISTER_FRAME;
    }
    invariants found = {0};
    uint32_t first = body->steps.items[0].index;
    for (register_id id = 0; id < REGISTER_STACK; id++) {
        if ((used & ~changed & register_bit(id)) &&
            constant_before(code, first, id, 0, &found.values[id])) {
            found.known |= register_bit(id);
        }
    }
    found.has_frame_pointer = uses_frame && is_frame_pointer(code, first);
    return found;
}
