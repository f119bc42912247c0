/* Copies sampled binaries into the experiment, on a thread of its own: while a large library goes
 * to a slow disk, the sample buffers must still be emptied. */
#ifndef LOOPSCOPE_COLLECT_KEEPER_H
#define LOOPSCOPE_COLLECT_KEEPER_H

#include <stdint.h>

#include "base/error.h"

typedef struct keeper keeper;

/* The ranks of a `job` share the work. */
keeper *keeper_new(const char *directory, uint64_t job);

/* `fd` stays the caller's. */
void keeper_add(keeper *copies, int fd, const char *identity, const char *original_path);

/* Waits for the copies, tries the failed ones once more, and frees the keeper. Fills `err` with the
 * first that is still missing. */
bool keeper_finish(keeper *copies, error *err);

#endif
