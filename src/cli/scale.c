#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/studying.h"

enum { MOST_COUNTS = 1000 };

/* In the order given. A range such as 1-4 stands for its members. */
static bool add_counts(count_list *counts, const char *value, error *err)
{
    bool is_sound = true;
    for (const char *next = value; is_sound && *(next += strspn(next, ", "));) {
        char *part = text_copy_span(next, strcspn(next, ", "));
        number_set members = {0};
        is_sound = number_set_parse(&members, part) && !number_set_contains(&members, 0) &&
                   counts->count + number_set_size(&members) <= MOST_COUNTS;
        for (int64_t member = 0;
             is_sound && (member = number_set_next(&members, member + 1)) > 0;) {
            for (size_t i = 0; i < counts->count; i++) {
                is_sound &= counts->items[i] != member;
            }
            ARRAY_PUSH(counts, (uint32_t)member);
        }
        next += strlen(part);
        ARRAY_FREE(&members);
        free(part);
    }
    return (is_sound && counts->count) ||
           error_set(err, "expected up to %d different counts above 0, such as 1,2,4", MOST_COUNTS);
}

static bool add_threads(void *settings, const char *value, error *err)
{
    return add_counts(&((study_settings *)settings)->plan.threads, value, err);
}

static bool add_ranks(void *settings, const char *value, error *err)
{
    return add_counts(&((study_settings *)settings)->plan.ranks, value, err);
}

static bool set_weak(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((study_settings *)settings)->plan.is_weak = true;
    return true;
}

static bool set_binding(void *settings, const char *value, error *err)
{
    static const char *const NAMES[BINDING_COUNT] = {"none", "compact", "spread"};
    size_t index = 0;
    bool is_known = options_choose_among(value, NAMES, COUNT_OF(NAMES), &index, err);
    ((study_settings *)settings)->plan.bind = (binding)index;
    return is_known;
}

static const option OPTIONS[] = {
    {"--threads", NULL, "LIST", "OpenMP threads, as in 1,2,4; also {threads}", add_threads},
    {"--ranks", NULL, "LIST", "MPI ranks, for {ranks} in the launcher", add_ranks},
    {"--weak", NULL, NULL, "The work grows with the threads and ranks", set_weak},
    {"--bind", NULL, "HOW", "none (default), compact or spread", set_binding},
    {"--format", NULL, "FORMAT", "Of the result: text (default), csv, json or html",
     study_settings_set_format},
    {"--top", NULL, "N", "Rows of text; 0 shows all", study_settings_set_top},
    {0},
};

static const syntax SYNTAX = {
    .command = "scale",
    .usage = "--threads LIST | --ranks LIST [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .about = "Runs a program at each count of threads and ranks, three times by default, and\n"
             "shows the speed-up and the loops that hold it back.",
    .examples = "  loopscope scale --threads 1,2,4,8 -- ./app input.txt\n"
                "  loopscope scale --ranks 1,2,4 --launcher 'mpirun -n {ranks}' -- ./app\n"
                "  loopscope scale --weak --threads 1,2,4 -- ./app --blocks {threads}\n",
    .options = OPTIONS,
    .inherited = {STUDY_OPTIONS, RECORD_OPTIONS},
    .takes_program = true,
};

static char *prepare(study_settings *settings)
{
    const study_plan *plan = &settings->plan;
    bool has_counts = plan->variants.count > 0;
    for (size_t i = 0; i < plan->variants.count; i++) {
        has_counts &= plan->variants.items[i].threads || plan->variants.items[i].ranks;
    }
    return has_counts || plan->threads.count || plan->ranks.count
               ? NULL
               : text_copy("say what to scale: --threads 1,2,4, --ranks 1,2,4, or both");
}

int command_scale(char *const *words)
{
    return studying_command(&SYNTAX, STUDY_SCALE, words, prepare);
}
