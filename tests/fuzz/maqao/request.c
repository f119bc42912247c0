/* Translates MAQAO command lines and configurations, in a made-up file system.
 *
 * An input is the words, one a line, then a form feed and the content of any file that they name.
 * Each of the three commands is given them. */
#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "cli/maqao/language/translation.h"
#include "fuzz/fuzz_input.h"

static struct {
    const uint8_t *data;
    size_t size;
} file;

static char *read_file(const char *path, size_t limit, size_t *size)
{
    if (!file.data || file.size > limit || text_equal(path, "missing")) {
        errno = file.size > limit ? EFBIG : ENOENT;
        return NULL;
    }
    *size = file.size;
    return memcpy(memory_new(file.size + 1, 1), file.data, file.size);
}

static bool is_program(const char *path)
{
    return text_ends_with(path, "app");
}

static bool is_directory(const char *path)
{
    return !text_ends_with(path, "missing");
}

static void check_runs(const translation *made)
{
    REQUIRE(made->launches.count >= 1 && made->launches.count <= MOST_LISTED_RUNS + 1);
    for (size_t i = 0; i < made->launches.count; i++) {
        const maqao_launch *launch = &made->launches.items[i];
        REQUIRE(launch->name && launch->command.count);
        REQUIRE(!launch->directory || launch->directory[0] == '/');
    }
    /* No word of the user's may pass for a native option. */
    size_t options = made->words.count - made->launches.items[0].command.count - 1;
    REQUIRE(text_equal(made->words.items[options], "--"));
    for (size_t i = 0; i < options; i++) {
        REQUIRE(text_starts_with(made->words.items[i], "--") && made->words.items[i][2]);
    }
}

static void translate(unsigned forms, char *const *words)
{
    const surroundings world = {"/here", NULL, is_program, is_directory, read_file};
    translation made;
    error err = {0};
    bool is_sound = translation_make(forms, words, &world, &made, &err);
    REQUIRE(made.form & forms);
    REQUIRE(is_sound || (err.message && *err.message));
    if (is_sound && !made.request.wants_help && made.form & FORMS_THAT_RUN) {
        check_runs(&made);
    }
    translation_free(&made);
    error_clear(&err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = size ? memchr(data, '\f', size) : NULL;
    size_t length = feed ? (size_t)(feed - data) : size;
    file.data = feed ? feed + 1 : NULL;
    file.size = feed ? size - length - 1 : 0;
    char *lines = text_copy_span((const char *)data, length);
    text_list words = {0};
    for (char *rest = lines; rest && *rest;) {
        text_list_add(&words, strsep(&rest, "\n"));
    }
    static const unsigned COMMANDS[] = {FORMS_OF_LPROF, FORM_LOOPS, FORMS_OF_ONEVIEW};
    for (size_t i = 0; words.count && i < COUNT_OF(COMMANDS); i++) {
        translate(COMMANDS[i], words.items);
    }
    text_list_free(&words);
    free(lines);
    return 0;
}
