/* Limits on disk: in the user's cache, and in experiments. Each of those is a folder with a file
 * for each type of CPU, which docs/format.md specifies. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_LIMITS_FILE_H
#define LOOPSCOPE_MACHINE_LIMITS_LIMITS_FILE_H

#include "machine/limits/machine_limits.h"

/* New strings. The first is NULL where the environment names no home. */
char *limits_cache_folder(void);
char *limits_experiment_folder(const char *directory);
char *limits_file_path(const char *folder, cpu_type type);

/* False unless the file is whole, plausible and of this very type. */
bool limits_cache_read(cpu_type type, machine_limits *limits);
bool limits_experiment_read(const char *directory, cpu_type type, machine_limits *limits);

/* Both are atomic, and leave the cause of a failure in errno. */
bool limits_cache_write(cpu_type type, const machine_limits *limits);
bool limits_experiment_write(const char *directory, cpu_type type, const machine_limits *limits);

/* Gives an experiment the cached limits of this node's CPU, if there are any. It is quiet about a
 * failure, since a report can still turn to the cache. `model` may be NULL. */
void limits_experiment_adopt(const char *directory, const char *model);

#endif
