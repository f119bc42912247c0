#include "analysis/model/batch.h"

#include <stdatomic.h>

#include "analysis/model/tools.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"

enum {
    /* Of one process: well above what it takes to start, and little enough to lose. */
    LEAST_COST_US = 60000,
    MOST_COST_US = 200000,
    /* Enough to isolate a few bad questions, and soon spent on a tool that always fails. */
    FAILURE_LIMIT = 48,
};

/* The items for one process. */
typedef struct {
    const batch_command *command;
    ARRAY(uint32_t) items;
    size_t cost_us;
    error failure; /* the first */
} task;

typedef struct {
    batch *work;
    uint64_t deadline_ns;
    size_t workers;
    ARRAY(task) tasks;
    atomic_size_t failures;
} schedule;

uint32_t batch_add(batch *self, const batch_command *command, const char *question, size_t cost_us)
{
    const char *kept = text_pool_add(&self->questions, question);
    uint32_t fresh = (uint32_t)self->items.count;
    uint32_t index =
        index_map_intern(&self->by_question, (uintptr_t)kept, (uintptr_t)command, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&self->items,
                   (batch_item){.command = command, .question = kept, .cost_us = cost_us});
    }
    return index;
}

void batch_free(batch *self)
{
    for (size_t i = 0; i < self->items.count; i++) {
        free(self->items.items[i].answer);
    }
    ARRAY_FREE(&self->items);
    text_pool_free(&self->questions);
    index_map_free(&self->by_question);
}

static size_t cost_of_one_process(const schedule *self)
{
    size_t total_us = 0;
    for (size_t i = 0; i < self->work->items.count; i++) {
        total_us += self->work->items.items[i].cost_us;
    }
    /* A quarter more than an even share leaves no scrap that would need a process of its own. */
    size_t share_us = total_us / self->workers * 5 / 4;
    return share_us < LEAST_COST_US  ? LEAST_COST_US
           : share_us > MOST_COST_US ? MOST_COST_US
                                     : share_us;
}

static void plan(schedule *self)
{
    size_t limit_us = cost_of_one_process(self);
    index_map open_tasks = {0};
    for (uint32_t i = 0; i < self->work->items.count; i++) {
        const batch_item *item = &self->work->items.items[i];
        uint32_t open = index_map_get(&open_tasks, (uintptr_t)item->command, 0);
        if (open >= self->tasks.count || self->tasks.items[open].cost_us >= limit_us) {
            open = (uint32_t)self->tasks.count;
            index_map_put(&open_tasks, (uintptr_t)item->command, 0, open);
            ARRAY_PUSH(&self->tasks, (task){.command = item->command});
        }
        ARRAY_PUSH(&self->tasks.items[open].items, i);
        self->tasks.items[open].cost_us += item->cost_us;
    }
    index_map_free(&open_tasks);
}

char *batch_input(const batch_command *command, const char *const *questions, size_t count)
{
    char *input = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&input, &size);
    if (stream) {
        command->ask(command, questions, count, stream);
        fclose(stream);
    }
    return input;
}

static bool try_items(schedule *self, task *whole, const uint32_t *items, size_t count,
                      uint64_t timeout_ns)
{
    const batch_command *command = whole->command;
    error *err = whole->failure.message ? NULL : &whole->failure;
    const char **questions = memory_new(count, sizeof *questions);
    for (size_t i = 0; i < count; i++) {
        questions[i] = self->work->items.items[items[i]].question;
    }
    char *input = batch_input(command, questions, count);
    free((void *)questions);
    char **answers = memory_new(count, sizeof *answers);
    subprocess_result result;
    bool is_good =
        tools_run(command->arguments, input, timeout_ns, command->highest_code, &result, err) &&
        (command->split(&result, answers, count) || tools_blame_output(command->arguments[0], err));
    for (size_t i = 0; i < count; i++) {
        if (is_good) {
            self->work->items.items[items[i]].answer = answers[i];
            self->work->items.items[items[i]].is_settled = true;
        } else {
            free(answers[i]);
        }
    }
    subprocess_result_free(&result);
    free((void *)answers);
    free(input);
    return is_good;
}

/* A process gets half of the time that is left, so that one that hangs leaves some to the rest. */
static void run_items(schedule *self, task *whole, const uint32_t *items, size_t count)
{
    uint64_t timeout_ns = tools_time_left(self->deadline_ns) / 2;
    if (timeout_ns < NS_PER_MS || self->failures >= FAILURE_LIMIT ||
        try_items(self, whole, items, count, timeout_ns)) {
        return;
    }
    self->failures++;
    if (count > 1) {
        run_items(self, whole, items, count / 2);
        run_items(self, whole, items + count / 2, count - count / 2);
    }
}

static void run_task(void *context, size_t index)
{
    schedule *self = context;
    task *next = &self->tasks.items[index];
    run_items(self, next, next->items.items, next->items.count);
}

bool batch_run(batch *self, uint64_t deadline_ns, error *err)
{
    schedule all = {.work = self, .deadline_ns = deadline_ns, .workers = parallel_workers()};
    plan(&all);
    parallel_for(all.tasks.count, run_task, &all);
    bool is_good = self->items.count == 0;
    for (size_t i = 0; i < self->items.count; i++) {
        is_good |= self->items.items[i].is_settled;
    }
    if (!is_good && all.tasks.count) {
        const char *cause = all.tasks.items[0].failure.message;
        error_set(err, "%s",
                  cause ? cause : "LLVM ran out of time; LOOPSCOPE_LLVM_TIMEOUT sets the seconds");
    }
    for (size_t i = 0; i < all.tasks.count; i++) {
        ARRAY_FREE(&all.tasks.items[i].items);
        error_clear(&all.tasks.items[i].failure);
    }
    ARRAY_FREE(&all.tasks);
    return is_good;
}
