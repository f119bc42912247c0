#include "unwind/expression.h"

#include <dwarf.h>

enum {
    DEPTH_LIMIT = 64,
    OPERATION_LIMIT = 1000,
    X86_64_RIP = 16,
    AARCH64_PC = 32,
    AARCH64_VG = 46
};

typedef struct {
    const expression_inputs *inputs;
    byte_reader whole;
    byte_reader code;
    unwind_outcome outcome; /* of the first failure */
    size_t depth;
    uint64_t stack[DEPTH_LIMIT];
} evaluator;

static uint64_t fail(evaluator *state, unwind_outcome outcome)
{
    state->outcome = state->outcome == UNWIND_STEPPED ? outcome : state->outcome;
    return 0;
}

static void push(evaluator *state, uint64_t value)
{
    if (state->depth == DEPTH_LIMIT) {
        fail(state, UNWIND_BAD_RULE);
    } else {
        state->stack[state->depth++] = value;
    }
}

static uint64_t pop(evaluator *state)
{
    return state->depth > 0 ? state->stack[--state->depth] : fail(state, UNWIND_BAD_RULE);
}

static uint64_t peek(evaluator *state, uint64_t below_top)
{
    return below_top < state->depth ? state->stack[state->depth - 1 - below_top]
                                    : fail(state, UNWIND_BAD_RULE);
}

static uint64_t register_value(evaluator *state, uint64_t number)
{
    const unwind_frame *frame = state->inputs->frame;
    bool is_aarch64 = state->inputs->isa == ISA_AARCH64;
    if (number == (is_aarch64 ? AARCH64_PC : X86_64_RIP)) {
        return frame->pc;
    }
    if (is_aarch64 && number == AARCH64_VG && frame->vector_granules > 0) {
        return frame->vector_granules;
    }
    return number < UNWIND_REGISTER_COUNT && (frame->known >> number & 1)
               ? frame->values[number]
               : fail(state, UNWIND_NO_REGISTER);
}

static void push_register_sum(evaluator *state, uint64_t number)
{
    push(state, register_value(state, number) + (uint64_t)bytes_read_sleb(&state->code));
}

static void load(evaluator *state, uint64_t size)
{
    const unwind_memory *memory = state->inputs->memory;
    process_address address = pop(state);
    uint64_t word = 0;
    if (size == 0 || size > sizeof word || state->outcome != UNWIND_STEPPED) {
        fail(state, UNWIND_BAD_RULE);
    } else if (!memory->read(memory->context, address, &word)) {
        fail(state, UNWIND_NO_MEMORY);
    } else {
        push(state, word & (UINT64_MAX >> (64 - 8 * size)));
    }
}

static void jump(evaluator *state, bool is_taken)
{
    uint64_t distance = (uint64_t)bytes_read_fixed_signed(&state->code, 2);
    if (is_taken && !state->code.failed) {
        uint64_t position = state->whole.left - state->code.left + distance;
        state->code = state->whole;
        bytes_read_span(&state->code, position);
    }
}

/* Moves the top item down past `count` - 1 others. */
static void rotate(evaluator *state, size_t count)
{
    if (state->depth < count) {
        fail(state, UNWIND_BAD_RULE);
        return;
    }
    uint64_t *items = state->stack + state->depth - count;
    uint64_t top = items[count - 1];
    for (size_t i = count - 1; i > 0; i--) {
        items[i] = items[i - 1];
    }
    items[0] = top;
}

static uint64_t compare(evaluator *state, uint8_t opcode, int64_t a, int64_t b)
{
    switch (opcode) {
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return a < b;
    case DW_OP_le:
        return a <= b;
    case DW_OP_gt:
        return a > b;
    case DW_OP_ge:
        return a >= b;
    default:
        return fail(state, UNWIND_BAD_RULE);
    }
}

static uint64_t combine(evaluator *state, uint8_t opcode)
{
    uint64_t b = pop(state);
    uint64_t a = pop(state);
    uint64_t sign = (int64_t)a < 0 ? UINT64_MAX : 0;
    switch (opcode) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        if (b == UINT64_MAX) { /* which could overflow */
            return -a;
        }
        return b ? (uint64_t)((int64_t)a / (int64_t)b) : fail(state, UNWIND_BAD_RULE);
    case DW_OP_mod:
        return b ? a % b : fail(state, UNWIND_BAD_RULE);
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return b < 64 ? ((a ^ sign) >> b) ^ sign : sign;
    default:
        return compare(state, opcode, (int64_t)a, (int64_t)b);
    }
}

/* The operations that only push. False for any other. */
static bool run_source(evaluator *state, uint8_t opcode)
{
    byte_reader *code = &state->code;
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) {
        push(state, (uint64_t)opcode - DW_OP_lit0);
    } else if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) {
        push_register_sum(state, (uint64_t)opcode - DW_OP_breg0);
    } else if (opcode == DW_OP_bregx) {
        push_register_sum(state, bytes_read_uleb(code));
    } else if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s) { /* 1u, 1s, 2u, 2s... */
        unsigned form = (unsigned)opcode - DW_OP_const1u;
        size_t size = 1U << (form / 2);
        push(state, form % 2 ? (uint64_t)bytes_read_fixed_signed(code, size)
                             : bytes_read_fixed(code, size));
    } else if (opcode == DW_OP_constu) {
        push(state, bytes_read_uleb(code));
    } else if (opcode == DW_OP_consts) {
        push(state, (uint64_t)bytes_read_sleb(code));
    } else if (opcode == DW_OP_dup || opcode == DW_OP_over) {
        push(state, peek(state, opcode == DW_OP_over));
    } else if (opcode == DW_OP_pick) {
        push(state, peek(state, bytes_read_fixed(code, 1)));
    } else {
        return false;
    }
    return true;
}

static void run_operation(evaluator *state, uint8_t opcode)
{
    switch (opcode) {
    case DW_OP_nop:
        break;
    case DW_OP_drop:
        pop(state);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        rotate(state, opcode == DW_OP_swap ? 2 : 3);
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        load(state, opcode == DW_OP_deref ? 8 : bytes_read_fixed(&state->code, 1));
        break;
    case DW_OP_abs:
    case DW_OP_neg: {
        uint64_t value = pop(state);
        push(state, opcode == DW_OP_neg || (int64_t)value < 0 ? -value : value);
        break;
    }
    case DW_OP_not:
        push(state, ~pop(state));
        break;
    case DW_OP_plus_uconst:
        push(state, pop(state) + bytes_read_uleb(&state->code));
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        jump(state, opcode == DW_OP_skip || pop(state) != 0);
        break;
    default:
        push(state, combine(state, opcode));
    }
}

unwind_outcome expression_evaluate(byte_reader code, const expression_inputs *inputs,
                                   uint64_t *result)
{
    evaluator state = {.inputs = inputs, .whole = code, .code = code, .outcome = UNWIND_STEPPED};
    if (inputs->cfa) {
        push(&state, *inputs->cfa);
    }
    for (size_t count = 1; state.code.left > 0 && state.outcome == UNWIND_STEPPED; count++) {
        uint8_t opcode = (uint8_t)bytes_read_fixed(&state.code, 1);
        if (!run_source(&state, opcode)) {
            run_operation(&state, opcode);
        }
        if (state.code.failed || count > OPERATION_LIMIT) {
            return UNWIND_BAD_RULE;
        }
    }
    *result = pop(&state);
    return state.outcome;
}
