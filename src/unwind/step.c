#include "unwind/step.h"

#include "unwind/expression.h"

typedef struct {
    expression_inputs inputs;
    process_address stack_pointer;
    process_address cfa;
    bool may_be_in_epilogue;
} step_context;

static bool is_known(const unwind_frame *frame, unsigned number)
{
    return number < UNWIND_REGISTER_COUNT && (frame->known >> number & 1);
}

static bool is_stored(const place *where)
{
    return where->kind == PLACE_AT_CFA || where->kind == PLACE_AT_REGISTER ||
           where->kind == PLACE_AT_EXPRESSION;
}

/* The value itself or, for one that is stored, its address. */
static inline unwind_outcome locate(const step_context *context, const place *where,
                                    uint64_t *result)
{
    const unwind_frame *frame = context->inputs.frame;
    if (where->kind == PLACE_AT_CFA || where->kind == PLACE_CFA) {
        *result = context->cfa + (uint64_t)where->offset;
        return UNWIND_STEPPED;
    }
    if (where->expression) {
        return expression_evaluate(bytes_reader(where->expression, (size_t)where->offset),
                                   &context->inputs, result);
    }
    if (where->kind == PLACE_UNDEFINED || !is_known(frame, where->base)) {
        return UNWIND_NO_REGISTER;
    }
    *result = frame->values[where->base] + (uint64_t)where->offset;
    return UNWIND_STEPPED;
}

static inline unwind_outcome fetch(const step_context *context, const place *where, uint64_t *value,
                                   process_address *slot)
{
    unwind_outcome outcome = locate(context, where, value);
    if (outcome != UNWIND_STEPPED || !is_stored(where)) {
        return outcome;
    }
    const unwind_memory *memory = context->inputs.memory;
    *slot = *value;
    if (!memory->read(memory->context, *slot, value)) {
        return UNWIND_NO_MEMORY;
    }
    *value += (uint64_t)where->addend;
    return UNWIND_STEPPED;
}

/* Compilers leave a register's rule in force after its `pop`. The slot then lies below the stack
 * pointer or, in a realigned frame, is named through a frame pointer that is the caller's again. */
static bool is_restored(const step_context *context, const place *where)
{
    const unwind_frame *frame = context->inputs.frame;
    if (where->kind == PLACE_AT_CFA) {
        return !where->in_red_zone &&
               context->cfa + (uint64_t)where->offset < context->stack_pointer;
    }
    if (where->kind != PLACE_AT_REGISTER || !is_known(frame, where->base) ||
        where->base != unwind_frame_register(context->inputs.isa)) {
        return false;
    }
    process_address base = frame->values[where->base];
    return base < context->stack_pointer || base >= context->cfa ||
           base + (uint64_t)where->offset < context->stack_pointer;
}

static void restore_registers(const step_context *context, const frame_rule *rule,
                              frame_change *change)
{
    unsigned stack = unwind_stack_register(context->inputs.isa);
    uint32_t known = context->inputs.frame->known & rule_preserved_registers(context->inputs.isa);
    uint32_t changed = 1U << stack;
    change->values[stack] = context->cfa;
    const place *places = rule->registers;
    for (const place *where = places; where < places + rule->count; where++) {
        if (context->may_be_in_epilogue && is_restored(context, where)) {
            continue;
        }
        uint32_t bit = 1U << where->target;
        process_address slot = 0;
        if (fetch(context, where, &change->values[where->target], &slot) == UNWIND_STEPPED) {
            changed |= bit;
        } else {
            changed &= ~bit;
            known &= ~bit;
        }
    }
    change->changed = changed;
    change->known = known | changed;
}

/* The code fills the bits above the kernel's address size. Stacks lie at the top of the address
 * space, so they show that size where it is less than the usual 48 bits. */
static process_address strip_authentication(process_address signed_address,
                                            const step_context *context)
{
    int bits = 64 - __builtin_clzll(context->stack_pointer | context->inputs.frame->pc | 1);
    bits = bits == 39 || bits == 42 || bits == 47 ? bits : 48;
    return signed_address & ((UINT64_C(1) << bits) - 1);
}

/* Only an interrupted function can have nothing on the stack, or be about to change stacks. */
static bool moves_up(const step_context *context, const frame_rule *rule, process_address to)
{
    bool is_interrupted = context->inputs.frame->is_interrupted;
    return to > context->stack_pointer || (rule->flags & RULE_SIGNAL_FRAME) ||
           (is_interrupted && (rule->flags & RULE_SWITCHES_STACK)) ||
           (is_interrupted && to == context->stack_pointer &&
            rule->return_address.kind == PLACE_REGISTER);
}

static unwind_outcome find_caller(step_context *context, const frame_rule *rule,
                                  frame_change *change, unwind_details *details)
{
    process_address cfa_slot = 0;
    unwind_outcome outcome = fetch(context, &rule->cfa, &context->cfa, &cfa_slot);
    if (outcome != UNWIND_STEPPED) {
        return outcome;
    }
    if (!(rule->flags & RULE_SWITCHES_STACK) && !moves_up(context, rule, context->cfa)) {
        return UNWIND_BAD_RULE;
    }
    details->cfa = context->cfa;
    context->inputs.cfa = &context->cfa;
    outcome = fetch(context, &rule->return_address, &change->pc, &details->return_slot);
    if (outcome != UNWIND_STEPPED) {
        return outcome;
    }
    if (rule->flags & RULE_SIGNED_RETURN) {
        change->pc = strip_authentication(change->pc, context);
    }
    restore_registers(context, rule, change);
    unsigned stack = unwind_stack_register(context->inputs.isa);
    if (!(change->known >> stack & 1)) {
        return UNWIND_NO_MEMORY;
    }
    details->cfa = change->values[stack];
    return moves_up(context, rule, details->cfa) ? UNWIND_STEPPED : UNWIND_BAD_RULE;
}

unwind_outcome step_prepare(isa_kind isa, const frame_rule *rule, const unwind_memory *memory,
                            const unwind_frame *frame, frame_change *change,
                            unwind_details *details)
{
    *details = (unwind_details){.is_signal_frame = rule->flags & RULE_SIGNAL_FRAME,
                                .is_derived = rule->flags & RULE_DERIVED,
                                .keeps_record = rule->flags & RULE_KEEPS_RECORD};
    if (rule->outcome != UNWIND_STEPPED) {
        return (unwind_outcome)rule->outcome;
    }
    unsigned stack = unwind_stack_register(isa);
    bool is_after_clone = rule->flags & RULE_AFTER_CLONE;
    if (!is_known(frame, stack) || (is_after_clone && !is_known(frame, 0))) {
        return UNWIND_NO_REGISTER;
    }
    if (is_after_clone && frame->values[0] == 0) {
        return UNWIND_OUTERMOST;
    }
    step_context context = {
        .inputs = {.isa = isa, .frame = frame, .memory = memory},
        .stack_pointer = frame->values[stack],
        .may_be_in_epilogue =
            frame->is_interrupted &&
            !(rule->flags & (RULE_SIGNAL_FRAME | RULE_SWITCHES_STACK | RULE_DERIVED)),
    };
    return find_caller(&context, rule, change, details);
}

void step_commit(const frame_rule *rule, const frame_change *change, unwind_frame *frame)
{
    frame->pc = change->pc;
    frame->is_interrupted = rule->flags & RULE_SIGNAL_FRAME;
    frame->known = change->known;
    for (uint32_t left = change->changed; left; left &= left - 1) {
        frame->values[__builtin_ctz(left)] = change->values[__builtin_ctz(left)];
    }
}
