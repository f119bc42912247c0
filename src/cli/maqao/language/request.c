#include "cli/maqao/language/request.h"

#include <ctype.h>
#include <string.h>

#include "base/shell.h"

void request_free(maqao_request *request)
{
    for (size_t i = 0; i < request->runs.count; i++) {
        ARRAY_FREE(&request->runs.items[i]);
    }
    ARRAY_FREE(&request->runs);
    ARRAY_FREE(&request->settings);
    text_list_free(&request->program);
    text_list_free(&request->notes);
    text_pool_free(&request->texts);
}

void request_note(maqao_request *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = text_vformat(format, arguments);
    va_end(arguments);
    if (!text_list_contains(&request->notes, note)) {
        text_list_add(&request->notes, note);
    }
    free(note);
}

const setting *settings_find(const setting_list *settings, key_id id)
{
    for (size_t i = 0; i < settings->count; i++) {
        const setting *own = &settings->items[i];
        if (own->id == id) {
            bool is_switch = KEYS[id].kind == TAKES_NOTHING || KEYS[id].kind == TAKES_CHOICE;
            return is_switch && text_equal(own->value, "false") ? NULL : own;
        }
    }
    return NULL;
}

const char *request_value(const maqao_request *request, key_id id)
{
    const setting *found = settings_find(&request->settings, id);
    return found ? found->value : NULL;
}

maqao_form request_form(const maqao_request *request)
{
    static const key_id SIGNS[] = {KEY_FUNCTIONS, KEY_LOOPS,       KEY_FORMAT,   KEY_COMPARE,
                                   KEY_INPUTS,    KEY_SCALABILITY, KEY_STABILITY};
    for (size_t i = 0; i < sizeof SIGNS / sizeof *SIGNS; i++) {
        bool is_misplaced =
            SIGNS[i] == KEY_FORMAT && request->forms & FORM_RECORD && request->program.count;
        if (request_value(request, SIGNS[i]) && !is_misplaced) {
            return 1U << __builtin_ctz(KEYS[SIGNS[i]].forms & request->forms);
        }
    }
    return 1U << __builtin_ctz(request->forms);
}

static const char *without_dashes(const char *word)
{
    return word + (word[0] == '-') + text_starts_with(word, "--");
}

static bool refuse_key(const char *spelling, unsigned forms, error *err)
{
    const char *name = without_dashes(spelling);
    key_id elsewhere = key_find(name, ~0U);
    if (elsewhere != KEY_COUNT) {
        return error_set(err, "'%s' is not translated %s; it goes with %s", spelling,
                         forms == FORM_LISTED_RUN ? "for a single run" : "here",
                         form_name(KEYS[elsewhere].forms));
    }
    if (key_native_way(name)) {
        return error_set(err, "'%s' is not translated. %s", spelling, key_native_way(name));
    }
    char *nearest = key_nearest(name, forms);
    error_set(err, "'%s' is not translated", spelling);
    if (nearest) {
        error_set(err, "%s; did you mean '%s'?", err->message, nearest);
    }
    free(nearest);
    return false;
}

static bool store(maqao_request *request, setting_list *settings, setting added, error *err)
{
    for (size_t i = 0; i < settings->count; i++) {
        setting *earlier = &settings->items[i];
        if (earlier->id != added.id || !text_equal(earlier->variable, added.variable)) {
            continue;
        }
        if (earlier->is_from_file != added.is_from_file ||
            text_equal(earlier->value, added.value)) {
            return true;
        }
        if (KEYS[added.id].kind != TAKES_LIST) {
            return error_set(err, "'%s' is given twice, with different values", added.spelling);
        }
        earlier->value =
            text_pool_take(&request->texts, text_format("%s,%s", earlier->value, added.value));
        return strlen(earlier->value) <= LONGEST_VALUE ||
               error_set(err, "'%s' is longer than %d bytes", added.spelling, LONGEST_VALUE);
    }
    ARRAY_PUSH(settings, added);
    return settings->count <= MOST_SETTINGS ||
           error_set(err, "there are more than %d keys", MOST_SETTINGS);
}

static bool name_variable(maqao_request *request, setting *added, error *err)
{
    char *name = text_copy(key_variable_name(without_dashes(added->spelling)));
    for (char *at = name; (at = strchr(at, '-'));) {
        *at = '_';
    }
    added->variable = text_pool_take(&request->texts, name);
    return (*added->variable && !added->variable[strspn(added->variable, NAME_CHARACTERS)]) ||
           error_set(err, "'%s' names no variable; write it as in envv_OMP_NUM_THREADS",
                     added->spelling);
}

static bool take_value(maqao_request *request, setting *added, const char *value, error *err)
{
    const maqao_key *key = &KEYS[added->id];
    value = value ? value : key->kind == TAKES_NOTHING ? "true" : key->implied;
    if (!value || (!*value && added->id != KEY_VARIABLE)) {
        return error_set(err, "'%s' needs a value, as in %s=%s", added->spelling, added->spelling,
                         key->value_name ? key->value_name : "VALUE");
    }
    if (strlen(value) > LONGEST_VALUE) {
        return error_set(err, "'%s' is longer than %d bytes", added->spelling, LONGEST_VALUE);
    }
    added->value = text_pool_take(&request->texts, key_translate_value(added->id, value, err));
    return added->value ||
           error_set(err, "%s=%s is not translated: %s", added->spelling, value, err->message);
}

static bool read_lprof_options(maqao_request *request, const setting *given, error *err);

static bool set_among(maqao_request *request, unsigned forms, const char *spelling,
                      const char *value, bool is_from_file, error *err)
{
    setting added = {key_find(without_dashes(spelling), forms),
                     text_pool_add(&request->texts, spelling), .is_from_file = is_from_file};
    if (added.id == KEY_COUNT) {
        return refuse_key(spelling, forms, err);
    }
    if ((added.id == KEY_VARIABLE && !name_variable(request, &added, err)) ||
        !take_value(request, &added, value, err)) {
        return false;
    }
    if (added.id == KEY_LPROF_OPTIONS) {
        return read_lprof_options(request, &added, err);
    }
    return store(request,
                 forms == FORM_LISTED_RUN ? ARRAY_LAST(&request->runs) : &request->settings, added,
                 err);
}

bool request_set(maqao_request *request, bool of_run, const char *spelling, const char *value,
                 bool is_from_file, error *err)
{
    return set_among(request, of_run ? FORM_LISTED_RUN : request->forms, spelling, value,
                     is_from_file, err);
}

/* `-key`, `-key=v` or `key=v`. A path with `=` in it is none. */
static bool is_option(const char *word)
{
    return word[0] == '-'
               ? word[1] != '\0'
               : isalpha((unsigned char)word[0]) && word[strspn(word, NAME_CHARACTERS "-")] == '=';
}

static key_id key_of_word(const char *word, unsigned forms)
{
    const char *start = without_dashes(word);
    char *name = text_copy_span(start, strcspn(start, "="));
    key_id id = is_option(word) ? key_find(name, forms) : KEY_COUNT;
    free(name);
    return id;
}

/* A value that is needed may also be the next word, as the native commands have it. */
static bool take_option(maqao_request *request, unsigned forms, char *const **words,
                        bool is_from_file, error *err)
{
    const char *word = *(*words)++;
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    key_id id = key_of_word(word, forms);
    const char *next = **words;
    if (!value && id != KEY_COUNT && KEYS[id].kind != TAKES_NOTHING && next && !is_option(next)) {
        char *choice = KEYS[id].kind == TAKES_CHOICE ? key_translate_value(id, next, NULL) : NULL;
        value = choice || !KEYS[id].implied ? *(*words)++ : NULL;
        free(choice);
    }
    char *spelling = text_copy_span(word, length);
    bool is_taken = set_among(request, forms, spelling, value, is_from_file, err);
    free(spelling);
    return is_taken;
}

static bool read_lprof_options(maqao_request *request, const setting *given, error *err)
{
    text_list words = {0};
    bool is_sound = shell_split(given->value, &words) || error_set(err, "a quote is left open");
    for (char *const *next = words.items; is_sound && next && *next;) {
        is_sound = take_option(request, FORM_RECORD, &next, given->is_from_file, err);
    }
    text_list_free(&words);
    return is_sound || error_set(err, "in %s, %s", given->spelling, err->message);
}

/* With no `--`, what follows the program is its own, unless each word is a further option of ours:
 * `lprof ./app xp=dir`. */
static bool are_all_ours(maqao_request *request, char *const *words)
{
    const char *ours = NULL;
    bool has_others = false;
    for (; *words; words++) {
        key_id id = key_of_word(*words, request->forms);
        bool is_ours = id != KEY_COUNT && (id == KEY_VARIABLE || !request_value(request, id));
        ours = is_ours && !ours ? *words : ours;
        has_others |= !is_ours;
    }
    if (ours) {
        request_note(request,
                     "'%s' follows the program, and is taken as %s. Put '--' before the "
                     "program, and only its own arguments after it",
                     ours, has_others ? "one of its arguments" : "an option of loopscope");
    }
    return !has_others;
}

bool request_read_words(maqao_request *request, unsigned forms, char *const *words, error *err)
{
    *request = (maqao_request){.forms = forms};
    bool is_sound = true;
    error later = {0};
    for (bool takes_options = true; *words;) {
        const char *word = *words;
        if (takes_options && text_equal(word, "--")) {
            takes_options = false;
            words++;
        } else if (takes_options && (text_equal(word, "--help") || text_equal(word, "-help") ||
                                     text_equal(word, "-h"))) {
            request->wants_help = true;
            words++;
        } else if (takes_options && is_option(word)) {
            is_sound &= take_option(request, forms, &words, false, is_sound ? err : &later);
        } else {
            text_list_add(&request->program, *words++);
            takes_options =
                takes_options && (!(forms & FORMS_THAT_RUN) || are_all_ours(request, words));
        }
    }
    error_clear(&later);
    return is_sound;
}
