/* The functions and source loops of several runs, each with its time in every run. */
#ifndef LOOPSCOPE_REPORT_STUDY_SERIES_H
#define LOOPSCOPE_REPORT_STUDY_SERIES_H

#include "analysis/statistics.h"
#include "analysis/vector_use.h"
#include "profile/categories.h"
#include "report/page.h"
#include "report/study/likeness.h"
#include "store/study.h"

typedef struct {
    double self_s;
    /* On the thread with most of it. Waiting delays the run only on the thread with the most work,
     * so for a row that waits it is that thread's. */
    double slowest_s;
} row_time;

/* The versions and inlined copies of a source loop are one row. All time below an entry to MPI,
 * OpenMP or a lock is the row of that entry. */
typedef struct {
    bool is_loop;
    uint32_t waits_in; /* that category; else CATEGORY_APPLICATION */
    const char *function;
    const char *origin; /* the function in whose source it stands, which may have been inlined */
    bool is_nameless;   /* `function` is only an address */
    const char *module; /* "" for the program, whatever it is called */
    const char *module_name;
    const char *file;
    uint32_t line_first;
    uint32_t line_last;
    /* Of a loop's hottest version. */
    const char *id;
    uint32_t function_line;
    bool has_children;
    uint32_t depth;
    elf_address address;
    code_portrait code;
    vector_use use;
    row_time *times; /* by run */
} series_row;

typedef struct {
    double wall_s;
    double cpu_s;
    double period_s;
    size_t working_threads;
    size_t ranks;
    size_t cores; /* that its working threads were allowed */
} series_run;

typedef struct {
    size_t run_count;
    series_run *runs;
    ARRAY(series_row) rows;
    text_list command; /* of the first run */
    /* Private. */
    index_map row_by_key;
    text_pool texts;
} series;

typedef struct {
    const text_list *debug_roots;
    const text_list *source_moves;
    const category_table *categories;
} series_options;

/* Warnings about the runs go to the page, one for each code. Returns NULL and fills `err` if a run
 * cannot be read. */
series *series_read(const text_list *experiments, const series_options *options, page *sheet,
                    error *err);
series *series_of_study(const study *saved, const run_list *numbers, const series_options *options,
                        page *sheet, error *err);
void series_free(series *runs);

/* The caller frees the seconds. */
timings series_wall_timings(const series *runs);
timings series_row_timings(const series *runs, const series_row *row);

/* The keys `kind` to `line_first`, as a new member of the list. */
datum *series_row_add_data(page *sheet, const series_row *row, datum *list);

/* For people: "file.c:12-14", the loop's id without lines, or unknown. */
cell series_row_place(page *sheet, const series_row *row);

#endif
