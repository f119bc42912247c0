#ifndef LOOPSCOPE_CLI_RECORD_H
#define LOOPSCOPE_CLI_RECORD_H

#include "cli/study_settings.h"

/* Records as the words say, and ends as the program ended: it does not return after a signal.
 * The one process that closes the job calls `before_closing`, which may be NULL. */
int record_with(const syntax *rules, char *const *words,
                void (*before_closing)(const char *directory, bool is_quiet));

/* Its steps, for one run. The first prints what goes wrong. The second takes the words after
 * `loopscope` of each command that it suggests. The last is the one that may not return. */
recording_result record_once(const syntax *rules, study_settings *settings);
void record_print_closing(const char *directory, const text_list *commands);
int record_end(const recording_result *result);

/* What `run` adds: the summary on standard error, and the page. */
void run_summarise(const char *directory, bool is_quiet);

#endif
