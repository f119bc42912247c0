/* A result that is not one table for each group of threads: a tree of data for programs, and
 * blocks of text for people. */
#ifndef LOOPSCOPE_REPORT_PAGE_H
#define LOOPSCOPE_REPORT_PAGE_H

#include "report/report.h"

typedef enum { DATUM_CELL, DATUM_OBJECT, DATUM_LIST } datum_kind;

typedef struct datum {
    datum_kind kind;
    const char *key; /* NULL in a list */
    cell value;
    ARRAY(struct datum *) members;
} datum;

/* Each adds a member to `parent`, which owns it. Keys and texts must outlive the page. */
datum *datum_add_object(datum *parent, const char *key);
datum *datum_add_list(datum *parent, const char *key);
void datum_add(datum *parent, const char *key, cell value);

/* The cell at a path such as "model.cycles"; unknown if there is none. */
cell datum_find(const datum *object, const char *path);

typedef enum { BLOCK_GAP, BLOCK_HEADING, BLOCK_NOTE, BLOCK_LABELLED, BLOCK_TABLE } block_kind;

typedef struct {
    block_kind kind;
    const char *label; /* of at most 8 characters */
    const char *text;
    table rows;
} page_block;

typedef struct {
    const char *view;
    const char *title;
    const report *run; /* the run that it is about, or NULL */
    ARRAY(profile_warning) warnings;
    datum data;
    ARRAY(page_block) blocks;
    /* CSV has a line for each member of this list, and a column for each path. */
    const datum *csv_rows;
    const char *const *csv_paths; /* ends with NULL */
    text_pool texts;
} page;

page *page_new(const char *view_name);
void page_free(page *sheet);

/* A copy of the text that lives as long as the page. The second frees `text`, which may be NULL. */
__attribute__((format(printf, 2, 3))) const char *page_text(page *sheet, const char *pattern, ...);
const char *page_take(page *sheet, char *text);

/* Likewise a size, such as "48 KiB". */
const char *page_size(page *sheet, uint64_t bytes);

/* A cell with such a copy of `text`, which may be NULL. */
cell page_cell(page *sheet, const char *text);

/* Adds a warning, unless the same one is there. */
void page_warn(page *sheet, const char *code, const char *message);

void page_add_gap(page *sheet);
void page_add_heading(page *sheet, const char *text);
void page_add_note(page *sheet, const char *text);
/* Adds nothing for a NULL text. */
void page_add_labelled(page *sheet, const char *label, const char *text);
/* Takes over the table. */
void page_add_table(page *sheet, table rows);

#endif
