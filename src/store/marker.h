/* The file DIR/experiment. It makes a directory an experiment, and names the one run whose
 * streams count: a stream of any other run is ignored, so two runs can never mix. */
#ifndef LOOPSCOPE_STORE_MARKER_H
#define LOOPSCOPE_STORE_MARKER_H

#include <stdbool.h>
#include <stdint.h>

/* Temporary files in an experiment start with this. */
#define TEMPORARY_PREFIX ".loopscope-"

typedef struct {
    uint64_t format;
    uint64_t job;
    uint64_t generation; /* counts the runs to which a launcher gave the same job token */
    uint64_t created_unix_ns;
} marker;

/* False, with the cause in errno, when there is none: EINVAL if the file is something else. */
bool marker_read(const char *directory, marker *found);

/* Whether this user's recorder made this very file. The experiment is then no copy from elsewhere,
 * and a report may add to it the local files that it names. */
bool marker_is_original(const char *directory);

/* Atomic. Unless `overwrite` is set it fails with EEXIST when there is one. */
bool marker_write(const char *directory, const marker *written, bool overwrite);

void marker_remove(const char *directory);
bool marker_same_run(const marker *a, const marker *b);

/* What the names of the run's streams start with, as a new string. */
char *marker_stream_prefix(const marker *run);

#endif
