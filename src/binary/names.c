#include "binary/names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/demangle_cxx.h"
#include "binary/demangle_fortran.h"

enum { NESTING_LIMIT = 16 };

/* A suffix is the text from one dot up to the next. A `*` stands for any ending. */
static const char *const clone_suffixes[] = {
    "constprop", "isra",   "part",   "lto_priv", "cold",    "localalias",  "clone",   "simdclone",
    "llvm",      "__uniq", "__part", "argprom",  "argelim", "specialized", "default", "arch_*",
    "avx*",      "sse*",   "ssse3",  "fma*",     "bmi*",    "popcnt",
};

static const struct {
    const char *suffix;
    const char *kind;
} region_suffixes[] = {
    {"_omp_fn", "OpenMP region"},
    {"_omp_cpyfn", "OpenMP task copy"},
    {"_loopfn", "parallel loop"},
    {"omp_outlined*", "OpenMP region"},
    {"omp_par", "OpenMP region"},
    {"omp_task_entry", "OpenMP task"},
    {"omp_task_privates_map", "OpenMP task data"},
    {"omp_task_destructor", "OpenMP task destructor"},
    {"omp_task_dup", "OpenMP task copy"},
    {"omp_combiner", "OpenMP combiner"},
    {"omp_initializer", "OpenMP initialiser"},
    {"omp.reduction", "OpenMP reduction"},
    {"omp.copyprivate", "OpenMP copy"},
    {"DIR.OMP", "OpenMP region"},
};

static bool suffix_is(const char *text, const char *pattern)
{
    size_t length = strcspn(pattern, "*");
    return strncmp(text, pattern, length) == 0 &&
           (pattern[length] == '*' || text[length] == '.' || text[length] == '\0');
}

static bool is_clone_suffix(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(clone_suffixes); i++) {
        if (suffix_is(text, clone_suffixes[i])) {
            return true;
        }
    }
    return false;
}

static const char *region_kind_of(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(region_suffixes); i++) {
        if (suffix_is(text, region_suffixes[i].suffix)) {
            return region_suffixes[i].kind;
        }
    }
    return NULL;
}

symbol_parts symbol_split(const char *symbol)
{
    size_t length = strlen(symbol);
    symbol_parts parts = {.base_length = length};
    for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
        const char *kind = region_kind_of(dot + 1);
        bool is_clone = dot > symbol && is_clone_suffix(dot + 1);
        if ((kind || is_clone) && parts.base_length == length) {
            parts.base_length = (size_t)(dot - symbol);
        }
        parts.region_kind = kind ? kind : parts.region_kind;
        parts.is_clone |= is_clone;
    }
    while (parts.region_kind && parts.base_length > 0 && symbol[parts.base_length - 1] == '.') {
        parts.base_length--; /* flang writes `f..omp_par` */
    }
    return parts;
}

char *name_of_base(const char *base, bool is_fortran)
{
    char *name = demangle_cxx(base);
    name = name ? name : demangle_fortran(base, is_fortran);
    if (name) {
        return name;
    }
    /* The internal aliases of glibc, and the profiling interface of MPI. */
    if (text_starts_with(base, "__GI_") && base[strlen("__GI_")]) {
        return text_copy(base + strlen("__GI_"));
    }
    return text_copy(base + (text_starts_with(base, "PMPI_") || text_starts_with(base, "PMPIX_")));
}

/* The number among the suffixes that follow a region's own, up to the next region or clone. */
static unsigned long long region_number(const char *suffix)
{
    for (const char *dot = suffix;
         (dot = strchr(dot + 1, '.')) && !region_kind_of(dot + 1) && !is_clone_suffix(dot + 1);) {
        if (isdigit((unsigned char)dot[1])) {
            return strtoull(dot + 1, NULL, 10);
        }
    }
    return 0;
}

/* From clang 17 on, a nested region's symbol extends that of the region around it. */
char *name_of_region(const char *parent, const char *symbol)
{
    char *name = text_format("%s%s[%s", parent ? parent : "", parent ? " " : "",
                             symbol_split(symbol).region_kind);
    int depth = 0;
    for (const char *dot = symbol; depth < NESTING_LIMIT && (dot = strchr(dot, '.')); dot++) {
        if (region_kind_of(dot + 1)) {
            text_append(&name, "%c%llu", depth++ ? '.' : ' ', region_number(dot));
        }
    }
    text_append(&name, "]");
    return name;
}

char *name_of_symbol(const char *symbol, bool is_fortran)
{
    symbol_parts parts = symbol_split(symbol);
    char *base = text_copy_span(symbol, parts.base_length);
    char *name = name_of_base(base, is_fortran);
    free(base);
    if (!parts.region_kind) {
        return name;
    }
    char *region = name_of_region(parts.base_length > 0 ? name : NULL, symbol);
    free(name);
    return region;
}
