/* One `loopscope count`, from the checks before the launch to the end of the program. */
#ifndef LOOPSCOPE_COUNT_COUNTING_RUN_H
#define LOOPSCOPE_COUNT_COUNTING_RUN_H

#include "collect/recording.h"
#include "profile/profile.h"

typedef struct {
    text_list command;
    text_list loops; /* ids; with none, the `top` leading ones */
    size_t top;
    bool is_quiet;
    /* Starts `rank_command`, then `--job TOKEN -- COMMAND`. Empty to count here. */
    text_list launcher;
    text_list rank_command;
    uint64_t job; /* that token, in a rank; else 0 */
} counting_options;

/* As recording_run(). Only the statuses of the result are set. */
recording_result counting_run(const profile *loaded, const counting_options *options, error *err);

#endif
