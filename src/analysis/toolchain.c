#include "analysis/toolchain.h"

#include <string.h>

#include "base/memory.h"
#include "binary/demangle_fortran.h"

static compiler_family family_of(const char *compiler)
{
    static const struct {
        const char *part;
        compiler_family family;
    } MARKS[] = {{"Intel", COMPILER_INTEL}, {"NVC", COMPILER_NVIDIA},     {"NVF", COMPILER_NVIDIA},
                 {"PGC", COMPILER_NVIDIA},  {"PGF", COMPILER_NVIDIA},     {"clang", COMPILER_CLANG},
                 {"flang", COMPILER_CLANG}, {"GNU AS", COMPILER_UNKNOWN}, {"GNU ", COMPILER_GCC},
                 {"GCC:", COMPILER_GCC}};
    for (size_t i = 0; compiler && i < COUNT_OF(MARKS); i++) {
        if (strstr(compiler, MARKS[i].part)) {
            return MARKS[i].family;
        }
    }
    return COMPILER_UNKNOWN;
}

static source_language language_of_file(const char *file)
{
    static const char *const CXX_ENDINGS[] = {".cpp", ".cc", ".cxx", ".C", ".c++", ".hpp"};
    for (size_t i = 0; file && i < COUNT_OF(CXX_ENDINGS); i++) {
        if (text_ends_with(file, CXX_ENDINGS[i])) {
            return LANGUAGE_CXX;
        }
    }
    return is_fortran_source(file)              ? LANGUAGE_FORTRAN
           : file && text_ends_with(file, ".c") ? LANGUAGE_C
                                                : LANGUAGE_UNKNOWN;
}

static source_language language_of_symbol(const char *symbol)
{
    if (!symbol) {
        return LANGUAGE_UNKNOWN;
    }
    if (text_starts_with(symbol, "_Z")) {
        return LANGUAGE_CXX;
    }
    char *name = demangle_fortran(symbol, false);
    bool is_fortran = name || text_starts_with(symbol, "MAIN__");
    free(name);
    return is_fortran ? LANGUAGE_FORTRAN : LANGUAGE_UNKNOWN;
}

static source_language language_of(build_notes notes, const char *symbol, const char *file)
{
    const char *producer = notes.producer ? notes.producer : "";
    const source_language clues[] = {
        text_starts_with(producer, "GNU Fortran") ? LANGUAGE_FORTRAN : LANGUAGE_UNKNOWN,
        text_starts_with(producer, "GNU C++") ? LANGUAGE_CXX : LANGUAGE_UNKNOWN,
        language_of_file(notes.unit), language_of_symbol(symbol), language_of_file(file)};
    for (size_t i = 0; i < COUNT_OF(clues); i++) {
        if (clues[i] != LANGUAGE_UNKNOWN) {
            return clues[i];
        }
    }
    return LANGUAGE_UNKNOWN;
}

/* The name comes first. A recorded command line follows it, from a flag or the compiler's path. */
static void read_producer(const char *producer, toolchain *built)
{
    bool is_in_name = true;
    for (const char *next = producer; *next;) {
        size_t length = strcspn(next, " ");
        is_in_name &= next == producer || (*next != '-' && *next != '/');
        if (is_in_name && length) {
            text_append(&built->compiler, "%s%.*s", built->compiler ? " " : "", (int)length, next);
        } else if (*next == '-') {
            text_list_take(&built->flags, text_copy_span(next, length));
        }
        next += length + (next[length] == ' ');
    }
}

toolchain toolchain_from_notes(build_notes notes, const char *symbol, const char *file)
{
    toolchain built = {.language = language_of(notes, symbol, file)};
    if (notes.producer) {
        read_producer(notes.producer, &built);
    } else {
        built.compiler = text_copy(notes.comment);
    }
    built.family = family_of(built.compiler);
    return built;
}

toolchain toolchain_of(binary *module, const binary_function *function)
{
    return toolchain_from_notes(binary_build_notes(module, function->entry), function->symbol,
                                binary_function_label(module, function).position.file);
}

void toolchain_free(toolchain *built)
{
    free(built->compiler);
    text_list_free(&built->flags);
}

const char *toolchain_language_name(const toolchain *built)
{
    static const char *const NAMES[] = {NULL, "C", "C++", "Fortran"};
    return NAMES[built->language];
}

const char *toolchain_last_flag(const toolchain *built, const char *prefixes)
{
    for (size_t i = built->flags.count; i-- > 0;) {
        for (const char *prefix = prefixes; *prefix;) {
            size_t length = strcspn(prefix, " ");
            if (strncmp(built->flags.items[i], prefix, length) == 0) {
                return built->flags.items[i];
            }
            prefix += length + (prefix[length] == ' ');
        }
    }
    return NULL;
}

/* Intel's and NVIDIA's compilers optimise unless told not to. */
const char *toolchain_optimisation(const toolchain *built)
{
    const char *level = toolchain_last_flag(built, "-O");
    bool defaults_to_none = built->family == COMPILER_GCC || built->family == COMPILER_CLANG;
    return level || !built->flags.count || !defaults_to_none ? level : "-O0";
}
