/* Shares numbered jobs among threads. The caller is one of them, so all jobs are done even where no
 * thread can be made. */
#ifndef LOOPSCOPE_BASE_PARALLEL_H
#define LOOPSCOPE_BASE_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

/* The CPUs that this process may use, but no more than is polite on a login node. */
size_t parallel_workers(void);

typedef void parallel_job(void *context, size_t index);

/* Jobs start in the order of their numbers. */
void parallel_for(size_t count, parallel_job *job, void *context);

typedef struct {
    /* On any thread, and at most a few jobs ahead of `finish`. It may wait for a file system. */
    void *(*prepare)(void *context, size_t index);
    /* On the caller's thread, in order. It takes over what was prepared. False ends the work. */
    bool (*finish)(void *context, size_t index, void *prepared);
    /* Frees what was prepared in vain. */
    void (*discard)(void *prepared);
} parallel_stages;

/* Whether every job was finished. */
bool parallel_pipeline(size_t count, const parallel_stages *stages, void *context);

#endif
