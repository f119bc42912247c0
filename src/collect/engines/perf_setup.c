#include "collect/engines/perf_setup.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/engines/barrier.h"
#include "machine/proc.h"

enum {
    /* Enough for a burst of libraries or context switches at any rate. */
    RING_FLOOR = 512 << 10,
    RING_CEILING = 4 << 20,
    ALL_RINGS_CEILING = 36 << 20,
    /* Of a rank, for each CPU that it has to itself. Unbound ranks would each lock the above. */
    CPU_SHARE_CEILING = 10 << 20,
    /* A program may re-pin itself, so the CPUs outside its mask need rings too, but small ones. */
    OUTSIDE_DIVISOR = 8,
    /* The longest that we expect to be kept from emptying a ring. */
    USUAL_DELAY_MS = 30,
    /* Waking us costs about as much as this many samples do. */
    SAMPLES_A_WAKE = 32,
    /* A ring holds this part of a second. Each MiB adds half a millisecond to the launch. */
    SECOND_DIVISOR = 10,
    DEFAULT_MLOCK_KB = 516,
};

typedef struct {
    size_t inside; /* for the CPUs that the program starts on */
    size_t outside;
    size_t smallest;
} ring_sizes;

static size_t power_of_two_from(size_t wanted)
{
    size_t size = (size_t)getpagesize();
    while (size < wanted) {
        size *= 2;
    }
    return size;
}

static bool shrink(ring_sizes *sizes)
{
    if (sizes->outside > sizes->smallest) {
        sizes->outside /= 2;
    } else if (sizes->inside > sizes->smallest) {
        sizes->inside /= 2;
    } else {
        return false;
    }
    return true;
}

/* The kernel charges a pool that all of a user's processes share, and only then the process's own
 * limit. So every rank gets its rings if each keeps within its share, or each within its limit.
 * With the larger limit we try for the share as well, and make do without if others have it. */
static uint64_t lockable_bytes(const engine_options *options)
{
    uint64_t online = number_set_size(&options->node->online_cpus);
    uint64_t allowed = number_set_size(&options->node->allowed_cpus);
    uint64_t sharers = options->local_ranks > 0 ? (uint64_t)options->local_ranks
                                                : online / (allowed ? allowed : 1);
    uint64_t pool = (uint64_t)proc_kernel_setting("perf_event_mlock_kb", DEFAULT_MLOCK_KB) * 1024;
    uint64_t share = pool * online / sharers;
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);
    uint64_t limit = own.rlim_cur < ALL_RINGS_CEILING ? own.rlim_cur : ALL_RINGS_CEILING;
    uint64_t bytes = limit > share ? limit + share : share;
    uint64_t fair = CPU_SHARE_CEILING * (online > sharers ? online / sharers : 1);
    bytes = bytes < fair ? bytes : fair;
    return bytes < ALL_RINGS_CEILING ? bytes : ALL_RINGS_CEILING;
}

uint64_t perf_setup_wanted_bytes(size_t online_cpus, size_t allowed_cpus)
{
    uint64_t bytes = allowed_cpus * RING_FLOOR + online_cpus * (size_t)getpagesize() +
                     (online_cpus - allowed_cpus) * (RING_FLOOR / OUTSIDE_DIVISOR);
    return bytes < ALL_RINGS_CEILING ? bytes : ALL_RINGS_CEILING;
}

static ring_sizes plan_rings(const engine_options *options, const struct perf_event_attr *clock)
{
    size_t smallest_sample = perf_sample_size(clock, perf_copy_size(options, 0));
    size_t sample = perf_sample_size(clock, perf_copy_size(options, RING_CEILING));
    size_t needed = sample * (NS_PER_S / options->period_ns) / SECOND_DIVISOR;
    size_t wanted = needed < RING_FLOOR ? RING_FLOOR : needed;
    ring_sizes sizes = {
        .inside = power_of_two_from(wanted < RING_CEILING ? wanted : RING_CEILING),
        .smallest = power_of_two_from(smallest_sample + smallest_sample / 2),
    };
    sizes.outside = power_of_two_from(sizes.inside / OUTSIDE_DIVISOR);

    size_t page = (size_t)getpagesize();
    size_t inside = number_set_size(&options->node->allowed_cpus);
    size_t outside = number_set_size(&options->node->online_cpus) - inside;
    uint64_t budget = lockable_bytes(options);
    while (inside * (sizes.inside + page) + outside * (sizes.outside + page) > budget &&
           shrink(&sizes)) {
    }
    return sizes;
}

int perf_setup_open_event(struct perf_event_attr *attributes, pid_t pid, uint32_t cpu, int leader)
{
    for (;;) {
        int fd =
            (int)syscall(SYS_perf_event_open, attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
        if (fd < 0 && (errno == EACCES || errno == EPERM) && !attributes->exclude_kernel) {
            attributes->exclude_kernel = 1;
        } else if (fd >= 0 || errno != EINVAL || !perf_drop_feature(attributes)) {
            return fd;
        }
    }
}

static void explain_refusal(const engine_options *options, error *err)
{
    int cause = errno;
    if (cause == EMFILE || cause == ENFILE) {
        error_set(err,
                  "cannot open an event on each of %zu CPUs: %s. Raise the limit with 'ulimit -n'",
                  number_set_size(&options->node->online_cpus), strerror(cause));
    } else {
        barrier_report(barrier_of_perf(cause), err);
    }
}

static void explain_no_ring(error *err)
{
    const char *cause = strerror(errno);
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);
    error_set(err,
              "cannot lock memory for even the smallest sample buffers: %s. Raise the limit of %ju "
              "KiB with 'ulimit -l', or kernel.perf_event_mlock_kb",
              cause, (uintmax_t)own.rlim_cur / 1024);
}

/* The kernel wakes us when a quarter of the ring is full, or half if a quarter is few samples and
 * the other half outlasts a delay. */
static uint32_t watermark(const engine_options *options, size_t ring_size, size_t sample_size)
{
    uint64_t half = ring_size / 2 / sample_size;
    bool may_wait = half < (uint64_t)2 * SAMPLES_A_WAKE &&
                    half * options->period_ns >= USUAL_DELAY_MS * NS_PER_MS;
    return (uint32_t)(ring_size / (may_wait ? 2 : 4));
}

typedef enum { OPENED, NO_EVENT, NO_RING } open_outcome;

static open_outcome open_cpus(perf_setup *setup, const engine_options *options, ring_sizes sizes,
                              error *err)
{
    const number_set *online = &options->node->online_cpus;
    for (int64_t number = -1; (number = number_set_next(online, number + 1)) >= 0;) {
        bool is_inside = number_set_contains(&options->node->allowed_cpus, (uint64_t)number);
        size_t size = is_inside ? sizes.inside : sizes.outside;
        uint32_t copy_size = setup->attributes.sample_stack_user = perf_copy_size(options, size);
        size_t sample_size = perf_sample_size(&setup->attributes, copy_size);
        setup->attributes.wakeup_watermark = watermark(options, size, sample_size);
        int fd = perf_setup_open_event(&setup->attributes, options->program, (uint32_t)number, -1);
        if (fd < 0 && errno == ENODEV && !is_inside) {
            continue; /* it has gone offline */
        }
        if (fd < 0) {
            explain_refusal(options, err);
            return NO_EVENT;
        }
        ARRAY_PUSH(&setup->cpus,
                   (perf_cpu){.number = (uint32_t)number, .fd = fd, .sample_size = sample_size});
        if (!perf_ring_map(&ARRAY_LAST(&setup->cpus)->ring, fd, size)) {
            explain_no_ring(err);
            return NO_RING;
        }
    }
    return OPENED;
}

bool perf_setup_open(perf_setup *setup, const engine_options *options, error *err)
{
    *setup =
        (perf_setup){.program = options->program, .attributes = perf_clock_attributes(options)};
    ring_sizes sizes = plan_rings(options, &setup->attributes);
    open_outcome outcome = OPENED;
    while ((outcome = open_cpus(setup, options, sizes, err)) == NO_RING && shrink(&sizes)) {
        perf_setup_close(setup);
        error_clear(err);
    }
    return outcome == OPENED;
}

void perf_setup_close(perf_setup *setup)
{
    for (size_t i = 0; i < setup->cpus.count; i++) {
        perf_ring_unmap(&setup->cpus.items[i].ring);
        close(setup->cpus.items[i].fd);
    }
    ARRAY_FREE(&setup->cpus);
}
