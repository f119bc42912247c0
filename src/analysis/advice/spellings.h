/* How each compiler and language spells a remedy. */
#ifndef LOOPSCOPE_ANALYSIS_ADVICE_SPELLINGS_H
#define LOOPSCOPE_ANALYSIS_ADVICE_SPELLINGS_H

#include "analysis/toolchain.h"

/* Those for an unknown compiler are what gcc and clang both accept. */
typedef struct {
    const char *native;      /* use all that this CPU has */
    const char *widest;      /* prefer 512-bit vectors */
    const char *reassociate; /* allow sums in any order */
    const char *no_errno;
    const char *contract;    /* fuse multiplies and adds */
    const char *vector_math; /* call the vector forms of the maths functions */
    const char *report;      /* say why a loop was not vectorised */
    const char *simd;        /* the directive, without clauses */
    const char *simd_flag;
    const char *speculate;     /* with a space before it: allow both sides of a choice; or "" */
    const char *plain_complex; /* multiply complex numbers without a check for NaN */
    const char *independent;   /* how to promise that arrays do not overlap; NULL in Fortran */
    const char *fast_index;    /* the array index that is contiguous in memory */
} spellings;

spellings spellings_for(const toolchain *built, isa_kind isa);

#endif
