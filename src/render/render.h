/* Output formats. A new one is one file and one entry in FORMATS. */
#ifndef LOOPSCOPE_RENDER_RENDER_H
#define LOOPSCOPE_RENDER_RENDER_H

#include <stdio.h>

#include "report/page.h"
#include "report/summary.h"

/* The significant digits of a real number in CSV and JSON. */
enum { DATA_DIGITS = 10 };

typedef struct {
    FILE *file;
    /* These three are for text. */
    size_t width; /* 0 when unknown */
    size_t top;   /* rows a group; 0 for as many as suit the level */
    bool has_colour;
    bool is_maqao_csv; /* with ';', and a group's address last */
} render_target;

/* All that one file can hold. It has a run, a lead, or both. */
typedef struct {
    const report *run;
    const summary *verdict; /* of the run, if it is at hand */
    const page *lead;       /* the study that the run is from */
    const char *caption;    /* which of its runs that is */
    bool opens_at_machine;  /* and not at the run's view */
} whole_result;

/* It has either `groups` and `summary`, for one view of a run, or `experiment`, for all of it. */
typedef struct {
    const char *name;
    bool shows_warnings;
    bool is_for_people;
    bool is_binary;
    void (*groups)(const report *made, const render_target *target);
    void (*summary)(const report *made, const summary *verdict, const render_target *target);
    void (*page)(const page *sheet, const render_target *target); /* or NULL */
    void (*experiment)(const whole_result *result, const render_target *target);
} format;

extern const format TEXT_FORMAT, CSV_FORMAT, JSON_FORMAT, HTML_FORMAT, PPROF_FORMAT, FOLDED_FORMAT;

/* Ends with NULL. */
extern const format *const FORMATS[];

/* Writes the report's view, or its summary. The caller checks the file for errors. */
void render(const format *wanted, const report *made, const render_target *target);

/* Likewise for a result that may be a page alone. */
void render_whole(const format *wanted, const whole_result *result, const render_target *target);

#endif
