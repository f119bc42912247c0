/* A real `loopscope record` of a short spin. It meets every barrier that a user's run would, and
 * whatever befalls it, the doctor lives on. */
#ifndef LOOPSCOPE_CLI_DOCTOR_TRIAL_H
#define LOOPSCOPE_CLI_DOCTOR_TRIAL_H

#include "base/text.h"

/* The program of a trial. Where there is none, a hidden option makes `doctor` spin in its place;
 * but the ptrace engine leaves alone a program that has a tracer in it. */
#define TRIAL_SHELL "/bin/sh"
#define TRIAL_SPIN_OPTION "--spin"

typedef struct {
    bool has_started;
    bool lacks_folder; /* one of the reasons for not having done so */
    /* NULL if it ended well and took samples; else why not, in the words of `record` where it had
     * some. Only without a failure are the rest set. */
    char *failure;
    uint64_t samples;
    char *engine;
    bool samples_kernel;
    text_list events;    /* that were counted */
    char *event_refusal; /* why the first of the others was not; or NULL */
    size_t ranks;
    size_t nodes;
    bool lacks_ranks;
} trial;

/* `options` are those of `record`, and end with NULL. The experiment goes to a temporary folder,
 * which is in the current directory if other nodes have to see it. Nothing is left behind. */
trial trial_run(const char *const *options, bool is_shared);
void trial_free(trial *done);

_Noreturn void trial_spin(void);

#endif
