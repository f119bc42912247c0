/* The options of the commands that run a program: `record`, `run`, `scale` and `tune`. */
#ifndef LOOPSCOPE_CLI_STUDY_SETTINGS_H
#define LOOPSCOPE_CLI_STUDY_SETTINGS_H

#include "cli/record_options.h"
#include "cli/viewing.h"
#include "study/plan.h"

typedef struct {
    recording_options record; /* first, for RECORD_OPTIONS */
    study_plan plan;
    viewing shown;
    const char *config_path;
    text_list given; /* the names of the options that were set */
    text_pool texts; /* the values from the file */
} study_settings;

/* What every study takes beside RECORD_OPTIONS. */
extern const option STUDY_OPTIONS[];

option_setter study_settings_set_format, study_settings_set_top;

bool study_settings_count(const char *value, uint32_t least, uint32_t most, uint32_t *count,
                          error *err);

/* Reads the command line, and then what it leaves open from the file of --config. Prints the help,
 * or what is wrong. Call study_settings_free() in any case. */
options_outcome study_settings_read(const syntax *rules, study_kind kind, char *const *words,
                                    study_settings *settings);
void study_settings_free(study_settings *settings);

/* Moves into the plan what RECORD_OPTIONS have set. */
void study_settings_complete(study_settings *settings);

#endif
