/* What a loop's code is like, wherever it lies: the evidence by which two builds' loops pair. */
#ifndef LOOPSCOPE_REPORT_STUDY_LIKENESS_H
#define LOOPSCOPE_REPORT_STUDY_LIKENESS_H

#include "flow/function_loops.h"
#include "isa/arithmetic.h"

typedef struct {
    uint64_t bytes;
    uint64_t pattern; /* a hash of the kinds of its instructions, in their order */
    /* Floating-point arithmetic by kind, a multiply-add as both. Calls are ARITHMETIC_NONE. */
    uint32_t mix[ARITHMETIC_OTHER + 1];
} code_portrait;

code_portrait likeness_portray(const binary *module, const function_loop *loop);

/* From 0 to 1. It goes by proportions, which unrolling and vectors leave as they are. */
double likeness_of_mix(const code_portrait *a, const code_portrait *b);

#endif
