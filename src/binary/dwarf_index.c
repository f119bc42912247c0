#include "binary/dwarf_index.h"

#include <dwarf.h>

#include "base/memory.h"
#include "binary/dwarf_names.h"
#include "binary/names.h"

enum { OFFSET_BITS = 40 };

typedef struct {
    Dwarf_Die entry;
    uint32_t caller; /* an index below this call's own, or NO_INDEX */
    bool is_read;    /* the members below are filled */
    const char *callee;
    source_position position;
    uint32_t column;
} inlined_call;

/* The inlined calls of one function. */
typedef struct {
    ARRAY(inlined_call) calls;
    range_map innermost_at;
    uint64_t last_offset; /* of the entries read so far */
} call_tree;

struct dwarf_index {
    dwarf_units set;
    ARRAY(call_tree) trees;
    index_map tree_by_scope;
    ARRAY(const char *) names;
    index_map name_by_declaration;
};

dwarf_index *dwarf_index_new(const elf_file *code, const elf_file *holder, const char *holder_path,
                             const debug_search *search, text_list *warnings)
{
    dwarf_index *index = memory_new(1, sizeof *index);
    dwarf_units_open(&index->set, code, holder, holder_path, search, warnings);
    return index;
}

void dwarf_index_free(dwarf_index *index)
{
    if (!index) {
        return;
    }
    for (size_t i = 0; i < index->trees.count; i++) {
        ARRAY_FREE(&index->trees.items[i].calls);
        ARRAY_FREE(&index->trees.items[i].innermost_at);
    }
    ARRAY_FREE(&index->trees);
    ARRAY_FREE(&index->names);
    index_map_free(&index->tree_by_scope);
    index_map_free(&index->name_by_declaration);
    dwarf_units_close(&index->set);
    free(index);
}

const dwarf_units *dwarf_index_units(const dwarf_index *index)
{
    return &index->set;
}

static source_position position_of_row(dwarf_units *set, line_table *lines, const line_row *row)
{
    return row ? (source_position){line_table_path(lines, row->file, &set->texts), row->line}
               : (source_position){0};
}

dwarf_function dwarf_index_function(dwarf_index *index, elf_address address)
{
    dwarf_units *set = &index->set;
    dwarf_unit *unit = dwarf_units_at(set, address);
    if (!unit) {
        return (dwarf_function){0};
    }
    line_table *lines = dwarf_unit_lines(set, unit);
    dwarf_function found = {.first_line =
                                position_of_row(set, lines, line_table_first_row(lines, address))};
    dwarf_unit_read_scopes(set, unit);
    uint32_t scope = range_map_get(&unit->function_at, address);
    if (scope == NO_INDEX) {
        return found;
    }
    Dwarf_Die entry = unit->scopes.items[scope].entry;
    found.symbol = dwarf_entry_symbol(entry);
    found.name = dwarf_entry_name(set, entry);
    found.is_fortran = dwarf_entry_is_fortran(set, entry);
    found.declaration = dwarf_entry_position(set, &entry, DW_AT_decl_file, DW_AT_decl_line);
    if (found.symbol && symbol_split(found.symbol).region_kind) {
        found.host_name = dwarf_entry_host_name(set, entry);
    }
    return found;
}

build_notes dwarf_index_build_notes(dwarf_index *index, elf_address address)
{
    dwarf_unit *unit = dwarf_units_at(&index->set, address);
    if (!unit) {
        return (build_notes){0};
    }
    dwarf_unit_read_scopes(&index->set, unit);
    return (build_notes){.producer = dwarf_entry_text(&unit->root, DW_AT_producer),
                         .unit = dwarf_entry_text(&unit->root, DW_AT_name)};
}

/* Callers come before callees, so the innermost call wins each address. */
static void read_calls(dwarf_units *set, call_tree *tree, Dwarf_Die *outer, uint32_t caller,
                       unsigned depth)
{
    Dwarf_Die entry;
    int status = depth < DWARF_DEPTH_LIMIT ? dwarf_child(outer, &entry) : 1;
    for (; status == 0 && dwarf_dieoffset(&entry) > tree->last_offset;
         status = dwarf_siblingof(&entry, &entry)) {
        tree->last_offset = dwarf_dieoffset(&entry);
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_inlined_subroutine) {
            uint32_t call = (uint32_t)tree->calls.count;
            ARRAY_PUSH(&tree->calls, (inlined_call){.entry = entry, .caller = caller});
            dwarf_entry_add_ranges(set, &entry, &tree->innermost_at, call);
            read_calls(set, tree, &entry, call, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            read_calls(set, tree, &entry, caller, depth + 1);
        }
    }
}

static call_tree *tree_of(dwarf_index *index, dwarf_unit *unit, uint32_t scope)
{
    uint32_t fresh = (uint32_t)index->trees.count;
    uint32_t number = index_map_intern(&index->tree_by_scope, unit->number, scope, fresh);
    if (number == fresh) {
        call_tree tree = {0};
        read_calls(&index->set, &tree, &unit->scopes.items[scope].entry, NO_INDEX, 0);
        range_map_finish(&tree.innermost_at);
        ARRAY_PUSH(&index->trees, tree);
    }
    return &index->trees.items[number];
}

static void read_call(dwarf_index *index, inlined_call *call)
{
    uint32_t fresh = (uint32_t)index->names.count;
    Dwarf_Attribute link;
    Dwarf_Die origin = call->entry;
    if (!dwarf_formref_die(dwarf_attr(&call->entry, DW_AT_abstract_origin, &link), &origin)) {
        origin = call->entry;
    }
    uint32_t name = index_map_intern(&index->name_by_declaration, (uintptr_t)origin.addr, 0, fresh);
    if (name == fresh) {
        const char *text = dwarf_entry_name(&index->set, call->entry);
        ARRAY_PUSH(&index->names, text);
    }
    call->callee = index->names.items[name];
    call->position =
        dwarf_entry_position(&index->set, &call->entry, DW_AT_call_file, DW_AT_call_line);
    call->column = (uint32_t)dwarf_entry_number(&call->entry, DW_AT_call_column);
    call->is_read = true;
}

/* Offsets start again in each .dwo file. */
static uint64_t instance_of(const dwarf_unit *unit, uint64_t offset)
{
    return ((uint64_t)unit->number + 1) << OFFSET_BITS | offset;
}

void dwarf_index_frames(dwarf_index *index, elf_address address, source_frames *frames)
{
    frames->count = 0;
    dwarf_units *set = &index->set;
    dwarf_unit *unit = dwarf_units_at(set, address);
    if (!unit) {
        return;
    }
    line_table *lines = dwarf_unit_lines(set, unit);
    const line_row *row = line_table_row(lines, address);
    source_frame frame = {.position = position_of_row(set, lines, row),
                          .column = row ? row->column : 0,
                          .instance = instance_of(unit, 0)};
    dwarf_unit_read_scopes(set, unit);
    uint32_t scope = range_map_get(&unit->function_at, address);
    if (scope != NO_INDEX) {
        call_tree *tree = tree_of(index, unit, scope);
        for (uint32_t next = range_map_get(&tree->innermost_at, address); next != NO_INDEX;) {
            inlined_call *call = &tree->calls.items[next];
            if (!call->is_read) {
                read_call(index, call);
            }
            frame.function = call->callee;
            frame.instance = instance_of(unit, dwarf_dieoffset(&call->entry));
            ARRAY_PUSH(frames, frame);
            frame = (source_frame){.position = call->position, .column = call->column};
            next = call->caller;
        }
        frame.instance = instance_of(unit, unit->scopes.items[scope].offset);
    }
    if (row || scope != NO_INDEX) {
        ARRAY_PUSH(frames, frame);
    }
}

/* With no entry address stated, compilers list the entry's range first. */
static void describe_function(dwarf_units *set, Dwarf_Die entry, described_ranges *ranges)
{
    range_map own = {0};
    dwarf_entry_add_ranges(set, &entry, &own, 0);
    Dwarf_Addr start = 0;
    if (own.count > 0 && dwarf_entrypc(&entry, &start) != 0) {
        start = own.items[0].range.start;
    }
    for (size_t i = 0; i < own.count; i++) {
        ARRAY_PUSH(ranges, (described_range){own.items[i].range, start});
    }
    ARRAY_FREE(&own);
}

void dwarf_index_describe_all(dwarf_index *index, described_ranges *ranges)
{
    for (size_t i = 0; i < index->set.units.count; i++) {
        dwarf_unit *unit = index->set.units.items[i];
        dwarf_unit_read_scopes(&index->set, unit);
        for (size_t scope = 0; scope < unit->scopes.count; scope++) {
            if (dwarf_tag(&unit->scopes.items[scope].entry) == DW_TAG_subprogram) {
                describe_function(&index->set, unit->scopes.items[scope].entry, ranges);
            }
        }
    }
    ADDRESSES_SORT(ranges);
}
