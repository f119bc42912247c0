#include "binary/relocations.h"

#include "base/memory.h"
#include "binary/range_map.h"

enum { RELOCATION_LIMIT = 1 << 25, STATIC_TABLE_LIMIT = 8 };

/* DT_RELR and DT_RELRSZ, which <elf.h> lacks before glibc 2.36. */
enum { TAG_PACKED = 36, TAG_PACKED_SIZE = 35 };

static const struct {
    uint16_t machine;
    uint32_t types[RELOCATION_OTHER]; /* by relocation_kind */
} machines[] = {
    {EM_X86_64, {R_X86_64_RELATIVE, R_X86_64_IRELATIVE, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT}},
    {EM_386, {R_386_RELATIVE, R_386_IRELATIVE, R_386_JMP_SLOT, R_386_GLOB_DAT}},
    {EM_AARCH64,
     {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT}},
};

static relocation_kind kind_of(const elf_file *file, uint64_t type)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        for (size_t kind = 0; machines[i].machine == file->machine && kind < RELOCATION_OTHER;
             kind++) {
            if (machines[i].types[kind] == type) {
                return (relocation_kind)kind;
            }
        }
    }
    return RELOCATION_OTHER;
}

static uint64_t word_at(const elf_file *file, elf_address address)
{
    byte_reader reader = elf_file_bytes_at(file, address);
    return bytes_read_fixed(&reader, file->word_size);
}

static byte_reader dynamic_table(const elf_file *file, uint64_t address_tag, uint64_t size_tag)
{
    elf_address start = elf_file_dynamic(file, address_tag);
    return elf_file_bytes_in(file, (elf_range){start, start + elf_file_dynamic(file, size_tag)});
}

static void read_table(const elf_file *file, byte_reader table, bool has_addends, bool wants_slots,
                       relocation_list *list)
{
    size_t word = file->word_size;
    while (list->count < RELOCATION_LIMIT) {
        relocation entry = {.address = bytes_read_fixed(&table, word)};
        uint64_t info = bytes_read_fixed(&table, word);
        entry.value = has_addends ? bytes_read_fixed(&table, word) : word_at(file, entry.address);
        if (table.failed) {
            return;
        }
        entry.symbol = (uint32_t)(word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
        entry.kind = kind_of(file, word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
        bool is_slot = entry.kind != RELOCATION_RELATIVE && entry.kind != RELOCATION_OTHER;
        if (is_slot == wants_slots) {
            ARRAY_PUSH(list, entry);
        }
    }
}

static void read_tables(const elf_file *file, bool wants_slots, relocation_list *list)
{
    read_table(file, dynamic_table(file, DT_RELA, DT_RELASZ), true, wants_slots, list);
    read_table(file, dynamic_table(file, DT_REL, DT_RELSZ), false, wants_slots, list);
    read_table(file, dynamic_table(file, DT_JMPREL, DT_PLTRELSZ),
               elf_file_dynamic(file, DT_PLTREL) == DT_RELA, wants_slots, list);
    if (elf_file_segment(file, PT_DYNAMIC)) {
        return;
    }
    /* A static program applies its own ifunc relocations. */
    for (size_t i = 0, tables = 0; i < file->sections.count && tables < STATIC_TABLE_LIMIT; i++) {
        const elf_section *section = &file->sections.items[i];
        if ((section->type == SHT_RELA || section->type == SHT_REL) &&
            (section->flags & SHF_ALLOC)) {
            read_table(file, section->content, section->type == SHT_RELA, wants_slots, list);
            tables++;
        }
    }
}

/* An even word is an address; an odd one is a bitmap of the words that follow the last. */
static void read_packed(const elf_file *file, relocation_list *list)
{
    size_t word = file->word_size;
    byte_reader table = dynamic_table(file, TAG_PACKED, TAG_PACKED_SIZE);
    elf_address next = 0;
    while (table.left >= word && list->count < RELOCATION_LIMIT) {
        uint64_t entry = bytes_read_fixed(&table, word);
        bool is_bitmap = entry & 1;
        elf_address address = is_bitmap ? next : entry;
        next = address + (is_bitmap ? word * 8 - 1 : 1) * word;
        for (uint64_t bits = is_bitmap ? entry >> 1 : 1; bits; bits >>= 1, address += word) {
            if (bits & 1) {
                ARRAY_PUSH(list, (relocation){.address = address,
                                              .value = word_at(file, address),
                                              .kind = RELOCATION_RELATIVE});
            }
        }
    }
}

void relocations_read_slots(const elf_file *file, relocation_list *slots)
{
    read_tables(file, true, slots);
    ADDRESSES_SORT(slots);
}

void relocations_read_data(const elf_file *file, relocation_list *data)
{
    read_tables(file, false, data);
    read_packed(file, data);
    ADDRESSES_SORT(data);
}

elf_address relocations_plt_slot(const elf_file *file, uint64_t index)
{
    byte_reader table = dynamic_table(file, DT_JMPREL, DT_PLTRELSZ);
    size_t words = elf_file_dynamic(file, DT_PLTREL) == DT_RELA ? 3 : 2;
    bytes_read_span(&table, index * words * file->word_size);
    return bytes_read_fixed(&table, file->word_size);
}
