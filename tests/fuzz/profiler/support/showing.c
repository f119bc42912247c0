#include "fuzz/profiler/support/showing.h"

#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/shell.h"
#include "cli/commands.h"
#include "flow/induction/induction.h"
#include "render/render.h"
#include "tools/analysis/loop_contract.h"
#include "tools/binary/function_contract.h"

#define OUTPUT "shown"

enum { OUTPUT_LIMIT = 64 << 20, MOST_EXPLAINED = 3 };

static void check_plain(const char *text, size_t size)
{
    json_t *valid = json_stringn(text, size);
    REQUIRE(valid);
    json_decref(valid);
    for (const uint8_t *at = (const uint8_t *)text; at < (const uint8_t *)text + size; at++) {
        bool is_c1 = at[0] == 0xc2 && at[1] < 0xa0;
        bool ends_line = at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
        REQUIRE(!is_c1 && at[0] != 0x7f && (at[0] >= ' ' || at[0] == '\t' || ends_line));
    }
}

static void check_json(const char *text, size_t size)
{
    json_t *root = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, NULL);
    REQUIRE(root);
    json_decref(root);
}

/* All that comes from the input is in elements of JSON, which hold no markup. */
static void check_page(const char *text)
{
    static const char OPENING[] = "<script type=\"application/json\"";
    REQUIRE(strstr(text, OPENING));
    while ((text = strstr(text, OPENING))) {
        text += strcspn(text, ">") + 1;
        size_t size = strcspn(text, "<");
        check_json(text, size);
        REQUIRE(text_starts_with(text + size, "</script>"));
    }
}

static void check_output(const char *format_name)
{
    size_t size = 0;
    char *text = file_read(OUTPUT, OUTPUT_LIMIT, &size);
    REQUIRE(text);
    if (text_equal(format_name, "json")) {
        check_json(text, size);
    }
    if (text_equal(format_name, "html")) {
        check_page(text);
    }
    if (!text_equal(format_name, "pprof")) {
        check_plain(text, size);
    }
    free(text);
}

void show_checked(const char *line, unsigned choice)
{
    /* The formats of stacks come last, and go with no other view or command. */
    bool has_stacks = text_starts_with(line, "report") && !strstr(line, "--view");
    size_t formats = 1;
    while (FORMATS[formats] && (FORMATS[formats]->page || has_stacks)) {
        formats++;
    }
    const char *name = FORMATS[choice % formats]->name;
    char *whole = text_format("loopscope %s --format %s -o " OUTPUT, line, name);
    text_list words = {0};
    REQUIRE(shell_split(whole, &words));
    if (command_main(words.items) == 0) {
        check_output(name);
    }
    text_list_free(&words);
    free(whole);
}

void write_input(const char *path, const void *data, size_t size)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(fd >= 0 && file_write_all(fd, data, size) && close(fd) == 0);
}

/* Returns the options that name functions with loops, or NULL. */
static char *check_functions(binary *module)
{
    source_finder sources = {0};
    loop_finder *finder = loop_finder_new(module, &sources);
    char *chosen = NULL;
    size_t count = 0;
    for (const binary_function *function = binary_function_from(module, 0); function;
         function = binary_function_from(module, function->entry + 1)) {
        exercise(module, function);
        const function_loops *loops = loop_finder_analyse(finder, function);
        for (uint32_t i = 0; i < loops->count; i++) {
            check_loop(module, function, loops, i);
        }
        if (loops->count && count++ < MOST_EXPLAINED) {
            text_append(&chosen, " --function %#" PRIx64, function->entry);
        }
    }
    loop_finder_free(finder);
    source_finder_free(&sources);
    return chosen;
}

static bool read_anything(void *context, const recipe_term *term, uint64_t *value)
{
    *value = *(uint64_t *)context * term->base + (uint64_t)term->offset;
    return true;
}

/* As the recorder does for a sample, at the leading instructions of the first function. */
static void plan_counters(binary *module)
{
    enum { MOST_PLANNED = 256 };
    const binary_function *function = binary_function_from(module, 0);
    no_return_cache cache = {0};
    function_induction *found = function ? induction_new(module, function, &cache) : NULL;
    loop_gauges gauges = {0};
    for (uint64_t i = 0; found && i < MOST_PLANNED; i++) {
        call_facts call;
        gauges.count = 0;
        if (induction_plan(found, function->entry + i, &gauges, &call) ||
            induction_plan(found, function->entry + i, &gauges, NULL)) {
            induction_frequency(found, function->entry + i);
        }
        for (size_t j = 0; j < gauges.count; j++) {
            loop_gauge_read(&gauges.items[j], &(recipe_source){read_anything, &i});
        }
    }
    ARRAY_FREE(&gauges);
    induction_free(found);
    no_return_cache_free(&cache);
}

void examine_binary(const void *data, size_t size, unsigned choice)
{
    write_input("binary", data, size);
    binary *module = binary_open(&(binary_options){.path = "binary"}, NULL);
    char *chosen = module ? check_functions(module) : NULL;
    if (module) {
        plan_counters(module);
    }
    binary_close(module);
    if (chosen) {
        char *line = text_format("explain binary --assembly%s", chosen);
        show_checked(line, choice);
        free(line);
    }
    free(chosen);
}
