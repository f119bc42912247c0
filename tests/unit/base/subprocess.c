#include "unit/check.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/subprocess.h"

enum { LARGE = 1 << 20 };

static subprocess_result run_script(const char *script, subprocess_options options)
{
    options.arguments = (const char *const[]){"sh", "-c", script, NULL};
    options.output_limit = options.output_limit ? options.output_limit : LARGE;
    subprocess_result result;
    assert_true(subprocess_run(&options, &result, NULL));
    return result;
}

static void assert_prints(const char *script, subprocess_options options, const char *expected)
{
    subprocess_result result = run_script(script, options);
    assert_string_equal(result.output.text, expected);
    assert_int_equal(result.exit_code, 0);
    subprocess_result_free(&result);
}

static char *large_text(void)
{
    return memset(memory_new(LARGE + 1, 1), 'x', LARGE);
}

static size_t open_descriptors(void)
{
    text_list names = {0};
    assert_true(file_list_directory("/proc/self/fd", &names));
    size_t count = names.count;
    text_list_free(&names);
    return count;
}

static void reports_streams_and_endings(void **state)
{
    (void)state;
    size_t descriptors = open_descriptors();
    subprocess_result result =
        run_script("echo out; echo err >&2; exit 3", (subprocess_options){0});
    assert_string_equal(result.output.text, "out\n");
    assert_string_equal(result.errors.text, "err\n");
    assert_int_equal(result.exit_code, 3);
    subprocess_result_free(&result);
    result = run_script("kill -9 $$", (subprocess_options){0});
    assert_int_equal(result.signal, SIGKILL);
    assert_int_equal(result.exit_code, -1);
    assert_false(result.timed_out);
    subprocess_result_free(&result);
    assert_int_equal(open_descriptors(), descriptors);
}

static void moves_more_than_a_pipe_holds(void **state)
{
    (void)state;
    char *input = large_text();
    assert_prints("cat", (subprocess_options){.input = input}, input);
    assert_prints("exec <&-; sleep 0.05; echo unread", (subprocess_options){.input = input},
                  "unread\n");
    subprocess_result result =
        run_script("cat >&2; echo done", (subprocess_options){.input = input, .output_limit = 5});
    assert_string_equal(result.errors.text, "xxxxx");
    assert_string_equal(result.output.text, "done\n");
    assert_true(result.errors.is_cut && !result.output.is_cut);
    subprocess_result_free(&result);
    free(input);
}

static void adds_to_the_environment(void **state)
{
    (void)state;
    setenv("ONE", "old", 1);
    setenv("ONE_MORE", "kept", 1);
    const char *const added[] = {"ONE=new", "TWO=2", NULL};
    assert_prints("echo $ONE $ONE_MORE $TWO", (subprocess_options){.environment = added},
                  "new kept 2\n");
}

/* The lock is free only when the background process is gone too. */
static void assert_ends_its_group(const char *script, uint64_t timeout_ns, bool times_out)
{
    int held = open("lock", O_CREAT | O_RDWR, 0600);
    assert_int_equal(flock(held, LOCK_EX), 0);
    subprocess_result result = run_script(script, (subprocess_options){.timeout_ns = timeout_ns});
    assert_int_equal(result.timed_out, times_out);
    subprocess_result_free(&result);
    close(held);
    int again = open("lock", O_RDWR);
    alarm(30);
    assert_int_equal(flock(again, LOCK_EX), 0);
    alarm(0);
    close(again);
}

static void leaves_no_process_behind(void **state)
{
    (void)state;
    assert_ends_its_group("sleep 60 & wait", 100 * NS_PER_MS, true);
    assert_ends_its_group("exec >&- 2>&-; sleep 60", 100 * NS_PER_MS, true);
    assert_ends_its_group("yes", 100 * NS_PER_MS, true);
    assert_ends_its_group("sleep 60 &", 50 * NS_PER_S, false);
}

static void survives_what_it_inherits(void **state)
{
    (void)state;
    int input = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    signal(SIGCHLD, SIG_IGN);
    assert_prints("cat", (subprocess_options){.input = "text"}, "text");
    dup2(input, STDIN_FILENO);
    close(input);
}

static void says_why_a_program_cannot_start(void **state)
{
    (void)state;
    close(open("empty", O_CREAT | O_WRONLY, 0700));
    static const char *const cases[][2] = {
        {"./absent", "cannot run ./absent: No such file or directory"},
        {"./empty", "cannot run ./empty: Exec format error"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        subprocess_options options = {.arguments = (const char *const[]){cases[i][0], NULL}};
        subprocess_result result;
        error err = {0};
        assert_false(subprocess_run(&options, &result, &err));
        assert_string_equal(err.message, cases[i][1]);
        error_clear(&err);
        subprocess_result_free(&result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_streams_and_endings),
        cmocka_unit_test(moves_more_than_a_pipe_holds),
        cmocka_unit_test(adds_to_the_environment),
        cmocka_unit_test(leaves_no_process_behind),
        cmocka_unit_test(survives_what_it_inherits),
        cmocka_unit_test(says_why_a_program_cannot_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
