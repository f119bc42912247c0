/* One `loopscope record`, from the checks before the launch to the end of the program. */
#ifndef LOOPSCOPE_COLLECT_RECORDING_H
#define LOOPSCOPE_COLLECT_RECORDING_H

#include "collect/sampling.h"
#include "collect/supervisor.h"

typedef struct {
    text_list command;
    const char *directory; /* NULL for a new dated name */
    bool replace;
    sampling wanted;
    bool keeps_binaries;
    bool is_quiet;
    int spare_fd; /* a descriptor that stays open, unlike all others; or 0 */
    /* Starts `rank_command`, then `--job TOKEN -o DIRECTORY -- COMMAND`. Empty to record here. */
    text_list launcher;
    text_list rank_command;
    uint64_t job; /* that token, in a rank; else 0 */
} recording_options;

typedef struct {
    int failure_status; /* when the program did not start; else 0 */
    int wait_status;
    char *directory; /* the caller's to free */
    bool closes_job; /* every rank has finished, and this process is the one to say so */
} recording_result;

/* Fills `err` when there is a failure status. Afterwards all signals may be blocked, and standard
 * input and output closed. */
recording_result recording_run(const recording_options *options, error *err);

#endif
