#include "report/truncations.h"

/* The warning comes when this many stacks, and this share of all, are truncated. */
enum { NOTABLE_SAMPLES = 3 };
static const double NOTABLE_SHARE = 0.01;

static const truncation_count CAUSES[TRUNCATION_COUNT] = {
    [TRUNCATED_BEYOND_COPY] =
        {"beyond-copy",
         "the stack is larger than the kernel's copy, and had changed before the rest was read",
         "Record a longer run at the default rate, which copies more, or build with "
         "-fno-omit-frame-pointer",
         0},
    [TRUNCATED_CALLERS_CHANGE] =
        {"callers-change", "a function with a large frame is called briefly from several places",
         "Build it with -fno-omit-frame-pointer, or move its large local arrays to the heap", 0},
    [TRUNCATED_NO_ACCESS] =
        {"no-access",
         "the stack is larger than the kernel's copy, and reading the rest is not allowed",
         "Put loopscope right before the program, after any launcher, and let scripts exec it; or "
         "have kernel.yama.ptrace_scope set to 0",
         0},
    [TRUNCATED_NO_RULE] =
        {"no-unwind-data", "code has no unwind data",
         "Build it with -fasynchronous-unwind-tables, or give its assembly .cfi directives", 0},
    [TRUNCATED_BAD_RULE] = {"bad-unwind-data", "unwind data leads to no caller",
                            "Check the .cfi directives of hand-written assembly", 0},
    [TRUNCATED_UNKNOWN_CODE] =
        {"unknown-code", "the code is generated at run time, is 32-bit, or has no readable file",
         "If it keeps frame pointers, record with --stacks fp", 0},
    [TRUNCATED_TOO_DEEP] = {"too-deep", "there are more frames than are followed",
                            "Read the inner frames, which are right", 0},
    [TRUNCATED_NO_FRAME_POINTER] =
        {"no-frame-pointer", "code does not keep frame pointers",
         "Record with --stacks dwarf, or build all code with -fno-omit-frame-pointer", 0},
};

static int compare_counts(const void *a, const void *b)
{
    return COMPARE(((const truncation_count *)b)->samples, ((const truncation_count *)a)->samples);
}

truncation_counts truncations_count(const profile *loaded, const group *whole)
{
    stack_census census = group_count_stacks(loaded, whole);
    truncation_counts causes = {0};
    for (size_t cause = TRUNCATED_NOT + 1; cause < TRUNCATION_COUNT; cause++) {
        if (census.by_truncation[cause]) {
            ARRAY_PUSH(&causes, CAUSES[cause]);
            ARRAY_LAST(&causes)->samples = census.by_truncation[cause];
        }
    }
    ARRAY_SORT(&causes, compare_counts);
    return causes;
}

void truncations_warn(profile *loaded, const group *whole, const truncation_counts *causes)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < causes->count; i++) {
        samples += causes->items[i].samples;
    }
    double share = (double)samples / (double)whole->samples;
    if (samples >= NOTABLE_SAMPLES && share > NOTABLE_SHARE) {
        profile_warn(loaded, "truncated-stacks",
                     "%.0f%% of the stacks are under [truncated], so their callers' totals are too "
                     "low. Mostly, %s. %s",
                     100 * share, causes->items[0].reason, causes->items[0].remedy);
    }
}
