/* The builds of a search: each is built, run, checked and kept within the budget here. */
#ifndef LOOPSCOPE_STUDY_TUNE_CANDIDATES_H
#define LOOPSCOPE_STUDY_TUNE_CANDIDATES_H

#include "analysis/statistics.h"
#include "study/runner.h"
#include "study/tune/compilers.h"

typedef struct {
    uint32_t configuration;
    const compiler *tools;
    const char *flags;
    char *directory;
    run_setup setup;
    /* Of its runs in the search, those that this attempt has come to. A resumed search goes by
     * these alone, and so decides as it did before. */
    size_t runs_reached;
    bool is_dropped; /* too slow to be run again */
} candidate;

/* The first candidate is the baseline. */
typedef struct {
    runner *runs;
    ARRAY(candidate *) all;
    /* Private. */
    text_list expected;
    double overhead_s; /* what the latest run took beyond its wall time */
    text_pool texts;
} contest;

void contest_free(contest *self);

/* Adds a candidate, builds it, and runs it once, as far as the budget and its faults allow.
 * `variant` may be NULL. Flags that were entered before give that candidate again. */
candidate *contest_enter(contest *self, const compiler *tools, const char *flags,
                         const study_variant *variant);

/* Makes the candidate's run of that ordinal. False if it failed, or there is no time for it. A run
 * of the search leaves time for the confirmation. */
bool contest_run(contest *self, candidate *own, bool confirms, size_t ordinal);

static inline study_configuration *contest_entry(const contest *self, const candidate *own)
{
    return &self->runs->saved->configurations.items[own->configuration];
}

/* The median cost of its confirming runs; NAN with none. */
double contest_confirmed_cost(const contest *self, const candidate *own);

/* Of its costs in the search; NAN for a candidate that has none, or has failed. */
dispersion contest_costs(const contest *self, const candidate *own);

#endif
