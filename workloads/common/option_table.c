#include "common/option_table.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "common/arguments.h"
#include "common/message.h"

/* What getopt returns for an option: its letter, or a number above every character. */
static int code_of(const option_entry *table, size_t id)
{
    return table[id].letter ? table[id].letter : UCHAR_MAX + 1 + (int)id;
}

bool option_table_parse(const option_entry *table, size_t count, int argc, char **argv,
                        given_options *given)
{
    *given = (given_options){.table = table};
    assert(count <= MOST_OPTIONS);
    struct option names[MOST_OPTIONS + 1] = {0};
    char letters[2 * MOST_OPTIONS + 1] = "";
    for (size_t id = 0, used = 0; id < count; id++) {
        int argument = table[id].value ? required_argument : no_argument;
        names[id] = (struct option){table[id].name + 2, argument, NULL, code_of(table, id)};
        if (table[id].letter) {
            letters[used++] = table[id].letter;
            if (table[id].value) {
                letters[used++] = ':';
            }
        }
    }
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        if (code == '?') {
            return message_fail("--help lists the options");
        }
        for (size_t id = 0; id < count; id++) {
            if (code == code_of(table, id)) {
                given->text[id] = optarg ? optarg : "";
            }
        }
    }
    given->words = argv + optind;
    given->word_count = argc - optind;
    return true;
}

bool option_count(const given_options *given, size_t id, size_t least, size_t most, size_t *value)
{
    return !given->text[id] ||
           argument_count(given->table[id].name, given->text[id], least, most, value);
}

bool option_choice(const given_options *given, size_t id, size_t *index)
{
    return !given->text[id] ||
           argument_choice(given->table[id].name, given->text[id], given->table[id].value, index);
}

bool option_threads(const given_options *given, size_t id)
{
    return !given->text[id] || argument_threads(given->table[id].name, given->text[id]);
}

bool option_vector_path(const given_options *given, size_t id, vector_path *path)
{
    const char *text = given->text[id];
    return argument_vector_path(given->table[id].name, text ? text : "auto", path);
}

static int label_width(const option_entry *entry)
{
    return (int)(strlen(entry->name) + (entry->value ? strlen(entry->value) : 0));
}

void option_table_print(const option_entry *table, size_t count, FILE *out)
{
    int widest = 0;
    for (size_t id = 0; id < count; id++) {
        widest = label_width(&table[id]) > widest ? label_width(&table[id]) : widest;
    }
    for (const option_entry *entry = table; entry < table + count; entry++) {
        char short_form[] = {'-', entry->letter, ',', '\0'};
        fprintf(out, "  %3s %s %s%*s  %s\n", entry->letter ? short_form : "", entry->name,
                entry->value ? entry->value : "", widest - label_width(entry), "", entry->help);
    }
}
