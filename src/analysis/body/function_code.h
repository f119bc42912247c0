/* A function as the review of its loops sees it: graph, operations, and time by instruction. */
#ifndef LOOPSCOPE_ANALYSIS_BODY_FUNCTION_CODE_H
#define LOOPSCOPE_ANALYSIS_BODY_FUNCTION_CODE_H

#include "flow/function_flow.h"
#include "flow/function_loops.h"
#include "flow/tracer.h"
#include "isa/operation.h"

typedef struct {
    double samples;
    double callee_samples; /* below a call */
    double instructions;   /* by that event */
    double instruction_samples;
    bool is_counted;   /* by a counting run */
    double executions; /* in that run, by all threads, scaled to the ranks that were chosen */
} instruction_time;

/* In a counting run, like `executions`. NAN where the counts do not settle it. */
typedef struct {
    double iterations; /* executions of its header */
    double entries;
} counted_loop;

/* Instructions are named by their index in the listing. */
typedef struct {
    binary *module;
    const function_loops *loops;
    function_flow flow;
    uint32_t sve_bits;
    instruction_time *times;     /* zeros until the owner fills them */
    text_list texts;             /* likewise empty; aarch64 needs one for each instruction */
    counted_loop *counted_loops; /* by loop; NULL unless the function was counted */
    tracer definitions;
} function_code;

function_code *function_code_new(binary *module, const binary_function *function,
                                 const function_loops *loops, no_return_cache *cache,
                                 uint32_t sve_bits);
void function_code_free(function_code *code);

static inline const instruction *function_code_at(const function_code *code, uint32_t index)
{
    return &code->flow.graph.code.items[index];
}

operation_source function_code_source(const function_code *code, uint32_t index);
operation function_code_operation(const function_code *code, uint32_t index);

/* The symbol or name of what a call leads to; NULL for one through a pointer. */
const char *function_code_callee(const function_code *code, uint32_t index);

/* The instruction's place in the user's own source: inlined system headers are passed over.
 * All zeros when unknown. */
source_frame function_code_place(const function_code *code, uint32_t index);

/* Appends the instructions of a loop outside its nested loops, by address. */
void function_code_list_own(const function_code *code, uint32_t loop, index_list *indexes);

#endif
