/* Zydis, set up for 64-bit code. */
#ifndef LOOPSCOPE_ISA_X86_64_DECODER_H
#define LOOPSCOPE_ISA_X86_64_DECODER_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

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

#endif
