#include "store/study.h"

#include <math.h>
#include <unistd.h>

#include "base/memory.h"

const char *const STUDY_KIND_NAMES[STUDY_KIND_COUNT] = {"repeat", "scale", "tune"};
const char *const OUTCOME_NAMES[OUTCOME_COUNT] = {"ok", "build-failed", "run-failed",
                                                  "wrong-result", "skipped"};

bool study_exists(const char *directory)
{
    char *path = text_format("%s/" STUDY_FILE, directory);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

study *study_new(const char *directory, study_kind kind)
{
    study *made = memory_new(1, sizeof *made);
    made->directory = text_pool_add(&made->texts, directory);
    made->kind = kind;
    made->best = NO_INDEX;
    return made;
}

void study_free(study *saved)
{
    if (saved) {
        text_list_free(&saved->command);
        ARRAY_FREE(&saved->configurations);
        ARRAY_FREE(&saved->runs);
        text_pool_free(&saved->texts);
        free(saved);
    }
}

char *study_run_path(const study *saved, size_t run, const char *suffix)
{
    return text_format("%s/runs/%zu%s", saved->directory, run, suffix);
}

char *study_build_path(const study *saved, size_t configuration, const char *suffix)
{
    return text_format("%s/builds/%04zu%s", saved->directory, configuration, suffix);
}

uint32_t study_find(const study *saved, const char *name)
{
    uint32_t found = text_equal(name, "best") ? saved->best : NO_INDEX;
    for (uint32_t i = (uint32_t)saved->configurations.count; i-- > 0;) {
        if (text_equal(saved->configurations.items[i].name, name)) {
            return i;
        }
        found = text_equal(saved->configurations.items[i].variant, name) ? i : found;
    }
    return found;
}

run_list study_good_runs(const study *saved, uint32_t configuration, run_choice choice)
{
    run_list numbers = {0};
    for (uint32_t i = 0; i < saved->runs.count; i++) {
        const study_run *run = &saved->runs.items[i];
        if (run->configuration == configuration && run->status == OUTCOME_OK &&
            isfinite(study_cost(saved, run)) &&
            (choice == RUNS_ALL || run->confirms == (choice == RUNS_CONFIRMING))) {
            ARRAY_PUSH(&numbers, i);
        }
    }
    return numbers;
}

double study_cost(const study *saved, const study_run *run)
{
    if (!saved->has_metric) {
        return run->wall_s;
    }
    return saved->higher_is_better ? 1 / run->metric : run->metric;
}
