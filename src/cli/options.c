#include "cli/options.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"

enum { HELP_INDENT = 26, LONGEST_SLIP = 64, LONGEST_TIME_S = 366 * 86400 };

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t *costs = memory_new(length + 1, sizeof *costs);
    for (size_t j = 0; j <= length; j++) {
        costs[j] = j;
    }
    for (; *a; a++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            size_t shifted = 1 + (costs[j] < costs[j - 1] ? costs[j] : costs[j - 1]);
            diagonal = costs[j];
            costs[j] = replaced < shifted ? replaced : shifted;
        }
    }
    size_t distance = costs[length];
    free(costs);
    return distance;
}

/* Two neighbouring letters that have changed places are one slip, not two. */
static bool is_swap(const char *a, const char *b)
{
    for (; *a && *a == *b; a++) {
        b++;
    }
    return *a && *b && a[0] == b[1] && a[1] == b[0] && text_equal(a + 2, b + 2);
}

const char *options_nearest(const char *word, const text_list *choices)
{
    size_t length = strlen(word);
    const char *nearest = NULL;
    size_t least = length <= 2 ? 1 : length <= 3 ? 2 : 3;
    for (size_t i = 0; length <= LONGEST_SLIP && i < choices->count; i++) {
        const char *choice = choices->items[i];
        size_t distance = length > 2 && (text_starts_with(choice, word) || is_swap(word, choice))
                              ? 1
                              : edit_distance(word, choice);
        if (distance < least) {
            least = distance;
            nearest = choice;
        }
    }
    return nearest;
}

bool options_choose(const char *value, const text_list *choices, size_t *index, error *err)
{
    char *list = NULL;
    for (size_t i = 0; i < choices->count; i++) {
        if (text_equal(value, choices->items[i])) {
            free(list);
            *index = i;
            return true;
        }
        text_append(&list, "%s%s",
                    i == 0                   ? ""
                    : i + 1 < choices->count ? ", "
                                             : " or ",
                    choices->items[i]);
    }
    const char *nearest = options_nearest(value, choices);
    if (nearest) {
        text_append(&list, "; did you mean '%s'?", nearest);
    }
    error_set(err, "expected %s", list);
    free(list);
    return false;
}

bool options_choose_among(const char *value, const char *const *choices, size_t count,
                          size_t *index, error *err)
{
    text_list list = {0};
    for (size_t i = 0; i < count; i++) {
        text_list_add(&list, choices[i]);
    }
    bool is_known = options_choose(value, &list, index, err);
    text_list_free(&list);
    return is_known;
}

bool options_number(const char *value, double least, double most, double *number, error *err)
{
    char *end = NULL;
    *number = strtod(value, &end);
    return (end > value && !*end && *number >= least && *number <= most) ||
           error_set(err, "expected a number from %.10g to %.10g", least, most);
}

bool options_seconds(const char *value, uint64_t *ns, error *err)
{
    double seconds = 0;
    if (!options_number(value, 0, LONGEST_TIME_S, &seconds, NULL)) {
        return error_set(err, "expected seconds as a plain number, such as 2.5");
    }
    *ns = (uint64_t)llround(seconds * (double)NS_PER_S);
    return true;
}

/* The entry after `previous`, which may be NULL, through all the tables; NULL after the last. */
static const option *next_option(const syntax *rules, const option *previous, size_t *table)
{
    const option *entry = previous ? previous + 1 : rules->options;
    while (entry && !entry->name) {
        entry = *table < COUNT_OF(rules->inherited) ? rules->inherited[(*table)++] : NULL;
    }
    return entry;
}

void options_print_help(const syntax *rules)
{
    printf("Usage: loopscope %s %s\n\n%s\n\nOptions:\n", rules->command, rules->usage,
           rules->about);
    size_t table = 0;
    for (const option *entry = NULL; (entry = next_option(rules, entry, &table));) {
        if (entry->help) {
            int used =
                printf("  %s%s%s %s", entry->alias ? entry->alias : "", entry->alias ? ", " : "",
                       entry->name, entry->value ? entry->value : "");
            printf("%*s", used < HELP_INDENT ? HELP_INDENT - used : 1, "");
            for (const char *c = entry->help; *c; c++) {
                printf("%c%*s", *c, *c == '\n' ? HELP_INDENT : 0, "");
            }
            putchar('\n');
        }
    }
    printf("\nExamples:\n%s", rules->examples);
}

void options_complain(const syntax *rules, const char *problem)
{
    log_line("%s%s See 'loopscope %s --help'", problem, text_ends_with(problem, "?") ? "" : ".",
             rules->command);
}

const option *options_find(const syntax *rules, const char *name)
{
    size_t table = 0;
    const option *entry = NULL;
    while ((entry = next_option(rules, entry, &table)) && !text_equal(entry->name, name) &&
           !text_equal(entry->alias, name)) {
    }
    return entry;
}

text_list options_list_names(const syntax *rules)
{
    text_list names = {0};
    size_t table = 0;
    for (const option *entry = NULL; (entry = next_option(rules, entry, &table));) {
        if (entry->help) {
            text_list_add(&names, entry->name);
        }
    }
    return names;
}

static const option *find_option(const syntax *rules, const char *name, error *err)
{
    const option *entry = options_find(rules, name);
    if (!entry) {
        text_list names = options_list_names(rules);
        const char *nearest = options_nearest(name, &names);
        error_set(err, "unknown option '%s'", name);
        if (nearest) {
            error_set(err, "%s; did you mean '%s'?", err->message, nearest);
        }
        text_list_free(&names);
    }
    return entry;
}

/* A value such as '--param x=1' is none. */
static bool is_long_option(const char *word)
{
    return text_starts_with(word, "--") && word[strcspn(word, " =")] != ' ';
}

/* Takes one option, with its value, from the front of `*words`. */
static bool take_option(const syntax *rules, char *const **words, void *settings, text_list *given,
                        error *err)
{
    const char *word = *(*words)++;
    size_t length = strcspn(word, "=");
    char *name = text_copy_span(word, length);
    const option *entry = find_option(rules, name, err);
    const char *value = word[length] ? word + length + 1 : NULL;
    if (entry && entry->value && !value && **words && !is_long_option(**words)) {
        value = *(*words)++;
    }
    bool is_taken = false;
    if (entry && entry->value && (!value || !*value)) {
        error_set(err, "%s needs a value, as in '%s %s'", name, name, entry->value);
    } else if (entry && !entry->value && value) {
        error_set(err, "%s takes no value", name);
    } else if (entry) {
        text_list_add(given, entry->name);
        is_taken = entry->set(settings, value, err) ||
                   error_set(err, "%s '%s': %s", name, value, err->message);
    }
    free(name);
    return is_taken;
}

options_outcome options_parse(const syntax *rules, char *const *words, void *settings,
                              text_list *operands)
{
    text_list given = {0};
    options_outcome outcome = options_parse_noting(rules, words, settings, operands, &given);
    text_list_free(&given);
    return outcome;
}

options_outcome options_parse_noting(const syntax *rules, char *const *words, void *settings,
                                     text_list *operands, text_list *given)
{
    error err = {0};
    for (bool takes_options = true; *words;) {
        const char *word = *words;
        if (!takes_options || word[0] != '-' || !word[1]) {
            text_list_add(operands, *words++);
            takes_options &= !rules->takes_program;
        } else if (text_equal(word, "--")) {
            takes_options = false;
            words++;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            options_print_help(rules);
            return OPTIONS_HELP_SHOWN;
        } else if (!take_option(rules, &words, settings, given, &err)) {
            options_complain(rules, err.message);
            error_clear(&err);
            return OPTIONS_WRONG;
        }
    }
    return OPTIONS_READ;
}
