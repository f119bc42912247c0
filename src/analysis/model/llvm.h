/* LLVM's disassembler and cycle model, as optional subprocesses. Each call is one batch. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_LLVM_H
#define LOOPSCOPE_ANALYSIS_MODEL_LLVM_H

#include "base/error.h"
#include "base/text.h"
#include "isa/instruction.h"

typedef struct llvm_tools llvm_tools;

/* Never NULL, and runs nothing yet. `mca_path` is the user's choice, or NULL for
 * LOOPSCOPE_LLVM_MCA and then PATH. */
llvm_tools *llvm_tools_new(const char *mca_path);
void llvm_tools_free(llvm_tools *tools);

/* Such as "llvm-mca 19.1.7", once a model has run; else NULL. */
const char *llvm_tools_version(const llvm_tools *tools);

/* The bytes of exactly one instruction. */
typedef struct {
    const uint8_t *code;
    uint8_t length;
    /* For the model: stand in the packed form of this width for it, if there is one. Or 0. */
    uint16_t widen_to_bits;
} llvm_instruction;

/* Appends one item for each instruction: its text, with single spaces and no comment, or NULL where
 * LLVM does not know it. On failure `err` says what is missing and how to get it. */
bool llvm_disassemble(llvm_tools *tools, isa_kind isa, const llvm_instruction *instructions,
                      size_t count, text_list *texts, error *err);

typedef enum {
    BOTTLENECK_LATENCY, /* a chain of results, from one iteration to the next */
    BOTTLENECK_FRONT_END,
    BOTTLENECK_DIVIDER,
    BOTTLENECK_VECTOR_UNITS, /* floating-point and vector arithmetic, shuffles */
    BOTTLENECK_INTEGER_UNITS,
    BOTTLENECK_LOADS,
    BOTTLENECK_STORES,
    BOTTLENECK_WINDOW, /* nothing is saturated: iterations overlap too little to hide latencies */
} bottleneck;

/* The body of an endless loop, with branches anywhere in it and no calls. The instructions should
 * point into the mapped binary: their places tell which branches are taken, and whether this is a
 * loop as it stands there. */
typedef struct {
    const llvm_instruction *instructions;
    size_t count;
    /* The results. */
    bool is_modelled; /* false if it was too long or all skipped, or time ran out */
    double cycles;    /* an iteration, in the steady state, with all data in L1 */
    /* A limit in `cycles` that only a loop as it stands can show: a chain through memory, or the
     * cache lines of its code. A variant that just leaves instructions out keeps it. Or 0. */
    double floor_cycles;
    bottleneck limit;
    size_t skipped; /* instructions that LLVM, or its model of this CPU, does not know */
} model_job;

/* Fills the results; earlier jobs matter more. Fails, with cause and remedy in `err`, if the tools
 * are missing or too old, or do not know `cpu`: another CPU is never modelled in its place. */
bool llvm_model(llvm_tools *tools, isa_kind isa, const char *cpu, model_job *jobs, size_t count,
                error *err);

#endif
