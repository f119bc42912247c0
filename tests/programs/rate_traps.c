/* Loop nests that tempt a wrong count. `rate_traps NAME` runs one for a third of a second, and
 * prints how often the loop in `target` ran in all, and how often it was entered. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline)) static

enum { SIZE = 1 << 21, ROWS = 2000 };

static const double SECONDS = 0.35;

static double x[SIZE];
static int lengths[ROWS];
static _Thread_local long iterations, entries;
static _Thread_local volatile double sink;
static volatile long opaque[] = {300, 10, 3};

APART void target(long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++) { /* the target */
        sum += x[i];
    }
    sink = sum;
    iterations += n;
    entries += n > 0;
}

APART void other(long n)
{
    double product = 1;
    for (long i = 0; i < n; i++) {
        product *= x[i];
    }
    sink = product;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

APART void plain(long n)
{
    for (long i = 0; i < n; i++) {
        target(n);
    }
}

APART void downwards(long n)
{
    for (int i = (int)n; i >= -(int)n; i -= (int)opaque[2]) {
        target(n);
    }
}

APART void single(long n)
{
    target(SIZE + 0 * n);
}

APART void by_data(long n)
{
    for (long i = 0; i < ROWS; i++) {
        if (lengths[i] > 20) {
            target(n);
        }
    }
}

typedef struct {
    long flag;
    double weight;
} choice;

APART void choose(choice *made, long row)
{
    made->flag = lengths[row] - 20;
    made->weight = (double)made->flag;
}

APART void by_filled_local(long n)
{
    choice made;
    for (long i = 0; i < ROWS; i++) {
        choose(&made, i);
        if (made.flag > 0) {
            target(n);
        }
    }
}

APART void by_sign(long n)
{
    static choice made;
    for (long i = 0; i < ROWS; i++) {
        choose(&made, i);
        double weight = made.weight;
        if (!signbit(weight)) {
            sink = weight * weight;
            target(n);
        }
    }
}

/* Visible to other files, so that no compiler passes its parts in its place. */
choice shared;

APART void by_flag(long n)
{
    for (long i = 0; i < ROWS; i++) {
        choose(&shared, i);
        if (shared.flag > 0) {
            target(n);
        }
    }
}

__attribute__((noinline)) void when_set(const choice *made, long n)
{
    if (made->flag > 0) {
        target(n);
    }
    sink = 0;
}

APART void by_flag_in_callee(long n)
{
    for (long i = 0; i < ROWS; i++) {
        choose(&shared, i);
        when_set(&shared, n);
    }
}

APART void when_above_zero(long flag, long n)
{
    if (flag > 0) {
        target(n);
    }
    sink = 0;
}

APART void by_passed_flag(long n)
{
    for (long i = 0; i < ROWS; i++) {
        choose(&shared, i);
        when_above_zero(shared.flag, n);
    }
}

choice rows = {ROWS, 0};
const choice *to_rows = &rows, *to_shared = &shared;

/* The size and the flag are the same field of two objects. */
APART void by_twin_field(long n)
{
    for (long i = 0, count = to_rows->flag; i < count; i++) {
        choose(&shared, i);
        if (to_shared->flag > 0) {
            target(n);
        }
    }
}

APART void by_checked_flag(long n)
{
    for (long i = 0; i < ROWS; i++) {
        choose(&shared, i);
        if (shared.flag > ROWS) {
            abort();
        }
        if (shared.flag > 0) {
            target(n);
        }
    }
}

/* The branch before the inner loop tests a size that is read anew each time. */
APART void by_size(long n)
{
    for (long i = 0; i < n; i++) {
        for (long j = 0; j < opaque[1]; j++) {
            target(n);
        }
    }
}

APART void skip_thirds(long n)
{
    for (long i = 0; i < n; i++) {
        if (i % 3) {
            target(n);
        }
    }
}

APART void every_tenth(long n)
{
    static volatile long next;
    next = 0;
    for (long i = 0; i < n; i++) {
        if (i == next) {
            target(n);
            next = i + opaque[1];
        }
    }
}

APART void first_part(long n)
{
    for (long i = 0; i < n; i++) {
        if (i < opaque[0] / 2) {
            target(n);
        } else {
            other(n);
        }
    }
}

APART void by_pointer(long n)
{
    static void (*volatile calls[])(long) = {target, other, other, target, target};
    for (long i = 0; i < ROWS; i++) {
        calls[lengths[i] % 5](n);
    }
}

APART void when_asked(long n, long is_wanted)
{
    for (long i = 0; i < 8; i++) {
        if (is_wanted > opaque[1]) {
            target(n);
        }
        other(8);
    }
}

APART void by_argument(long n)
{
    for (long i = 0; i < ROWS; i++) {
        when_asked(n, lengths[i]);
    }
}

APART void ragged(long n)
{
    for (long i = 0; i < ROWS; i++) {
        target(lengths[i] < 10 ? 0 : lengths[i] + 0 * n);
    }
}

APART void elimination(long n)
{
    for (long k = 0; k < n / 3; k++) {
        for (long i = k; i < n / 3; i++) {
            target(n - 3 * k);
        }
    }
}

APART void early_exit(long n)
{
    for (long i = 0; i < ROWS; i++) {
        for (long j = i; j < ROWS && lengths[j] > 8; j++) {
            target(n);
        }
    }
}

APART void lower_half(long n)
{
    for (long i = 0; i < n; i++) {
        for (long k = 0; k < n; k++) {
            sink = 0;
            if (k <= i) {
                target(n);
            }
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
APART void recursive(long n)
{
    for (long i = 0; i < opaque[2]; i++) {
        if (n > 10) {
            recursive(n / 3);
        }
        target(opaque[0]);
    }
}

APART void repeat(void (*work)(long), double seconds)
{
    volatile long rounds = 0;
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end; rounds++) {
        work(opaque[0]);
    }
}

/* One driver serves two kernels in turn. */
APART void shared_driver(void)
{
    static void (*volatile calls[])(long) = {target, other, target};
    for (long k = 0; k < opaque[2]; k++) {
        void (*call)(long) = calls[k];
        for (long i = 0; i < 1000 * opaque[0]; i++) {
            call(opaque[0]);
        }
    }
}

/* Each entry takes a little less than the period of 1 kHz, and no counter is around it. */
APART void strobe(void)
{
    double start = cpu_seconds();
    target(SIZE);
    long n = (long)(SIZE * 0.00088 / (cpu_seconds() - start));
    while (cpu_seconds() < start + SECONDS) {
        other(1);
        target(n < SIZE ? n : SIZE);
    }
}

static void *worker(void *counts)
{
    repeat(plain, SECONDS);
    ((long *)counts)[0] = iterations;
    ((long *)counts)[1] = entries;
    return NULL;
}

APART void threads(void)
{
    long counts[2] = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, worker, counts);
    repeat(plain, SECONDS);
    pthread_join(thread, NULL);
    iterations += counts[0];
    entries += counts[1];
}

static const struct {
    const char *name;
    void (*repeated)(long);
    void (*once)(void);
} CASES[] = {
    {"plain", plain, NULL},
    {"downwards", downwards, NULL},
    {"single", single, NULL},
    {"by_data", by_data, NULL},
    {"by_filled_local", by_filled_local, NULL},
    {"by_sign", by_sign, NULL},
    {"by_flag", by_flag, NULL},
    {"by_flag_in_callee", by_flag_in_callee, NULL},
    {"by_passed_flag", by_passed_flag, NULL},
    {"by_twin_field", by_twin_field, NULL},
    {"by_checked_flag", by_checked_flag, NULL},
    {"by_size", by_size, NULL},
    {"skip_thirds", skip_thirds, NULL},
    {"every_tenth", every_tenth, NULL},
    {"first_part", first_part, NULL},
    {"by_pointer", by_pointer, NULL},
    {"by_argument", by_argument, NULL},
    {"ragged", ragged, NULL},
    {"elimination", elimination, NULL},
    {"early_exit", early_exit, NULL},
    {"lower_half", lower_half, NULL},
    {"recursive", recursive, NULL},
    {"shared_driver", NULL, shared_driver},
    {"strobe", NULL, strobe},
    {"threads", NULL, threads},
};

int main(int count, char **words)
{
    unsigned long state = 1;
    for (long i = 0; i < ROWS; i++) {
        state = state * 6364136223846793005UL + 1;
        lengths[i] = (int)(state >> 40) % 40;
    }
    for (long i = 0; i < SIZE; i++) {
        x[i] = 1;
    }
    for (size_t i = 0; count > 1 && i < sizeof CASES / sizeof *CASES; i++) {
        if (strcmp(words[1], CASES[i].name) == 0 && CASES[i].repeated) {
            repeat(CASES[i].repeated, SECONDS);
        } else if (strcmp(words[1], CASES[i].name) == 0) {
            CASES[i].once();
        }
    }
    printf("%ld %ld\n", iterations, entries);
    return 0;
}
