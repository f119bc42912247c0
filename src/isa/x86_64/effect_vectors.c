#include "isa/x86_64/decoder.h"

static uint8_t vector_of(const ZydisDecodedOperand *raw)
{
    if (raw->type != ZYDIS_OPERAND_TYPE_REGISTER || raw->reg.value < ZYDIS_REGISTER_XMM0 ||
        raw->reg.value > ZYDIS_REGISTER_ZMM31) {
        return VECTOR_NONE;
    }
    return (uint8_t)ZydisRegisterGetId(raw->reg.value);
}

/* An MMX register is neither. */
static bool is_general_or_memory(const ZydisDecodedOperand *raw)
{
    return raw->type == ZYDIS_OPERAND_TYPE_MEMORY ||
           x86_64_register(raw->reg.value) != REGISTER_NONE;
}

static bool changes_all(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_VZEROALL:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        return true;
    default:
        return false;
    }
}

static bool is_copy(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *to,
                    const ZydisDecodedOperand *from)
{
    bool is_between_vectors = vector_of(to) != VECTOR_NONE && vector_of(from) != VECTOR_NONE;
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
        return is_between_vectors || is_general_or_memory(to) || is_general_or_memory(from);
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQA32:
    case ZYDIS_MNEMONIC_VMOVDQA64:
        return is_between_vectors && raw->avx.mask.reg <= ZYDIS_REGISTER_K0;
    default:
        return false;
    }
}

void x86_64_note_vectors(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                         effect_vectors *result)
{
    result->written = changes_all(raw->mnemonic) ? UINT32_MAX : 0;
    for (size_t i = 0; i < raw->operand_count; i++) {
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            result->written |= vector_bit(vector_of(&operands[i]));
        }
    }
    size_t count = raw->operand_count_visible;
    if (count >= 2 && is_copy(raw, &operands[0], &operands[count - 1])) {
        result->to = vector_of(&operands[0]);
        result->from = vector_of(&operands[count - 1]);
    }
}
