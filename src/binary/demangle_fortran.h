/* Fortran symbols of gfortran, Intel's compilers and flang. */
#ifndef LOOPSCOPE_BINARY_DEMANGLE_FORTRAN_H
#define LOOPSCOPE_BINARY_DEMANGLE_FORTRAN_H

#include <stdbool.h>

/* `module::host::procedure` as a new string, or NULL when no rule applies. A trailing underscore
 * alone may as well be C, so it goes only if `is_fortran`. */
char *demangle_fortran(const char *symbol, bool is_fortran);

/* Whether a file name has one of Fortran's extensions. */
bool is_fortran_source(const char *name);

#endif
