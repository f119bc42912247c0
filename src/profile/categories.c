#include "profile/categories.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

#define LIBC "libc?(-[0-9]*).so*"
#define LIBRARIES(names) "lib@(" names ")?(-*).so*"

static const char *const NAMES[BUILT_IN_CATEGORIES] = {"application", "library", "mpi",   "openmp",
                                                       "tbb",         "pthread", "math",  "memory",
                                                       "string",      "io",      "system"};

/* The rules for any module serve static programs, so they have only names that are reserved. */
static const struct {
    uint32_t category;
    rule_cover cover;
    const char *module;
    const char *function;
} RULES[] = {
    {CATEGORY_MPI, COVERS_CALLEES, LIBRARIES("mpi?(ch)?(fort|cxx|_*)"), "*"},
    {CATEGORY_MPI, COVERS_CALLEES, LIBRARIES("open-pal|open-rte|pmi?(x|2)|mca_common_*"), "*"},
    {CATEGORY_MPI, COVERS_CALLEES, LIBRARIES("uc[cmpst]?(_*)|fabric|psm2|hcoll"), "*"},
    {CATEGORY_MPI, COVERS_CALLEES, "mca_*.so", "*"},
    {CATEGORY_MPI, COVERS_CALLEES, "*", "?(P)MPI_[A-Z]*"},
    {CATEGORY_OPENMP, COVERS_WAITS, LIBRARIES("gomp|omp|iomp5|nvomp|craymp"), "*"},
    {CATEGORY_OPENMP, COVERS_WAITS, "*", "@(GOMP_|gomp_|__kmp)*"},
    {CATEGORY_MEMORY, COVERS_CALLEES, LIBRARIES("jemalloc|tcmalloc*|tbbmalloc*|mimalloc|numa"),
     "*"},
    {CATEGORY_TBB, COVERS_WAITS, LIBRARIES("tbb"), "*"},
    {CATEGORY_PTHREAD, COVERS_HELPERS, "*", "*(_)@(pthread_*|lll_*|futex_*)"},
    {CATEGORY_PTHREAD, COVERS_HELPERS, LIBC, "*(_)?(new_)sem_*"},
    {CATEGORY_MATH, COVERS_CALLEES, LIBRARIES("m|mvec|quadmath|svml|imf|amath|alm|fftw3*"), "*"},
    {CATEGORY_MATH, COVERS_CALLEES,
     LIBRARIES("?(c|open|flexi)blas*|blis*|lapack*|mkl_*|armpl*|sci_*"), "*"},
    {CATEGORY_MATH, COVERS_CALLEES, "*", "@(_gfortran_matmul_*|__ieee754_*|__svml_*)"},
    {CATEGORY_STRING, COVERS_HELPERS, LIBC,
     "*(_)@(str|stp|wcs|?(raw|w)mem?(r)chr|memcmp|memmem|?(v)s?(n)printf)*"},
    {CATEGORY_STRING, COVERS_CALLEES, "*", "_gfortran_@(string_*|*_string|adjust[lr])"},
    {CATEGORY_STRING, COVERS_HELPERS, "libstdc++*", "std::?(__cxx11::)basic_string<*"},
    {CATEGORY_MEMORY, COVERS_HELPERS, LIBC,
     "*(_)?(libc_)@(?(w)mem|bzero|malloc|?(c)free|calloc|realloc)*"},
    {CATEGORY_MEMORY, COVERS_HELPERS, LIBC,
     "*(_)@(posix_memalign|aligned_alloc|m@(map|unmap|remap|advise)*|?(s)brk)"},
    {CATEGORY_MEMORY, COVERS_HELPERS, "*",
     "@(_int_@(malloc|free|realloc)|__mem@(cpy|move|set)_*|operator @(new|delete)*)"},
    {CATEGORY_IO, COVERS_CALLEES, LIBRARIES("hdf5*|netcdf*|pnetcdf|adios*"), "*"},
    {CATEGORY_IO, COVERS_CALLEES, "*", "_gfortran_@(st_|transfer_)*"},
    {CATEGORY_IO, COVERS_CALLEES, "libstdc++*", "std::?(__basic_|basic_)@(?(i|o)?(f)stream|file)*"},
    {CATEGORY_IO, COVERS_CALLEES, LIBC,
     "*(_)?(libc_)?(p|f)@(read|write|open|close)?(v|at|64|_unlocked|_nocancel)"},
    {CATEGORY_IO, COVERS_CALLEES, LIBC, "*(_)?(isoc*_)?(v)?(f|d)@(printf|scanf)?(_chk)"},
    {CATEGORY_IO, COVERS_CALLEES, LIBC,
     "*(_)@(?(f)@(get|put)[cs]|getline|getdelim|fflush|?(l|f)seek*|f?(data)sync|?(f|l)stat?(at|64)"
     ")"},
    {CATEGORY_IO, COVERS_HELPERS, LIBC, "_IO_!(str_*|default_*)"},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_NOESCAPE) == 0;
}

bool category_is_system_library(const char *module)
{
    return matches(LIBRARIES("c|pthread|dl|rt|gcc_s|stdc++|c++|gfortran"), module) ||
           matches("ld-*.so*", module) || text_equal(module, "[vdso]");
}

/* A pattern need not spell out a C++ function's parameters. */
static bool matches_function(const char *pattern, const char *function)
{
    char *bare = text_copy_span(function, strcspn(function, "("));
    bool found =
        text_equal(pattern, function) || matches(pattern, function) || matches(pattern, bare);
    free(bare);
    return found;
}

bool category_find_rule(const category_table *categories, const char *module, const char *function,
                        category_rule *found)
{
    for (size_t i = 0; i < categories->rules.count; i++) {
        *found = categories->rules.items[i];
        if (matches(found->module, module) && matches_function(found->function, function)) {
            return true;
        }
    }
    /* A stub has the name of its target, but is part of the caller. */
    const char *name = text_ends_with(function, "@plt") ? "" : function;
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        *found = (category_rule){RULES[i].category, RULES[i].cover, RULES[i].module,
                                 RULES[i].function, false};
        if (matches(found->module, module) && matches(found->function, name)) {
            return true;
        }
    }
    return false;
}

size_t category_count(const category_table *categories)
{
    return BUILT_IN_CATEGORIES + categories->names.count;
}

const char *category_name(const category_table *categories, uint32_t category)
{
    return category < BUILT_IN_CATEGORIES ? NAMES[category]
                                          : categories->names.items[category - BUILT_IN_CATEGORIES];
}

void category_table_free(category_table *categories)
{
    ARRAY_FREE(&categories->rules);
    text_list_free(&categories->names);
    text_pool_free(&categories->patterns);
}
