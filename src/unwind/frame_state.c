#include "unwind/frame_state.h"

#include "base/memory.h"

enum {
    ORIGIN_UNKNOWN,
    ORIGIN_ZERO,
    ORIGIN_ENTRY, /* plus a register's number: its value at the entry */
    /* Plus an instruction's number: the stack pointer that it last computed, by rounding or from a
     * run-time size. Slots can be followed from there though its distance to the CFA is unknown. */
    ORIGIN_COMPUTED = ORIGIN_ENTRY + UNWIND_REGISTER_COUNT,
};

/* Copies of the stack pointer must leave room for the saved registers. */
enum { WORD = 8, STACK_COPY_LIMIT = 8 };

static const frame_value UNKNOWN = {0};

static frame_value at_entry(unsigned number)
{
    return (frame_value){ORIGIN_ENTRY + number, 0};
}

static bool is_equal(frame_value a, frame_value b)
{
    return a.origin == b.origin && a.offset == b.offset;
}

static unsigned return_column(isa_kind isa)
{
    return isa == ISA_AARCH64 ? AARCH64_LINK_REGISTER : X86_64_RETURN_COLUMN;
}

static bool is_from_entry_stack(isa_kind isa, frame_value value)
{
    return value.origin == at_entry(unwind_stack_register(isa)).origin;
}

static bool is_stack_address(isa_kind isa, frame_value value)
{
    return is_from_entry_stack(isa, value) || value.origin >= ORIGIN_COMPUTED;
}

/* The caller's values are followed only through plain moves: arithmetic may have any width. */
static frame_value plus(isa_kind isa, frame_value value, int64_t amount)
{
    int64_t offset = value.offset + amount;
    bool is_followed = amount == 0 || value.origin == ORIGIN_ZERO || is_stack_address(isa, value);
    return is_followed && offset == (int32_t)offset ? (frame_value){value.origin, (int32_t)offset}
                                                    : UNKNOWN;
}

static frame_value value_in(const frame_state *state, unsigned number)
{
    return number == NO_REGISTER ? (frame_value){ORIGIN_ZERO, 0} : state->registers[number];
}

static void remove_slot(frame_state *state, uint32_t index)
{
    state->slot_count--;
    for (uint32_t i = index; i < state->slot_count; i++) {
        state->slots[i] = state->slots[i + 1];
    }
}

/* Forgets the slots that start from `low` up to, but not including, `high`. */
static void clear_slots(frame_state *state, uint32_t origin, int64_t low, int64_t high)
{
    for (uint32_t i = state->slot_count; i-- > 0;) {
        frame_value address = state->slots[i].address;
        if (address.origin == origin && address.offset >= low && address.offset < high) {
            remove_slot(state, i);
        }
    }
}

static frame_value load(const frame_state *state, frame_value address)
{
    for (uint32_t i = 0; i < state->slot_count; i++) {
        if (is_equal(state->slots[i].address, address)) {
            return state->slots[i].content;
        }
    }
    return UNKNOWN;
}

static bool is_worth_keeping(isa_kind isa, const frame_state *state, frame_slot slot)
{
    if (is_from_entry_stack(isa, slot.content)) {
        return slot.address.origin >= ORIGIN_COMPUTED && state->slot_count < STACK_COPY_LIMIT;
    }
    uint32_t number = slot.content.origin - ORIGIN_ENTRY;
    uint32_t wanted = rule_preserved_registers(isa) | 1U << return_column(isa);
    return number < UNWIND_REGISTER_COUNT && (wanted >> number & 1) &&
           state->slot_count < FRAME_SLOT_LIMIT;
}

static void store(isa_kind isa, frame_state *state, frame_value address, frame_value content)
{
    if (!is_stack_address(isa, address)) {
        return;
    }
    /* The store may be narrow, and next to a slot: only its first byte is sure. */
    clear_slots(state, address.origin, (int64_t)address.offset - WORD + 1,
                (int64_t)address.offset + 1);
    frame_slot slot = {address, content};
    if (is_worth_keeping(isa, state, slot)) {
        state->slots[state->slot_count++] = slot;
    }
}

/* In a loop, the instruction's last result may still be about. */
static frame_value new_origin(frame_state *state, uint32_t number)
{
    uint32_t origin = ORIGIN_COMPUTED + number;
    clear_slots(state, origin, INT64_MIN, INT64_MAX);
    for (unsigned i = 0; i < UNWIND_REGISTER_COUNT; i++) {
        state->registers[i] = state->registers[i].origin == origin ? UNKNOWN : state->registers[i];
    }
    return (frame_value){origin, 0};
}

void frame_state_at_entry(isa_kind isa, frame_state *state)
{
    *state = (frame_state){0};
    unsigned stack = unwind_stack_register(isa);
    uint32_t followed = rule_preserved_registers(isa) | 1U << stack |
                        (isa == ISA_AARCH64 ? 1U << AARCH64_LINK_REGISTER : 0);
    for (unsigned i = 0; i < UNWIND_REGISTER_COUNT; i++) {
        state->registers[i] = followed >> i & 1 ? at_entry(i) : UNKNOWN;
    }
    if (isa == ISA_X86_64) {
        store(isa, state, at_entry(stack), at_entry(X86_64_RETURN_COLUMN));
    }
}

void frame_state_at_lazy_binding(frame_state *state)
{
    frame_state_at_entry(ISA_AARCH64, state);
    frame_value *top = &state->registers[unwind_stack_register(ISA_AARCH64)];
    top->offset = -2 * WORD;
    store(ISA_AARCH64, state, plus(ISA_AARCH64, *top, WORD), at_entry(AARCH64_LINK_REGISTER));
}

typedef struct {
    uint8_t numbers[2];
    frame_value values[2];
} assignments;

/* Does the stores, and returns what is to go into registers. */
static assignments perform(isa_kind isa, frame_state *state, const frame_op *op)
{
    frame_value address = plus(isa, value_in(state, op->base), op->offset);
    frame_value second = value_in(state, op->second);
    uint8_t frame = (uint8_t)unwind_frame_register(isa);
    switch (op->action) {
    case ACTION_ADD:
    case ACTION_SUBTRACT: {
        int64_t amount = op->action == ACTION_ADD ? second.offset : -(int64_t)second.offset;
        return (assignments){{op->first, NO_REGISTER},
                             {second.origin == ORIGIN_ZERO ? plus(isa, address, amount) : UNKNOWN}};
    }
    case ACTION_LOAD:
        return (assignments){{op->first, op->second},
                             {load(state, address), load(state, plus(isa, address, WORD))}};
    case ACTION_LEAVE:
        return (assignments){
            {(uint8_t)unwind_stack_register(isa), frame},
            {plus(isa, state->registers[frame], WORD), load(state, state->registers[frame])}};
    case ACTION_STORE:
        store(isa, state, address, value_in(state, op->first));
        if (op->second != NO_REGISTER) {
            store(isa, state, plus(isa, address, WORD), second);
        }
        break;
    default:
        break;
    }
    return (assignments){.numbers = {NO_REGISTER, NO_REGISTER}};
}

void frame_state_apply(isa_kind isa, frame_state *state, const frame_op *op, uint32_t number)
{
    unsigned stack = unwind_stack_register(isa);
    frame_value *top = &state->registers[stack];
    frame_value old_top = *top;
    assignments results = perform(isa, state, op);
    for (uint32_t left = op->written; left; left &= left - 1) {
        state->registers[__builtin_ctz(left)] = UNKNOWN;
    }
    *top = plus(isa, *top, op->stack_change);
    for (size_t i = 0; i < 2; i++) {
        if (results.numbers[i] != NO_REGISTER) {
            state->registers[results.numbers[i]] = results.values[i];
        }
    }
    if ((op->written >> stack & 1) && !is_stack_address(isa, *top)) {
        *top = new_origin(state, number);
    }
    /* A call overwrites the red zone, and what has been popped is free for reuse. */
    bool is_raised = top->origin != old_top.origin || top->offset > old_top.offset;
    if (is_raised || frame_op_is_call(op)) {
        clear_slots(state, top->origin, INT64_MIN, top->offset);
    }
}

bool frame_state_merge(frame_state *state, const frame_state *other)
{
    bool has_changed = false;
    for (unsigned i = 0; i < UNWIND_REGISTER_COUNT; i++) {
        if (state->registers[i].origin != ORIGIN_UNKNOWN &&
            !is_equal(state->registers[i], other->registers[i])) {
            state->registers[i] = UNKNOWN;
            has_changed = true;
        }
    }
    for (uint32_t i = state->slot_count; i-- > 0;) {
        if (!is_equal(state->slots[i].content, load(other, state->slots[i].address))) {
            remove_slot(state, i);
            has_changed = true;
        }
    }
    return has_changed;
}

bool frame_state_depth(isa_kind isa, const frame_state *state, int64_t *depth)
{
    frame_value top = state->registers[unwind_stack_register(isa)];
    *depth = -(int64_t)top.offset;
    return is_from_entry_stack(isa, top);
}

/* A register with a value of this origin, or NO_REGISTER. Best is one that outlives calls. */
static unsigned register_from(isa_kind isa, const frame_state *state, uint32_t origin)
{
    const uint32_t by_preference[] = {1U << unwind_stack_register(isa),
                                      1U << unwind_frame_register(isa),
                                      rule_preserved_registers(isa), UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(by_preference); i++) {
        for (uint32_t left = by_preference[i]; left; left &= left - 1) {
            if (state->registers[__builtin_ctz(left)].origin == origin) {
                return (unsigned)__builtin_ctz(left);
            }
        }
    }
    return NO_REGISTER;
}

static int64_t cfa_offset(isa_kind isa)
{
    return isa == ISA_AARCH64 ? 0 : WORD;
}

static place place_of_slot(isa_kind isa, const frame_state *state, frame_value address)
{
    if (is_from_entry_stack(isa, address)) {
        return place_of(PLACE_AT_CFA, 0, address.offset - cfa_offset(isa));
    }
    unsigned base = register_from(isa, state, address.origin);
    return base == NO_REGISTER ? place_of(PLACE_UNDEFINED, 0, 0)
                               : place_of(PLACE_AT_REGISTER, base,
                                          (int64_t)address.offset - state->registers[base].offset);
}

/* The rule must also serve during a call, so a copy in a slot is better than one in a register
 * that calls may change. */
static place place_of_cfa(isa_kind isa, const frame_state *state)
{
    unsigned stack = unwind_stack_register(isa);
    unsigned base = register_from(isa, state, at_entry(stack).origin);
    bool outlives_calls =
        base == stack || (base != NO_REGISTER && (rule_preserved_registers(isa) >> base & 1));
    for (uint32_t i = 0; !outlives_calls && i < state->slot_count; i++) {
        frame_slot slot = state->slots[i];
        place where = place_of_slot(isa, state, slot.address);
        if (is_from_entry_stack(isa, slot.content) && where.kind == PLACE_AT_REGISTER) {
            where.addend = (int32_t)(cfa_offset(isa) - slot.content.offset);
            return where;
        }
    }
    return base == NO_REGISTER
               ? place_of(PLACE_UNDEFINED, 0, 0)
               : place_of(PLACE_REGISTER, base, cfa_offset(isa) - state->registers[base].offset);
}

static place place_of_saved(isa_kind isa, const frame_state *state, unsigned number)
{
    for (uint32_t i = 0; i < state->slot_count; i++) {
        if (is_equal(state->slots[i].content, at_entry(number))) {
            place where = place_of_slot(isa, state, state->slots[i].address);
            if (where.kind != PLACE_UNDEFINED) {
                return where;
            }
        }
    }
    unsigned holder = register_from(isa, state, at_entry(number).origin);
    return holder == NO_REGISTER ? place_of(PLACE_UNDEFINED, 0, 0)
                                 : place_of(PLACE_REGISTER, holder, 0);
}

void frame_state_make_rule(isa_kind isa, const frame_state *state, frame_rule *rule)
{
    rule->flags = RULE_DERIVED | (isa == ISA_AARCH64 ? RULE_SIGNED_RETURN : 0);
    rule->count = 0;
    rule->cfa = place_of_cfa(isa, state);
    rule->return_address = place_of_saved(isa, state, return_column(isa));
    bool is_settled =
        rule->cfa.kind != PLACE_UNDEFINED && rule->return_address.kind != PLACE_UNDEFINED;
    rule->outcome = is_settled ? UNWIND_STEPPED : UNWIND_NO_RULE;
    for (uint32_t left = rule_preserved_registers(isa); left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctz(left);
        if (!is_equal(state->registers[number], at_entry(number))) {
            rule_add(rule, number, place_of_saved(isa, state, number));
        }
    }
}
