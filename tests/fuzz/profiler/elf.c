/* An input is an ELF file: its symbols, DWARF, line tables and names. */
#include "fuzz/profiler/support/mutation.h"
#include "fuzz/profiler/support/showing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The last byte of the header's padding picks the format. */
    examine_binary(data, size, size > 15 ? data[15] : 0);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_elf(data, size, room, seed);
}
