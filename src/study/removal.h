/* Removes what loopscope wrote, file by file, so that whatever else is in those folders stays. */
#ifndef LOOPSCOPE_STUDY_REMOVAL_H
#define LOOPSCOPE_STUDY_REMOVAL_H

#include "store/study.h"

/* The experiment's data, with its marker and its folder unless other files are there. */
void removal_of_run(const char *path);

/* The warm-up's run and output. */
void removal_of_warm_up(const char *directory);

/* These two leave the directory itself. */
void removal_of_experiment(const char *directory);
void removal_of_study(const study *saved);

#endif
