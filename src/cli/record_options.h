/* The options that `record` and `run` share. */
#ifndef LOOPSCOPE_CLI_RECORD_OPTIONS_H
#define LOOPSCOPE_CLI_RECORD_OPTIONS_H

#include "cli/options.h"
#include "collect/recording.h"

/* Their settings are a recording_options. */
extern const option RECORD_OPTIONS[];

recording_options record_options_default(void);

/* Fills `rank_command` with the `loopscope record` that gives a rank the same options. */
void record_options_pass_on(recording_options *options);

void record_options_free(recording_options *options);

#endif
