/* Checks that a counting run is the recorded run over again, as far as that can be told. Each fills
 * `err` with the difference and the next step. */
#ifndef LOOPSCOPE_COUNT_LIKENESS_H
#define LOOPSCOPE_COUNT_LIKENESS_H

#include "count/follower.h"

/* Finds the recorder that had this place in its job. */
bool likeness_find_recorder(const profile *loaded, const job_place *place, size_t *recorder,
                            error *err);

/* Before the launch. */
bool likeness_check_command(const profile *loaded, size_t recorder, const count_plan *plan,
                            const text_list *command, error *err);

/* A difference that is only worth a warning. */
bool likeness_check_threads(const profile *loaded, size_t recorder, error *err);

/* After the run, which ended with this wait status. */
bool likeness_check_run(const profile *loaded, size_t recorder, const count_plan *plan,
                        const follower_findings *found, int status, error *err);

#endif
