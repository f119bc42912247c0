#include "count/slabs.h"

#include <errno.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/text.h"

/* CPUs fetch cache lines in pairs. */
enum { SLAB_ALIGNMENT = 128 };

/* System V memory, since a process maps it by number: it needs no descriptor and no path. */
bool slabs_open(slabs *shared, size_t points, error *err)
{
    size_t size = (points * sizeof(uint64_t) / SLAB_ALIGNMENT + 1) * SLAB_ALIGNMENT;
    int id = shmget(IPC_PRIVATE, size * SLAB_COUNT, SHM_NORESERVE | 0600);
    void *words = id < 0 ? NULL : shmat(id, NULL, 0);
    int cause = errno;
    if (id >= 0) {
        shmctl(id, IPC_RMID, NULL);
    }
    *shared = (slabs){id, words, points, size};
    return (words && (intptr_t)words != -1) ||
           error_set(err,
                     "cannot get %zu MiB of System V shared memory for the counters: %s. Check "
                     "'ipcs -l' and 'ulimit -v', or lower --top",
                     (size * SLAB_COUNT >> 20) + 1, strerror(cause));
}

/* In another namespace our number would name other memory. */
static bool shares_namespace(pid_t tid)
{
    char *path = text_format("/proc/%d/ns/ipc", tid);
    struct stat ours;
    struct stat theirs;
    bool is_shared = stat("/proc/self/ns/ipc", &ours) != 0 ||
                     (stat(path, &theirs) == 0 && ours.st_ino == theirs.st_ino);
    free(path);
    return is_shared;
}

process_address slabs_attach(const slabs *shared, const registers *state, error *err)
{
    if (!shares_namespace(state->tid)) {
        error_set(err, "it is in another IPC namespace. Start loopscope inside the container");
        return 0;
    }
    int64_t result =
        remote_call(state, SYS_shmat, (uint64_t[CALL_ARGUMENT_COUNT]){(uint64_t)shared->id});
    if (result < 0) {
        error_set(err, "it cannot map the counters: %s. Check 'ulimit -v'", strerror((int)-result));
    }
    return result < 0 ? 0 : (process_address)result;
}

void slabs_harvest(slabs *shared, uint32_t slab, uint64_t *sums)
{
    uint64_t *words = &shared->words[slab * shared->slab_size / sizeof(uint64_t)];
    for (size_t i = 0; i < shared->points; i++) {
        sums[i] += words[i];
        words[i] = 0;
    }
}
