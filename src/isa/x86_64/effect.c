#include "isa/x86_64/decoder.h"
#include "isa/x86_64/x86_64.h"

/* False for an operand that the neutral form cannot express, such as a vector register. */
static bool convert(const ZydisDecodedOperand *raw, elf_address next, operand *result)
{
    switch (raw->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        *result = operand_register(x86_64_register(raw->reg.value));
        return result->form.base != REGISTER_NONE;
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
        *result = operand_constant(raw->imm.value.u);
        return true;
    case ZYDIS_OPERAND_TYPE_MEMORY:
        *result = (operand){
            .form = x86_64_address(raw, next),
            .is_memory = raw->mem.type != ZYDIS_MEMOP_TYPE_AGEN,
        };
        return raw->mem.segment != ZYDIS_REGISTER_FS && raw->mem.segment != ZYDIS_REGISTER_GS;
    default:
        return false;
    }
}

static void note_writes(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                        elf_address next, effect *result)
{
    for (size_t i = 0; i < raw->operand_count; i++) {
        if (!(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) {
            continue;
        }
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER) {
            result->written |= register_bit(x86_64_register(operands[i].reg.value));
        } else if (operands[i].visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
            convert(&operands[i], next, &result->destination);
            result->writes_memory = true;
        }
    }
    const ZydisAccessedFlags *flags = raw->cpu_flags;
    result->writes_flags =
        flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
}

static void assign(effect *result, operand destination, operand source)
{
    result->kind = EFFECT_ASSIGN;
    result->destination = destination;
    result->source = source;
}

static void add(effect *result, operand destination, operand addend)
{
    if (destination.is_memory || addend.is_memory) {
        assign(result, destination, addend);
        result->kind = EFFECT_ADD;
        return;
    }
    address_form sum = {destination.form.base, addend.form.base, 1, addend.form.offset};
    assign(result, destination, (operand){.form = sum});
}

static void compare(effect *result, operand tested, operand compared)
{
    result->compares = true;
    result->tested = tested;
    result->compared = compared;
}

static void mask(effect *result, operand destination, uint64_t bits)
{
    assign(result, destination, destination);
    result->kind = EFFECT_MASK;
    result->mask = bits;
}

/* The instructions whose second operand is a constant. */
static void describe_immediate(ZydisMnemonic mnemonic, operand first, uint64_t value, unsigned bits,
                               effect *result)
{
    uint64_t all_ones = bits < 64 ? (1ULL << bits) - 1 : UINT64_MAX;
    if (mnemonic == ZYDIS_MNEMONIC_SUB) {
        add(result, first, operand_constant(-value));
    } else if (mnemonic == ZYDIS_MNEMONIC_AND) {
        mask(result, first, value & all_ones);
    } else if (mnemonic == ZYDIS_MNEMONIC_SHR) {
        mask(result, first, all_ones >> (value & 63));
    } else if (mnemonic == ZYDIS_MNEMONIC_SHL && !first.is_memory) {
        assign(result, first,
               (operand){.form = {REGISTER_NONE, first.form.base, 1ULL << (value & 63), 0}});
    }
    if (result->compares) {
        result->compared = operand_constant(value & all_ones);
    }
}

static void describe_binary(ZydisMnemonic mnemonic, operand first, operand second, effect *result)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        result->is_signed = true;
        assign(result, first, second);
        break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_LEA:
        assign(result, first, second);
        break;
    case ZYDIS_MNEMONIC_ADD:
        add(result, first, second);
        break;
    case ZYDIS_MNEMONIC_XOR:
        if (operand_equal(&first, &second)) {
            assign(result, first, operand_constant(0));
        }
        break;
    case ZYDIS_MNEMONIC_TEST:
        if (operand_equal(&first, &second)) {
            compare(result, first, operand_constant(0));
        }
        break;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_SUB:
        compare(result, first, second);
        break;
    default:
        break;
    }
}

static void describe_operands(const ZydisDecodedInstruction *raw,
                              const ZydisDecodedOperand *operands, elf_address next, effect *result)
{
    operand first;
    operand second;
    if (raw->operand_count == 0 || !convert(&operands[0], next, &first)) {
        return;
    }
    if (raw->mnemonic == ZYDIS_MNEMONIC_JMP || raw->mnemonic == ZYDIS_MNEMONIC_CALL) {
        result->kind = raw->raw.imm[0].is_relative ? EFFECT_OTHER : EFFECT_JUMP;
        result->source = first;
    } else if (raw->mnemonic == ZYDIS_MNEMONIC_INC || raw->mnemonic == ZYDIS_MNEMONIC_DEC) {
        uint64_t step = raw->mnemonic == ZYDIS_MNEMONIC_INC ? 1 : UINT64_MAX;
        add(result, first, operand_constant(step));
    } else if (raw->operand_count > 1 && convert(&operands[1], next, &second)) {
        describe_binary(raw->mnemonic, first, second, result);
        if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            describe_immediate(raw->mnemonic, first, second.form.offset, operands[0].size, result);
        } else if (raw->mnemonic != ZYDIS_MNEMONIC_LEA && operands[1].size <= 64) {
            result->source_size = (uint8_t)(operands[1].size / 8);
        }
    }
}

static void note_stack_change(const ZydisDecodedInstruction *raw, effect *result)
{
    const address_form *sum = &result->source.form;
    if (raw->meta.category == ZYDIS_CATEGORY_CALL) {
        result->written = register_bit(x86_64_register(ZYDIS_REGISTER_RAX));
        result->writes_flags = true;
    } else if (raw->meta.category == ZYDIS_CATEGORY_PUSH) {
        result->stack_change = -8;
    } else if (raw->meta.category == ZYDIS_CATEGORY_POP) {
        result->stack_change = 8;
    } else if (result->written == register_bit(REGISTER_STACK) && result->kind == EFFECT_ASSIGN &&
               !result->source.is_memory && sum->base == REGISTER_STACK &&
               sum->index == REGISTER_NONE) {
        result->stack_change = (int64_t)sum->offset;
    }
    if (result->stack_change != 0) {
        result->written &= ~register_bit(REGISTER_STACK);
    }
}

static void note_stacked(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                         effect *result)
{
    result->leaves_frame = raw->mnemonic == ZYDIS_MNEMONIC_LEAVE;
    if ((raw->mnemonic == ZYDIS_MNEMONIC_PUSH || raw->mnemonic == ZYDIS_MNEMONIC_POP) &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].size == 64) {
        result->stacked = x86_64_register(operands[0].reg.value);
    }
}

static branch_condition condition_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_JNBE:
        return CONDITION_ABOVE;
    case ZYDIS_MNEMONIC_JNB:
        return CONDITION_ABOVE_OR_EQUAL;
    case ZYDIS_MNEMONIC_JB:
        return CONDITION_BELOW;
    case ZYDIS_MNEMONIC_JBE:
        return CONDITION_BELOW_OR_EQUAL;
    default:
        return CONDITION_OTHER;
    }
}

effect x86_64_effect(const uint8_t *code, size_t size, elf_address address)
{
    effect result = effect_none();
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (x86_64_decode(code, size, &raw, operands)) {
        note_writes(&raw, operands, address + raw.length, &result);
        describe_operands(&raw, operands, address + raw.length, &result);
        note_stack_change(&raw, &result);
        note_stacked(&raw, operands, &result);
        result.condition = condition_of(raw.mnemonic);
        x86_64_note_inputs(&raw, operands, address + raw.length, &result);
        x86_64_note_vectors(&raw, operands, &result.vectors);
    }
    return result;
}
