/* The DWARF expressions that call-frame rules may hold (DWARF 5, sections 2.5 and 6.4.2). */
#ifndef LOOPSCOPE_UNWIND_EXPRESSION_H
#define LOOPSCOPE_UNWIND_EXPRESSION_H

#include "base/bytes.h"
#include "unwind/unwind.h"

typedef struct {
    isa_kind isa;
    const unwind_frame *frame;
    const unwind_memory *memory;
    const uint64_t *cfa; /* starts the stack; NULL in the expression that gives it */
} expression_inputs;

/* UNWIND_STEPPED when there is a result. The depth and the number of operations are limited. */
unwind_outcome expression_evaluate(byte_reader code, const expression_inputs *inputs,
                                   uint64_t *result);

#endif
