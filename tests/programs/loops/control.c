/* Control flow that misleads simple loop finders. Nothing here is meant to be run. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

/* For aarch64, gcc keeps the range check and lets its failure run into unrelated code. */
#if defined(__aarch64__) && !defined(__clang__)
#define IMPOSSIBLE abort()
#else
#define IMPOSSIBLE __builtin_unreachable()
#endif

volatile long sink;

#define CASE(n)                                                                                    \
    case n:                                                                                        \
        sink = state * (n) + 1;                                                                    \
        state ^= sink >> ((n) % 13);                                                               \
        break;
#define CASES_5(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3) CASE((n) + 4)
#define CASES_20(n) CASES_5(n) CASES_5((n) + 5) CASES_5((n) + 10) CASES_5((n) + 15)
#define CASES_100(n)                                                                               \
    CASES_20(n) CASES_20((n) + 20) CASES_20((n) + 40) CASES_20((n) + 60) CASES_20((n) + 80)

KEEP long wide_switch(const int *codes, long n)
{
    long state = 1;
    for (long i = 0; i < n; i++) {
        switch (codes[i]) {
            CASES_100(0) CASES_100(100) CASES_100(200)
        }
    }
    return state;
}

/* No range checks, so only the second table shows where the first ends. */
KEEP long adjacent_tables(const int *codes, long n)
{
    long state = 1;
    long i = 0;
    do {
        switch (codes[i]) {
            CASES_20(0)
        default:
            IMPOSSIBLE;
        }
    } while (++i < n);
    do {
        switch (codes[i]) {
            CASES_20(100)
        default:
            IMPOSSIBLE;
        }
    } while (--i > 0);
    return state;
}

KEEP long masked_switch(const unsigned *codes, long n)
{
    long state = 1;
    for (long i = 0; i < n; i++) {
        switch (codes[i] & 31) {
            CASES_20(0) CASES_5(20) default : __builtin_unreachable();
        }
    }
    return state;
}

KEEP void consume(long value)
{
    sink += printf("%ld", value);
}

/* The inner table's base is made before the loop, and reaches its jump through the outer table. */
KEEP long nested_switches(const unsigned char *codes, long n)
{
    long state = 1;
    for (long i = 0; i < n; i++) {
        switch (codes[i]) {
            CASES_20(0)
        case 20:
            switch (codes[i + 1]) {
                CASES_20(40)
            }
        }
        consume(state);
    }
    return state;
}

KEEP long computed_goto(const unsigned char *codes)
{
    static const void *const labels[] = {&&add, &&shift, NULL, &&store, &&flip, &&stop};
    long state = 1;
    goto *labels[*codes++];
add:
    state += sink;
    goto *labels[*codes++];
shift:
    state >>= sink;
    goto *labels[*codes++];
store:
    sink = state;
    goto *labels[*codes++];
flip:
    state ^= sink;
    goto *labels[*codes++];
stop:
    return state;
}

/* The program holds the labels themselves, so no table is read at the jumps. */
KEEP long direct_threading(const void *const *program, const void *const **exported)
{
    static const void *const labels[] = {&&add, &&store, &&stop};
    long state = 1;
    *exported = labels;
    goto **program++;
add:
    state += sink;
    goto **program++;
store:
    sink = state;
    goto **program++;
stop:
    return state;
}

KEEP static void give_up(long value)
{
    printf("%ld\n", value);
    exit(1);
}

KEEP __attribute__((noreturn)) void exported_failure(long value)
{
    sink = value;
    abort();
}

jmp_buf recovery;

/* Compilers put each failing call before unrelated code, often a step of the loop. */
KEEP long failing_calls(const long *a, long n)
{
    char buffer[64];
    long state = 0;
    for (long i = 0; i < n; i++) {
        switch (a[i]) {
        case 0:
            abort();
        case 1:
            state += snprintf(buffer, sizeof buffer, "%ld", state);
            break;
        case 2:
            give_up(state);
            __builtin_unreachable();
        case 3:
            state *= sink;
            break;
        case 4:
            exported_failure(state);
        case 5:
            state -= sink;
            break;
        case 6:
            longjmp(recovery, 1);
        case 7:
            state ^= sink;
            break;
        }
    }
    return state;
}

KEEP void endless(void)
{
    for (;;) {
    }
}

KEEP long tail_recursion(const long *list, long state)
{
    if (!list) {
        return state;
    }
    return tail_recursion((const long *)list[0], state * sink); // NOLINT(performance-no-int-to-ptr)
}

long pong(long n);

KEEP long ping(long n)
{
    sink = n;
    return n ? pong(n - 1) : 0;
}

KEEP long pong(long n)
{
    sink = -n;
    return n ? ping(n - 1) : 1;
}

KEEP long indirect_tail_call(long (*next)(long), long n)
{
    consume(n);
    return next(n);
}

KEEP long table_of_functions(long n)
{
    static long (*const next[])(long) = {table_of_functions, ping, pong};
    return next[sink](n);
}

KEEP void goto_into_loop(long n)
{
    if (sink) {
        goto middle;
    }
    do {
        consume(n);
        consume(n + 1);
        consume(n + 2);
    middle:
        consume(n + 3);
        consume(n + 4);
        consume(n + 5);
    } while (sink != n);
}

KEEP void loop_in_irreducible(long n)
{
    if (sink) {
        goto middle;
    }
    do {
        consume(n);
        do {
            consume(n + 1);
        } while (sink);
        consume(n + 2);
    middle:
        consume(n + 3);
        consume(n + 4);
        consume(n + 5);
    } while (sink != n);
}

KEEP void duff(const long *from, long count)
{
    long n = (count + 7) / 8;
    // clang-format off
    switch (count % 8) {
    case 0: do { sink = *from++; // NOLINT(bugprone-branch-clone)
    case 7:      sink = *from++;
    case 6:      sink = *from++;
    case 5:      sink = *from++;
    case 4:      sink = *from++;
    case 3:      sink = *from++;
    case 2:      sink = *from++;
    case 1:      sink = *from++;
            } while (--n > 0);
    }
    // clang-format on
}

KEEP long several_back_edges(const long *a)
{
    long i = 0;
    for (;;) {
        if (a[i++] == sink) {
            return i;
        }
        if (a[i] & 1) {
            continue;
        }
        consume(i);
        if (a[i] & 2) {
            continue;
        }
        consume(-i);
    }
}

/* The two loops start at the same instruction unless the compiler puts something between. */
KEEP void shared_header(long rows, long columns)
{
    long column = 0;
    do {
        do {
            sink = column;
        } while (++column < columns);
        column = sink;
    } while (--rows > 0);
}

int main(void)
{
    return 0;
}
