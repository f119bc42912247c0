/* Finds loop statements in the text of a C, C++ or Fortran file, by keywords and indentation.
 * Compilers leave some of them out of the line table altogether. */
#ifndef LOOPSCOPE_FLOW_SOURCE_TEXT_H
#define LOOPSCOPE_FLOW_SOURCE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "flow/source_finder.h"

/* The file last asked for. Lines count from 1, and any number may be asked. */
typedef struct {
    source_finder *finder; /* with this set and the rest zero, it is empty */
    const char *path;
    char *content;
    ARRAY(const char *) lines;
    bool is_fortran;
} source_text;

/* `path` must outlive `text`. A file that cannot be read, or is too large, has no lines. */
void source_text_load(source_text *text, const char *path);
void source_text_free(source_text *text);

/* The line of the loop keyword, if `line` has it or continues the parentheses after it; or 0. */
uint32_t source_text_loop_head(const source_text *text, uint32_t line);

/* Whether the line starts, or continues, a `#pragma` or an `!$omp`. */
bool source_text_is_directive(const source_text *text, uint32_t line);

/* The line that opens the innermost loop around `line`, not `line` itself; or 0. */
uint32_t source_text_enclosing_loop(const source_text *text, uint32_t line);

/* As source_text_loop_head() or, failing that, source_text_enclosing_loop(). */
uint32_t source_text_loop_at(const source_text *text, uint32_t line);

/* Whether the innermost loop around `line` has no test in its first line, like `for (;;)`. */
bool source_text_in_endless_loop(const source_text *text, uint32_t line);

/* The last line of the loop that `opening` opens, with its `}` or `end do`. 0 when that line opens
 * none, or indentation does not show the body. */
uint32_t source_text_loop_end(const source_text *text, uint32_t opening);

#endif
