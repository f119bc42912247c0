/* How each run of a request is started, with its placeholders filled in. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_LAUNCH_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_LAUNCH_H

#include "cli/maqao/language/request.h"

/* All that a translation may know of its surroundings. */
typedef struct {
    const char *directory; /* the current one, from the root */
    const char *threads;   /* OMP_NUM_THREADS, or NULL */
    bool (*is_program)(const char *path);
    bool (*is_directory)(const char *path);
    char *(*read_file)(const char *path, size_t limit, size_t *size); /* as file_read() */
} surroundings;

/* Plain strings are the request's. */
typedef struct {
    const char *name;
    const char *executable;
    const char *directory; /* from the root; NULL for the current one */
    text_list launcher;
    text_list command;
    text_list environment; /* NAME=VALUE */
    uint32_t ranks;        /* these two are 0 where only the run will tell */
    uint32_t threads;
} maqao_launch;

typedef ARRAY(maqao_launch) launch_list;

/* The request's own run, then each listed one. Call launches_free() in either case. */
bool launches_make(maqao_request *request, const surroundings *world, bool with_listed_runs,
                   launch_list *launches, error *err);
void launches_free(launch_list *launches);

/* `path` from the root, as a string of the request's. */
const char *launch_anchor(maqao_request *request, const surroundings *world, const char *path);

#endif
