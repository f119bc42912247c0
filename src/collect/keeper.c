#include "collect/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "store/experiment.h"

typedef struct {
    int fd;
    char *path;
    char *original_path;
} copy_job;

struct keeper {
    const char *directory;
    uint64_t job;
    pthread_t thread;
    bool has_thread;
    ARRAY(copy_job) failed; /* the copying thread's, until it is joined */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ARRAY(copy_job) jobs;
    bool is_closing;
};

keeper *keeper_new(const char *directory, uint64_t job)
{
    keeper *copies = memory_new(1, sizeof *copies);
    copies->directory = directory;
    copies->job = job;
    pthread_mutex_init(&copies->lock, NULL);
    pthread_cond_init(&copies->changed, NULL);
    return copies;
}

static bool take_job(keeper *copies, copy_job *job)
{
    pthread_mutex_lock(&copies->lock);
    while (copies->jobs.count == 0 && !copies->is_closing) {
        pthread_cond_wait(&copies->changed, &copies->lock);
    }
    bool found = copies->jobs.count > 0;
    if (found) {
        *job = copies->jobs.items[--copies->jobs.count];
    }
    pthread_mutex_unlock(&copies->lock);
    return found;
}

/* The program's results may go to the same disk, so a copy takes at most half the room. */
static bool has_room(const keeper *copies, int fd)
{
    struct stat file;
    struct statvfs disk;
    return fstat(fd, &file) != 0 || statvfs(copies->directory, &disk) != 0 || disk.f_blocks == 0 ||
           (uint64_t)file.st_size <= (uint64_t)disk.f_bavail * disk.f_frsize / 2;
}

/* Leaves the cause of a failure in errno. */
static bool copy(const keeper *copies, const copy_job *job)
{
    if (access(job->path, F_OK) == 0) {
        return true;
    }
    if (job->fd < 0 || !has_room(copies, job->fd)) {
        errno = job->fd < 0 ? EMFILE : ENOSPC;
        return false;
    }
    return experiment_keep_file(job->fd, job->path, copies->job);
}

static void free_job(const copy_job *job)
{
    if (job->fd >= 0) {
        close(job->fd);
    }
    free(job->path);
    free(job->original_path);
}

static void *copy_all(void *argument)
{
    keeper *copies = argument;
    for (copy_job job; take_job(copies, &job);) {
        if (copy(copies, &job)) {
            free_job(&job);
        } else {
            ARRAY_PUSH(&copies->failed, job);
        }
    }
    return NULL;
}

void keeper_add(keeper *copies, int fd, const char *identity, const char *original_path)
{
    char *path = experiment_module_path(copies->directory, identity);
    if (!path) {
        return;
    }
    copy_job job = {fcntl(fd, F_DUPFD_CLOEXEC, 0), path, text_copy(original_path)};
    pthread_mutex_lock(&copies->lock);
    ARRAY_PUSH(&copies->jobs, job);
    pthread_cond_signal(&copies->changed);
    pthread_mutex_unlock(&copies->lock);
    if (!copies->has_thread) {
        copies->has_thread = pthread_create(&copies->thread, NULL, copy_all, copies) == 0;
    }
}

static bool retry_failed(keeper *copies, error *err)
{
    bool kept = true;
    for (size_t i = 0; i < copies->failed.count; i++) {
        const copy_job *job = &copies->failed.items[i];
        if (!copy(copies, job) && kept) {
            kept = error_set_errno(err, "cannot keep a copy of %s in %s", job->original_path,
                                   copies->directory);
        }
        free_job(job);
    }
    ARRAY_FREE(&copies->failed);
    return kept;
}

bool keeper_finish(keeper *copies, error *err)
{
    pthread_mutex_lock(&copies->lock);
    copies->is_closing = true;
    pthread_cond_signal(&copies->changed);
    pthread_mutex_unlock(&copies->lock);
    if (copies->has_thread) {
        pthread_join(copies->thread, NULL);
    } else {
        copy_all(copies);
    }
    bool kept = retry_failed(copies, err);
    ARRAY_FREE(&copies->jobs);
    pthread_cond_destroy(&copies->changed);
    pthread_mutex_destroy(&copies->lock);
    free(copies);
    return kept;
}
