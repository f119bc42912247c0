#include "base/text.h"
#include "isa/x86_64/decoder.h"
#include "isa/x86_64/x86_64.h"

/* Zydis documents this size as enough for any instruction. */
enum { TEXT_LIMIT = 256 };

/* In Intel's syntax: Zydis's AT&T syntax has mnemonics that no assembler knows. */
char *x86_64_text(const operation_source *source)
{
    static const ZydisFormatterProperty UNPADDED[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!x86_64_decode(source->code, source->size, &raw, operands)) {
        return NULL;
    }
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                              ZYDIS_SIGNEDNESS_AUTO);
    for (size_t i = 0; i < sizeof UNPADDED / sizeof *UNPADDED; i++) {
        ZydisFormatterSetProperty(&formatter, UNPADDED[i], (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    }
    char text[TEXT_LIMIT];
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &raw, operands,
                                                        raw.operand_count_visible, text,
                                                        sizeof text, source->address, NULL))
               ? text_copy(text)
               : NULL;
}
