/* Reviewed loops, of a run or of a binary alone, with what a report says beside the review. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_SELECTION_H
#define LOOPSCOPE_REPORT_EXPLAIN_SELECTION_H

#include "analysis/review.h"
#include "profile/tally.h"
#include "report/roofline/run_limits.h"
#include "report/view.h"

typedef struct {
    const text_list *functions; /* names; NULL or empty for any */
    const text_list *loops;     /* ids; likewise */
    const char *cpu;            /* as --cpu; or NULL */
    const char *mca_path;       /* or NULL */
    size_t most_modelled;       /* of the leading loops */
    /* For a binary alone: parts of names. The second also takes the code outside the loops. */
    const text_list *matches;
    const text_list *bodies;
} selection_options;

typedef struct {
    loop_review *review;
    const profile_loop *siblings; /* the loops of its function; without a run, only their ids */
    const char *function;
    const char *module;
    const char *module_id;
    source_finder *sources;
    tally_row sums;  /* zeros without a run */
    double work_s;   /* the part of its self time that is not spent for MPI, OpenMP or locks */
    bool is_foreign; /* part of a library that the user does not maintain */
} chosen_loop;

/* A function's code outside its loops. */
typedef struct {
    const reviewed_function *reviewed;
    function_label label;
    const char *module;
    loop_body rest;
} chosen_body;

typedef struct {
    review *batch;
    ARRAY(chosen_loop) loops;
    ARRAY(chosen_body) bodies;
    const group *whole; /* NULL without a run */
    run_limits limits;  /* of that run */
    bool is_filtered;
    error count_fault; /* why a counting run, or a part of it, is not used; or empty */
    /* Private. */
    size_t modelled;
    ARRAY(profile_loop *) own_ids;
    text_pool texts;
} selection;

/* The sampled loops by self time. Both return false, after filling `err`, when a name or an id
 * selects nothing. Call selection_free() in either case. */
bool selection_of_run(const view_inputs *inputs, const group *whole,
                      const selection_options *options, selection *chosen, error *err);

/* The loops of the named functions, by address. Only the module's code, loops, sources, name and
 * identity are read. */
bool selection_of_binary(profile_module *module, const selection_options *options,
                         selection *chosen, error *err);

void selection_free(selection *chosen);

static inline const char *chosen_loop_id(const chosen_loop *loop)
{
    return loop->siblings[loop->review->loop].id;
}

/* Whether it mostly runs for MPI, OpenMP or a lock. */
static inline bool chosen_loop_is_waiting(const chosen_loop *loop)
{
    return loop->work_s < loop->sums.self_s / 2;
}

#endif
