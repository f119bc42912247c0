/* A build or a run: a process group whose output goes to files. A timeout, a signal to us or our
 * death ends it with all its descendants. */
#ifndef LOOPSCOPE_STUDY_JOB_H
#define LOOPSCOPE_STUDY_JOB_H

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const text_list *command;
    const text_list *environment; /* NAME=VALUE, over ours; of equal names the last counts */
    const char *output_path;
    const char *errors_path; /* NULL for the same file */
    /* Whether it reads our standard input from its start, if that is a file. Else it has none. */
    bool takes_input;
    uint64_t timeout_ns; /* 0 for none */
} job_options;

typedef struct {
    int exit_status; /* 128 + N after signal N */
    int signal;
    bool timed_out;
    int interruption; /* the signal that asked us to stop, or 0 */
} job_result;

/* False when it could not be started. No process that may outlive us keeps `lock` open. */
bool job_run(const job_options *options, int lock, job_result *result, error *err);

/* How it ended, such as "exited with status 1", as a new string. */
char *job_describe_end(const job_result *result, uint64_t timeout_ns);

/* The line of a log that best says what went wrong, as a new string; or NULL. */
char *job_find_complaint(const char *path);

#endif
