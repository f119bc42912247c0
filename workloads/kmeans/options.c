#include "kmeans/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "common/arguments.h"
#include "common/message.h"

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
static const struct {
    const char *name, *value, *help;
} option_table[OPTION_COUNT] = {
    [OPTION_POINTS] = {"--points", "N", "points to generate (1000000), or rows to read (all)"},
    [OPTION_DIMS] = {"--dims", "D", "dimensions to generate (2), or columns to expect"},
    [OPTION_CENTROIDS] = {"--centroids", "K", "number of clusters"},
    [OPTION_ITERATIONS] = {"--iterations", "I", "number of iterations; all of them run"},
    [OPTION_INIT] = {"--init", "first|random|kmeans++", "starting centroids"},
    [OPTION_SEED] = {"--seed", "S", "seed for generated points and --init (0)"},
    [OPTION_DISTRIBUTION] = {"--distribution", "uniform|blobs", "shape of generated points"},
    [OPTION_PRECISION] = {"--precision", "f64|f32", "type of coordinates and distances"},
    [OPTION_LABELS] = {"--labels", "FILE", "write each point's cluster, from 0"},
    [OPTION_OUTPUT] = {"--output", "FILE", "write the final centroids as CSV"},
    [OPTION_KERNEL] = {"--kernel", "tuned|plain", "implementation to run"},
    [OPTION_SIMD] = {"--simd", "PATH", "for tuned: auto|portable|neon|avx2|avx512"},
    [OPTION_THREADS] = {"--threads", "N", "number of threads (OpenMP's choice)"},
    [OPTION_JSON] = {"--json", NULL, "print one JSON object and nothing else"},
    [OPTION_HELP] = {"--help", NULL, "print this text"},
};

/* The text after each option: NULL if the option is absent, empty for a flag. */
typedef struct {
    const char *text[OPTION_COUNT];
} given_options;

void options_print_help(FILE *out)
{
    fputs("Usage: loopscope-kmeans [FILE] --centroids K --iterations I [options]\n"
          "       loopscope-kmeans FILE SIDE N [K=5] [ITERATIONS=20] [options]\n\n"
          "Clusters the points of a text or CSV file, or generated ones, by Lloyd's algorithm.\n"
          "The second form reads N lines of `x y` and starts from random centroids in a square\n"
          "of side SIDE. In a list of choices the first is the default.\n\n",
          out);
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        const char *name = option_table[id].name;
        const char *value = option_table[id].value;
        fprintf(out, "  %s %-*s %s\n", name, 28 - (int)strlen(name), value ? value : "",
                option_table[id].help);
    }
}

static bool collect(given_options *given, int argc, char **argv)
{
    /* Above every character, so that getopt's own results stay distinct. */
    enum { FIRST_CODE = UCHAR_MAX + 1 };
    struct option long_options[OPTION_COUNT + 1] = {0};
    for (int id = 0; id < OPTION_COUNT; id++) {
        int argument = option_table[id].value ? required_argument : no_argument;
        long_options[id] =
            (struct option){option_table[id].name + 2, argument, NULL, FIRST_CODE + id};
    }
    for (int code; (code = getopt_long(argc, argv, "h", long_options, NULL)) != -1;) {
        if (code == '?') {
            return message_fail("--help lists the options");
        }
        given->text[code == 'h' ? OPTION_HELP : code - FIRST_CODE] = optarg ? optarg : "";
    }
    return true;
}

static bool take_count(const given_options *given, option_id id, size_t least, size_t most,
                       size_t *value)
{
    return !given->text[id] ||
           argument_count(option_table[id].name, given->text[id], least, most, value);
}

static bool take_choice(const given_options *given, option_id id, size_t *index)
{
    return !given->text[id] ||
           argument_choice(option_table[id].name, given->text[id], option_table[id].value, index);
}

static bool parse_positional_form(kmeans_options *options, const given_options *given, int count,
                                  char **words)
{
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
    bool ok = take_count(given, OPTION_POINTS, 1, SIZE_MAX, &options->points) &&
              take_count(given, OPTION_DIMS, 1, SIZE_MAX, &options->dims) &&
              take_count(given, OPTION_CENTROIDS, 1, UINT32_MAX, &options->centroids) &&
              take_count(given, OPTION_ITERATIONS, 0, SIZE_MAX, &options->iterations) &&
              take_count(given, OPTION_SEED, 0, SIZE_MAX, &options->seed) &&
              take_choice(given, OPTION_INIT, &start) &&
              take_choice(given, OPTION_DISTRIBUTION, &shape);
    options->start = (start_method)start;
    options->distribution = (distribution)shape;
    return ok;
}

static bool choose_kernel(kmeans_options *options, const given_options *given)
{
    size_t kernel = 0;
    size_t type = 0;
    if (!take_choice(given, OPTION_KERNEL, &kernel) ||
        !take_choice(given, OPTION_PRECISION, &type)) {
        return false;
    }
    options->precision = (precision)type;
    options->kernel = (kernel_choice)kernel;
    const char *path = given->text[OPTION_SIMD];
    return argument_vector_path("--simd", path ? path : "auto", &options->path);
}

bool options_parse(kmeans_options *options, int argc, char **argv)
{
    given_options given = {0};
    if (!collect(&given, argc, argv)) {
        return false;
    }
    int count = argc - optind;
    *options = (kmeans_options){
        .input = count > 0 ? argv[optind] : NULL,
        .labels = given.text[OPTION_LABELS],
        .output = given.text[OPTION_OUTPUT],
        .json = given.text[OPTION_JSON] != NULL,
        .help = given.text[OPTION_HELP] != NULL,
    };
    if (options->help) {
        return true;
    }
    const char *threads = given.text[OPTION_THREADS];
    if (!choose_kernel(options, &given) || (threads && !argument_threads("--threads", threads))) {
        return false;
    }
    return count > 1 ? parse_positional_form(options, &given, count, argv + optind)
                     : parse_named_form(options, &given);
}
