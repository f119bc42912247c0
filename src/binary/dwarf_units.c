#include "binary/dwarf_units.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { RANGE_LIMIT = 1 << 20, TEXT_LIMIT = 1 << 16 };

typedef enum { WARNED_UNREADABLE = 1, WARNED_SPLIT = 2, WARNED_EXCESS = 4 } warning_kind;

/* Takes ownership of `message`. A fault in one unit is usually in all. */
static void warn_once(dwarf_units *set, warning_kind kind, char *message)
{
    if (!(set->warned & kind)) {
        text_list_add(set->warnings, message);
    }
    set->warned |= kind;
    free(message);
}

static void warn_unreadable(dwarf_units *set, const char *cause)
{
    warn_once(set, WARNED_UNREADABLE,
              text_format("A unit of the debug information of %s is unreadable (%s), so some "
                          "source lines are missing. Rebuild it with -gdwarf-4 or -gdwarf-5.",
                          set->search->binary_path, cause));
}

/* Once this has failed it always does. */
static bool afford(dwarf_units *set, uint64_t bytes)
{
    if (!(set->warned & WARNED_EXCESS) && !allowance_spend(&set->room, bytes)) {
        warn_once(set, WARNED_EXCESS,
                  text_format("The debug information of %s expands to more than " ALLOWANCE_RULE
                              " the file, so some source lines are missing.",
                              set->search->binary_path));
    }
    return !(set->warned & WARNED_EXCESS);
}

const char *dwarf_entry_text(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    const char *text = dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
    return text && strnlen(text, TEXT_LIMIT) < TEXT_LIMIT ? text : NULL;
}

uint64_t dwarf_entry_number(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &value) == 0 ? value : 0;
}

void dwarf_entry_add_ranges(dwarf_units *set, Dwarf_Die *entry, range_map *map, uint32_t value)
{
    Dwarf_Addr base = 0;
    elf_range range;
    ptrdiff_t next = 0;
    for (size_t i = 0; i < RANGE_LIMIT &&
                       (next = dwarf_ranges(entry, next, &base, &range.start, &range.end)) > 0 &&
                       afford(set, sizeof range);
         i++) {
        /* Linkers move discarded code to address 0 or 1, from where it may reach live code. */
        if (range.start > 1 && elf_file_code_at(set->code, range.start)) {
            range_map_add(map, range, value);
        }
    }
}

static dwarf_unit *add_unit(dwarf_units *set, Dwarf_Die entry)
{
    dwarf_unit *unit = memory_new(1, sizeof *unit);
    *unit = (dwarf_unit){.number = (uint32_t)set->units.count, .skeleton = entry, .root = entry};
    index_map_put(&set->unit_by_handle, (uintptr_t)entry.cu, 0, unit->number);
    ARRAY_PUSH(&set->units, unit);
    return unit;
}

/* By the units' own ranges, as .debug_aranges is often absent or partial. Unlike
 * dwarf_get_units(), this goes on after a unit that libdw refuses. */
static void index_units(dwarf_units *set)
{
    Dwarf *dwarf = set->own.dwarf;
    Dwarf_Off next = 0;
    size_t header_size = 0;
    int status = 0;
    for (Dwarf_Off offset = 0;
         (status = dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL)) == 0 &&
         next > offset;
         offset = next) {
        Dwarf_Die entry;
        if (!dwarf_offdie(dwarf, offset + header_size, &entry) ||
            dwarf_tag(&entry) == DW_TAG_invalid) {
            warn_unreadable(set, dwarf_errmsg(-1));
            continue;
        }
        dwarf_entry_add_ranges(set, &entry, &set->unit_at, add_unit(set, entry)->number);
    }
    if (status < 0) {
        warn_unreadable(set, dwarf_errmsg(-1));
    }
    range_map_finish(&set->unit_at);
}

void dwarf_units_open(dwarf_units *set, const elf_file *code, const elf_file *holder,
                      const char *holder_path, const debug_search *search, text_list *warnings)
{
    *set = (dwarf_units){.code = code, .search = search, .warnings = warnings};
    if (!debug_section(holder, "info")) {
        return;
    }
    error err = {0};
    if (dwarf_file_open(&set->own, holder, search->binary_path, &set->room, &err)) {
        set->real_path = realpath(holder_path, NULL);
        set->shared_file = debug_file_find_shared(search, holder, holder_path, warnings);
        if (set->shared_file.file && dwarf_file_open(&set->shared, set->shared_file.file,
                                                     set->shared_file.path, &set->room, &err)) {
            dwarf_setalt(set->own.dwarf, set->shared.dwarf);
        }
        index_units(set);
    }
    if (err.message) {
        text_list_add(warnings, err.message);
    }
    error_clear(&err);
}

void dwarf_units_close(dwarf_units *set)
{
    for (size_t i = 0; i < set->units.count; i++) {
        dwarf_unit *unit = set->units.items[i];
        line_table_free(&unit->lines);
        ARRAY_FREE(&unit->scopes);
        ARRAY_FREE(&unit->function_at);
        free(unit);
    }
    ARRAY_FREE(&set->units);
    ARRAY_FREE(&set->unit_at);
    index_map_free(&set->unit_by_handle);
    text_pool_free(&set->texts);
    dwarf_file_close(&set->own);
    dwarf_file_close(&set->shared);
    debug_file_close(&set->shared_file);
    allowance_free(&set->room);
    free(set->real_path);
}

dwarf_unit *dwarf_units_at(const dwarf_units *set, elf_address address)
{
    uint32_t number = range_map_get(&set->unit_at, address);
    return number == NO_INDEX ? NULL : set->units.items[number];
}

dwarf_unit *dwarf_units_find(dwarf_units *set, Dwarf_CU *handle)
{
    uint32_t number = index_map_get(&set->unit_by_handle, (uintptr_t)handle, 0);
    if (number != NO_INDEX) {
        return set->units.items[number];
    }
    Dwarf_Die entry;
    return dwarf_cu_die(handle, &entry, NULL, NULL, NULL, NULL, NULL, NULL) ? add_unit(set, entry)
                                                                            : NULL;
}

/* A split unit numbers its files as its skeleton does. */
line_table *dwarf_unit_lines(dwarf_units *set, dwarf_unit *unit)
{
    if (unit->has_lines) {
        return &unit->lines;
    }
    unit->has_lines = true;
    const Dwarf *owner = dwarf_cu_getdwarf(unit->skeleton.cu);
    const dwarf_file *file = owner == set->own.dwarf ? &set->own : &set->shared;
    if (owner == file->dwarf && afford(set, 0) && dwarf_hasattr(&unit->skeleton, DW_AT_stmt_list) &&
        !line_table_read(&unit->lines, &file->sections,
                         dwarf_entry_number(&unit->skeleton, DW_AT_stmt_list),
                         dwarf_entry_text(&unit->skeleton, DW_AT_comp_dir), set->code)) {
        warn_unreadable(set, "its line table is damaged or of an unknown version");
    }
    afford(set, unit->lines.stored_size);
    return &unit->lines;
}

source_position dwarf_entry_position(dwarf_units *set, Dwarf_Die *entry, unsigned file_attribute,
                                     unsigned line_attribute)
{
    source_position position = {.line = (uint32_t)dwarf_entry_number(entry, line_attribute)};
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, file_attribute, &attribute), &file) == 0) {
        /* Under LTO and dwz, an inherited attribute lies in another unit. */
        dwarf_unit *unit = dwarf_units_find(set, attribute.cu);
        position.file =
            unit ? line_table_path(dwarf_unit_lines(set, unit), file, &set->texts) : NULL;
    }
    return position;
}

/* Takes ownership of `path`. */
static bool admit_split(dwarf_units *set, char *path)
{
    bool is_admitted = dwarf_file_admit_split(path, &set->room);
    free(path);
    return is_admitted;
}

/* Checks each path that libdw may try. */
static bool is_safe_to_open(dwarf_units *set, const char *directory, const char *name)
{
    const char *holder = set->real_path ? set->real_path : "";
    int length = (int)(text_base_name(holder) - holder);
    if (_ELFUTILS_PREREQ(0, 191) && !set->has_admitted_package &&
        !(set->has_admitted_package = admit_split(set, text_format("%s.dwp", holder)))) {
        return false;
    }
    if (name[0] == '/') {
        return admit_split(set, text_copy(name));
    }
    return admit_split(set, text_format("%.*s%s", length, holder, name)) &&
           (!directory ||
            admit_split(set, text_format("%.*s%s/%s", directory[0] == '/' ? 0 : length, holder,
                                         directory, name)));
}

static void warn_split(dwarf_units *set, const char *name)
{
    const char *path = set->search->binary_path;
    char *package = text_format("%s.dwp", path);
    warn_once(set, WARNED_SPLIT,
              access(package, F_OK) == 0
                  ? text_format("%s cannot be read, so inlined functions and declarations of %s "
                                "are missing. Keep the .dwo files where they were built, or build "
                                "without -gsplit-dwarf.",
                                package, path)
                  : text_format("%s needs %s, which is missing, from another build or beyond the "
                                "limits, so inlined functions and declarations are missing. Keep "
                                "the .dwo files where they were built, or build without "
                                "-gsplit-dwarf.",
                                path, name));
    free(package);
}

static void open_split_unit(dwarf_units *set, dwarf_unit *unit)
{
    uint8_t type = 0;
    if (dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton) {
        return;
    }
    const char *name = dwarf_entry_text(&unit->skeleton, DW_AT_dwo_name);
    name = name ? name : dwarf_entry_text(&unit->skeleton, DW_AT_GNU_dwo_name);
    Dwarf_Die split = {0};
    if (name && is_safe_to_open(set, dwarf_entry_text(&unit->skeleton, DW_AT_comp_dir), name) &&
        dwarf_cu_info(unit->skeleton.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
        split.cu) {
        unit->root = split;
        index_map_put(&set->unit_by_handle, (uintptr_t)split.cu, 0, unit->number);
    } else {
        warn_split(set, name ? name : "a .dwo file");
    }
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Functions nest: gcc puts OpenMP bodies, lambdas and contained procedures inside their hosts. */
static void read_children(dwarf_units *set, dwarf_unit *unit, Dwarf_Die *outer, uint32_t parent,
                          unsigned depth)
{
    Dwarf_Die entry;
    int status = depth < DWARF_DEPTH_LIMIT ? dwarf_child(outer, &entry) : 1;
    for (; status == 0; status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        uint32_t index = (uint32_t)unit->scopes.count;
        uint64_t offset = dwarf_dieoffset(&entry);
        if (index > 0 && offset <= ARRAY_LAST(&unit->scopes)->offset) {
            break; /* a damaged sibling link leads into what has been read */
        }
        if (is_scope(tag)) {
            ARRAY_PUSH(&unit->scopes, (dwarf_scope){offset, entry, parent});
            if (tag == DW_TAG_subprogram) {
                dwarf_entry_add_ranges(set, &entry, &unit->function_at, index);
            }
            read_children(set, unit, &entry, index, depth + 1);
        } else if (tag == DW_TAG_lexical_block) {
            read_children(set, unit, &entry, parent, depth + 1);
        }
    }
    if (status <= 0) {
        warn_unreadable(set, "its entries are damaged or of an unknown form");
    }
}

void dwarf_unit_read_scopes(dwarf_units *set, dwarf_unit *unit)
{
    if (!unit->has_scopes) {
        unit->has_scopes = true;
        open_split_unit(set, unit);
        read_children(set, unit, &unit->root, NO_INDEX, 0);
        range_map_finish(&unit->function_at);
    }
}
