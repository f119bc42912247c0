/* Noise only ever slows a trial down, so each figure is the best of many short ones. Those are
 * spread over the whole calibration and over several CPUs, of which one may be busy or small. */
#include "machine/limits/calibration.h"

#include <math.h>

#include "base/clock.h"
#include "machine/host.h"
#include "machine/limits/test_sizes.h"
#include "machine/limits/walk.h"

enum { ROUNDS = 12, TRIED_CPUS = 4 };

/* A trial takes up to a millisecond: far more than reading the clock, and less than a time slice.
 * Memory's is long enough that no lucky part, which a cache has kept, sets the figure. */
enum { CLOCK_STEPS = 8000, FLOP_STEPS = 25000 };
static const double TRIAL_BYTES[TIER_COUNT] = {64e6, 24e6, 8e6, 15e6};

/* For each figure in a round. A core needs a part of it to switch its wide units on. */
static const uint64_t STEP_SPELL_NS = 6 * NS_PER_MS;
static const uint64_t WALK_SPELL_NS = 10 * NS_PER_MS;

static const double UNDISTURBED_SHARE = 0.85;

typedef struct {
    kernel_set kernels;
    test_array array;
    machine_limits *limits;
} bench;

static uint64_t now_ns(void)
{
    return clock_now_ns(CLOCK_MONOTONIC);
}

/* Raises `best` to the most work in a nanosecond. */
static void time_steps(step_kernel *kernel, uint64_t steps, double work_a_step, double *best)
{
    for (uint64_t from_ns = now_ns(), end_ns = from_ns + STEP_SPELL_NS; from_ns < end_ns;) {
        kernel(steps);
        uint64_t to_ns = now_ns();
        if (to_ns > from_ns) {
            *best = fmax(*best, (double)steps * work_a_step / (double)(to_ns - from_ns));
        }
        from_ns = to_ns;
    }
}

/* Returns the bytes that were accessed. */
static double run_trial(bench *self, tier level, bool is_triad)
{
    if (level < TIER_MEMORY) {
        uint64_t size = self->limits->tiers[level].tested_bytes;
        return walk_cached(&self->kernels, is_triad, &self->array, size,
                           1 + (uint64_t)TRIAL_BYTES[level] / size);
    }
    double bytes = 0;
    while (bytes < TRIAL_BYTES[level]) {
        bytes += walk_cold(&self->kernels, is_triad, &self->array);
    }
    return bytes;
}

static void time_walks(bench *self, tier level, bool is_triad)
{
    tier_limit *own = &self->limits->tiers[level];
    double *best = is_triad ? &own->speed.triad : &own->speed.read;
    for (uint64_t from_ns = now_ns(), end_ns = from_ns + WALK_SPELL_NS; from_ns < end_ns;) {
        double bytes = run_trial(self, level, is_triad);
        uint64_t to_ns = now_ns();
        if (to_ns > from_ns) {
            *best = fmax(*best, bytes / (double)(to_ns - from_ns));
        }
        from_ns = to_ns;
    }
}

static void run_round(bench *self)
{
    machine_limits *limits = self->limits;
    time_steps(self->kernels.clock, CLOCK_STEPS, CLOCK_KERNEL_CYCLES, &limits->clock_ghz);
    for (size_t i = 0; i < limits->peak_count; i++) {
        const flop_kernel *kernel = &self->kernels.flops[i];
        flop_peak *peak = &limits->peaks[i];
        double bits = peak->bits = kernel->bits;
        time_steps(kernel->doubles, FLOP_STEPS, kernel->lane_flops * fmax(1, bits / 64),
                   &peak->double_gflops);
        time_steps(kernel->singles, FLOP_STEPS, kernel->lane_flops * fmax(1, bits / 32),
                   &peak->single_gflops);
    }
    for (tier level = 0; level < TIER_COUNT; level++) {
        if (limits->tiers[level].tested_bytes) {
            time_walks(self, level, false);
            time_walks(self, level, true);
        }
    }
}

/* That for the caches alone, if memory's is refused. */
static test_array make_array(tier_limit tiers[TIER_COUNT])
{
    size_t cached = 0;
    for (tier level = 0; level < TIER_MEMORY; level++) {
        cached = tiers[level].tested_bytes > cached ? tiers[level].tested_bytes : cached;
    }
    size_t wanted = tiers[TIER_MEMORY].tested_bytes;
    test_array array = wanted ? test_array_new(cached, wanted) : (test_array){0};
    if (!array.start) {
        tiers[TIER_MEMORY].tested_bytes = 0;
        array = test_array_new(cached, 0);
    }
    return array;
}

/* Neighbours of the first, so that the array stays near. */
static int64_t cpu_of_round(const number_set *cpus, size_t round)
{
    size_t count = number_set_size(cpus);
    int64_t cpu = number_set_next(cpus, 0);
    for (size_t skip = round % (count < TRIED_CPUS ? count : TRIED_CPUS); skip > 0; skip--) {
        cpu = number_set_next(cpus, cpu + 1);
    }
    return cpu;
}

static void measure_one_core(bench *self, const number_set *cpus, progress *meter)
{
    uint64_t start_ns = now_ns();
    uint64_t start_cpu_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t round = 0; round < ROUNDS; round++) {
        progress_show(meter, "measuring", round, ROUNDS + 1);
        walk_move_to(cpu_of_round(cpus, round));
        run_round(self);
    }
    self->limits->is_disturbed = (double)(clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns) <
                                 UNDISTURBED_SHARE * (double)(now_ns() - start_ns);
}

static void measure_all_cores(bench *self, const number_set *cpus)
{
    machine_limits *limits = self->limits;
    const tier_limit *memory = &limits->tiers[TIER_MEMORY];
    bandwidth *sum = &limits->all_cpus;
    if (memory->tested_bytes) {
        limits->cpus = number_set_size(cpus) > 1
                           ? walk_together(&self->kernels, cpus, memory->tested_bytes, sum)
                           : 1;
    }
    if (limits->cpus) {
        *sum =
            (bandwidth){fmax(sum->read, memory->speed.read), fmax(sum->triad, memory->speed.triad)};
    }
}

static bool measure(bench *self, const number_set *cpus, progress *meter, error *err)
{
    if (!self->kernels.clock || !number_set_size(cpus)) {
        return error_set(err,
                         self->kernels.clock
                             ? "cannot tell which CPUs to measure: sched_getaffinity is refused"
                             : "only x86-64 and aarch64 CPUs can be measured");
    }
    test_sizes_choose(cpus, self->limits->tiers);
    walk_move_to(cpu_of_round(cpus, 0));
    self->array = make_array(self->limits->tiers);
    if (!self->array.start) {
        return error_set(err, "there is too little memory to measure the caches. Raise the limit "
                              "with 'ulimit -v'");
    }
    measure_one_core(self, cpus, meter);
    test_array_free(&self->array);
    progress_show(meter, "measuring", ROUNDS, ROUNDS + 1);
    measure_all_cores(self, cpus);
    progress_clear(meter);
    return true;
}

bool calibration_run(progress *meter, machine_limits *limits, error *err)
{
    char *identity = cpu_identity_of_host();
    cpu_kind cpu = cpu_from_identity(identity, host_sve_bits());
    free(identity);
    bench self = {.kernels = kernels_for(&cpu), .limits = limits};
    *limits = (machine_limits){.measured_unix_s = clock_now_ns(CLOCK_REALTIME) / NS_PER_S,
                               .peak_count = self.kernels.flop_count};
    number_set cpus = {0};
    host_allowed_cpus(0, &cpus);
    bool is_measured = measure(&self, &cpus, meter, err);
    ARRAY_FREE(&cpus);
    return is_measured;
}
