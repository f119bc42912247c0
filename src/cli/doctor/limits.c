/* Resource limits. The recorder raises its own soft limits, so mostly the hard ones count. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/doctor/probes.h"
#include "cli/record_options.h"
#include "collect/engines/perf_setup.h"
#include "machine/proc.h"
#include "store/record.h"

enum {
    KIB = 1024,
    /* Beside those of the events: pipes, the stream, and binaries that are being copied. */
    SPARE_DESCRIPTORS = 64,
    LEAST_USEFUL_RISE = 32,
    AMPLE_DESCRIPTORS = 8192,
    AMPLE_PROCESSES = 4096,
    AMPLE_LOCKED_KIB = 64 << 10,
    LARGEST_TRIED_RING = 512 << 10,
    /* A run draws its rate from a few per cent around the one that is asked for. */
    RATE_MARGIN_PCT = 10,
};

typedef struct {
    unsigned resource;
    char flag;           /* of ulimit */
    const char *item;    /* of limits.conf and Docker */
    const char *service; /* of systemd */
    rlim_t unit;         /* of the first two, in bytes */
    rlim_t ample;        /* in that unit */
    int cause;           /* the errno at the limit */
    const char *sign;    /* or these words in a message */
} resource_limit;

static const resource_limit DESCRIPTORS = {RLIMIT_NOFILE,     'n',    "nofile",   "NOFILE", 1,
                                           AMPLE_DESCRIPTORS, EMFILE, "ulimit -n"};
static const resource_limit LOCKED_MEMORY = {RLIMIT_MEMLOCK,   'l', "memlock",  "MEMLOCK", KIB,
                                             AMPLE_LOCKED_KIB, 0,   "ulimit -l"};
static const resource_limit PROCESSES = {RLIMIT_NPROC,    'u',    "nproc",    "NPROC", 1,
                                         AMPLE_PROCESSES, EAGAIN, "ulimit -u"};
static const resource_limit FILE_SIZE = {RLIMIT_FSIZE, 'f',           "fsize", "FSIZE",
                                         KIB,          RLIM_INFINITY, EFBIG,   "File size limit"};

static struct rlimit read_limit(const resource_limit *kind)
{
    struct rlimit limit = {0};
    getrlimit(kind->resource, &limit);
    return limit;
}

static char *spell(rlim_t value, rlim_t unit)
{
    return value == RLIM_INFINITY ? text_copy("unlimited")
                                  : text_format("%ju", (uintmax_t)(value / unit));
}

static void add_remedy(finding *found, const resource_limit *kind, bool is_soft)
{
    found->code = "limits";
    found->owner = is_soft ? BY_YOU : BY_ADMINISTRATOR;
    if (is_soft) {
        char *hard = spell(read_limit(kind).rlim_max, kind->unit);
        found->remedy =
            text_format("In the same shell, first run 'ulimit -S -%c %s'", kind->flag, hard);
        free(hard);
        return;
    }
    char *ample = spell(kind->ample, 1);
    found->remedy = text_format(
        "Raise the hard limit of 'ulimit -%c' to %s: %s in /etc/security/limits.conf, Limit%s of "
        "the batch daemon, or Docker's --ulimit. If your own script lowers it, remove that line",
        kind->flag, ample, kind->item, kind->service);
    free(ample);
}

static bool tells_of(const char *failure, const resource_limit *kind)
{
    return failure &&
           (strstr(failure, kind->sign) || (kind->cause && strstr(failure, strerror(kind->cause))));
}

bool limits_add_remedy(finding *found, const char *failure)
{
    static const resource_limit *const KINDS[] = {&DESCRIPTORS, &LOCKED_MEMORY, &PROCESSES,
                                                  &FILE_SIZE};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        const resource_limit *kind = KINDS[i];
        if (tells_of(failure, kind)) {
            struct rlimit limit = read_limit(kind);
            bool has_room = limit.rlim_max - limit.rlim_cur >= LEAST_USEFUL_RISE;
            add_remedy(found, kind, kind != &LOCKED_MEMORY && has_room);
            return true;
        }
    }
    return false;
}

static void *map_ring(size_t size)
{
    struct perf_event_attr idle = {.size = sizeof idle,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = 1,
                                   .exclude_kernel = 1};
    int fd = perf_setup_open_event(&idle, 0, UINT32_MAX, -1);
    if (fd < 0) {
        return MAP_FAILED;
    }
    void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return ring;
}

/* How much of `wanted` can be had now, in real sample buffers. It takes no more than a run does. */
static uint64_t try_to_lock(uint64_t wanted)
{
    struct rlimit before = read_limit(&LOCKED_MEMORY);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){before.rlim_max, before.rlim_max});
    size_t page_size = (size_t)getpagesize();
    ARRAY(struct iovec) rings = {0};
    uint64_t locked = 0;
    for (size_t size = LARGEST_TRIED_RING; size >= page_size && locked < wanted;) {
        void *ring = map_ring(size + page_size);
        if (ring == MAP_FAILED) {
            size /= 2;
        } else {
            ARRAY_PUSH(&rings, (struct iovec){ring, size + page_size});
            locked += size + page_size;
        }
    }
    for (size_t i = 0; i < rings.count; i++) {
        munmap(rings.items[i].iov_base, rings.items[i].iov_len);
    }
    ARRAY_FREE(&rings);
    setrlimit(RLIMIT_MEMLOCK, &before);
    return locked;
}

finding probe_locked_memory(const checkup *state)
{
    rlim_t hard = read_limit(&LOCKED_MEMORY).rlim_max;
    finding found = {.value = spell(hard, KIB)};
    found.text = text_format("%s%s", found.value, hard == RLIM_INFINITY ? "" : " KiB");
    if (tells_of(state->perf.tried.failure, &LOCKED_MEMORY)) {
        found.status = CHECK_FAILED;
        text_append(&found.text, ", and your other recorders have used up the shared allowance");
        add_remedy(&found, &LOCKED_MEMORY, false);
        return found;
    }
    if (state->perf.tried.failure) {
        found.status = CHECK_UNTESTED;
        text_append(&found.text, "; only the perf engine locks memory");
        return found;
    }
    size_t online = number_set_size(&state->node.online_cpus);
    uint64_t wanted = perf_setup_wanted_bytes(online, number_set_size(&state->node.allowed_cpus));
    uint64_t locked = try_to_lock(wanted);
    /* With a rank on each CPU, the shared allowance covers just the buffer of that CPU. */
    uint64_t for_rank = perf_setup_wanted_bytes(online, 1) - perf_setup_wanted_bytes(1, 1);
    if (locked < wanted) {
        text_append(&found.text, "; only %" PRIu64 " of %" PRIu64 " KiB of buffers could be locked",
                    locked / KIB, wanted / KIB);
    } else if (hard < for_rank && geteuid() != 0) {
        text_append(&found.text, "; with a rank on every CPU, each would want %" PRIu64 " KiB",
                    for_rank / KIB);
    } else {
        text_append(&found.text, "; all %" PRIu64 " KiB of buffers could be locked", wanted / KIB);
        return found;
    }
    found.status = CHECK_LIMITED;
    text_append(&found.text, ". Smaller buffers may lose samples and cut stacks short");
    add_remedy(&found, &LOCKED_MEMORY, false);
    return found;
}

finding probe_descriptors(const checkup *state)
{
    struct rlimit limit = read_limit(&DESCRIPTORS);
    uint64_t wanted =
        number_set_size(&state->node.online_cpus) * (1 + EVENT_LIMIT) + SPARE_DESCRIPTORS;
    finding found = {.value = spell(limit.rlim_max, 1)};
    if (tells_of(state->perf.tried.failure, &DESCRIPTORS)) {
        found.status = CHECK_FAILED;
        found.text = text_format("%ju, with a hard limit of %s, is too few",
                                 (uintmax_t)limit.rlim_cur, found.value);
        limits_add_remedy(&found, DESCRIPTORS.sign);
        return found;
    }
    found.text = text_format("up to %s; a run with %d events may want %" PRIu64, found.value,
                             EVENT_LIMIT, wanted);
    if (limit.rlim_max < wanted) {
        found.status = CHECK_LIMITED;
        add_remedy(&found, &DESCRIPTORS, false);
    }
    return found;
}

finding probe_sample_rate(const checkup *state)
{
    (void)state;
    long most = proc_kernel_setting("perf_event_max_sample_rate", 0);
    if (most <= 0) {
        return (finding){.status = CHECK_UNTESTED,
                         .text = text_copy("kernel.perf_event_max_sample_rate cannot be read")};
    }
    finding found = {.text = text_format("the kernel allows %ld samples a second", most),
                     .value = text_format("%ld", most)};
    long safe = most - most * RATE_MARGIN_PCT / 100;
    if ((double)safe < record_options_default().wanted.rate_hz) {
        found.status = CHECK_LIMITED;
        found.code = "sample-rate";
        text_append(&found.text, ", and may throttle the default rate");
        found.remedy = text_format("Record with --rate %ld, or have an administrator raise "
                                   "kernel.perf_event_max_sample_rate",
                                   safe);
    }
    return found;
}
