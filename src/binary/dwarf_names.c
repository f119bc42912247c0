#include "binary/dwarf_names.h"

#include <dwarf.h>

#include "binary/names.h"

enum { REFERENCE_LIMIT = 16, SCOPE_NAME_LIMIT = 4096 };

/* DW_LANG_Fortran18 and DW_LANG_Fortran23, which older headers lack. */
enum { FORTRAN_2018 = 0x2d, FORTRAN_2023 = 0x3f };

Dwarf_Die dwarf_entry_declaration(Dwarf_Die entry)
{
    for (int i = 0; i < REFERENCE_LIMIT; i++) {
        Dwarf_Attribute link;
        Dwarf_Die next;
        if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&entry, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &next)) {
            break;
        }
        entry = next;
    }
    return entry;
}

/* Under LTO the unit that holds the code may mix languages, but the declaring one does not. */
static uint64_t language_of(dwarf_units *set, Dwarf_Die entry)
{
    Dwarf_CU *handles[] = {dwarf_entry_declaration(entry).cu, entry.cu};
    uint64_t language = 0;
    for (size_t i = 0; i < 2 && language == 0; i++) {
        dwarf_unit *unit = dwarf_units_find(set, handles[i]);
        language = unit ? dwarf_entry_number(&unit->root, DW_AT_language) : 0;
    }
    return language;
}

bool dwarf_entry_is_fortran(dwarf_units *set, Dwarf_Die entry)
{
    uint64_t language = language_of(set, entry);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == FORTRAN_2018 || language == FORTRAN_2023;
}

static bool is_c(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

const char *dwarf_entry_symbol(Dwarf_Die entry)
{
    const char *symbol = dwarf_entry_text(&entry, DW_AT_linkage_name);
    symbol = symbol ? symbol : dwarf_entry_text(&entry, DW_AT_MIPS_linkage_name);
    return symbol ? symbol : dwarf_entry_text(&entry, DW_AT_name);
}

static bool is_region(Dwarf_Die entry)
{
    const char *name = dwarf_entry_text(&entry, DW_AT_name);
    return name && symbol_split(name).region_kind;
}

/* The scope around the entry's declaration, or NULL. */
static const dwarf_scope *scope_around(dwarf_units *set, Dwarf_Die entry, const dwarf_unit **owner)
{
    Dwarf_Die declaration = dwarf_entry_declaration(entry);
    dwarf_unit *unit = dwarf_units_find(set, declaration.cu);
    if (!unit) {
        return NULL;
    }
    dwarf_unit_read_scopes(set, unit);
    *owner = unit;
    uint32_t index = ADDRESSES_FIND(&unit->scopes, dwarf_dieoffset(&declaration));
    index = index == NO_INDEX ? NO_INDEX : unit->scopes.items[index].parent;
    return index == NO_INDEX ? NULL : &unit->scopes.items[index];
}

static const dwarf_scope *parent_of(const dwarf_unit *unit, const dwarf_scope *scope)
{
    return scope->parent == NO_INDEX ? NULL : &unit->scopes.items[scope->parent];
}

static char *qualified_name(dwarf_units *set, Dwarf_Die entry, const char *plain_name)
{
    char *name = text_copy(plain_name);
    const dwarf_unit *unit = NULL;
    for (const dwarf_scope *scope = scope_around(set, entry, &unit); scope;
         scope = parent_of(unit, scope)) {
        Dwarf_Die outer = scope->entry;
        const char *outer_name = dwarf_entry_text(&outer, DW_AT_name);
        if (!outer_name) {
            outer_name =
                dwarf_tag(&outer) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        }
        if (!is_region(outer)) {
            char *longer = text_format("%.*s::%s", SCOPE_NAME_LIMIT, outer_name, name);
            free(name);
            name = longer;
        }
    }
    return name;
}

const char *dwarf_entry_name(dwarf_units *set, Dwarf_Die entry)
{
    const char *symbol = dwarf_entry_symbol(entry);
    if (!symbol) {
        return NULL;
    }
    const char *plain_name = dwarf_entry_text(&entry, DW_AT_name);
    if (is_region(entry)) {
        return plain_name;
    }
    char *name =
        text_starts_with(symbol, "_Z") || !plain_name ? name_of_symbol(symbol, false) : NULL;
    if (!name) {
        name = is_c(language_of(set, entry)) ? name_of_symbol(plain_name, false)
                                             : qualified_name(set, entry, plain_name);
    }
    return text_pool_take(&set->texts, name);
}

const char *dwarf_entry_host_name(dwarf_units *set, Dwarf_Die entry)
{
    const dwarf_unit *unit = NULL;
    for (const dwarf_scope *scope = scope_around(set, entry, &unit); scope;
         scope = parent_of(unit, scope)) {
        Dwarf_Die outer = scope->entry;
        if (dwarf_tag(&outer) == DW_TAG_subprogram && !is_region(outer)) {
            return dwarf_entry_name(set, outer);
        }
    }
    return NULL;
}
