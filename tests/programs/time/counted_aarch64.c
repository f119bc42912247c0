/* Usage: counted_aarch64 TURNS [move | COUNTERS]
 * Runs loops of a known number of instructions. Halfway through those of `four_a_turn`, it moves
 * from CPU 0 to CPU 1, or sleeps for 4 s and takes so many hardware counters for itself. */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOP(name, padding)                                                                        \
    __attribute__((noinline)) void name(long turns)                                                \
    {                                                                                              \
        __asm__ volatile("1: " padding "subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");          \
    }

LOOP(two_a_turn, "")
LOOP(four_a_turn, "nop; nop;")
LOOP(six_a_turn, "nop; nop; nop; nop;")
LOOP(brief, "nop;")

static void move_to(size_t cpu)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(cpu, &mask);
    if (sched_setaffinity(0, sizeof mask, &mask) != 0) {
        abort();
    }
}

static void take_counters(long count)
{
    struct perf_event_attr cycles = {.size = sizeof cycles, .pinned = 1, .exclude_kernel = 1};
    sleep(count > 0 ? 4 : 0);
    for (; count > 0; count--) {
        if (syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0) < 0) {
            abort();
        }
    }
}

int main(int count, char **words)
{
    long turns = count > 1 ? strtol(words[1], NULL, 10) : 100;
    const char *change = count > 2 ? words[2] : "0";
    move_to(0);
    two_a_turn(turns);
    four_a_turn(turns / 2);
    move_to(strcmp(change, "move") == 0);
    take_counters(strtol(change, NULL, 10));
    four_a_turn(turns / 2);
    six_a_turn(turns);
    brief(turns / 50);
    return 0;
}
