#include "haccmk/options.h"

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

static bool choose_kernel(const given_options *given, force_kernel *kernel)
{
    size_t index = 0;
    vector_path path = PATH_PORTABLE;
    if (!option_choice(given, OPTION_KERNEL, &index) ||
        !option_vector_path(given, OPTION_SIMD, &path)) {
        return false;
    }
    *kernel = force_kernel_at(index, path);
    return true;
}

bool options_parse(haccmk_options *options, int argc, char **argv)
{
    given_options given;
    if (!option_table_parse(OPTIONS, OPTION_COUNT, argc, argv, &given)) {
        return false;
    }
    *options = (haccmk_options){
        .plan = {.count = DEFAULT_COUNT, .particles = DEFAULT_PARTICLES},
        .json = given.text[OPTION_JSON] != NULL,
        .help = given.text[OPTION_HELP] != NULL,
    };
    if (options->help) {
        return true;
    }
    if (given.word_count > 0) {
        return message_fail("'%s' is not an option; sizes go after --count and --particles",
                            given.words[0]);
    }
    sweep_plan *plan = &options->plan;
    return option_count(&given, OPTION_TARGETS, 0, MOST_PARTICLES, &plan->count) &&
           option_count(&given, OPTION_PARTICLES, FIRST_STEP_SIZE + 1, MOST_PARTICLES,
                        &plan->particles) &&
           choose_kernel(&given, &plan->kernel) && option_threads(&given, OPTION_THREADS);
}
