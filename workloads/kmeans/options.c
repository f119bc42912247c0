#include "kmeans/options.h"

#include <limits.h>

#include "common/arguments.h"
#include "common/message.h"
#include "common/option_table.h"

enum { DEFAULT_POINTS = 1000000, DEFAULT_DIMS = 2, SQUARE_CENTROIDS = 5, SQUARE_ITERATIONS = 20 };

typedef enum {
    OPTION_POINTS,
    OPTION_DIMS,
    OPTION_CENTROIDS,
    OPTION_ITERATIONS,
    OPTION_INIT,
    OPTION_SEED,
    OPTION_DISTRIBUTION,
    /* The positional form settles those above by itself, and takes those below. */
    OPTION_PRECISION,
    OPTION_LABELS,
    OPTION_OUTPUT,
    OPTION_KERNEL,
    OPTION_SIMD,
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

/* A list of choices is in the order of its enum, with the default first. */
static const option_entry option_table[OPTION_COUNT] = {
    [OPTION_POINTS] = {"--points", "N", "points to generate (1000000), or rows to read (all)", 0},
    [OPTION_DIMS] = {"--dims", "D", "dimensions to generate (2), or columns to expect", 0},
    [OPTION_CENTROIDS] = {"--centroids", "K", "number of clusters", 0},
    [OPTION_ITERATIONS] = {"--iterations", "I", "number of iterations; all of them run", 0},
    [OPTION_INIT] = {"--init", "first|random|kmeans++", "starting centroids", 0},
    [OPTION_SEED] = {"--seed", "S", "seed for generated points and --init (0)", 0},
    [OPTION_DISTRIBUTION] = {"--distribution", "uniform|blobs", "shape of generated points", 0},
    [OPTION_PRECISION] = {"--precision", "f64|f32", "type of coordinates and distances", 0},
    [OPTION_LABELS] = {"--labels", "FILE", "write each point's cluster, from 0", 0},
    [OPTION_OUTPUT] = {"--output", "FILE", "write the final centroids as CSV", 0},
    [OPTION_KERNEL] = {"--kernel", "tuned|plain", "implementation to run", 0},
    [OPTION_SIMD] = {"--simd", "PATH", "for tuned: auto|portable|neon|avx2|avx512", 0},
    [OPTION_THREADS] = {"--threads", "N", "number of threads (OpenMP's choice)", 0},
    [OPTION_JSON] = {"--json", NULL, "print one JSON object and nothing else", 0},
    [OPTION_HELP] = {"--help", NULL, "print this text", 'h'},
};

void options_print_help(FILE *out)
{
    fputs("Usage: loopscope-kmeans [FILE] --centroids K --iterations I [options]\n"
          "       loopscope-kmeans FILE SIDE N [K=5] [ITERATIONS=20] [options]\n\n"
          "Clusters the points of a text, CSV or .npy file, or generated ones, by Lloyd's\n"
          "algorithm. The second form reads N lines of `x y` and starts from random centroids in\n"
          "a square of side SIDE. In a list of choices the first is the default.\n\n",
          out);
    option_table_print(option_table, OPTION_COUNT, out);
}

static bool parse_positional_form(kmeans_options *options, const given_options *given)
{
    int count = given->word_count;
    char **words = given->words;
    if (count < 3 || count > 5) {
        return message_fail("expected one FILE, or FILE SIDE N [K] [ITERATIONS], but got %d "
                            "arguments; see --help",
                            count);
    }
    for (size_t id = 0; id < OPTION_PRECISION; id++) {
        if (given->text[id]) {
            return message_fail("%s does not go with FILE SIDE N; see --help",
                                option_table[id].name);
        }
    }
    options->dims = 2;
    options->centroids = SQUARE_CENTROIDS;
    options->iterations = SQUARE_ITERATIONS;
    return argument_count("SIDE", words[1], 1, INT_MAX, &options->side) &&
           argument_count("N", words[2], 1, SIZE_MAX, &options->points) &&
           (count < 4 || argument_count("K", words[3], 1, UINT32_MAX, &options->centroids)) &&
           (count < 5 || argument_count("ITERATIONS", words[4], 0, SIZE_MAX, &options->iterations));
}

static bool parse_named_form(kmeans_options *options, const given_options *given)
{
    if (!options->input) {
        options->points = DEFAULT_POINTS;
        options->dims = DEFAULT_DIMS;
    } else if (given->text[OPTION_DISTRIBUTION]) {
        return message_fail("--distribution is for generated points; drop it or %s",
                            options->input);
    }
    if (!given->text[OPTION_CENTROIDS] || !given->text[OPTION_ITERATIONS]) {
        return message_fail("both --centroids K and --iterations I are required; see --help");
    }
    size_t start = 0;
    size_t shape = 0;
    bool ok = option_count(given, OPTION_POINTS, 1, SIZE_MAX, &options->points) &&
              option_count(given, OPTION_DIMS, 1, SIZE_MAX, &options->dims) &&
              option_count(given, OPTION_CENTROIDS, 1, UINT32_MAX, &options->centroids) &&
              option_count(given, OPTION_ITERATIONS, 0, SIZE_MAX, &options->iterations) &&
              option_count(given, OPTION_SEED, 0, SIZE_MAX, &options->seed) &&
              option_choice(given, OPTION_INIT, &start) &&
              option_choice(given, OPTION_DISTRIBUTION, &shape);
    options->start = (start_method)start;
    options->distribution = (distribution)shape;
    return ok;
}

static bool choose_kernel(kmeans_options *options, const given_options *given)
{
    size_t kernel = 0;
    size_t type = 0;
    if (!option_choice(given, OPTION_KERNEL, &kernel) ||
        !option_choice(given, OPTION_PRECISION, &type)) {
        return false;
    }
    options->precision = (precision)type;
    options->kernel = (kernel_choice)kernel;
    return option_vector_path(given, OPTION_SIMD, &options->path);
}

bool options_parse(kmeans_options *options, int argc, char **argv)
{
    given_options given;
    if (!option_table_parse(option_table, OPTION_COUNT, argc, argv, &given)) {
        return false;
    }
    *options = (kmeans_options){
        .input = given.word_count > 0 ? given.words[0] : NULL,
        .labels = given.text[OPTION_LABELS],
        .output = given.text[OPTION_OUTPUT],
        .json = given.text[OPTION_JSON] != NULL,
        .help = given.text[OPTION_HELP] != NULL,
    };
    if (options->help) {
        return true;
    }
    if (!choose_kernel(options, &given) || !option_threads(&given, OPTION_THREADS)) {
        return false;
    }
    return given.word_count > 1 ? parse_positional_form(options, &given)
                                : parse_named_form(options, &given);
}
