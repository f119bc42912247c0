/* Makes the runs of any study, and saves it after each. A run that an earlier attempt finished is
 * given back instead of being made again, so a plan resumes by starting over. */
#ifndef LOOPSCOPE_STUDY_RUNNER_H
#define LOOPSCOPE_STUDY_RUNNER_H

#include "study/job.h"
#include "study/plan.h"

typedef struct {
    const study_plan *plan;
    study *saved;
    size_t planned_runs; /* for the progress lines; 0 when unknown */
    /* Why the study cannot go on: a signal, or `fault`, with a status if the program is at fault.
     */
    int interruption;
    error fault;
    int launch_status;
    /* Private. */
    int lock;
    uint64_t last_saved_ns;
} runner;

/* On failure `fault` is filled. Call runner_close() in either case. */
bool runner_open(runner *self, const study_plan *plan);
void runner_close(runner *self);

static inline bool runner_has_stopped(const runner *self)
{
    return self->interruption || self->fault.message;
}

__attribute__((format(printf, 2, 3))) void runner_say(const runner *self, const char *format, ...);

/* Over all attempts. */
double runner_spent_s(const runner *self);

void runner_save(runner *self);

/* The number of the configuration of that name, which is added if it is new. */
uint32_t runner_configure(runner *self, const study_configuration *wanted);

/* False if the study has stopped. */
bool runner_do_job(runner *self, const job_options *options, job_result *result);

/* Runs that are not kept, once in a study. */
void runner_warm_up(runner *self, const run_setup *setup, uint64_t timeout_ns);

typedef struct {
    uint32_t configuration;
    const run_setup *setup;
    bool confirms;
    size_t ordinal; /* among the configuration's runs with the same `confirms` */
    uint64_t timeout_ns;
    /* May change the status, note and metric of a new run before it is saved. Or NULL. */
    void (*judge)(void *context, size_t number, bool timed_out, study_run *run);
    void *context;
} run_request;

/* The number of that run if it was made before; else NO_INDEX. */
uint32_t runner_find(const runner *self, const run_request *request);

/* The number of the run; NO_INDEX if the study has stopped. */
uint32_t runner_run(runner *self, const run_request *request);

#endif
