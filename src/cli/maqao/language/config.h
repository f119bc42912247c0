/* The nested parts of a request: its JSON configuration, and the tables that options hold. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_CONFIG_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_CONFIG_H

#include "cli/maqao/language/launch.h"

/* Adds the keys of --multiruns-params and the like, then those of the file that -c names. */
bool config_read(maqao_request *request, const surroundings *world, error *err);

#endif
