#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_WORKERS = 8,
    /* However few the CPUs, these many can wait for a remote file system at once. */
    LEAST_STAGE_WORKERS = 4,
    MOST_AHEAD = 2 * MOST_WORKERS,
    /* What the main thread usually has. The default is less where the limit is lifted. */
    STACK_SIZE = 8 << 20,
};

typedef struct {
    pthread_t threads[MOST_WORKERS];
    size_t count;
} crew;

size_t parallel_workers(void)
{
    cpu_set_t allowed;
    bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return is_known && CPU_COUNT(&allowed) < MOST_WORKERS ? (size_t)CPU_COUNT(&allowed)
                                                          : MOST_WORKERS;
}

/* `workers` counts the caller. */
static crew crew_start(size_t workers, size_t jobs, void *(*work)(void *), void *context)
{
    crew helpers = {0};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (helpers.count + 1 < workers && helpers.count + 1 < jobs &&
           pthread_create(&helpers.threads[helpers.count], &attributes, work, context) == 0) {
        helpers.count++;
    }
    pthread_attr_destroy(&attributes);
    return helpers;
}

static void crew_join(crew *helpers)
{
    while (helpers->count > 0) {
        pthread_join(helpers->threads[--helpers->count], NULL);
    }
}

typedef struct {
    size_t count;
    parallel_job *job;
    void *context;
    atomic_size_t next;
} job_list;

static void *work_through(void *context)
{
    job_list *jobs = context;
    for (size_t i = jobs->next++; i < jobs->count; i = jobs->next++) {
        jobs->job(jobs->context, i);
    }
    return NULL;
}

void parallel_for(size_t count, parallel_job *job, void *context)
{
    job_list jobs = {count, job, context, 0};
    crew helpers = crew_start(parallel_workers(), count, work_through, &jobs);
    work_through(&jobs);
    crew_join(&helpers);
}

/* Job N has slot N % MOST_AHEAD from when it is started until it is taken. */
typedef struct {
    const parallel_stages *stages;
    void *context;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t has_room;
    pthread_cond_t has_result;
    size_t count;
    size_t started;
    size_t taken;
    struct {
        bool is_ready;
        void *prepared;
    } slots[MOST_AHEAD];
} pipeline;

/* With the lock held, which it lets go of meanwhile. False when no job can be started now. */
static bool prepare_next(pipeline *self)
{
    if (self->started >= self->count || self->started == self->taken + MOST_AHEAD) {
        return false;
    }
    size_t index = self->started++;
    pthread_mutex_unlock(&self->lock);
    void *prepared = self->stages->prepare(self->context, index);
    pthread_mutex_lock(&self->lock);
    self->slots[index % MOST_AHEAD].prepared = prepared;
    self->slots[index % MOST_AHEAD].is_ready = true;
    pthread_cond_signal(&self->has_result);
    return true;
}

static void *keep_preparing(void *context)
{
    pipeline *self = context;
    pthread_mutex_lock(&self->lock);
    while (self->started < self->count) {
        if (!prepare_next(self)) {
            pthread_cond_wait(&self->has_room, &self->lock);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void *take_next(pipeline *self)
{
    pthread_mutex_lock(&self->lock);
    size_t slot = self->taken % MOST_AHEAD;
    while (!self->slots[slot].is_ready) {
        if (!prepare_next(self)) {
            pthread_cond_wait(&self->has_result, &self->lock);
        }
    }
    void *prepared = self->slots[slot].prepared;
    self->slots[slot].is_ready = false;
    self->taken++;
    pthread_cond_signal(&self->has_room);
    pthread_mutex_unlock(&self->lock);
    return prepared;
}

bool parallel_pipeline(size_t count, const parallel_stages *stages, void *context)
{
    pipeline self = {.stages = stages,
                     .context = context,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .has_room = PTHREAD_COND_INITIALIZER,
                     .has_result = PTHREAD_COND_INITIALIZER,
                     .count = count};
    size_t workers = parallel_workers();
    crew helpers = crew_start(workers > LEAST_STAGE_WORKERS ? workers : LEAST_STAGE_WORKERS, count,
                              keep_preparing, &self);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < count; i++) {
        goes_on = stages->finish(context, i, take_next(&self));
    }
    pthread_mutex_lock(&self.lock);
    self.count = 0;
    pthread_cond_broadcast(&self.has_room);
    pthread_mutex_unlock(&self.lock);
    crew_join(&helpers);
    for (size_t i = self.taken; i < self.started; i++) {
        stages->discard(self.slots[i % MOST_AHEAD].prepared);
    }
    return goes_on;
}
