#include "report/trust.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/sampling_error.h"
#include "base/clock.h"
#include "report/tally_view.h"

enum {
    /* With these many, every share is good to 5 points. */
    ENOUGH_SAMPLES = 400,
    HIGHEST_ADVISED_RATE = 10000,
    /* A thread misses half a period on average, so it needs several to be seen fairly. */
    PERIODS_TO_BE_SEEN = 4,
    MANY_THREADS = 20,
};

static const double NOTABLE_UNSAMPLED_SHARE = 0.2;
static const double NOTABLE_UNSAMPLED_PERIODS = 25;
static const double NOTABLE_SHORT_SHARE = 0.1;
static const double NOTABLE_FUNCTION_SHARE = 0.01;

double trust_worst_error_pct(const group *whole)
{
    return 100 * sampling_error_of_share(0.5, whole->base_s * whole->rate_hz);
}

bool trust_has_enough_samples(const group *whole)
{
    return whole->samples >= ENOUGH_SAMPLES;
}

typedef struct {
    size_t count;
    double cpu_s;
    double missing_s;
} short_threads;

/* Has no count unless there are enough to matter. */
static short_threads find_short_threads(const group *whole)
{
    short_threads found = {0};
    for (size_t i = 0; i < whole->member_count; i++) {
        const grouped_thread *member = &whole->members[i];
        double cpu_s = clock_seconds(member->thread->cpu_ns);
        if (cpu_s < PERIODS_TO_BE_SEEN * member->recorder->period_s) {
            found.count++;
            found.cpu_s += cpu_s;
            found.missing_s += cpu_s - grouped_thread_sampled_s(member);
        }
    }
    bool matters =
        found.count >= MANY_THREADS && found.missing_s > NOTABLE_SHORT_SHARE * whole->base_s;
    return matters ? found : (short_threads){0};
}

static char *remedy_for_short_threads(short_threads brief)
{
    double rate_hz = 1000 * ceil(PERIODS_TO_BE_SEEN * (double)brief.count / brief.cpu_s / 1000);
    return text_format("Record with --rate %.0f, or reuse the threads",
                       fmin(rate_hz, 2 * HIGHEST_ADVISED_RATE));
}

char *trust_remedy(const group *whole)
{
    short_threads brief = find_short_threads(whole);
    if (brief.count) {
        return remedy_for_short_threads(brief);
    }
    bool is_long_enough = whole->base_s * whole->rate_hz >= ENOUGH_SAMPLES;
    if (is_long_enough && whole->sampled_s < whole->base_s / 2 &&
        text_equal(whole->engine, "ptrace")) {
        return text_copy("Use the perf engine, which misses less; 'loopscope doctor' says how");
    }
    double factor = ceil(1.25 * ENOUGH_SAMPLES / fmax((double)whole->samples, 1));
    double rate_hz = 100 * ceil(whole->rate_hz * factor / 100);
    return rate_hz <= HIGHEST_ADVISED_RATE
               ? text_format("Run %.0f times as long, or record with --rate %.0f", factor, rate_hz)
               : text_copy("Record a run that uses a few seconds of CPU time");
}

static void check_samples(profile *loaded, const group *whole)
{
    if (!trust_has_enough_samples(whole)) {
        char *remedy = trust_remedy(whole);
        if (whole->samples) {
            profile_warn(loaded, "few-samples",
                         "only %" PRIu64 " sample%s, so a share may be off by %.0f points. %s",
                         whole->samples, text_plural(whole->samples), trust_worst_error_pct(whole),
                         remedy);
        } else {
            profile_warn(loaded, "few-samples", "there are no samples. %s", remedy);
        }
        free(remedy);
    }
}

static const char *cause_of_unsampled(const group *whole)
{
    if (text_equal(whole->engine, "ptrace")) {
        return "The ptrace engine cannot sample the kernel, nor the last microseconds before a "
               "system call. It also misses work when the threads outnumber the CPUs";
    }
    return whole->samples_kernel
               ? "The kernel spent it on starting and ending processes, or with interrupts off"
               : "That is mostly the kernel's, which this user may not sample. For page faults, a "
                 "common cause, use record --event page-faults and report --view functions "
                 "--sort page-faults";
}

static void check_unsampled(profile *loaded, const group *whole)
{
    double unsampled_s = whole->base_s - whole->sampled_s;
    short_threads brief = find_short_threads(whole);
    if (brief.count) {
        char *remedy = remedy_for_short_threads(brief);
        profile_warn(loaded, "short-threads",
                     "%.0f%% of the CPU time has no samples because %zu threads ran for only %.2g "
                     "ms each. %s",
                     100 * brief.missing_s / whole->base_s, brief.count,
                     1000 * brief.cpu_s / (double)brief.count, remedy);
        free(remedy);
    } else if (unsampled_s > NOTABLE_UNSAMPLED_SHARE * whole->base_s &&
               unsampled_s * whole->rate_hz > NOTABLE_UNSAMPLED_PERIODS) {
        profile_warn(loaded, "unsampled-time", "%.0f%% of the CPU time has no samples. %s",
                     100 * unsampled_s / whole->base_s, cause_of_unsampled(whole));
    }
}

static void check_function(profile *loaded, const profile_function *function)
{
    const profile_module *module = &loaded->modules.items[function->module];
    if (function->unresolved_jumps) {
        profile_warn(loaded, "unresolved-jumps",
                     "%s has %zu jump%s whose targets could not be found, so some of its loops may "
                     "be missing. Its own time is right",
                     function->name, function->unresolved_jumps,
                     text_plural(function->unresolved_jumps));
    }
    if (function->undecoded_bytes && binary_isa(module->code) == ISA_OTHER) {
        profile_warn(loaded, "unsupported-isa",
                     "%s is neither x86-64 nor aarch64 code, so it has functions but no loops",
                     module->name);
    } else if (function->undecoded_bytes) {
        profile_warn(loaded, "undecoded-bytes",
                     "%zu bytes of %s are no instructions that loopscope knows, so some of its "
                     "loops may be missing. Its own time is right",
                     function->undecoded_bytes, function->name);
    }
}

void trust_add_warnings(profile *loaded, const group *whole)
{
    check_samples(loaded, whole);
    check_unsampled(loaded, whole);
    tally_keys keys = tally_keys_of_functions(loaded);
    tally_rows rows = tally_once(loaded, keys, whole);
    for (size_t i = 0; i < rows.count; i++) {
        const tally_row *row = &rows.items[i];
        if (row->key != keys.unsampled && row->self_s >= NOTABLE_FUNCTION_SHARE * whole->base_s) {
            check_function(loaded, &loaded->functions.items[row->key]);
        }
    }
    ARRAY_FREE(&rows);
}
