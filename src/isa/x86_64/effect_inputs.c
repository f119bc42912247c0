#include "isa/x86_64/decoder.h"

static branch_relation relation_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_JZ:
        return RELATION_EQUAL;
    case ZYDIS_MNEMONIC_JNZ:
        return RELATION_UNEQUAL;
    case ZYDIS_MNEMONIC_JL:
    case ZYDIS_MNEMONIC_JB:
    case ZYDIS_MNEMONIC_JS:
        return RELATION_LESS;
    case ZYDIS_MNEMONIC_JNL:
    case ZYDIS_MNEMONIC_JNB:
    case ZYDIS_MNEMONIC_JNS:
        return RELATION_GREATER_OR_EQUAL;
    case ZYDIS_MNEMONIC_JNLE:
    case ZYDIS_MNEMONIC_JNBE:
        return RELATION_GREATER;
    case ZYDIS_MNEMONIC_JLE:
    case ZYDIS_MNEMONIC_JBE:
        return RELATION_LESS_OR_EQUAL;
    default:
        return RELATION_OTHER;
    }
}

static bool drops_bits(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
        return raw->raw.imm[0].size > 0;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SHRX:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SARX:
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_ROL:
    case ZYDIS_MNEMONIC_ROR:
    case ZYDIS_MNEMONIC_RORX:
    case ZYDIS_MNEMONIC_BT:
        return true;
    default:
        return false;
    }
}

static void note_register(ZydisRegister name, effect_inputs *inputs)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    inputs->read |= register_bit(x86_64_register(name));
    inputs->reads_vector |= x86_64_register(name) == REGISTER_NONE &&
                            class != ZYDIS_REGCLASS_FLAGS && class != ZYDIS_REGCLASS_IP;
}

static void note_memory(const ZydisDecodedOperand *raw, elf_address next, effect_inputs *inputs)
{
    address_form address = x86_64_address(raw, next);
    inputs->read |= register_bit(address.base) | register_bit(address.index);
    if (raw->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        return;
    }
    inputs->loads |= (raw->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    if (raw->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN && raw->size <= 512 &&
        raw->mem.segment != ZYDIS_REGISTER_FS && raw->mem.segment != ZYDIS_REGISTER_GS) {
        inputs->accessed = (operand){address, true};
        inputs->access_size = (uint8_t)(raw->size / 8);
    }
}

void x86_64_note_inputs(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                        elf_address next, effect *result)
{
    effect_inputs *inputs = &result->inputs;
    bool clears = raw->mnemonic == ZYDIS_MNEMONIC_XOR && result->kind == EFFECT_ASSIGN;
    for (size_t i = 0; i < raw->operand_count && !clears && raw->mnemonic != ZYDIS_MNEMONIC_NOP;
         i++) {
        /* A conditional move keeps what it does not replace. */
        unsigned uses = ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE;
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) {
            note_memory(&operands[i], next, inputs);
        } else if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[i].actions & uses) {
            note_register(operands[i].reg.value, inputs);
        }
    }
    inputs->reads_flags = raw->cpu_flags && raw->cpu_flags->tested;
    inputs->width = raw->operand_width / 8;
    inputs->drops_bits = drops_bits(raw);
    inputs->relation = relation_of(raw->mnemonic);
    inputs->subtracts = raw->mnemonic == ZYDIS_MNEMONIC_SUB && result->compares;
    if (raw->mnemonic == ZYDIS_MNEMONIC_NEG && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        inputs->subtracts = true;
        result->compared = operand_register(x86_64_register(operands[0].reg.value));
    }
}
