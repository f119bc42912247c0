/* The directory of a study that is being run. */
#ifndef LOOPSCOPE_STUDY_FOLDER_H
#define LOOPSCOPE_STUDY_FOLDER_H

#include "study/plan.h"

/* Makes the study, or takes up an unfinished one of the same plan. `*lock` keeps a second runner
 * out until it is closed. Returns NULL and fills `err` on failure, having changed nothing. */
study *folder_open(const study_plan *plan, int *lock, error *err);

/* Removes what a study made, and the directory if that leaves it empty. */
void folder_discard(const study *saved);

/* Turns a study into an empty experiment, which a single run may then replace. */
bool folder_yield(const char *directory, error *err);

/* Makes the binaries that an experiment kept hard links to those of earlier runs. */
void folder_share_modules(const study *saved, const char *experiment);

#endif
