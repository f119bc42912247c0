/* How to read the loops around each instruction that samples pass through. A function is analysed
 * once it has a few samples, within a budget of CPU time and of memory. */
#ifndef LOOPSCOPE_COLLECT_COUNTERS_SITE_PLANS_H
#define LOOPSCOPE_COLLECT_COUNTERS_SITE_PLANS_H

#include "collect/stacks/code_map.h"
#include "flow/induction/induction.h"

typedef struct {
    bool is_known;   /* else there may be any loops around it */
    bool is_awaited; /* it may yet be known */
    call_facts call;
    uint32_t first_gauge;
    uint32_t gauge_count;
} site_plan;

typedef struct site_plans site_plans;

site_plans *site_plans_new(module_table *modules);
void site_plans_free(site_plans *plans);

/* Call it before each sample. It adds to the budget, and may forget all earlier plans. */
void site_plans_start_sample(site_plans *plans);

site_plan site_plans_find(site_plans *plans, const code_map *code, code_place site, bool is_call);

/* Valid until the next search. */
const loop_gauge *site_plans_gauges(const site_plans *plans, const site_plan *plan);

/* Whether the module is an MPI library, below which only waiting is to be found. */
bool site_plans_is_mpi(site_plans *plans, uint32_t module);

/* Closes the files of all modules but those in `mapped`. */
void site_plans_release(site_plans *plans, const number_set *mapped);

#endif
