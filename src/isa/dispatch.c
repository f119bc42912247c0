/* Hands each neutral call to the folder of its instruction set. */
#include "base/text.h"
#include "isa/aarch64/aarch64.h"
#include "isa/x86_64/x86_64.h"

bool instruction_decode(isa_kind isa, const uint8_t *code, size_t size, elf_address address,
                        instruction *decoded)
{
    return (isa == ISA_X86_64 && x86_64_instruction(code, size, address, decoded)) ||
           (isa == ISA_AARCH64 && aarch64_instruction(code, size, address, decoded));
}

arithmetic arithmetic_decode(isa_kind isa, const uint8_t *code, size_t size)
{
    switch (isa) {
    case ISA_X86_64:
        return x86_64_arithmetic(code, size);
    case ISA_AARCH64:
        return aarch64_arithmetic(code, size);
    default:
        return (arithmetic){0};
    }
}

effect effect_decode(isa_kind isa, const uint8_t *code, size_t size, elf_address address)
{
    switch (isa) {
    case ISA_X86_64:
        return x86_64_effect(code, size, address);
    case ISA_AARCH64:
        return aarch64_effect(code, size, address);
    default:
        return effect_none();
    }
}

operation operation_decode(const operation_source *source)
{
    switch (source->isa) {
    case ISA_X86_64:
        return x86_64_operation(source);
    case ISA_AARCH64:
        return aarch64_operation(source);
    default:
        return operation_unknown();
    }
}

char *operation_text(const operation_source *source)
{
    return source->isa == ISA_X86_64 ? x86_64_text(source) : text_copy(source->text);
}
