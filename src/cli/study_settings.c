#include "cli/study_settings.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "cli/study_config.h"

enum { MOST_REPEATS = 1000, MOST_WARM_UPS = 100 };

static study_plan *plan_of(void *settings)
{
    return &((study_settings *)settings)->plan;
}

bool study_settings_count(const char *value, uint32_t least, uint32_t most, uint32_t *count,
                          error *err)
{
    uint64_t number = 0;
    bool is_sound = text_to_unsigned(value, &number) && number >= least && number <= most;
    *count = (uint32_t)number;
    return is_sound ||
           error_set(err, "expected a whole number from %" PRIu32 " to %" PRIu32, least, most);
}

static bool set_repeat(void *settings, const char *value, error *err)
{
    return study_settings_count(value, 1, MOST_REPEATS, &plan_of(settings)->repeat, err);
}

static bool set_warm_ups(void *settings, const char *value, error *err)
{
    return study_settings_count(value, 0, MOST_WARM_UPS, &plan_of(settings)->warm_ups, err);
}

static bool set_timeout(void *settings, const char *value, error *err)
{
    return options_seconds(value, &plan_of(settings)->timeout_ns, err);
}

static bool set_resume(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    plan_of(settings)->resume = true;
    return true;
}

static bool set_config(void *settings, const char *value, error *err)
{
    (void)err;
    ((study_settings *)settings)->config_path = value;
    return true;
}

static bool add_variable(void *settings, const char *value, error *err)
{
    text_list_add(&plan_of(settings)->environment, value);
    return plan_is_variable(value) || error_set(err, "expected NAME=VALUE");
}

bool study_settings_set_format(void *settings, const char *value, error *err)
{
    return viewing_set_format(&((study_settings *)settings)->shown, value, err);
}

bool study_settings_set_top(void *settings, const char *value, error *err)
{
    return viewing_set_top(&((study_settings *)settings)->shown, value, err);
}

const option STUDY_OPTIONS[] = {
    {"--repeat", NULL, "N", "Runs of each configuration, in one study", set_repeat},
    {"--warmup", NULL, "N", "Runs before a study that are not kept; default 1", set_warm_ups},
    {"--timeout", NULL, "SECONDS", "End a run of a study that takes longer", set_timeout},
    {"--resume", NULL, NULL,
     "Accept a study that is finished already.\nAn unfinished one resumes anyway", set_resume},
    {"--env", NULL, "NAME=VALUE", "Set a variable for the program; may be repeated", add_variable},
    {"--config", NULL, "FILE.yaml", "Options and named variants from a file", set_config},
    {0},
};

static bool has_program(const study_settings *settings)
{
    bool has_one = settings->plan.variants.count > 0;
    for (size_t i = 0; i < settings->plan.variants.count; i++) {
        has_one &= settings->plan.variants.items[i].command.count > 0;
    }
    return has_one || settings->record.command.count;
}

options_outcome study_settings_read(const syntax *rules, study_kind kind, char *const *words,
                                    study_settings *settings)
{
    *settings = (study_settings){.record = record_options_default(),
                                 .plan = {.kind = kind, .warm_ups = 1},
                                 .shown.wanted = &TEXT_FORMAT};
    options_outcome parsed =
        options_parse_noting(rules, words, settings, &settings->record.command, &settings->given);
    error err = {0};
    if (parsed == OPTIONS_READ && settings->config_path &&
        !study_config_read(rules, settings, &err)) {
        log_line("%s", err.message);
        parsed = OPTIONS_WRONG;
    }
    if (parsed == OPTIONS_READ && !has_program(settings)) {
        options_complain(rules, "no program is given; put it after '--'");
        parsed = OPTIONS_WRONG;
    }
    error_clear(&err);
    return parsed;
}

void study_settings_complete(study_settings *settings)
{
    recording_options *recording = &settings->record;
    study_plan *plan = &settings->plan;
    plan->directory = recording->directory;
    plan->replace = recording->replace;
    plan->is_quiet = recording->is_quiet;
    recording->replace = false;
    recording->is_quiet = true;
    record_options_pass_on(recording);
    plan->record_command = recording->rank_command;
    plan->launcher = recording->launcher;
    plan->command = recording->command;
    recording->rank_command = recording->launcher = recording->command = (text_list){0};
}

void study_settings_free(study_settings *settings)
{
    record_options_free(&settings->record);
    plan_free(&settings->plan);
    viewing_free(&settings->shown);
    text_list_free(&settings->given);
    text_pool_free(&settings->texts);
}
