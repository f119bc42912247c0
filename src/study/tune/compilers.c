#include "study/tune/compilers.h"

#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "machine/cpu.h"

#define WIDEST "-mprefer-vector-width=512"
#define NARROWEST "-mprefer-vector-width=128"
#define CLANG_REFINEMENTS(vector_library)                                                          \
    {                                                                                              \
        "-fno-math-errno", vector_library, WIDEST, "-funroll-loops", "-flto", NARROWEST,           \
            "-fno-tree-vectorize"                                                                  \
    }

/* A kind whose drivers' names hold those of another comes before it. */
static const compiler_kind KINDS[] = {
    {"armclang",
     {"armclang", "armclang++", "armflang"},
     NULL,
     "-ffast-math",
     CLANG_REFINEMENTS("!-fveclib=ArmPL")},
    {"aocc",
     {"amdclang", "amdclang++", "amdflang"},
     NULL,
     "-ffast-math",
     CLANG_REFINEMENTS("!-fveclib=AMDLIBM -lamdlibm")},
    {"clang",
     {"clang", "clang++", "flang"},
     NULL,
     "-ffast-math",
     CLANG_REFINEMENTS("!-fveclib=libmvec")},
    {"gcc",
     {"gcc", "g++", "gfortran"},
     NULL,
     "-ffast-math",
     {"-fno-math-errno", WIDEST, "-funroll-loops", "-flto", NARROWEST, "-fno-tree-vectorize"}},
    {"icx",
     {"icx", "icpx", "ifx"},
     "-xHost",
     "-fp-model=fast=2",
     {"-qopt-zmm-usage=high", "-funroll-loops", "-ipo", "-no-vec"}},
    {"nvc",
     {"nvc", "nvc++", "nvfortran"},
     "-tp=native",
     "-fast -Mfprelaxed",
     {"-Mvect=simd:512", "-Munroll", "-Minline", "-Mnovect"}},
};

enum { GCC = 3, DRIVERS = 3, FORTRAN = 2 };

static bool is_x86(void)
{
    return cpu_from_name("native").isa == ISA_X86_64;
}

/* Where a driver's name stands in the program's base name, as a word of its own; or NULL. */
static const char *find_driver(const char *program, const char *driver)
{
    const char *base = text_base_name(program);
    const char *at = strstr(base, driver);
    return at && (at == base || at[-1] == '-') && strchr("-", at[strlen(driver)]) ? at : NULL;
}

/* The other drivers are named like the given one: `g++-13` beside `gcc-13`. */
static void name_drivers(const char *program, const char *at, size_t length, compiler *found)
{
    static const char *const VARIABLES[DRIVERS] = {"CC", "CXX", "FC"};
    for (size_t i = 0; i < DRIVERS; i++) {
        char *driver = at ? text_format("%.*s%s%s", (int)(at - program), program,
                                        found->kind->drivers[i], at + length)
                          : text_copy(i ? found->kind->drivers[i] : program);
        /* clang often comes without a Fortran compiler, and gfortran takes the same flags. */
        bool is_missing = i == FORTRAN && !shell_can_run(driver) && !found->kind->target;
        text_list_take(&found->variables,
                       text_format("%s=%s", VARIABLES[i], is_missing ? "gfortran" : driver));
        free(driver);
    }
}

bool compiler_find(const char *name, compiler *found, error *err)
{
    *found = (compiler){.kind = &KINDS[GCC], .name = text_copy(name)};
    const char *program = name;
    const char *at = NULL;
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS) * DRIVERS && !at; i++) {
        const compiler_kind *kind = &KINDS[i / DRIVERS];
        program = text_equal(name, kind->name) ? kind->drivers[0] : name;
        at = find_driver(program, kind->drivers[i % DRIVERS]);
        length = strlen(kind->drivers[i % DRIVERS]);
        found->kind = at ? kind : found->kind;
    }
    name_drivers(program, at, length, found);
    return shell_can_run(program) ||
           error_set(err, "--compilers: %s is not on PATH. Load or install it, or leave it out",
                     program);
}

void compiler_free(compiler *found)
{
    free(found->name);
    text_list_free(&found->variables);
}

/* gcc comes first, since the first compiler gives the baseline. */
void compilers_list_installed(text_list *names)
{
    for (size_t i = 0; i <= COUNT_OF(KINDS); i++) {
        const compiler_kind *kind = &KINDS[i ? i - 1 : GCC];
        if (shell_can_run(kind->drivers[0]) && !text_list_contains(names, kind->name)) {
            text_list_add(names, kind->name);
        }
    }
}

text_list compiler_first_sets(const compiler *own, bool with_fast_math)
{
    const char *target = own->kind->target ? own->kind->target
                         : is_x86()        ? "-march=native"
                                           : "-mcpu=native";
    /* Intel's compilers reorder sums unless they are told not to. */
    const char *safe = text_equal(own->kind->name, "icx") ? " -fp-model=precise" : "";
    text_list sets = {0};
    text_list_take(&sets, text_format("-g -O2%s", safe));
    if (with_fast_math) {
        text_list_take(&sets, text_format("-g -O3 %s %s", target, own->kind->fast_math));
    }
    text_list_take(&sets, text_format("-g -O3 %s%s", target, safe));
    text_list_take(&sets, text_format("-g -O3%s", safe));
    text_list_take(&sets, text_format("-g -O2 %s%s", target, safe));
    return sets;
}

char *compiler_refine(const compiler *own, const char *flags, size_t index)
{
    const char *more = own->kind->refinements[index];
    bool is_fast = strstr(flags, own->kind->fast_math);
    if (!more || (*more == '!' && !is_fast) || (is_fast && text_equal(more, "-fno-math-errno"))) {
        return NULL;
    }
    bool is_x86_only = strstr(more, "-mprefer") || strstr(more, "libmvec");
    bool needs_512 = strstr(more, "512") || strstr(more, "zmm");
    if ((is_x86_only && !is_x86()) || (needs_512 && cpu_from_name("native").vector_bits < 512)) {
        return NULL;
    }
    return text_format("%s %s", flags, more + (*more == '!'));
}
