/* Whether a function is the one that a user names. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_NAME_MATCH_H
#define LOOPSCOPE_REPORT_EXPLAIN_NAME_MATCH_H

#include <stdbool.h>

/* `name` is the function's readable name. `wanted` may leave out its scope, template arguments,
 * parameters and Fortran's trailing underscore, and then covers its OpenMP regions too. */
bool name_matches(const char *name, const char *wanted, bool ignores_case);

#endif
