/* Reads results and timings out of what a program printed. */
#ifndef LOOPSCOPE_STUDY_TUNE_OUTPUT_CHECK_H
#define LOOPSCOPE_STUDY_TUNE_OUTPUT_CHECK_H

#include "base/error.h"
#include "base/text.h"

/* `option` is the one that gave the POSIX extended expression, for the message. */
bool output_check_pattern(const char *option, const char *pattern, error *err);

/* Appends group 1 of each match in the file, or the whole match if there is no group. No match
 * crosses a line. */
void output_find(const char *path, const char *pattern, text_list *values);

/* The number, also with Fortran's D exponent; NAN if the whole text is none. */
double output_number(const char *text);

/* How `values` differ from `expected`, as a new string; NULL if they agree. Numbers agree within
 * the relative tolerance, and other text must be equal. */
char *output_compare(const text_list *values, const text_list *expected, double tolerance);

#endif
