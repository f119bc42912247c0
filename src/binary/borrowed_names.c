#include "binary/borrowed_names.h"

#include "binary/code_walk.h"
#include "binary/range_map.h"

enum { RESOLVER_SIZE_LIMIT = 4096 };

static code_walk walk_symbol(const elf_file *file, const code_symbol *symbol)
{
    uint64_t size = symbol->size < RESOLVER_SIZE_LIMIT ? symbol->size : RESOLVER_SIZE_LIMIT;
    return code_walk_start(file, (elf_range){symbol->address, symbol->address + size});
}

static void add_implementations(borrowed_names *names, const elf_file *file,
                                const code_symbol *resolver)
{
    code_walk walk = walk_symbol(file, resolver);
    for (instruction decoded; code_walk_next(&walk, &decoded);) {
        if (decoded.reference && elf_file_code_at(file, decoded.reference)) {
            ARRAY_PUSH(names, (borrowed_name){decoded.reference, resolver});
        }
    }
}

static void add_jump_target(borrowed_names *names, const elf_file *file, const code_symbol *entry)
{
    code_walk walk = walk_symbol(file, entry);
    for (instruction decoded; code_walk_next(&walk, &decoded);) {
        if (decoded.control == CONTROL_JUMP && decoded.target - entry->address >= entry->size) {
            ARRAY_PUSH(names, (borrowed_name){decoded.target, entry});
        }
        if (decoded.control != CONTROL_NEXT) {
            return;
        }
    }
}

static bool is_vdso(const elf_file *file)
{
    uint64_t offset = elf_file_dynamic(file, DT_SONAME);
    const char *name = elf_string_at(raw_symbols_dynamic(file).names, offset);
    return offset && (text_starts_with(name, "linux-vdso") || text_starts_with(name, "linux-gate"));
}

static int compare_borrowed(const void *left, const void *right)
{
    const borrowed_name *a = left;
    const borrowed_name *b = right;
    return a->entry != b->entry ? COMPARE(a->entry, b->entry)
                                : code_symbol_compare_names(a->lender, b->lender);
}

void borrowed_names_collect(borrowed_names *names, const elf_file *file,
                            const symbol_table *symbols)
{
    /* Elsewhere a jump is a tail call, whose target is a function of its own. */
    bool follows_jumps = is_vdso(file);
    for (size_t i = 0; i < symbols->symbols.count; i++) {
        const code_symbol *symbol = &symbols->symbols.items[i];
        if (symbol->type == STT_GNU_IFUNC) {
            add_implementations(names, file, symbol);
        } else if (follows_jumps && symbol == symbol_table_at(symbols, symbol->address)) {
            add_jump_target(names, file, symbol);
        }
    }
    ARRAY_SORT(names, compare_borrowed);
}

const code_symbol *borrowed_names_find(const borrowed_names *names, elf_address entry)
{
    uint32_t index = ADDRESSES_FIND(names, entry);
    if (index == NO_INDEX) {
        return NULL;
    }
    /* An implementation that two ifuncs share is both. A body that two entries share is neither. */
    const code_symbol *lender = names->items[index].lender;
    bool is_shared = index > 0 && names->items[index - 1].entry == entry;
    return is_shared && lender->type != STT_GNU_IFUNC ? NULL : lender;
}
