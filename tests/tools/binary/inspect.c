/* Prints what the binary module sees in a file, as tab-separated lines.
 *
 *   binary-inspect MODE FILE [DEBUG_ROOT...]
 *
 * functions  every function: entry, ranges, symbol, name, file, line, whether it is a clone
 * bounds     only the first three of those
 * at         the function at each hexadecimal address on stdin, or "none"
 * frames     the inlining chain at each such address, and then an empty line
 * imports    the import and the pointer at each such address
 * all        asks every question about every function, and prints only a count
 * identity   the build-id and the identity
 *
 * The debug file and warnings go to stderr. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/binary.h"
#include "binary/identity.h"
#include "tools/binary/function_contract.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void print_function(binary *module, const binary_function *function, bool with_label)
{
    printf("%" PRIx64 "\t", function->entry);
    for (size_t i = 0; i < function->range_count; i++) {
        printf("%s%" PRIx64 "-%" PRIx64, i ? "," : "", function->ranges[i].start,
               function->ranges[i].end);
    }
    printf("\t%s", or_dash(function->symbol));
    if (with_label) {
        function_label label = binary_function_label(module, function);
        printf("\t%s\t%s\t%u\t%d", label.name, or_dash(label.position.file), label.position.line,
               label.is_clone);
    }
    putchar('\n');
}

static void print_frames(binary *module, elf_address address)
{
    source_frames frames = {0};
    binary_frames_at(module, address, &frames);
    for (size_t i = 0; i < frames.count; i++) {
        const source_frame *frame = &frames.items[i];
        printf("%s\t%s\t%u\t%u\t%" PRIx64 "\n", or_dash(frame->function),
               or_dash(frame->position.file), frame->position.line, frame->column, frame->instance);
    }
    putchar('\n');
    ARRAY_FREE(&frames);
}

static void answer(binary *module, const char *mode, elf_address address)
{
    if (text_equal(mode, "frames")) {
        print_frames(module, address);
    } else if (text_equal(mode, "imports")) {
        elf_address value = 0;
        bool is_known = binary_pointer_at(module, address, &value);
        printf("%s\t%" PRIx64 "\n", or_dash(binary_import_at(module, address)),
               is_known ? value : 0);
    } else if (binary_function_at(module, address)) {
        print_function(module, binary_function_at(module, address), true);
    } else {
        puts("none");
    }
}

static void inspect(binary *module, const char *mode)
{
    bool is_all = text_equal(mode, "all");
    if (is_all || text_equal(mode, "functions") || text_equal(mode, "bounds")) {
        size_t frame_count = 0;
        for (const binary_function *function = binary_function_from(module, 0); function;
             function = binary_function_from(module, function->entry + 1)) {
            if (is_all) {
                frame_count += exercise(module, function);
            } else {
                print_function(module, function, text_equal(mode, "functions"));
            }
        }
        if (is_all) {
            printf("%zu\n", frame_count);
        }
        return;
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        answer(module, mode, strtoull(line, NULL, 16));
    }
    free(line);
}

static int print_identity(const char *path)
{
    int fd = file_open_regular(path);
    char *build_id = identity_build_id(fd);
    char *identity = identity_of_file(fd);
    printf("%s\t%s\t%lld\n", or_dash(build_id), or_dash(identity),
           (long long)lseek(fd, 0, SEEK_CUR));
    free(build_id);
    free(identity);
    return 0;
}

int main(int count, char **arguments)
{
    if (count < 3) {
        fputs("usage: binary-inspect MODE FILE [DEBUG_ROOT...]\n", stderr);
        return 2;
    }
    if (text_equal(arguments[1], "identity")) {
        return print_identity(arguments[2]);
    }
    text_list roots = {0};
    for (int i = 3; i < count; i++) {
        text_list_add(&roots, arguments[i]);
    }
    error err = {0};
    binary *module =
        binary_open(&(binary_options){.path = arguments[2], .debug_roots = &roots}, &err);
    text_list_free(&roots);
    if (!module) {
        fprintf(stderr, "error: %s\n", err.message);
        error_clear(&err);
        return 3;
    }
    inspect(module, arguments[1]);
    fprintf(stderr, "debug file: %s\n", or_dash(binary_debug_path(module)));
    for (size_t i = 0; i < binary_warnings(module)->count; i++) {
        fprintf(stderr, "warning: %s\n", binary_warnings(module)->items[i]);
    }
    binary_close(module);
    return 0;
}
