/* The compilers that a search can use, and the flags that it tries with each. */
#ifndef LOOPSCOPE_STUDY_TUNE_COMPILERS_H
#define LOOPSCOPE_STUDY_TUNE_COMPILERS_H

#include "base/error.h"
#include "base/text.h"

enum { MOST_REFINEMENTS = 7 };

typedef struct {
    const char *name;
    const char *drivers[3]; /* for C, C++ and Fortran */
    const char *target;     /* for the CPU at hand; NULL for gcc's spelling */
    const char *fast_math;
    /* Each is tried on top of the best set so far. One with a leading `!` needs fast maths. */
    const char *refinements[MOST_REFINEMENTS];
} compiler_kind;

typedef struct {
    const compiler_kind *kind;
    char *name;
    text_list variables; /* CC=..., CXX=... and FC=... */
} compiler;

/* `name` is any driver of a known kind, perhaps with a path, a prefix or a version, as in `gcc-13`.
 * Any other program is taken for a C compiler with gcc's flags. */
bool compiler_find(const char *name, compiler *found, error *err);
void compiler_free(compiler *found);

/* Appends the names of the kinds that are on PATH. */
void compilers_list_installed(text_list *names);

/* The sets to start with, the plainest first and then the most promising. */
text_list compiler_first_sets(const compiler *own, bool with_fast_math);

/* `flags` with refinement `index`, as a new string; NULL if that does not apply. */
char *compiler_refine(const compiler *own, const char *flags, size_t index);

#endif
