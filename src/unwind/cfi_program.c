#include "unwind/cfi_program.h"

#include <dwarf.h>

enum {
    PRIMARY_MASK = 0xc0,
    REMEMBERED_LIMIT = 8,
    PROGRAM_SIZE_LIMIT = 1 << 20,
};

typedef struct {
    place cfa;
    place cfa_sum; /* the last register and offset that defined it */
    place columns[UNWIND_REGISTER_COUNT];
    bool is_return_signed;
} row;

typedef struct {
    isa_kind isa;
    const cfi_entry *entry;
    byte_reader code; /* fails at an instruction that is damaged or unknown */
    elf_address location;
    uint32_t just_saved; /* a bit for each column given a slot since the last advance */
    row current;
    row initial;
    row remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
} machine;

/* Vector and other registers play no part in finding callers. */
static void set_column(machine *state, uint64_t column, place where)
{
    if (column < UNWIND_REGISTER_COUNT) {
        state->current.columns[column] = where;
        state->just_saved |= 1U << column;
    }
}

static void restore_column(machine *state, uint64_t column)
{
    if (column < UNWIND_REGISTER_COUNT) {
        state->current.columns[column] = state->initial.columns[column];
    }
}

/* The order of the instructions within one row is free, so this waits until the row is whole. */
static void finish_row(machine *state)
{
    const place *cfa = &state->current.cfa;
    bool is_from_stack =
        cfa->kind == PLACE_REGISTER && cfa->base == unwind_stack_register(state->isa);
    for (; state->just_saved; state->just_saved &= state->just_saved - 1) {
        place *saved = &state->current.columns[__builtin_ctz(state->just_saved)];
        saved->in_red_zone = is_from_stack && saved->kind == PLACE_AT_CFA &&
                             (int64_t)((uint64_t)cfa->offset + (uint64_t)saved->offset) < 0;
    }
}

static void advance(machine *state, uint64_t units)
{
    finish_row(state);
    state->location += units * state->entry->code_alignment;
}

static int64_t read_factored(machine *state, bool is_signed)
{
    uint64_t units =
        is_signed ? (uint64_t)bytes_read_sleb(&state->code) : bytes_read_uleb(&state->code);
    return (int64_t)(units * state->entry->data_alignment);
}

static unsigned read_base(machine *state)
{
    uint64_t number = bytes_read_uleb(&state->code);
    return number < UINT8_MAX ? (unsigned)number : UINT8_MAX;
}

/* Nearly every expression is a register plus a constant, perhaps dereferenced. */
static place read_expression(machine *state, bool gives_address)
{
    uint64_t size = bytes_read_uleb(&state->code);
    const uint8_t *bytes = bytes_read_span(&state->code, size);
    byte_reader reader = bytes_reader(bytes, bytes ? size : 0);
    uint64_t base = bytes_read_fixed(&reader, 1) - DW_OP_breg0;
    int64_t offset = bytes_read_sleb(&reader);
    bool loads = !gives_address && reader.left == 1 && reader.next[0] == DW_OP_deref;
    bool is_general =
        state->isa == ISA_AARCH64 ? base < UNWIND_REGISTER_COUNT : base < X86_64_RETURN_COLUMN;
    if (!reader.failed && is_general && (reader.left == 0 || loads)) {
        return place_of(gives_address || loads ? PLACE_AT_REGISTER : PLACE_REGISTER, (unsigned)base,
                        offset);
    }
    return (place){.kind = gives_address ? PLACE_AT_EXPRESSION : PLACE_EXPRESSION,
                   .expression = bytes,
                   .offset = (int64_t)size};
}

static bool run_column_instruction(machine *state, uint8_t opcode)
{
    uint64_t column = bytes_read_uleb(&state->code);
    place where = {0};
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        where = place_of(PLACE_AT_CFA, 0, read_factored(state, opcode != DW_CFA_offset_extended));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        where = place_of(PLACE_AT_CFA, 0, (int64_t)(0 - (uint64_t)read_factored(state, false)));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        where = place_of(PLACE_CFA, 0, read_factored(state, opcode != DW_CFA_val_offset));
        break;
    case DW_CFA_register:
        where = place_of(PLACE_REGISTER, read_base(state), 0);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        where = read_expression(state, opcode == DW_CFA_expression);
        break;
    case DW_CFA_undefined:
        where.kind = PLACE_UNDEFINED;
        break;
    case DW_CFA_same_value:
        break;
    case DW_CFA_restore_extended:
        restore_column(state, column);
        return true;
    default:
        return false;
    }
    set_column(state, column, where);
    return true;
}

/* DWARF forbids changing only the register or the offset after an expression. gcc does so at the
 * end of an SVE frame, and means the other half to be what it was before the expression. */
static bool run_cfa_instruction(machine *state, uint8_t opcode)
{
    place *sum = &state->current.cfa_sum;
    if (opcode == DW_CFA_def_cfa_expression) {
        state->current.cfa = read_expression(state, false);
        return true;
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf) {
        *sum = place_of(PLACE_REGISTER, read_base(state), 0);
    }
    if (opcode == DW_CFA_def_cfa_register) {
        sum->base = (uint8_t)read_base(state);
    } else if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset) {
        sum->offset = (int64_t)bytes_read_uleb(&state->code);
    } else {
        sum->offset = read_factored(state, true);
    }
    state->current.cfa = *sum;
    return sum->kind == PLACE_REGISTER;
}

static bool run_extended(machine *state, uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_set_loc:
        finish_row(state);
        state->location =
            cfi_read_address(&state->entry->section, &state->code, state->entry->address_encoding);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(state, bytes_read_fixed(&state->code, 1U << (opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_remember_state:
        if (state->remembered_count == REMEMBERED_LIMIT) {
            return false;
        }
        finish_row(state);
        state->remembered[state->remembered_count++] = state->current;
        return true;
    case DW_CFA_restore_state:
        if (state->remembered_count == 0) {
            return false;
        }
        state->current = state->remembered[--state->remembered_count];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        return run_cfa_instruction(state, opcode);
    case DW_CFA_GNU_args_size:
        bytes_read_uleb(&state->code);
        return true;
    case DW_CFA_AARCH64_negate_ra_state:
        state->current.is_return_signed = !state->current.is_return_signed;
        return state->isa == ISA_AARCH64;
    default:
        return run_column_instruction(state, opcode);
    }
}

static bool run(machine *state, byte_reader code, elf_address address)
{
    state->code = code;
    state->code.failed |= code.left > PROGRAM_SIZE_LIMIT;
    while (state->code.left > 0 && !state->code.failed && state->location <= address) {
        uint8_t opcode = (uint8_t)bytes_read_fixed(&state->code, 1);
        uint8_t low_bits = opcode & (uint8_t)~PRIMARY_MASK;
        if ((opcode & PRIMARY_MASK) == DW_CFA_advance_loc) {
            advance(state, low_bits);
        } else if ((opcode & PRIMARY_MASK) == DW_CFA_offset) {
            set_column(state, low_bits, place_of(PLACE_AT_CFA, 0, read_factored(state, false)));
        } else if ((opcode & PRIMARY_MASK) == DW_CFA_restore) {
            restore_column(state, low_bits);
        } else if (!run_extended(state, opcode)) {
            return false;
        }
    }
    finish_row(state);
    return !state->code.failed;
}

static void make_rule(const machine *state, unsigned return_column, frame_rule *rule)
{
    const row *last = &state->current;
    rule->cfa = last->cfa;
    rule->return_address = last->columns[return_column];
    if (rule->return_address.kind == PLACE_SAME) {
        rule->return_address = place_of(PLACE_REGISTER, return_column, 0);
    }
    rule->flags = (state->entry->is_signal_frame ? RULE_SIGNAL_FRAME : 0) |
                  (last->is_return_signed ? RULE_SIGNED_RETURN : 0);
    unsigned count = state->isa == ISA_AARCH64 ? UNWIND_REGISTER_COUNT : X86_64_RETURN_COLUMN;
    for (unsigned column = 0; column < count; column++) {
        place where = last->columns[column];
        bool is_stack = column == unwind_stack_register(state->isa);
        if (where.kind == PLACE_SAME || column == return_column ||
            (is_stack && where.kind == PLACE_UNDEFINED)) {
            continue;
        }
        rule->flags |= is_stack ? RULE_SWITCHES_STACK : 0;
        rule_add(rule, column, where);
    }
}

void cfi_program_run(isa_kind isa, const cfi_entry *entry, elf_address address, frame_rule *rule)
{
    *rule = (frame_rule){.outcome = UNWIND_BAD_RULE};
    machine state = {.isa = isa, .entry = entry, .location = entry->range.start};
    if (entry->return_column >= UNWIND_REGISTER_COUNT ||
        !run(&state, entry->initial_program, address)) {
        return;
    }
    state.initial = state.current;
    if (!run(&state, entry->program, address)) {
        return;
    }
    if (state.current.columns[entry->return_column].kind == PLACE_UNDEFINED) {
        rule->outcome = UNWIND_OUTERMOST;
    } else if (state.current.cfa.kind != PLACE_SAME) {
        rule->outcome = UNWIND_STEPPED;
        make_rule(&state, (unsigned)entry->return_column, rule);
    }
}
