/* Runs a program beside a companion process, and stays in between only to wait and to pass signals
 * on. A launcher aborts the job when its own child dies, so that child does nothing that can fail.
 * The program inherits everything as it was: descriptors, signal state, limits, group, terminal. */
#ifndef LOOPSCOPE_COLLECT_SUPERVISOR_H
#define LOOPSCOPE_COLLECT_SUPERVISOR_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* As `env` has them. */
enum { STATUS_NOT_LAUNCHED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

typedef struct {
    bool has_started;
    bool is_known; /* false when the supervisor was killed */
    int status;    /* as wait() gives it */
    uint64_t time_ns;
    uint64_t cpu_ns; /* with the children that it waited for */
} program_end;

/* Runs in the companion while the program waits before its exec. It must call
 * companion_say_ready() once. `channel` becomes readable when the program has ended. */
typedef void companion_work(void *context, pid_t program, int channel);

/* NULL lets the program start; a message calls the launch off. */
void companion_say_ready(int channel, const char *failure);
program_end companion_await_end(int channel);

typedef struct {
    const text_list *command;
    companion_work *work; /* or NULL */
    void *context;
    int companion_fd;            /* one more descriptor that the companion needs, or -1 */
    bool companion_reads_memory; /* of the program, which then gives it leave to */
    int spare_fd;                /* one that stays open for us; or 0 */
} supervisor_options;

typedef struct supervisor supervisor;

/* Returns once the program has made its exec. Else returns NULL, with one of the statuses above.
 * It closes our standard input and output, so that the program's pipes end when it closes them. */
supervisor *supervisor_start(const supervisor_options *options, int *failure_status, error *err);

pid_t supervisor_program(const supervisor *self);

/* Waits for the program, and tells the companion. */
program_end supervisor_wait(supervisor *self);

/* Waits for the companion and frees the supervisor. Signals stay blocked, since a launcher that is
 * ending the job must not cut the closing steps short. Returns the companion's wait status. */
int supervisor_finish(supervisor *self);

/* Fills `err` for a program that errno says cannot be run, and returns the status for it. */
int supervisor_explain_exec(const char *program, error *err);

#endif
