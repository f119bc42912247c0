#include "collect/task_table.h"

#include "unit/check.h"

static void a_slice_fills_with_stacks_or_ended_threads_and_empties(void **state)
{
    (void)state;
    task_table tasks = {0};
    stream_writer *stream = stream_writer_new(-1);
    live_process *process = task_table_add_process(&tasks, 1, NULL);
    live_thread *first = task_table_add_thread(&tasks, process, 1, "first", 0);
    for (uint32_t i = 0; i < 1000000; i++) {
        ledger_add_sample(&first->usage, i % 5000);
    }
    assert_false(task_table_is_full(&tasks));
    for (uint32_t i = 0; i < 200000; i++) {
        ledger_add_sample(&first->usage, i);
    }
    assert_true(task_table_is_full(&tasks));
    task_table_write(&tasks, stream, true);

    for (pid_t tid = 2; tid < 20000; tid++) {
        task_table_add_thread(&tasks, process, tid, "other", 0);
    }
    assert_false(task_table_is_full(&tasks));
    for (pid_t tid = 2; tid < 20000; tid++) {
        task_table_end_thread(&tasks, task_table_thread(&tasks, tid), 1);
    }
    assert_true(task_table_is_full(&tasks));
    task_table_write(&tasks, stream, true);
    assert_false(task_table_is_full(&tasks));
    stream_writer_free(stream);
    task_table_free(&tasks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_fills_with_stacks_or_ended_threads_and_empties)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
