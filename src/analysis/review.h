/* Reviews loops in one batch: their facts, a cycle model, the gains to be had, and advice. */
#ifndef LOOPSCOPE_ANALYSIS_REVIEW_H
#define LOOPSCOPE_ANALYSIS_REVIEW_H

#include "analysis/body/loop_body.h"
#include "analysis/model/llvm.h"
#include "analysis/rates/evidence.h"
#include "analysis/rates/loop_rate.h"
#include "analysis/roofline/bound.h"
#include "analysis/toolchain.h"
#include "machine/cpu.h"

typedef struct {
    const char *cpu; /* NULL when there is no model. `note` then says why */
    const char *note;
    double cycles;
    bottleneck limit;
    bool assumes_predicted_branches;
    bool misses_memory_chain;
    /* How many times faster the loop could be; 0 when there is no estimate. */
    double gain_vectorised;
    double gain_without_integers;
} loop_model;

typedef struct {
    const char *code;
    char *headline; /* the action, in a few words */
    char *evidence;
    char *remedy;
    source_position position;
    bool changes_rounding;
    bool is_blocked; /* other changes must come first */
    /* A rough share of the loop's time, with its callees, that is at stake. It only sets the order.
     */
    double stake;
} advice;

typedef ARRAY(advice) advice_list;

typedef struct {
    function_code *code;
    toolchain built;
    loop_body *bodies;       /* one for each of its loops, once the review has run */
    loop_rate *rates;        /* likewise */
    rate_evidence *evidence; /* one for each of its loops, for the caller to fill */
} reviewed_function;

typedef struct {
    reviewed_function *function;
    uint32_t loop;
    bool wants_model;
    bool wants_advice;
    double threads; /* of the whole run that run it at once; or 0 */
    /* The results. */
    const loop_body *body;
    cpu_kind cpu; /* that which the advice is for */
    loop_model model;
    loop_rate measured;
    loop_bound bound;
    advice_list advice; /* the most valuable first */
} loop_review;

typedef struct {
    cpu_kind cpu;         /* it counts only for code of its own instruction set */
    bool is_cpu_chosen;   /* by the user, so that no other may stand in */
    const char *mca_path; /* or NULL */
    /* For the verdicts on a run: the name of its own CPU, or NULL; and its limits. */
    const char *run_cpu;
    bound_machine machine;
    double sample_ns; /* the time that a sample stands for; 0 without a run */
} review_options;

typedef struct {
    review_options options;
    ARRAY(reviewed_function *) functions;
    ARRAY(loop_review *) loops; /* in the order of the requests, which is that of importance */
    /* Why aarch64 code could not be read, and why the model could not run; or empty. */
    error decoding_fault;
    error model_fault;
    llvm_tools *tools;
    /* Private. */
    index_map function_by_object;
    ARRAY(no_return_cache) caches;
    index_map cache_by_module;
} review;

review *review_new(const review_options *options);
void review_free(review *batch);

/* Asks for a function's code and the facts of its loops, with no model and no advice. */
reviewed_function *review_add_function(review *batch, binary *module,
                                       const binary_function *function, const function_loops *loops,
                                       uint32_t sve_bits);

/* Asks for a loop of `loops`. The caller may set its wishes and the function's times. */
loop_review *review_add(review *batch, binary *module, const binary_function *function,
                        const function_loops *loops, uint32_t loop, uint32_t sve_bits);

/* The function, if one of its loops was asked for; else NULL. */
reviewed_function *review_find(const review *batch, const binary_function *function);

/* Call it once, after all requests. */
void review_run(review *batch);

#endif
