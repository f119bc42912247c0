/* A job's instructions, in the form in which llvm-mca gets them. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_BODY_H
#define LOOPSCOPE_ANALYSIS_MODEL_BODY_H

#include "analysis/model/core.h"
#include "isa/operation.h"

typedef struct {
    const char *text;
    mca_costs costs;     /* of no instruction for a branch that is fused with the step before */
    operation work;      /* of the original instruction */
    uint16_t bits;       /* the width of its arithmetic, perhaps after widening */
    bool is_forced_copy; /* simulated with a latency of 1, where the CPU has none */
} model_step;

typedef struct {
    ARRAY(model_step) steps;
    size_t lines; /* the sum of the steps' instructions */
    size_t skipped;
    size_t taken_branches;
    size_t fetches; /* runs of instructions that end at a taken branch or with a cache line */
    /* It is a loop of the binary with nothing left out or widened, so a register that it does not
     * write keeps its value. */
    bool is_verbatim;
    bool is_ready; /* false if it is too long, or time ran out */
} model_body;

typedef struct {
    model_body *items;
    size_t count;
    text_pool texts;
} model_bodies;

/* Makes one for each job. Free the result either way. */
bool model_bodies_make(const llvm_tools *tools, const core_model *core, const model_job *jobs,
                       size_t count, uint64_t deadline_ns, model_bodies *bodies, error *err);
void model_bodies_free(model_bodies *bodies);

#endif
