#include "binary/code_walk.h"

isa_kind code_isa(const elf_file *file)
{
    if (file->word_size == 8 && file->machine == EM_X86_64) {
        return ISA_X86_64;
    }
    return file->word_size == 8 && file->machine == EM_AARCH64 ? ISA_AARCH64 : ISA_OTHER;
}

code_walk code_walk_start(const elf_file *file, elf_range range)
{
    code_walk walk = {.file = file, .isa = code_isa(file), .address = range.start};
    if (walk.isa != ISA_OTHER) {
        walk.code = elf_file_bytes_in(file, range);
    }
    return walk;
}

static size_t smallest_instruction(const code_walk *walk)
{
    return walk->isa == ISA_AARCH64 ? 4 : 1;
}

static void complete_page_address(code_walk *walk, instruction *next)
{
    byte_reader code = walk->code;
    uint32_t word = (uint32_t)bytes_read_fixed(&code, 4);
    if ((word & 0x9f000000) == 0x90000000) { /* adrp: a page is not yet an address */
        walk->pages[word & 31] = next->reference;
        next->reference = 0;
    } else if ((word & 0xffc00000) == 0x91000000) { /* add Xd, Xn, #OFFSET */
        elf_address page = walk->pages[word >> 5 & 31];
        next->reference = page ? page + (word >> 10 & 0xfff) : 0;
        walk->pages[word & 31] = 0;
    }
}

static void take_immediate_address(const code_walk *walk, instruction *next)
{
    byte_reader code = walk->code;
    uint64_t opcode = bytes_read_fixed(&code, 1);
    opcode = opcode == 0x41 ? bytes_read_fixed(&code, 1) : opcode;
    if ((opcode & 0xf8) == 0xb8) { /* mov $VALUE, %r32 */
        elf_address value = bytes_read_fixed(&code, 4);
        next->reference = elf_file_code_at(walk->file, value) ? value : next->reference;
    } else if (next->control == CONTROL_JUMP_INDIRECT && next->length >= 7 && !next->reference) {
        code = bytes_reader(walk->code.next + next->length - 4, 4);
        next->reference = bytes_read_fixed(&code, 4);
    }
}

bool code_walk_next(code_walk *walk, instruction *next)
{
    if (walk->code.left < smallest_instruction(walk)) {
        return false;
    }
    if (!instruction_decode(walk->isa, walk->code.next, walk->code.left, walk->address, next)) {
        *next =
            (instruction){.address = walk->address, .length = (uint8_t)smallest_instruction(walk)};
    } else if (walk->isa == ISA_AARCH64) {
        complete_page_address(walk, next);
    } else if (walk->file->type == ET_EXEC) {
        take_immediate_address(walk, next);
    }
    bytes_read_span(&walk->code, next->length);
    walk->address += next->length;
    return true;
}

void code_walk_skip_zeros(code_walk *walk)
{
    size_t zeros = 0;
    while (zeros < walk->code.left && walk->code.next[zeros] == 0) {
        zeros++;
    }
    zeros -= zeros % smallest_instruction(walk);
    if (zeros > 0) {
        bytes_read_span(&walk->code, zeros);
        walk->address += zeros;
    }
}

static bool is_read_only(const elf_file *file, elf_address address)
{
    const elf_segment *segment = elf_file_segment_at(file, address);
    return segment && !(segment->flags & PF_W);
}

elf_address code_table_target(const elf_file *file, elf_range table, size_t index)
{
    if (code_isa(file) != ISA_X86_64 || !is_read_only(file, table.start)) {
        return 0;
    }
    byte_reader entries = elf_file_bytes_in(file, table);
    byte_reader first = entries;
    bool holds_pointers =
        file->type == ET_EXEC && elf_file_code_at(file, bytes_read_fixed(&first, 8));
    size_t size = holds_pointers ? 8 : 4;
    bytes_read_span(&entries, index * size);
    elf_address entry = (uint64_t)bytes_read_fixed_signed(&entries, size);
    elf_address target = holds_pointers ? entry : table.start + entry;
    return entry != 0 && elf_file_code_at(file, target) ? target : 0;
}
