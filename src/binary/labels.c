#include "binary/labels.h"

#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "binary/borrowed_names.h"
#include "binary/code_walk.h"
#include "binary/demangle_fortran.h"
#include "binary/names.h"

enum { REGION_NESTING_LIMIT = 16, FIRST_WINDOW = 1 << 12, LAST_WINDOW = 1 << 21 };

/* In place of a symbol's index: functions of this name come from several source files. */
#define SEVERAL_FILES (NO_INDEX - 1)

struct labeller {
    label_sources from;
    ARRAY(function_label) labels;
    index_map label_by_entry;
    text_pool texts;
    /* Both are filled on demand. */
    index_map symbol_by_base;
    borrowed_names borrowed;
    bool has_borrowed;
};

labeller *labeller_new(const label_sources *sources)
{
    labeller *labels = memory_new(1, sizeof *labels);
    labels->from = *sources;
    return labels;
}

void labeller_free(labeller *labels)
{
    if (!labels) {
        return;
    }
    ARRAY_FREE(&labels->labels);
    ARRAY_FREE(&labels->borrowed);
    index_map_free(&labels->label_by_entry);
    index_map_free(&labels->symbol_by_base);
    text_pool_free(&labels->texts);
    free(labels);
}

/* What is known of one function before it has a name. */
typedef struct {
    const binary_function *function;
    dwarf_function described;
    const char *symbol; /* from the symbol table or else DWARF; or NULL */
    const char *source; /* as in code_symbol */
    symbol_parts parts;
} evidence;

static evidence gather(const labeller *labels, const binary_function *function)
{
    evidence known = {.function = function,
                      .described = dwarf_index_function(labels->from.dwarf, function->entry)};
    const code_symbol *symbol = symbol_table_at(labels->from.symbols, function->entry);
    known.source = symbol ? symbol->source : NULL;
    known.symbol = function->symbol ? function->symbol : known.described.symbol;
    if (known.symbol) {
        known.parts = symbol_split(known.symbol);
    }
    return known;
}

/* A clone or region is named after an alias of its source function, not always the best one. */
static char *name_from_base(labeller *labels, const evidence *known)
{
    symbol_table *symbols = labels->from.symbols;
    size_t length = known->parts.base_length;
    const code_symbol *original =
        known->symbol[length] && known->symbol[0] != '.'
            ? symbol_table_find(symbols, known->symbol, length, known->source)
            : NULL;
    if (original && original->type != STT_GNU_IFUNC && !text_starts_with(original->name, "_Z")) {
        original = symbol_table_at(symbols, original->address);
    }
    char *base = original ? text_copy(original->name) : text_copy_span(known->symbol, length);
    bool is_fortran = known->described.is_fortran || is_fortran_source(known->source) ||
                      is_fortran_source(known->described.first_line.file);
    char *name = name_of_base(base, is_fortran);
    free(base);
    return name;
}

/* C and C++ symbols are the better names: they hold the parameter list, or the public alias. Only
 * DWARF knows a Fortran program's name, a contained procedure's host, and that `f.1` is `f`. */
static char *name_of_ordinary(labeller *labels, const evidence *known)
{
    const char *described = known->described.name;
    bool is_numbered = memchr(known->symbol, '.', known->parts.base_length) &&
                       !text_starts_with(known->symbol, "_Z") &&
                       !text_ends_with(known->symbol, ".resolver");
    if (described && (known->described.is_fortran || is_numbered || !known->function->symbol)) {
        return text_copy(described);
    }
    return name_from_base(labels, known);
}

/* The first instruction that names `target` in the functions that start in `window`, or 0. */
static elf_address find_mention(const labeller *labels, elf_range window, elf_address target)
{
    function_index *functions = labels->from.functions;
    for (const binary_function *function = function_index_from(functions, window.start);
         function && function->entry < window.end;
         function = function_index_from(functions, function->entry + 1)) {
        for (size_t i = 0; i < function->range_count && function->entry != target; i++) {
            code_walk walk = code_walk_start(labels->from.file, function->ranges[i]);
            for (instruction decoded; code_walk_next(&walk, &decoded);) {
                if (decoded.reference == target || decoded.target == target) {
                    return decoded.address;
                }
            }
        }
    }
    return 0;
}

/* clang puts a region close to the function that hands it to the runtime. */
static elf_address find_user(const labeller *labels, elf_address region)
{
    elf_address site = 0;
    for (uint64_t reach = FIRST_WINDOW; !site && reach <= LAST_WINDOW; reach *= 8) {
        elf_range window = {region > reach ? region - reach : 0, region + reach};
        site = find_mention(labels, window, region);
    }
    return site;
}

/* The user's function that was inlined at `site`, or NULL. */
static const char *inlined_name_at(const labeller *labels, elf_address site)
{
    source_frames frames = {0};
    dwarf_index_frames(labels->from.dwarf, site, &frames);
    const char *name = NULL;
    for (size_t i = 0; i < frames.count && !name; i++) {
        name = frames.items[i].function;
        name = name && symbol_split(name).region_kind ? NULL : name;
    }
    ARRAY_FREE(&frames);
    return name;
}

static char *name_of_parent(labeller *labels, evidence known)
{
    for (int depth = 0; depth < REGION_NESTING_LIMIT && known.symbol; depth++) {
        if (!known.parts.region_kind) {
            return name_of_ordinary(labels, &known);
        }
        if (known.described.host_name && known.described.is_fortran) {
            return text_copy(known.described.host_name);
        }
        if (known.parts.base_length > 0) {
            return name_from_base(labels, &known);
        }
        elf_address site = find_user(labels, known.function->entry);
        const binary_function *user = site ? function_index_at(labels->from.functions, site) : NULL;
        const char *inlined = user ? inlined_name_at(labels, site) : NULL;
        if (!user || inlined) {
            return text_copy(inlined);
        }
        known = gather(labels, user);
    }
    return NULL;
}

static uint64_t hash_base(const char *symbol)
{
    return XXH3_64bits(symbol, symbol_split(symbol).base_length);
}

/* The file of a symbol's source function: the clones of a global function are local. */
static const char *source_of_base(labeller *labels, const char *symbol, const char *source)
{
    size_t length = symbol_split(symbol).base_length;
    const code_symbol *original =
        symbol[length] ? symbol_table_find(labels->from.symbols, symbol, length, source) : NULL;
    return original && (!original->source || text_ends_with(original->source, "/")) ? NULL : source;
}

static void index_bases(labeller *labels)
{
    const symbol_table *table = labels->from.symbols;
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        const code_symbol *symbol = &table->symbols.items[i];
        if (source_of_base(labels, symbol->name, symbol->source) != symbol->source) {
            continue;
        }
        uint64_t hash = hash_base(symbol->name);
        uint32_t first = index_map_intern(&labels->symbol_by_base, hash, 0, i);
        if (first != SEVERAL_FILES && table->symbols.items[first].source != symbol->source) {
            index_map_put(&labels->symbol_by_base, hash, 0, SEVERAL_FILES);
        }
    }
}

/* Without DWARF, the file name in the symbol table still keeps static namesakes apart. */
static const char *file_of_namesake(labeller *labels, const evidence *known)
{
    const char *source = known->symbol && known->source
                             ? source_of_base(labels, known->symbol, known->source)
                             : NULL;
    if (!source || text_ends_with(source, "/")) {
        return NULL;
    }
    if (labels->symbol_by_base.count == 0) {
        index_bases(labels);
    }
    return index_map_get(&labels->symbol_by_base, hash_base(known->symbol), 0) == SEVERAL_FILES
               ? text_base_name(source)
               : NULL;
}

static source_position position_of(labeller *labels, const evidence *known)
{
    const dwarf_function *described = &known->described;
    if (described->declaration.line && described->declaration.file) {
        return described->declaration;
    }
    if (described->first_line.file) {
        return described->first_line;
    }
    return (source_position){.file = file_of_namesake(labels, known)};
}

static char *name_of_unnamed(labeller *labels, elf_address entry, bool *is_clone)
{
    if (!labels->has_borrowed) {
        borrowed_names_collect(&labels->borrowed, labels->from.file, labels->from.symbols);
        labels->has_borrowed = true;
    }
    const code_symbol *lender = borrowed_names_find(&labels->borrowed, entry);
    *is_clone = lender && lender->type == STT_GNU_IFUNC;
    return lender ? name_of_symbol(lender->name, false)
                  : text_format("%s+0x%llx", labels->from.module_name, (unsigned long long)entry);
}

/* Unless it optimises, clang keeps a region's body apart from the wrapper that the runtime calls.
 * The wrapper has the directive's line, and one label serves both. */
static evidence gather_for_region(const labeller *labels, evidence body)
{
    bool is_wrapped = body.parts.region_kind && strstr(body.symbol, "_debug__");
    elf_address site = is_wrapped ? find_user(labels, body.function->entry) : 0;
    const binary_function *user = site ? function_index_at(labels->from.functions, site) : NULL;
    evidence wrapper = user ? gather(labels, user) : body;
    return wrapper.parts.region_kind ? wrapper : body;
}

static function_label make_label(labeller *labels, const binary_function *function)
{
    const plt_stub *stub = plt_table_stub_at(labels->from.plt, function->entry);
    if (stub && stub->target) {
        char *name = name_of_symbol(stub->target, false);
        text_append(&name, "@plt");
        return (function_label){.name = text_pool_take(&labels->texts, name)};
    }
    evidence known = gather_for_region(labels, gather(labels, function));
    function_label label = {.position = position_of(labels, &known),
                            .is_clone = known.parts.is_clone};
    char *name = NULL;
    if (!known.symbol || !known.symbol[0]) {
        name = name_of_unnamed(labels, function->entry, &label.is_clone);
    } else if (known.parts.region_kind) {
        char *parent = name_of_parent(labels, known);
        name = name_of_region(parent, known.symbol);
        free(parent);
    } else {
        name = name_of_ordinary(labels, &known);
    }
    label.name = text_pool_take(&labels->texts, name);
    return label;
}

function_label labeller_label(labeller *labels, const binary_function *function)
{
    uint32_t fresh = (uint32_t)labels->labels.count;
    uint32_t index = index_map_intern(&labels->label_by_entry, function->entry, 0, fresh);
    if (index == fresh) {
        function_label label = make_label(labels, function);
        ARRAY_PUSH(&labels->labels, label);
    }
    return labels->labels.items[index];
}

void labeller_frames(labeller *labels, elf_address address, source_frames *frames)
{
    dwarf_index_frames(labels->from.dwarf, address, frames);
    const binary_function *holder =
        frames->count > 0 ? function_index_at(labels->from.functions, address) : NULL;
    if (!holder) {
        return;
    }
    const char *name = labeller_label(labels, holder).name;
    ARRAY_LAST(frames)->function = name;
    /* clang inlines a region's body into the wrapper that the runtime calls. */
    for (size_t i = frames->count - 1; i > 0; i--) {
        const char *inlined = frames->items[i - 1].function;
        if (!inlined || !symbol_split(inlined).region_kind) {
            break;
        }
        frames->items[i - 1].function = name;
    }
}
