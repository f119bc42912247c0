/* What is known about MPI launchers and batch systems. */
#ifndef LOOPSCOPE_MACHINE_LAUNCHER_H
#define LOOPSCOPE_MACHINE_LAUNCHER_H

#include <sys/types.h>

#include "base/text.h"
#include "store/record.h"

/* The place of the process `pid`, whose environment is `variables`, or NO_JOB_PLACE. */
job_place launcher_find_place(char *const *variables, pid_t pid);

/* Shells and Open MPI put the command that they start in its environment. Where that is `us`,
 * this puts `command` there, as it would be had they started it directly. */
void launcher_hide_us(const char *us, const text_list *command);

/* A descriptor whose closing makes the launcher end the job, or -1. */
int launcher_lifeline_fd(void);

typedef enum {
    PROGRAM_ORDINARY,
    PROGRAM_WRAPPER,         /* a shell, a launcher's daemon, `time`: it only starts others */
    PROGRAM_LAUNCHER,        /* starts ranks, on this node as its own descendants */
    PROGRAM_REMOTE_LAUNCHER, /* has a daemon start them, even on this node */
} program_role;

program_role launcher_role_of(const char *program_path);

/* Whether `word`, on this launcher's command line, may be an option whose value comes next. */
bool launcher_may_take_value(const char *program_path, const char *word);

/* Whether a library of this path is an MPI implementation. */
bool launcher_is_mpi_library(const char *path);

#endif
