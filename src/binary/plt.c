/* Linkers lay the table out in many ways, and a stub's position says little about its symbol.
 * So each stub is decoded, and the GOT slot that it jumps through gives the name. */
#include "binary/plt.h"

#include <string.h>

#include "binary/range_map.h"

typedef struct {
    size_t size; /* 0 when the bytes are no stub */
    elf_address slot;
    bool is_header;
} stub_match;

static bool skip_bytes(byte_reader *code, const char *bytes)
{
    size_t size = strlen(bytes);
    return code->left >= size && memcmp(code->next, bytes, size) == 0 &&
           bytes_read_span(code, size);
}

static stub_match match_x86(const elf_file *file, byte_reader code, elf_address address)
{
    enum { SHORT_STUB = 8, STUB = 16 };
    size_t total = code.left;
    bool is_32_bit = file->machine == EM_386;
    skip_bytes(&code, is_32_bit ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa"); /* endbr */
    if (skip_bytes(&code, "\xff\x35") || skip_bytes(&code, "\xff\xb3")) {   /* push GOT[1] */
        return (stub_match){.size = STUB, .is_header = true};
    }
    if (skip_bytes(&code, "\x68")) { /* push INDEX: the lazy half of a stub in .plt.sec */
        uint64_t index = bytes_read_fixed(&code, 4) / (is_32_bit ? sizeof(Elf32_Rel) : 1);
        bool jumps = skip_bytes(&code, "\xe9") || skip_bytes(&code, "\xf2\xe9");
        return jumps ? (stub_match){STUB, relocations_plt_slot(file, index), false}
                     : (stub_match){0};
    }
    if (skip_bytes(&code, "\x41\xbb")) { /* mold: mov $INDEX, %r11d */
        bytes_read_span(&code, 4);
    }
    skip_bytes(&code, "\xf2"); /* bnd */
    elf_address base = 0;
    if (skip_bytes(&code, "\xff\x25")) { /* jmp *SLOT(%rip), or jmp *SLOT */
        base = is_32_bit ? 0 : address + (total - code.left) + 4;
    } else if (is_32_bit && skip_bytes(&code, "\xff\xa3")) { /* jmp *SLOT(%ebx) */
        base = elf_file_dynamic(file, DT_PLTGOT);
    } else {
        return (stub_match){0};
    }
    elf_address slot = base + (uint64_t)bytes_read_fixed_signed(&code, 4);
    bool is_short = (skip_bytes(&code, "\x66\x90") || skip_bytes(&code, "\x90")) &&
                    total - code.left == SHORT_STUB;
    return (stub_match){is_short ? SHORT_STUB : STUB, is_32_bit ? (uint32_t)slot : slot, false};
}

/* Takes the next word if it equals `wanted` under `mask`. Otherwise returns 0. */
static uint32_t take_word(byte_reader *code, uint32_t mask, uint32_t wanted)
{
    byte_reader after = *code;
    uint32_t word = (uint32_t)bytes_read_fixed(&after, 4);
    if ((word & mask) != wanted) {
        return 0;
    }
    *code = after;
    return word;
}

static stub_match match_aarch64(byte_reader code, elf_address address)
{
    enum { HEADER = 32, LONG_STUB = 24, PAGE = 4096 };
    size_t total = code.left;
    take_word(&code, UINT32_MAX, 0xd503245f);       /* bti c */
    if (take_word(&code, UINT32_MAX, 0xa9bf7bf0)) { /* stp x16, x30, [sp, #-16]! */
        return (stub_match){.size = HEADER, .is_header = true};
    }
    elf_address page = (address + (total - code.left)) / PAGE;
    uint32_t adrp = take_word(&code, 0x9f00001f, 0x90000010);          /* adrp x16, SLOT */
    uint32_t load = take_word(&code, 0xffc003ff, 0xf9400211);          /* ldr x17, [x16, SLOT] */
    take_word(&code, 0xffc003ff, 0x91000210);                          /* add x16, x16, SLOT */
    take_word(&code, UINT32_MAX, 0xd503219f);                          /* autia1716 */
    if (!adrp || !load || !take_word(&code, UINT32_MAX, 0xd61f0220)) { /* br x17 */
        return (stub_match){0};
    }
    while (total - code.left < LONG_STUB && take_word(&code, UINT32_MAX, 0xd503201f)) { /* nop */
    }
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    page += (pages ^ 0x100000) - 0x100000;
    return (stub_match){total - code.left, page * PAGE + (uint64_t)(load >> 10 & 0xfff) * 8, false};
}

/* Outside a PLT section, only a slot that is made for stubs shows that the code is one. */
static bool is_stub_slot(const plt_table *table, elf_address slot)
{
    uint32_t index = ADDRESSES_FIND(&table->slots, slot);
    return index != NO_INDEX && table->slots.items[index].kind != RELOCATION_GOT_SLOT;
}

static stub_match match_at(const elf_file *file, elf_range range)
{
    byte_reader code = elf_file_bytes_in(file, range);
    stub_match match = file->machine == EM_AARCH64 ? match_aarch64(code, range.start)
                                                   : match_x86(file, code, range.start);
    return match.size <= code.left ? match : (stub_match){0};
}

static void scan(plt_table *table, const elf_file *file, elf_range range, bool is_plt_section)
{
    size_t step = file->machine == EM_AARCH64 ? 4 : 8;
    for (elf_address at = range.start; at < range.end;) {
        stub_match match = match_at(file, (elf_range){at, range.end});
        elf_address slot = match.is_header
                               ? match_at(file, (elf_range){at + match.size, range.end}).slot
                               : match.slot;
        if (match.size == 0 || !(is_plt_section || is_stub_slot(table, slot))) {
            at += step;
            continue;
        }
        plt_stub stub = {
            {at, at + match.size}, plt_table_slot_symbol(table, match.slot), match.is_header};
        ARRAY_PUSH(&table->stubs, stub);
        at += match.size;
    }
}

void plt_table_read(plt_table *table, const elf_file *file, const symbol_table *symbols)
{
    *table = (plt_table){.dynamic_symbols = raw_symbols_dynamic(file), .symbols = symbols};
    if (file->machine != EM_X86_64 && file->machine != EM_386 && file->machine != EM_AARCH64) {
        return;
    }
    relocations_read_slots(file, &table->slots);
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt", NULL};
    for (const char *const *name = names; *name; name++) {
        const elf_section *section = elf_file_section(file, *name);
        const elf_range *code = section ? elf_file_code_at(file, section->address) : NULL;
        if (code && code->start == section->address && section->content.left > 0) {
            scan(table, file, *code, true);
        }
    }
    for (size_t i = 0; file->sections.count == 0 && i < file->code.count; i++) {
        scan(table, file, file->code.items[i], false);
    }
    ADDRESSES_SORT(&table->stubs);
}

void plt_table_free(plt_table *table)
{
    ARRAY_FREE(&table->stubs);
    ARRAY_FREE(&table->slots);
}

const plt_stub *plt_table_stub_at(const plt_table *table, elf_address address)
{
    size_t after = ADDRESSES_UP_TO(&table->stubs, address);
    return after > 0 && address < table->stubs.items[after - 1].range.end
               ? &table->stubs.items[after - 1]
               : NULL;
}

const char *plt_table_slot_symbol(const plt_table *table, elf_address address)
{
    uint32_t index = ADDRESSES_FIND(&table->slots, address);
    if (index == NO_INDEX) {
        return NULL;
    }
    const relocation *slot = &table->slots.items[index];
    if (slot->kind == RELOCATION_IFUNC) {
        const code_symbol *symbol = symbol_table_ifunc_at(table->symbols, slot->value);
        return symbol ? symbol->name : NULL;
    }
    const char *name = raw_symbols_name(&table->dynamic_symbols, slot->symbol);
    return name[0] ? name : NULL;
}
