#include "haccmk/options.h"

#include <getopt.h>

#include "common/arguments.h"
#include "common/message.h"
#include "common/option_table.h"

enum { DEFAULT_COUNT = 3000, DEFAULT_PARTICLES = 15000 };

/* The time grows with the square of N, so that even this takes days. */
enum { MOST_PARTICLES = 10000000 };

typedef enum {
    OPTION_TARGETS,
    OPTION_PARTICLES,
    OPTION_KERNEL,
    OPTION_SIMD,
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

static const option_entry OPTIONS[OPTION_COUNT] = {
    [OPTION_TARGETS] = {"--count", "C", "particles whose force each step computes (3000)", 0},
    [OPTION_PARTICLES] = {"--particles", "N", "steps have 400, 420, ... below N (15000)", 0},
    [OPTION_KERNEL] = {"--kernel", FORCE_KERNEL_NAMES, "implementation to run", 0},
    [OPTION_SIMD] = {"--simd", "PATH", "auto, portable, avx2, avx512 or neon", 0},
    [OPTION_THREADS] = {"--threads", "T", "threads in each rank (OpenMP's choice)", 0},
    [OPTION_JSON] = {"--json", NULL, "print one JSON object and nothing else", 0},
    [OPTION_HELP] = {"--help", NULL, "print this text", 'h'},
};

void options_print_help(FILE *out)
{
    fputs("Usage: [mpirun -n RANKS] loopscope-haccmk [options]\n\n"
          "Times the short-range force kernel of the HACC cosmology code on ever more particles.\n"
          "MPI ranks share the work. In a list of choices the first is the default.\n\n",
          out);
    option_table_print(OPTIONS, OPTION_COUNT, out);
}

static bool take_count(const char *const *given, option_id id, size_t least, size_t *value)
{
    return !given[id] || argument_count(OPTIONS[id].name, given[id], least, MOST_PARTICLES, value);
}

static bool choose_kernel(const char *const *given, force_kernel *kernel)
{
    const char *name = given[OPTION_KERNEL];
    const char *simd = given[OPTION_SIMD];
    size_t index = 0;
    vector_path path = vector_path_best();
    if ((name && !argument_choice("--kernel", name, FORCE_KERNEL_NAMES, &index)) ||
        (simd && !argument_vector_path("--simd", simd, &path))) {
        return false;
    }
    *kernel = force_kernel_at(index, path);
    return true;
}

bool options_parse(haccmk_options *options, int argc, char **argv)
{
    const char *given[OPTION_COUNT] = {0};
    if (!option_table_parse(OPTIONS, OPTION_COUNT, argc, argv, given)) {
        return false;
    }
    *options = (haccmk_options){
        .plan = {.count = DEFAULT_COUNT, .particles = DEFAULT_PARTICLES},
        .json = given[OPTION_JSON] != NULL,
        .help = given[OPTION_HELP] != NULL,
    };
    if (options->help) {
        return true;
    }
    if (optind < argc) {
        return message_fail("'%s' is not an option; sizes go after --count and --particles",
                            argv[optind]);
    }
    const char *threads = given[OPTION_THREADS];
    return take_count(given, OPTION_TARGETS, 0, &options->plan.count) &&
           take_count(given, OPTION_PARTICLES, FIRST_STEP_SIZE + 1, &options->plan.particles) &&
           choose_kernel(given, &options->plan.kernel) &&
           (!threads || argument_threads("--threads", threads));
}
