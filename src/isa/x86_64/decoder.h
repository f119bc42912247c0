/* Zydis, set up for 64-bit code. */
#ifndef LOOPSCOPE_ISA_X86_64_DECODER_H
#define LOOPSCOPE_ISA_X86_64_DECODER_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "isa/effect.h"

/* `operands` has room for ZYDIS_MAX_OPERAND_COUNT, or is NULL to save the time they take. */
static inline bool x86_64_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *decoded,
                                 ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (operands) {
        return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, decoded, operands));
    }
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, decoded));
}

/* REGISTER_NONE for all but the general registers. */
static inline register_id x86_64_register(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) {
        return REGISTER_NONE;
    }
    if (whole == ZYDIS_REGISTER_RSP || whole == ZYDIS_REGISTER_RBP) {
        return whole == ZYDIS_REGISTER_RSP ? REGISTER_STACK : REGISTER_FRAME;
    }
    return (register_id)(whole - ZYDIS_REGISTER_RAX);
}

/* Of a memory operand, in an instruction that ends at `next`. */
static inline address_form x86_64_address(const ZydisDecodedOperand *raw, elf_address next)
{
    return (address_form){
        x86_64_register(raw->mem.base), x86_64_register(raw->mem.index), raw->mem.scale,
        (uint64_t)raw->mem.disp.value + (raw->mem.base == ZYDIS_REGISTER_RIP ? next : 0)};
}

/* These complete an effect with its `inputs` and its `vectors`. */
void x86_64_note_inputs(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                        elf_address next, effect *result);
void x86_64_note_vectors(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands,
                         effect_vectors *result);

#endif
