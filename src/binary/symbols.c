#include "binary/symbols.h"

#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "base/memory.h"
#include "binary/range_map.h"

enum { VERSION_HIDDEN = 0x8000, SYMBOL_LIMIT = 1 << 25 };

static size_t entry_size(const raw_symbols *raw)
{
    return raw->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static bool read_entry(const raw_symbols *raw, uint64_t index, Elf64_Sym *entry)
{
    if (index >= raw->entries.left / entry_size(raw)) {
        return false;
    }
    const uint8_t *bytes = raw->entries.next + index * entry_size(raw);
    if (raw->word_size == 8) {
        memcpy(entry, bytes, sizeof *entry);
        return true;
    }
    Elf32_Sym narrow;
    memcpy(&narrow, bytes, sizeof narrow);
    *entry = (Elf64_Sym){.st_name = narrow.st_name,
                         .st_info = narrow.st_info,
                         .st_shndx = narrow.st_shndx,
                         .st_value = narrow.st_value,
                         .st_size = narrow.st_size};
    return true;
}

const char *raw_symbols_name(const raw_symbols *raw, uint64_t index)
{
    Elf64_Sym entry;
    return read_entry(raw, index, &entry) ? elf_string_at(raw->names, entry.st_name) : "";
}

static raw_symbols raw_symbols_of_section(const elf_file *file, uint32_t type)
{
    raw_symbols raw = {.word_size = file->word_size};
    const elf_section *section = elf_file_section_of_type(file, type);
    if (section && section->link < file->sections.count) {
        raw.entries = section->content;
        raw.names = file->sections.items[section->link].content;
    }
    return raw;
}

static byte_reader dynamic_table(const elf_file *file, uint64_t tag)
{
    elf_address address = elf_file_dynamic(file, tag);
    return address ? elf_file_bytes_at(file, address) : (byte_reader){.failed = true};
}

/* The GNU hash table states no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(const elf_file *file)
{
    byte_reader hash = dynamic_table(file, DT_GNU_HASH);
    uint64_t buckets = bytes_read_fixed(&hash, 4);
    uint64_t first_hashed = bytes_read_fixed(&hash, 4);
    uint64_t bloom_words = bytes_read_fixed(&hash, 4);
    bytes_read_span(&hash, 4 + bloom_words * file->word_size);
    uint64_t last = 0;
    for (uint64_t i = 0; i < buckets && !hash.failed; i++) {
        uint64_t first = bytes_read_fixed(&hash, 4);
        last = first > last ? first : last;
    }
    if (last < first_hashed) {
        return first_hashed;
    }
    bytes_read_span(&hash, (last - first_hashed) * 4);
    while (!(bytes_read_fixed(&hash, 4) & 1) && !hash.failed) {
        last++;
    }
    return hash.failed ? 0 : last + 1;
}

raw_symbols raw_symbols_dynamic(const elf_file *file)
{
    raw_symbols raw = raw_symbols_of_section(file, SHT_DYNSYM);
    raw.versions = dynamic_table(file, DT_VERSYM);
    if (raw.entries.left == 0) {
        raw.entries = dynamic_table(file, DT_SYMTAB);
        raw.names = dynamic_table(file, DT_STRTAB);
    }
    return raw;
}

/* Without a section, only the hash tables tell where the dynamic symbols end. */
static uint64_t count_dynamic(const elf_file *file)
{
    if (raw_symbols_of_section(file, SHT_DYNSYM).entries.left > 0) {
        return SYMBOL_LIMIT;
    }
    byte_reader hash = dynamic_table(file, DT_HASH);
    bytes_read_span(&hash, 4);
    uint64_t count = bytes_read_fixed(&hash, 4);
    return hash.failed ? count_by_gnu_hash(file) : count;
}

static bool scan_table(raw_symbols raw, uint64_t count, elf_address address, code_symbol *found)
{
    Elf64_Sym entry;
    for (uint64_t i = 1; i < count && read_entry(&raw, i, &entry); i++) {
        if (address - entry.st_value < entry.st_size && entry.st_shndx != SHN_UNDEF &&
            ELF64_ST_TYPE(entry.st_info) == STT_FUNC) {
            *found = (code_symbol){.address = entry.st_value,
                                   .size = entry.st_size,
                                   .name = elf_string_at(raw.names, entry.st_name),
                                   .type = STT_FUNC,
                                   .binding = ELF64_ST_BIND(entry.st_info)};
            return true;
        }
    }
    return false;
}

bool symbols_scan_for(const elf_file *file, elf_address address, code_symbol *found)
{
    return scan_table(raw_symbols_dynamic(file), count_dynamic(file), address, found) ||
           scan_table(raw_symbols_of_section(file, SHT_SYMTAB), SYMBOL_LIMIT, address, found);
}

/* Untyped symbols also mark data, the ends of sections, and Arm's changes of state ($x, $d). */
static bool is_code_name(const char *name, uint8_t type)
{
    static const char *const markers[] = {"$",       ".L",     ".annobin", "__start_",
                                          "__stop_", "_etext", "__etext",  "etext"};
    for (size_t i = 0; type == STT_NOTYPE && i < COUNT_OF(markers); i++) {
        if (text_starts_with(name, markers[i])) {
            return false;
        }
    }
    return name[0] != '\0' && name[0] != '@';
}

static void separate_version(symbol_table *table, byte_reader versions, uint64_t index,
                             code_symbol *symbol)
{
    const char *at = strchr(symbol->name, '@');
    if (at) {
        symbol->is_old_version = at[1] != '@';
        symbol->name = text_pool_take(&table->texts,
                                      text_copy_span(symbol->name, (size_t)(at - symbol->name)));
    } else if (versions.left > 0) {
        bytes_read_span(&versions, index * 2);
        symbol->is_old_version = (bytes_read_fixed(&versions, 2) & VERSION_HIDDEN) != 0;
    }
}

static void add_symbols(symbol_table *table, const elf_file *file, raw_symbols raw, uint64_t count)
{
    const char *source = NULL;
    Elf64_Sym entry;
    for (uint64_t i = 1; i < count && i < SYMBOL_LIMIT && read_entry(&raw, i, &entry); i++) {
        code_symbol symbol = {.address = entry.st_value,
                              .size = entry.st_size,
                              .type = ELF64_ST_TYPE(entry.st_info),
                              .binding = ELF64_ST_BIND(entry.st_info)};
        if (symbol.type == STT_FILE) {
            /* Files in different folders may share a name, and so a string. */
            char *name = text_format("%llu/%.255s", (unsigned long long)i,
                                     text_base_name(elf_string_at(raw.names, entry.st_name)));
            source = text_pool_take(&table->texts, name);
        }
        if (file->machine == EM_ARM) {
            symbol.address &= ~(elf_address)1; /* the Thumb bit */
        }
        if ((symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC &&
             symbol.type != STT_NOTYPE) ||
            entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
            !elf_file_code_at(file, symbol.address)) {
            continue;
        }
        symbol.name = elf_string_at(raw.names, entry.st_name);
        if (is_code_name(symbol.name, symbol.type)) {
            symbol.source = symbol.binding == STB_LOCAL ? source : NULL;
            separate_version(table, raw.versions, i, &symbol);
            table->has_local_functions |= symbol.source && symbol.type == STT_FUNC;
            ARRAY_PUSH(&table->symbols, symbol);
        }
    }
}

/* Each test outweighs all those after it. */
static unsigned name_merit(const code_symbol *symbol)
{
    const char *name = symbol->name;
    const bool tests[] = {
        symbol->type != STT_NOTYPE,
        symbol->type != STT_GNU_IFUNC, /* the resolver's own name, if it has one */
        !strchr(name, '.'),
        !text_starts_with(name, "__GI_"),
        symbol->binding != STB_LOCAL,
        !symbol->is_old_version,
        strncasecmp(name, "MPI_", 4) == 0,
        !text_starts_with(name, "__"),
        name[0] != '_',
        symbol->binding == STB_GLOBAL, /* memcmp over bcmp */
    };
    unsigned merit = 0;
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        merit = merit * 2 + tests[i];
    }
    return merit;
}

int code_symbol_compare_names(const code_symbol *a, const code_symbol *b)
{
    unsigned merit_a = name_merit(a);
    unsigned merit_b = name_merit(b);
    if (merit_a != merit_b) {
        return COMPARE(merit_a, merit_b);
    }
    size_t length_a = strlen(a->name);
    size_t length_b = strlen(b->name);
    return length_a != length_b ? COMPARE(length_b, length_a) : strcmp(b->name, a->name);
}

static int compare_aliases(const void *left, const void *right)
{
    return code_symbol_compare_names(left, right);
}

static void sort_symbols(symbol_table *table)
{
    ADDRESSES_SORT(&table->symbols);
    code_symbol *symbols = table->symbols.items;
    for (size_t first = 0, end = 0; first < table->symbols.count; first = end) {
        while (end < table->symbols.count && symbols[end].address == symbols[first].address) {
            end++;
        }
        array_sort(symbols + first, end - first, sizeof *symbols, compare_aliases);
    }
}

void symbol_table_read(symbol_table *table, const elf_file *file, const elf_file *debug_file)
{
    *table = (symbol_table){0};
    add_symbols(table, file, raw_symbols_dynamic(file), count_dynamic(file));
    /* The debug file has the whole table, of which stripping leaves at most a part. */
    if (debug_file) {
        add_symbols(table, file, raw_symbols_of_section(debug_file, SHT_SYMTAB), SYMBOL_LIMIT);
    }
    if (!table->has_local_functions) {
        add_symbols(table, file, raw_symbols_of_section(file, SHT_SYMTAB), SYMBOL_LIMIT);
    }
    sort_symbols(table);
}

void symbol_table_free(symbol_table *table)
{
    ARRAY_FREE(&table->symbols);
    text_pool_free(&table->texts);
    index_map_free(&table->by_name);
}

const code_symbol *symbol_table_at(const symbol_table *table, elf_address address)
{
    uint32_t index = ADDRESSES_FIND(&table->symbols, address);
    return index == NO_INDEX ? NULL : &table->symbols.items[index];
}

const code_symbol *symbol_table_ifunc_at(const symbol_table *table, elf_address address)
{
    for (size_t i = ADDRESSES_UP_TO(&table->symbols, address);
         i > 0 && table->symbols.items[i - 1].address == address; i--) {
        if (table->symbols.items[i - 1].type == STT_GNU_IFUNC) {
            return &table->symbols.items[i - 1];
        }
    }
    return NULL;
}

/* Each symbol is filed under its source file and under none, where a global one wins. A local one
 * may be all there is, since linkers make hidden functions local. */
static void index_names(symbol_table *table)
{
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        const code_symbol *symbol = &table->symbols.items[i];
        uint64_t hash = XXH3_64bits(symbol->name, strlen(symbol->name));
        index_map_put(&table->by_name, hash, (uintptr_t)symbol->source, i);
        if (symbol->source && text_ends_with(symbol->source, "/")) {
            index_map_put(&table->by_name, hash, 0, i); /* bfd lists those under no file name */
        }
        index_map_intern(&table->by_name, hash, 0, i);
    }
}

const code_symbol *symbol_table_find(symbol_table *table, const char *name, size_t length,
                                     const char *source)
{
    if (table->by_name.count == 0) {
        index_names(table);
    }
    uint64_t hash = XXH3_64bits(name, length);
    uint32_t index = index_map_get(&table->by_name, hash, (uintptr_t)source);
    index = index != NO_INDEX ? index : index_map_get(&table->by_name, hash, 0);
    const code_symbol *found = index != NO_INDEX ? &table->symbols.items[index] : NULL;
    return found && code_symbol_is_named(found, name, length) ? found : NULL;
}

bool code_symbol_is_named(const code_symbol *symbol, const char *name, size_t length)
{
    return strncmp(symbol->name, name, length) == 0 && symbol->name[length] == '\0';
}
