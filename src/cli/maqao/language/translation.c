#include "cli/maqao/language/translation.h"

#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "cli/maqao/language/config.h"
#include "cli/maqao/language/uarch.h"
#include "cli/options.h"

/* A file often serves several forms, so its spare keys are only pointed out. */
static bool check_keys(maqao_request *request, maqao_form form, error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < request->settings.count; i++) {
        setting own = request->settings.items[i];
        unsigned forms = KEYS[own.id].forms & request->forms;
        if (forms & form) {
            request->settings.items[kept++] = own;
        } else if (own.is_from_file) {
            request_note(request, "'%s' is for %s, and is not used", own.spelling,
                         form_name(forms));
        } else {
            return error_set(err, "'%s' goes with %s, not with %s", own.spelling, form_name(forms),
                             form_name(form));
        }
    }
    request->settings.count = kept;
    if (form & (FORM_TABLES | FORM_COMPARISON) && request->program.count) {
        return error_set(err, "%s runs no program, but '%s' is given. Name a directory with %s=",
                         form_name(form), request->program.items[0],
                         form == FORM_TABLES ? "xp" : "inputs");
    }
    return true;
}

static void add_plain_options(maqao_request *request, translation *made)
{
    for (key_id id = 0; id < KEY_COUNT; id++) {
        const char *value = request_value(request, id);
        if (value && KEYS[id].native) {
            value = KEYS[id].kind == TAKES_NOTHING ? KEYS[id].values : value;
            text_list_take(&made->words, text_format("%s%s%s", KEYS[id].native, value ? "=" : "",
                                                     value ? value : ""));
        }
    }
    if (text_equal(request_value(request, KEY_LIBRARY_LOOPS), "off")) {
        request_note(request, "ldi=off changes nothing: loops in libraries are always found");
    }
}

static bool add_events(maqao_request *request, translation *made, error *err)
{
    text_list events = key_split_list(request_value(request, KEY_EVENTS));
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < events.count; i++) {
        const char *event = events.items[i];
        int length = (int)strcspn(event, "@");
        uint64_t period = 0;
        is_sound = (length && (!event[length] || text_to_unsigned(event + length + 1, &period))) ||
                   error_set(err, "hwc=%s: expected EVENT or EVENT@PERIOD", event);
        text_list_take(&made->words, text_format("--event=%.*s", length, event));
        if (event[length]) {
            request_note(request, "the periods of hwc are not used: events are sampled at the "
                                  "sampling rate, and shown as counts");
        }
    }
    text_list_free(&events);
    return is_sound;
}

static bool has_other_size(const maqao_launch *a, const maqao_launch *b)
{
    char *first = shell_join(a->launcher.items, a->launcher.count);
    char *second = shell_join(b->launcher.items, b->launcher.count);
    bool differs = a->threads != b->threads || a->ranks != b->ranks || !text_equal(first, second);
    free(second);
    free(first);
    return differs;
}

/* Efficiency is a wrong number unless the study knows what grows. */
static bool check_scaling(const launch_list *launches, error *err)
{
    for (size_t i = 1; i < launches->count; i++) {
        if (has_other_size(&launches->items[0], &launches->items[i])) {
            return true;
        }
    }
    return error_set(err,
                     "-WS needs runs with other numbers of processes or threads, as in "
                     "--multiruns-params='{{envv_OMP_NUM_THREADS=2},{envv_OMP_NUM_THREADS=4}}'");
}

static bool choose_runs(maqao_request *request, const surroundings *world, translation *made,
                        error *err)
{
    if (made->form == FORM_ONE_RUN && !request_value(request, KEY_ONE_REPORT) &&
        !request_value(request, KEY_CREATE_REPORT)) {
        return error_set(err, "say what to make: -R1, -R1 -WS, -S1 or --compare-reports");
    }
    const setting *runs = settings_find(&request->settings, KEY_RUNS);
    bool is_spare = runs && runs->is_from_file && made->form != FORM_SCALING;
    if (is_spare) {
        request_note(request, "'%s' is for oneview -WS, and is not used", runs->spelling);
    }
    if (!launches_make(request, world, !is_spare, &made->launches, err)) {
        return false;
    }
    const setting *name = settings_find(&request->settings, KEY_RUN_NAME);
    if (name && made->launches.count == 1) {
        request_note(request, "'%s' tells several runs apart, and is not used", name->spelling);
    }
    if (made->form == FORM_SCALING && made->launches.count == 1) {
        request_note(request, "-WS has one run to show; list the others in --multiruns-params");
        return true;
    }
    return made->form != FORM_SCALING || check_scaling(&made->launches, err);
}

/* Each run is made as often as MAQAO's users plan for, so none is added to warm up. */
static void add_study_options(const maqao_request *request, translation *made)
{
    const char *repeats = request_value(request, KEY_REPETITIONS);
    const char *usual = request_value(request, KEY_STABILITY) ? "11" : "1";
    text_list_take(&made->words, text_format("--repeat=%s", repeats ? repeats : usual));
    text_list_add(&made->words, "--warmup=0");
}

static void add_launch(const maqao_launch *launch, text_list *words)
{
    if (launch->launcher.count) {
        char *launcher = shell_join(launch->launcher.items, launch->launcher.count);
        text_list_take(words, text_format("--launcher=%s", launcher));
        free(launcher);
    }
    for (size_t i = 0; i < launch->environment.count; i++) {
        text_list_take(words, text_format("--env=%s", launch->environment.items[i]));
    }
    text_list_add(words, "--");
    text_list_add_all(words, &launch->command);
}

static bool translate_run(maqao_request *request, const surroundings *world, translation *made,
                          error *err)
{
    const char *engine = request_value(request, KEY_ENGINE);
    if (engine && request_value(request, KEY_OS_TIMERS) &&
        !text_equal(engine, KEYS[KEY_OS_TIMERS].values)) {
        return error_set(err, "--use-OS-timers and engine=%s each choose an engine; give one",
                         engine);
    }
    if (!add_events(request, made, err) || !choose_runs(request, world, made, err)) {
        return false;
    }
    if (made->form & FORMS_OF_STUDIES || made->launches.count > 1) {
        add_study_options(request, made);
    }
    add_launch(&made->launches.items[0], &made->words);
    return true;
}

static size_t add_each(const maqao_request *request, key_id id, const char *native,
                       text_list *words)
{
    text_list items = key_split_list(request_value(request, id));
    size_t count = items.count;
    for (size_t i = 0; i < count; i++) {
        text_list_take(words, text_format("%s=%s", native, items.items[i]));
    }
    text_list_free(&items);
    return count;
}

static bool add_confidence(maqao_request *request, translation *made, error *err)
{
    static const char *const LEVELS[] = {"all", "expert", "gain", "potential", "hint"};
    text_list levels = key_split_list(request_value(request, KEY_CONFIDENCE));
    bool is_sound = true;
    bool is_expert = false;
    for (size_t i = 0; is_sound && i < levels.count; i++) {
        size_t index = 0;
        is_sound = options_choose_among(levels.items[i], LEVELS, COUNT_OF(LEVELS), &index, err) ||
                   error_set(err, "conf=%s is not translated: %s", levels.items[i], err->message);
        is_expert |= index < 2;
    }
    if (levels.count) {
        text_list_add(&made->words, is_expert ? "--assembly" : "--no-assembly");
    }
    if (levels.count && levels.count < 3 && !text_list_contains(&levels, "all")) {
        request_note(request, "conf leaves no advice out: all of it is shown, the best first");
    }
    text_list_free(&levels);
    return is_sound;
}

static bool translate_loops(maqao_request *request, translation *made, error *err)
{
    if (request->program.count != 1) {
        return request->program.count
                   ? error_set(err, "cqa takes one binary, but '%s' follows '%s'",
                               request->program.items[1], request->program.items[0])
                   : error_set(err, "no binary is given");
    }
    size_t chosen = add_each(request, KEY_FUNCTION_LOOPS, "--match", &made->words);
    chosen += add_each(request, KEY_FUNCTION_BODY, "--body", &made->words);
    chosen += add_each(request, KEY_LOOP_IDS, "--loop", &made->words);
    for (size_t i = 0; i < made->words.count; i++) {
        const char *word = made->words.items[i];
        if (text_starts_with(word, "--loop=") && !strchr(word + strlen("--loop="), '-')) {
            return error_set(err,
                             "%s: MAQAO's loop numbers are not translated. Give an id such as "
                             "bcd-1a40, which 'lprof -dl' and 'cqa fct-loops=' print",
                             word + 2);
        }
    }
    if (!chosen) {
        return error_set(err, "say what to analyse: fct-loops=NAMES, fct-body=NAMES or loop=IDS");
    }
    const char *uarch = request_value(request, KEY_UARCH);
    if (uarch && !uarch_native_name(uarch)) {
        return error_set(err,
                         "uarch=%s is not translated: expected a name such as HASWELL, "
                         "ICELAKE_SP, ZEN_V3 or ARM_NEOVERSE_V1",
                         uarch);
    }
    if (uarch) {
        text_list_take(&made->words, text_format("--cpu=%s", uarch_native_name(uarch)));
    }
    bool is_sound = add_confidence(request, made, err);
    text_list_add(&made->words, "--");
    text_list_add(&made->words, request->program.items[0]);
    return is_sound;
}

static bool translate_comparison(const maqao_request *request, translation *made, error *err)
{
    made->inputs = key_split_list(request_value(request, KEY_INPUTS));
    return (request_value(request, KEY_COMPARE) && made->inputs.count >= 2) ||
           error_set(err, "a comparison takes --compare-reports --inputs=BEFORE,AFTER");
}

static bool check_tables(const maqao_request *request, error *err)
{
    return request_value(request, KEY_FUNCTIONS) || request_value(request, KEY_LOOPS) ||
           text_equal(request_value(request, KEY_FORMAT), "html") ||
           error_set(err, "say what to show: -df for the functions, or -dl for the loops");
}

static bool translate(maqao_request *request, const surroundings *world, translation *made,
                      error *err)
{
    made->experiment = request_value(request, KEY_EXPERIMENT);
    if (!check_keys(request, made->form, err)) {
        return false;
    }
    if (made->form == FORM_COMPARISON) {
        return translate_comparison(request, made, err);
    }
    add_plain_options(request, made);
    if (made->form == FORM_LOOPS) {
        return translate_loops(request, made, err);
    }
    return made->form == FORM_TABLES ? check_tables(request, err)
                                     : translate_run(request, world, made, err);
}

bool translation_make(unsigned forms, char *const *words, const surroundings *world,
                      translation *made, error *err)
{
    *made = (translation){0};
    maqao_request *request = &made->request;
    bool is_read = request_read_words(request, forms, words, err) &&
                   (request->wants_help || config_read(request, world, err));
    made->form = request_form(request);
    return is_read && (request->wants_help || translate(request, world, made, err));
}

void translation_free(translation *made)
{
    request_free(&made->request);
    text_list_free(&made->words);
    text_list_free(&made->inputs);
    launches_free(&made->launches);
}
