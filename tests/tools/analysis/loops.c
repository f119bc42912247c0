/* Usage: analysis-loops [--backwards] FILE [SYMBOL...]
 * Prints a line of JSON for each function, or for those named, with its loops. It checks what
 * function_loops.h promises on the way, and aborts when that does not hold. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/vector_use.h"
#include "tools/analysis/loop_contract.h"

static void print_text(const char *text)
{
    if (!text) {
        printf("null");
        return;
    }
    putchar('"');
    for (; *text; text++) {
        putchar(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? '?' : *text);
    }
    putchar('"');
}

static void print_loop(const binary *module, const function_loop *loop)
{
    vector_use use = vector_use_of(module, loop, 0);
    printf("{\"header\": %" PRIu64 ", \"parent\": %d, \"irreducible\": %s, \"first_version\": %u, "
           "\"lines\": [%u, %u], \"float\": %u, \"packed\": %u, \"bits\": %u, \"bits_sve512\": %u, "
           "\"file\": ",
           loop->header, loop->parent == NO_INDEX ? -1 : (int)loop->parent,
           loop->is_irreducible ? "true" : "false", loop->first_version, loop->line_first,
           loop->line_last, use.float_instructions, use.packed_float_instructions, use.widest_bits,
           use.widest_bits ? vector_use_of(module, loop, 512).widest_bits : 0);
    print_text(loop->file);
    printf(", \"ranges\": [");
    for (size_t i = 0; i < loop->own_range_count; i++) {
        printf("%s[%" PRIu64 ", %" PRIu64 "]", i ? ", " : "", loop->own_ranges[i].start,
               loop->own_ranges[i].end);
    }
    printf("]}");
}

static void print_function(binary *module, const binary_function *function,
                           const function_loops *all, index_map *headers)
{
    printf("{\"entry\": %" PRIu64 ", \"unresolved\": %zu, \"undecoded\": %zu, \"symbol\": ",
           function->entry, all->unresolved_jumps, all->undecoded_bytes);
    print_text(function->symbol);
    printf(", \"loops\": [");
    for (uint32_t i = 0; i < all->count; i++) {
        check_loop(module, function, all, i);
        uint32_t fresh = (uint32_t)headers->count;
        require(index_map_intern(headers, all->loops[i].header, 0, fresh) == fresh, function,
                "headers are unique");
        printf("%s", i ? ", " : "");
        print_loop(module, &all->loops[i]);
    }
    printf("]}\n");
}

static bool is_wanted(const binary_function *function, char **symbols)
{
    for (char **symbol = symbols; *symbol; symbol++) {
        if (text_equal(*symbol, function->symbol)) {
            return true;
        }
    }
    return !*symbols;
}

int main(int argc, char **argv)
{
    bool backwards = argc > 1 && strcmp(argv[1], "--backwards") == 0;
    char **arguments = argv + 1 + backwards;
    error err = {0};
    binary *module = *arguments ? binary_open(&(binary_options){.path = *arguments}, &err) : NULL;
    if (!module) {
        fprintf(stderr, "%s\n", err.message ? err.message : "no file was named");
        error_clear(&err);
        return 2;
    }
    ARRAY(const binary_function *) functions = {0};
    for (const binary_function *function = binary_function_from(module, 0); function;
         function = binary_function_from(module, function->entry + 1)) {
        if (is_wanted(function, arguments + 1)) {
            ARRAY_PUSH(&functions, function);
        }
    }
    source_finder sources = {0};
    loop_finder *finder = loop_finder_new(module, &sources);
    for (size_t i = functions.count; backwards && i-- > 0;) {
        loop_finder_analyse(finder, functions.items[i]);
    }
    index_map headers = {0};
    for (size_t i = 0; i < functions.count; i++) {
        print_function(module, functions.items[i], loop_finder_analyse(finder, functions.items[i]),
                       &headers);
    }
    index_map_free(&headers);
    ARRAY_FREE(&functions);
    loop_finder_free(finder);
    source_finder_free(&sources);
    binary_close(module);
    return 0;
}
