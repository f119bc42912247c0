/* The YAML file of --config. Its keys are the command's options, `command` and `variants`. */
#ifndef LOOPSCOPE_CLI_STUDY_CONFIG_H
#define LOOPSCOPE_CLI_STUDY_CONFIG_H

#include "cli/study_settings.h"

/* Sets what the command line has not. */
bool study_config_read(const syntax *rules, study_settings *settings, error *err);

#endif
