#include "unwind/bounds.h"

#include <string.h>

#include "base/memory.h"
#include "binary/function_index.h"
#include "unwind/cfi_program.h"

/* An index takes about 200 bytes a function, and decodes the whole gap around an address. */
enum { TABLE_BYTES_LIMIT = 3 << 20, GAP_LIMIT = 2 << 20 };

struct bounds_finder {
    const elf_file *file;
    isa_kind isa;
    cfi_index *descriptions;
    function_index *functions; /* NULL until it is needed */
    symbol_table symbols;
    plt_table plt;
};

bounds_finder *bounds_finder_new(const elf_file *file, isa_kind isa, cfi_index *descriptions)
{
    bounds_finder *finder = memory_new(1, sizeof *finder);
    *finder = (bounds_finder){.file = file, .isa = isa, .descriptions = descriptions};
    return finder;
}

void bounds_finder_free(bounds_finder *finder)
{
    if (finder && finder->functions) {
        function_index_free(finder->functions);
        plt_table_free(&finder->plt);
        symbol_table_free(&finder->symbols);
    }
    free(finder);
}

static function_bounds stated(elf_range range)
{
    return (function_bounds){
        .entry = range.start, .ranges = {range}, .range_count = 1, .is_stated = true};
}

static bool starts_without_frame(isa_kind isa, const cfi_entry *entry)
{
    frame_rule first;
    frame_rule expected;
    cfi_program_run(isa, entry, entry->range.start, &first);
    rule_at_entry(isa, 0, &expected);
    return memcmp(&first, &expected, rule_size(&expected)) == 0;
}

/* Its rules begin after the first instruction, which is a landing pad. */
static bool is_lazy_binder(isa_kind isa, const cfi_entry *entry)
{
    frame_rule second;
    cfi_program_run(isa, entry, entry->range.start + instruction_alignment(isa), &second);
    return rule_saves_return_above_cfa(isa, &second);
}

static bool is_cold_part(const char *symbol)
{
    return strstr(symbol, ".cold") != NULL;
}

static bool is_worth_indexing(const bounds_finder *finder, elf_address address)
{
    const elf_range *code = elf_file_code_at(finder->file, address);
    if (!code) {
        return false;
    }
    elf_range gap = *code;
    cfi_index_narrow(finder->descriptions, address, &gap);
    size_t table_bytes = 0;
    for (size_t i = 0; i < finder->file->sections.count; i++) {
        const elf_section *section = &finder->file->sections.items[i];
        if (section->type == SHT_SYMTAB || section->type == SHT_DYNSYM ||
            text_equal(section->name, ".eh_frame")) {
            table_bytes += section->content.left;
        }
    }
    return gap.end - gap.start <= GAP_LIMIT && table_bytes <= TABLE_BYTES_LIMIT;
}

static bool find_in_index(bounds_finder *finder, elf_address address, function_bounds *bounds)
{
    if (!finder->functions) {
        symbol_table_read(&finder->symbols, finder->file, NULL);
        plt_table_read(&finder->plt, finder->file, &finder->symbols);
        finder->functions = function_index_new(finder->file, &finder->symbols, &finder->plt,
                                               &(described_ranges){0});
    }
    const binary_function *function = function_index_at(finder->functions, address);
    if (!function || function->range_count > BOUNDS_RANGE_LIMIT ||
        (function->symbol && is_cold_part(function->symbol))) {
        return false;
    }
    const code_symbol *symbol = symbol_table_at(&finder->symbols, function->entry);
    *bounds = (function_bounds){.entry = function->entry,
                                .range_count = function->range_count,
                                .is_stated = symbol && symbol->type != STT_NOTYPE};
    memcpy(bounds->ranges, function->ranges, function->range_count * sizeof(elf_range));
    return true;
}

bool bounds_finder_find(bounds_finder *finder, elf_address address, function_bounds *bounds)
{
    cfi_entry entry;
    if (cfi_index_find(finder->descriptions, address, &entry)) {
        *bounds = stated(entry.range);
        bounds->is_lazy_binder = is_lazy_binder(finder->isa, &entry);
        return bounds->is_lazy_binder || starts_without_frame(finder->isa, &entry);
    }
    code_symbol symbol;
    if (symbols_scan_for(finder->file, address, &symbol) && !is_cold_part(symbol.name)) {
        *bounds = stated((elf_range){symbol.address, symbol.address + symbol.size});
        return true;
    }
    return is_worth_indexing(finder, address) && find_in_index(finder, address, bounds);
}
