#ifndef LOOPSCOPE_CLI_RECORD_H
#define LOOPSCOPE_CLI_RECORD_H

#include "cli/options.h"

/* Records as the words say, and ends as the program ended: it does not return after a signal.
 * The one process that closes the job calls `before_closing`, which may be NULL. */
int record_with(const syntax *rules, char *const *words,
                void (*before_closing)(const char *directory, bool is_quiet));

#endif
