/* Finds what an experiment directory holds. Paths come back as new strings. */
#ifndef LOOPSCOPE_STORE_EXPERIMENT_H
#define LOOPSCOPE_STORE_EXPERIMENT_H

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"
#include "store/marker.h"

/* Appends the paths of the run's streams, of which there may be none yet.
 * Fails when `directory` is no experiment, or one of a newer format. */
bool experiment_list_streams(const char *directory, text_list *paths, error *err);

/* Whether it is a directory that holds nothing, or only temporary files of ours. */
bool experiment_is_unstarted(const char *directory);

/* Fails if a folder into which a recorder would write is a link. `node` is that of its node, or
 * NULL. */
bool experiment_check_folders(const char *directory, const char *node, error *err);

/* Fails if the path leads through a link, or to a FIFO or a device, that is part of an experiment
 * or a study: its sender would choose what is written. */
bool experiment_check_output(const char *path, error *err);

/* The most recently created experiment or study in the current directory, or NULL. */
char *experiment_find_newest(error *err);

/* Where the copy of a binary, and of its debug file, belongs.
 * NULL for an identity that is not plain enough to be a file name. */
char *experiment_module_path(const char *directory, const char *identity);
char *experiment_debug_path(const char *directory, const char *identity);

/* Where the page of an experiment or a study belongs. */
char *experiment_report_path(const char *directory);

/* Where MAQAO's users look for a copy of it: each folder in there may have one, by this name. */
#define REPORT_COPIES "RESULTS"
#define REPORT_COPY "index.html"

/* Deletes that page and its copies, which must not outlive their run. A file that we did not write
 * stays. */
void experiment_drop_report(const char *directory);
char *experiment_shared_debug_path(const char *directory, const char *identity);
/* Likewise of a source file, by the path that the binary has for it. */
char *experiment_source_path(const char *directory, const char *identity, const char *source);

/* Whether one of those paths is a file of the experiment's own, and no link to another. */
bool experiment_holds(const char *path);

/* How much more source the experiment takes, and what a file of this size counts for. */
uint64_t experiment_source_room(const char *directory);
uint64_t experiment_source_cost(uint64_t size);

/* Copies the file open on `fd` to one of those paths, atomically, unless it is there already.
 * Of all callers with the same `team`, only the first copies. Leaves any failure in errno. */
bool experiment_keep_file(int fd, const char *path, uint64_t team);

/* Likewise for content that came from a file with this mode. */
bool experiment_keep_bytes(const void *data, size_t size, mode_t mode, const char *path);

/* Deletes what earlier runs left behind. Call it only once no recorder of `run` is writing. */
void experiment_sweep(const char *directory, const marker *run);

#endif
