/* An input is a byte of choices, the size of a function in 2 bytes, its code and then its data. An
 * ELF file is made around them, so that every mutation goes to the code and its jump tables. */
#include <elf.h>
#include <string.h>

#include "base/bytes.h"
#include "fuzz/profiler/support/showing.h"

/* Where tests/fuzz_seeds.py links the seeds. */
enum { LOAD_ADDRESS = 0x10000 };
enum { IS_AARCH64 = 1, IS_RELOCATABLE = 2, FORMAT_SHIFT = 2 };
enum { TEXT = 1, SYMBOLS, NAMES, SECTION_COUNT };

typedef struct {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[2];
    char names[8];
} headers;

static headers make_headers(unsigned choices, size_t code_size, size_t size)
{
    return (headers){
        .file = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = choices & IS_RELOCATABLE ? ET_DYN : ET_EXEC,
                 .e_machine = choices & IS_AARCH64 ? EM_AARCH64 : EM_X86_64,
                 .e_phoff = offsetof(headers, segment),
                 .e_shoff = offsetof(headers, sections),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 1,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = SECTION_COUNT,
                 .e_shstrndx = NAMES},
        .segment = {PT_LOAD, PF_R | PF_X, sizeof(headers), LOAD_ADDRESS, 0, size, size, 1},
        .sections = {[TEXT] = {1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, LOAD_ADDRESS,
                               sizeof(headers), code_size},
                     [SYMBOLS] = {0, SHT_SYMTAB, 0, 0, offsetof(headers, symbols),
                                  2 * sizeof(Elf64_Sym), NAMES, 1, 8, sizeof(Elf64_Sym)},
                     [NAMES] = {0, SHT_STRTAB, 0, 0, offsetof(headers, names), 8}},
        .symbols = {[1] = {2, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT, LOAD_ADDRESS,
                           code_size}},
        .names = "\0.text",
    };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    byte_reader input = bytes_reader(data, size);
    unsigned choices = (unsigned)bytes_read_fixed(&input, 1);
    size_t code_size = bytes_read_fixed(&input, 2);
    if (input.failed) {
        return 0;
    }
    headers start =
        make_headers(choices, code_size < input.left ? code_size : input.left, input.left);
    byte_buffer file = {0};
    bytes_write_span(&file, &start, sizeof start);
    bytes_write_span(&file, input.next, input.left);
    examine_binary(file.items, file.count, choices >> FORMAT_SHIFT);
    ARRAY_FREE(&file);
    return 0;
}
