#include "base/progress.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "unit/check.h"

/* What is written to `shown` by work that is quick at first, and then has lasted long. */
static void assert_output(int shown, int read_end, const char *expected)
{
    int own = dup(STDERR_FILENO);
    dup2(shown, STDERR_FILENO);
    progress meter;
    progress_start(&meter);
    meter.due_ns = UINT64_MAX;
    progress_show(&meter, "reading", 1, 9);
    progress_clear(&meter);
    meter.due_ns = 0;
    progress_show(&meter, "reading", 2, 9);
    progress_clear(&meter);
    progress_clear(&meter);
    dup2(own, STDERR_FILENO);
    assert_int_equal(write(shown, "$", 1), 1);
    char text[100] = {0};
    for (size_t size = 0; !strchr(text, '$'); size++) {
        assert_int_equal(read(read_end, text + size, 1), 1);
    }
    assert_string_equal(text, expected);
}

static void shows_on_a_terminal_and_leaves_nothing(void **state)
{
    (void)state;
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(unlockpt(terminal), 0);
    int shown = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    setenv("TERM", "xterm", 1);
    assert_output(shown, terminal, "\r\033[Kloopscope: reading: 2 of 9\r\033[K$");
    setenv("TERM", "dumb", 1);
    assert_output(shown, terminal, "$");
}

static void stays_out_of_a_log(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    setenv("TERM", "xterm", 1);
    assert_output(ends[1], ends[0], "$");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(shows_on_a_terminal_and_leaves_nothing),
                                       cmocka_unit_test(stays_out_of_a_log)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
