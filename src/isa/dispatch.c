/* Hands each neutral call to the folder of its instruction set. */
#include "isa/aarch64/aarch64.h"
#include "isa/x86_64/x86_64.h"

bool instruction_decode(isa_kind isa, const uint8_t *code, size_t size, elf_address address,
                        instruction *decoded)
{
    return (isa == ISA_X86_64 && x86_64_instruction(code, size, address, decoded)) ||
           (isa == ISA_AARCH64 && aarch64_instruction(code, size, address, decoded));
}
