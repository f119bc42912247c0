#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "cli/user_categories.h"
#include "cli/viewing.h"
#include "report/study/comparison.h"

enum { STATUS_REGRESSION = 3 };

typedef struct {
    viewing common;
    double allowed_pct; /* below 0 when any regression is allowed */
} compare_settings;

static bool set_allowance(void *settings, const char *value, error *err)
{
    char *number = text_copy_span(value, strlen(value) - text_ends_with(value, "%"));
    bool is_sound =
        options_number(number, 0, 1e6, &((compare_settings *)settings)->allowed_pct, err);
    free(number);
    return is_sound;
}

static const option OPTIONS[] = {
    {"--fail-on-regression", NULL, "PERCENT",
     "Exit with 3 if the run is certainly slower,\nand by more than this", set_allowance},
    OUTPUT_OPTIONS,
    {"--top", NULL, "N", "Rows of text; 0 shows all", viewing_set_top},
    SOURCE_OPTIONS,
    {0},
};

static const syntax SYNTAX = {
    .command = "compare",
    .usage = "BEFORE AFTER [OPTIONS]",
    .about = "Compares two experiments or studies, loop by loop, and says which differences\n"
             "are beyond noise. STUDY@NAME is one variant of a study.",
    .examples = "  loopscope record --repeat 5 -o before -- ./app\n"
                "  loopscope compare before after\n"
                "  loopscope compare before after --fail-on-regression 10\n"
                "  loopscope compare study@small study@large\n",
    .options = OPTIONS,
};

typedef struct {
    study *saved; /* NULL for an experiment */
    series *runs;
} side;

static void read_study_side(const char *directory, const char *variant,
                            const series_options *options, page *sheet, side *own, error *err)
{
    own->saved = study_read(directory, err);
    uint32_t configuration = 0;
    run_list numbers = {0};
    if (own->saved && viewing_find_variant(own->saved, variant, &configuration, err) &&
        study_views_find_runs(own->saved, configuration, &numbers, err)) {
        study_views_warn(sheet, own->saved);
        own->runs = series_of_study(own->saved, &numbers, options, sheet, err);
    }
    ARRAY_FREE(&numbers);
}

static bool read_side(const char *operand, const char *label, const series_options *options,
                      page *sheet, side *own, error *err)
{
    const char *at = access(operand, F_OK) == 0 ? NULL : strrchr(operand, '@');
    char *directory = at ? text_copy_span(operand, (size_t)(at - operand)) : text_copy(operand);
    if (study_exists(directory)) {
        read_study_side(directory, at ? at + 1 : NULL, options, sheet, own, err);
    } else {
        text_list one = {0};
        text_list_add(&one, operand);
        own->runs = series_read(&one, options, sheet, err);
        text_list_free(&one);
    }
    free(directory);
    if (own->runs) {
        const text_list *command = &own->runs->command;
        page_add_labelled(sheet, label,
                          page_text(sheet, "%s, %zu run%s of %s", operand, own->runs->run_count,
                                    text_plural(own->runs->run_count),
                                    page_take(sheet, shell_join(command->items, command->count))));
    }
    return own->runs;
}

static bool took_turns(const side *before, const side *after)
{
    return before->saved && after->saved && before->saved->kind != STUDY_TUNE &&
           before->saved->created_unix_ns == after->saved->created_unix_ns;
}

static int compare(compare_settings *settings, char *const *operands, error *err)
{
    page *sheet = page_new("compare");
    sheet->title = "Comparison";
    series_options options = viewing_study_options(&settings->common, 0).reading;
    side sides[2] = {{0}};
    int status = STATUS_FAILURE;
    if (user_categories_read(&settings->common.report.categories, err) &&
        read_side(operands[0], "Before", &options, sheet, &sides[0], err) &&
        read_side(operands[1], "After", &options, sheet, &sides[1], err)) {
        double regression_pct = comparison_add(
            sheet, &sheet->data,
            &(comparison_options){sides[0].runs, sides[1].runs, took_turns(&sides[0], &sides[1]),
                                  settings->common.top});
        status = viewing_write_page(&settings->common, sheet, err) ? 0 : STATUS_FAILURE;
        if (status == 0 && settings->allowed_pct >= 0 && regression_pct > settings->allowed_pct) {
            error_set(err, "regression: %s takes %.1f%% longer than %s, and %g%% is allowed",
                      operands[1], regression_pct, operands[0], settings->allowed_pct);
            status = STATUS_REGRESSION;
        }
    }
    page_free(sheet);
    for (size_t i = 0; i < 2; i++) {
        series_free(sides[i].runs);
        study_free(sides[i].saved);
    }
    return status;
}

int command_compare(char *const *words)
{
    compare_settings settings = {.common.wanted = &TEXT_FORMAT, .allowed_pct = -1};
    text_list operands = {0};
    options_outcome parsed = options_parse(&SYNTAX, words, &settings, &operands);
    int status = parsed == OPTIONS_HELP_SHOWN ? 0 : STATUS_USAGE;
    error err = {0};
    if (parsed == OPTIONS_READ && operands.count != 2) {
        options_complain(&SYNTAX, "compare takes two experiments or studies, BEFORE and AFTER");
    } else if (parsed == OPTIONS_READ && (status = compare(&settings, operands.items, &err)) != 0) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    text_list_free(&operands);
    viewing_free(&settings.common);
    return status;
}
