/* One unit's line program, DWARF 2 to 5. libdw sorts the rows of all sequences together, which
 * mixes those of discarded code, left at address 0, with live ones; so it is read here. */
#ifndef LOOPSCOPE_BINARY_LINE_TABLE_H
#define LOOPSCOPE_BINARY_LINE_TABLE_H

#include "base/text_pool.h"
#include "binary/elf_file.h"
#include "binary/range_map.h"

enum { MD5_SIZE = 16 };

typedef struct {
    byte_reader lines;        /* .debug_line */
    byte_reader line_strings; /* .debug_line_str */
    byte_reader strings;      /* .debug_str */
} line_sections;

typedef struct {
    elf_address address;
    uint32_t file;
    uint32_t line;
    uint32_t column;
} line_row;

typedef struct {
    const char *name;
    uint64_t directory;
    const uint8_t *md5; /* or NULL */
    const char *path;   /* joined on demand */
} line_file;

typedef struct {
    size_t first_row;
    size_t row_count;
} line_sequence;

typedef struct {
    ARRAY(const char *) directories; /* the first is the compilation directory */
    ARRAY(line_file) files;
    ARRAY(line_row) rows;
    ARRAY(line_sequence) sequences;
    range_map sequence_at;
    size_t stored_size;
} line_table;

/* Fills an empty table from the program at `offset`, keeping the sequences that start in the code
 * of `file`. False on damage, with whatever came before it. `directory` may be NULL. */
bool line_table_read(line_table *table, const line_sections *sections, uint64_t offset,
                     const char *directory, const elf_file *file);
void line_table_free(line_table *table);

/* The row in force at `address`, or NULL. */
const line_row *line_table_row(const line_table *table, elf_address address);

/* As line_table_row(), but the first of the rows that share an address. */
const line_row *line_table_first_row(const line_table *table, elf_address address);

/* The full path of a file by its number, kept in `texts`; or NULL. */
const char *line_table_path(line_table *table, uint64_t file, text_pool *texts);

#endif
