#include "binary/line_table.h"

#include <dwarf.h>
#include <string.h>

enum { ROW_LIMIT = 1 << 26, ENTRY_LIMIT = 1 << 20 };

typedef struct {
    const line_sections *sections;
    size_t offset_size;
    uint64_t version;
    uint64_t address_step;
    int64_t line_base;
    uint64_t line_range;
    uint64_t opcode_base;
    const uint8_t *operand_counts;
} program_header;

typedef struct {
    const char *text;
    uint64_t number;
    const uint8_t *digest;
} form_value;

static form_value read_form(const program_header *header, byte_reader *reader, uint64_t form)
{
    switch (form) {
    case DW_FORM_string:
        return (form_value){.text = bytes_read_text(reader)};
    case DW_FORM_line_strp:
    case DW_FORM_strp: {
        byte_reader strings =
            form == DW_FORM_strp ? header->sections->strings : header->sections->line_strings;
        return (form_value){
            .text = elf_string_at(strings, bytes_read_fixed(reader, header->offset_size))};
    }
    case DW_FORM_udata:
        return (form_value){.number = bytes_read_uleb(reader)};
    case DW_FORM_data1:
        return (form_value){.number = bytes_read_fixed(reader, 1)};
    case DW_FORM_data2:
        return (form_value){.number = bytes_read_fixed(reader, 2)};
    case DW_FORM_data4:
        return (form_value){.number = bytes_read_fixed(reader, 4)};
    case DW_FORM_data8:
        return (form_value){.number = bytes_read_fixed(reader, 8)};
    case DW_FORM_data16:
        return (form_value){.digest = bytes_read_span(reader, MD5_SIZE)};
    case DW_FORM_block:
        bytes_read_span(reader, bytes_read_uleb(reader));
        return (form_value){0};
    default:
        reader->failed = true;
        return (form_value){0};
    }
}

/* DWARF 5 describes the fields of an entry, then lists the entries. */
static void read_entries(line_table *table, const program_header *header, byte_reader *reader,
                         bool are_files)
{
    uint64_t field_count = bytes_read_fixed(reader, 1);
    byte_reader layout = *reader;
    for (uint64_t i = 0; i < field_count * 2; i++) {
        bytes_read_uleb(reader);
    }
    uint64_t count = bytes_read_uleb(reader);
    reader->failed |= count > ENTRY_LIMIT || count > reader->left;
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        line_file entry = {0};
        byte_reader fields = layout;
        for (uint64_t field = 0; field < field_count; field++) {
            uint64_t content = bytes_read_uleb(&fields);
            form_value value = read_form(header, reader, bytes_read_uleb(&fields));
            entry.name = content == DW_LNCT_path ? value.text : entry.name;
            entry.md5 = content == DW_LNCT_MD5 ? value.digest : entry.md5;
            entry.directory = content == DW_LNCT_directory_index ? value.number : entry.directory;
        }
        if (are_files) {
            ARRAY_PUSH(&table->files, entry);
        } else if (i > 0 || !table->directories.items[0]) {
            table->directories.count = i;
            ARRAY_PUSH(&table->directories, entry.name);
        }
    }
}

static void read_old_entries(line_table *table, byte_reader *reader)
{
    for (const char *name;
         *(name = bytes_read_text(reader)) && table->directories.count < ENTRY_LIMIT;) {
        ARRAY_PUSH(&table->directories, name);
    }
    ARRAY_PUSH(&table->files, (line_file){0}); /* numbers start at 1 */
    for (const char *name; *(name = bytes_read_text(reader)) && table->files.count < ENTRY_LIMIT;) {
        ARRAY_PUSH(&table->files, (line_file){.name = name, .directory = bytes_read_uleb(reader)});
        bytes_read_uleb(reader); /* time */
        bytes_read_uleb(reader); /* size */
    }
}

static byte_reader read_part(byte_reader *reader, uint64_t size)
{
    const uint8_t *part = bytes_read_span(reader, size);
    return part ? bytes_reader(part, size) : (byte_reader){.failed = true};
}

static bool read_header(line_table *table, program_header *header, byte_reader *unit)
{
    header->version = bytes_read_fixed(unit, 2);
    if (header->version < 2 || header->version > 5) {
        return false;
    }
    bytes_read_span(unit, header->version == 5 ? 2 : 0); /* address and selector sizes */
    byte_reader reader = read_part(unit, bytes_read_fixed(unit, header->offset_size));
    header->address_step = bytes_read_fixed(&reader, 1);
    bytes_read_span(&reader, header->version >= 4 ? 2 : 1); /* VLIW width, default is_stmt */
    header->line_base = bytes_read_fixed_signed(&reader, 1);
    header->line_range = bytes_read_fixed(&reader, 1);
    header->opcode_base = bytes_read_fixed(&reader, 1);
    header->operand_counts = bytes_read_span(&reader, header->opcode_base - 1);
    if (header->version == 5) {
        read_entries(table, header, &reader, false);
        read_entries(table, header, &reader, true);
    } else {
        read_old_entries(table, &reader);
    }
    return !reader.failed && header->line_range > 0;
}

typedef struct {
    line_table *table;
    const elf_file *file;
    line_row row;
    size_t first_row; /* of the current sequence */
} line_machine;

static void end_sequence(line_machine *machine)
{
    line_table *table = machine->table;
    line_sequence sequence = {machine->first_row, table->rows.count - machine->first_row};
    elf_address start = sequence.row_count ? table->rows.items[sequence.first_row].address : 0;
    if (start != 0 && elf_file_code_at(machine->file, start)) {
        range_map_add(&table->sequence_at, (elf_range){start, machine->row.address},
                      (uint32_t)table->sequences.count);
        ARRAY_PUSH(&table->sequences, sequence);
        machine->first_row = table->rows.count;
    }
    table->rows.count = machine->first_row;
    machine->row = (line_row){.file = 1, .line = 1};
}

static void run_extended_opcode(line_machine *machine, byte_reader *program)
{
    byte_reader operation = read_part(program, bytes_read_uleb(program));
    uint64_t opcode = bytes_read_fixed(&operation, 1);
    if (opcode == DW_LNE_end_sequence) {
        end_sequence(machine);
    } else if (opcode == DW_LNE_set_address && operation.left <= sizeof(elf_address)) {
        machine->row.address = bytes_read_fixed(&operation, operation.left);
    }
}

static void run_opcode(line_machine *machine, const program_header *header, byte_reader *program)
{
    line_row *row = &machine->row;
    uint64_t opcode = bytes_read_fixed(program, 1);
    if (opcode >= header->opcode_base) {
        uint64_t special = opcode - header->opcode_base;
        row->address += special / header->line_range * header->address_step;
        row->line += (uint32_t)(header->line_base + (int64_t)(special % header->line_range));
        ARRAY_PUSH(&machine->table->rows, *row);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended_opcode(machine, program);
        break;
    case DW_LNS_copy:
        ARRAY_PUSH(&machine->table->rows, *row);
        break;
    case DW_LNS_advance_pc:
        row->address += bytes_read_uleb(program) * header->address_step;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)bytes_read_sleb(program);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)bytes_read_uleb(program);
        break;
    case DW_LNS_set_column:
        row->column = (uint32_t)bytes_read_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255 - header->opcode_base) / header->line_range * header->address_step;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += bytes_read_fixed(program, 2);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++) {
            bytes_read_uleb(program);
        }
    }
}

bool line_table_read(line_table *table, const line_sections *sections, uint64_t offset,
                     const char *directory, const elf_file *file)
{
    ARRAY_PUSH(&table->directories, directory);
    byte_reader section = sections->lines;
    bytes_read_span(&section, offset);
    uint64_t length = bytes_read_fixed(&section, 4);
    program_header header = {.sections = sections, .offset_size = length == UINT32_MAX ? 8 : 4};
    length = length == UINT32_MAX ? bytes_read_fixed(&section, 8) : length;
    byte_reader unit = read_part(&section, length);
    table->stored_size = unit.left;
    if (!read_header(table, &header, &unit)) {
        return false;
    }
    line_machine machine = {.table = table, .file = file, .row = {.file = 1, .line = 1}};
    while (unit.left > 0 && table->rows.count < ROW_LIMIT) {
        run_opcode(&machine, &header, &unit);
    }
    range_map_finish(&table->sequence_at);
    return !unit.failed && unit.left == 0;
}

void line_table_free(line_table *table)
{
    ARRAY_FREE(&table->directories);
    ARRAY_FREE(&table->files);
    ARRAY_FREE(&table->rows);
    ARRAY_FREE(&table->sequences);
    ARRAY_FREE(&table->sequence_at);
}

static const line_row *find_row(const line_table *table, elf_address address, bool wants_first)
{
    uint32_t index = range_map_get(&table->sequence_at, address);
    if (index == NO_INDEX) {
        return NULL;
    }
    line_sequence sequence = table->sequences.items[index];
    const line_row *rows = table->rows.items + sequence.first_row;
    size_t after = addresses_up_to(rows, sequence.row_count, sizeof *rows, address);
    while (wants_first && after > 1 && rows[after - 2].address == address) {
        after--;
    }
    return after > 0 ? &rows[after - 1] : NULL;
}

const line_row *line_table_row(const line_table *table, elf_address address)
{
    return find_row(table, address, false);
}

const line_row *line_table_first_row(const line_table *table, elf_address address)
{
    return find_row(table, address, true);
}

/* Compilers differ in the `./` that they write. A `..` stays: it may follow a symbolic link. */
static void remove_empty_steps(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (in[0] == '/' && in[1] == '.' && in[2] == '/') {
            in++;
        } else if (in[0] != '/' || in[1] != '/') {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static char *join_path(const char *directory, char *path)
{
    if (path[0] == '/' || !directory || !directory[0]) {
        return path;
    }
    char *joined = text_format("%s/%s", directory, path);
    free(path);
    return joined;
}

const char *line_table_path(line_table *table, uint64_t file, text_pool *texts)
{
    line_file *entry = file < table->files.count ? &table->files.items[file] : NULL;
    if (!entry || !entry->name || !entry->name[0]) {
        return NULL;
    }
    if (!entry->path) {
        char *path = text_copy(entry->name);
        if (entry->directory > 0 && entry->directory < table->directories.count) {
            path = join_path(table->directories.items[entry->directory], path);
        }
        path = join_path(table->directories.items[0], path);
        remove_empty_steps(path);
        entry->path = text_pool_take(texts, path);
    }
    return entry->path;
}
