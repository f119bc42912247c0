/* The paths that MAQAO's users know, in our directories.
 *
 * DIR/tools/lprof_npsu_run_N holds no data and is no link: its place alone says which run it stands
 * for. So it cannot go stale, and any way of copying DIR keeps it. */
#ifndef LOOPSCOPE_CLI_MAQAO_LAYOUT_H
#define LOOPSCOPE_CLI_MAQAO_LAYOUT_H

#include <stddef.h>

#include "base/error.h"

/* Makes an empty directory of its own, even among jobs that start together. Its name, a new string,
 * is the prefix and the time. Any failure shows when it is used. */
char *layout_make_dated(const char *prefix);

/* Makes the folders of this many runs, and removes those of any others. Failure gives a warning. */
void layout_set_runs(const char *directory, size_t count);

/* Copies DIR/report.html, if there is one, to DIR/RESULTS/PROGRAM_one_html/index.html. */
void layout_copy_report(const char *directory, const char *program);

/* The experiment that such a folder stands for, and any other path as it is, as a new string.
 * NULL, after filling `err`, if there is no such run. */
char *layout_resolve(const char *path, error *err);

#endif
