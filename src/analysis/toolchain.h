/* The compiler, language and flags that a function was built with, as far as the binary says. */
#ifndef LOOPSCOPE_ANALYSIS_TOOLCHAIN_H
#define LOOPSCOPE_ANALYSIS_TOOLCHAIN_H

#include "binary/binary.h"

typedef enum {
    COMPILER_UNKNOWN,
    COMPILER_GCC,
    COMPILER_CLANG, /* and its relatives: flang, armclang, AOCC */
    COMPILER_INTEL,
    COMPILER_NVIDIA,
    COMPILER_COUNT,
} compiler_family;

typedef enum { LANGUAGE_UNKNOWN, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN } source_language;

typedef struct {
    compiler_family family;
    source_language language;
    char *compiler;  /* its name and version; NULL when unknown */
    text_list flags; /* empty when they are not recorded */
} toolchain;

toolchain toolchain_of(binary *module, const binary_function *function);
/* `symbol` and `file`, of the function, may be NULL. */
toolchain toolchain_from_notes(build_notes notes, const char *symbol, const char *file);
void toolchain_free(toolchain *built);

/* NULL for LANGUAGE_UNKNOWN. */
const char *toolchain_language_name(const toolchain *built);

/* The last of the recorded flags that starts with one of the space-separated prefixes, or NULL. */
const char *toolchain_last_flag(const toolchain *built, const char *prefixes);

/* Such as "-O2"; "-O0" when the recorded flags have none; NULL when they are not recorded. */
const char *toolchain_optimisation(const toolchain *built);

#endif
