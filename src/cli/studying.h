/* Carries a study out, for the commands that make one. */
#ifndef LOOPSCOPE_CLI_STUDYING_H
#define LOOPSCOPE_CLI_STUDYING_H

#include "cli/study_settings.h"

/* What is wrong with a completed plan of any kind, as a new string; or NULL. */
char *studying_find_fault(const study_plan *plan);

/* Runs the study and shows its view: on stdout, or for a `record` not at all and for a `run` on
 * stderr. Returns the exit status. A signal that interrupted it ends this process too. */
typedef enum { SHOW_NOTHING, SHOW_ON_STDERR, SHOW_ON_STDOUT } study_showing;
int studying_run(study_settings *settings, study_showing showing);

/* The whole of `scale` and `tune`. `prepare` completes the plan, or returns what is wrong with it
 * as a new string. */
int studying_command(const syntax *rules, study_kind kind, char *const *words,
                     char *(*prepare)(study_settings *settings));

#endif
