/* The pieces of advice, and what they share. Private to advice. */
#ifndef LOOPSCOPE_ANALYSIS_ADVICE_RULES_H
#define LOOPSCOPE_ANALYSIS_ADVICE_RULES_H

#include "analysis/advice/advice.h"
#include "analysis/advice/spellings.h"
#include "analysis/traits.h"

typedef struct {
    const loop_review *loop;
    const loop_body *body;
    const loop_body *main; /* the main version of its source loop */
    const toolchain *built;
    spellings say;
    double samples; /* as advice_base_samples(); 0 when too few to argue from */
} subject;

/* Fills all but `code`, and returns true, if the advice applies. */
typedef bool advice_rule(const subject *about, advice *item);

advice_rule advise_on_flags, advise_on_unoptimised_code;
advice_rule advise_on_remainder, advise_on_unused_version;
advice_rule advise_on_scalar_code, advise_on_reduction, advise_on_width, advise_on_chain;
advice_rule advise_on_fma, advise_on_divides, advise_on_math_calls, advise_on_conversions;
advice_rule advise_on_indirect_access, advise_on_strides, advise_on_spills, advise_on_atomics;
advice_rule advise_on_branches, advise_on_calls;
advice_rule advise_on_bandwidth, advise_on_cache, advise_on_trip_count;

/* The line of a step, or that of the loop for NULL or a step with no line. */
source_position subject_position(const subject *about, const body_step *step);

/* The census's share of the samples or, without enough, its share of the instructions when each of
 * its own counts `weight` times. */
double subject_share(const subject *about, step_census census, double weight);

/* Adds how many of the samples wait for those steps, if that is known and notable. */
void subject_cite_samples(const subject *about, step_census census, char **evidence);

/* The share of the time that full-width vector code would save, at a guess when there is no model.
 */
double subject_vector_stake(const subject *about);

/* Whether something that no flag or directive removes stands in the way of vector code. */
bool subject_resists_vectors(const subject *about);

/* "1 divide", "2 divides": a new string. */
char *advice_count(uint32_t count, const char *noun);

#endif
