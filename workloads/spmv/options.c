#include "spmv/options.h"

#include "common/message.h"
#include "common/option_table.h"

enum { DEFAULT_REPETITIONS = 100, MOST_REPETITIONS = 100000000 };

typedef enum {
    OPTION_FILE,
    OPTION_MESH,
    OPTION_NUMBERING,
    OPTION_REPETITIONS,
    OPTION_X,
    OPTION_WRITE,
    OPTION_KERNEL,
    OPTION_FORMAT,
    OPTION_SIMD,
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

/* A list of choices is in the order of its enum, with the default first. */
static const option_entry option_table[OPTION_COUNT] = {
    [OPTION_FILE] = {"--file", "FILE", "read a Matrix Market or matlab text file", 'f'},
    [OPTION_MESH] = {"--mesh", "SIDE", "generate a mesh of SIDE^3 nodes", 0},
    [OPTION_NUMBERING] = {"--numbering", "hierarchical|lexicographic", "order of the nodes", 0},
    [OPTION_REPETITIONS] = {"--repetitions", "N", "number of timed products (100)", 'r'},
    [OPTION_X] = {"--x", "random|mod7", "the vector; mod7 is 1, 2, ... 7, 1, ...", 0},
    [OPTION_WRITE] = {"--write", "FILE", "save the matrix: .mtx, or else matlab", 0},
    [OPTION_KERNEL] = {"--kernel", "tuned|plain", "implementation to run", 0},
    [OPTION_FORMAT] = {"--format", "csr|ep", "plain's layout; alone, it selects plain", 'm'},
    [OPTION_SIMD] = {"--simd", "auto|portable|neon|avx2|avx512", "instructions for tuned", 0},
    [OPTION_THREADS] = {"--threads", "N", "number of threads (OpenMP's choice)", 't'},
    [OPTION_JSON] = {"--json", NULL, "print one JSON object and nothing else", 0},
    [OPTION_HELP] = {"--help", NULL, "print this text", 'h'},
};

void options_print_help(FILE *out)
{
    fputs("Usage: loopscope-spmv (-f FILE | --mesh SIDE) [options]\n\n"
          "Multiplies a sparse matrix by a vector, checks the result and times the product.\n"
          "In a list of choices the first is the default.\n\n",
          out);
    option_table_print(option_table, OPTION_COUNT, out);
}

static bool choose_problem(spmv_options *options, const given_options *given)
{
    if (!options->input == !given->text[OPTION_MESH]) {
        return message_fail("give either -f FILE or --mesh SIDE; see --help");
    }
    if (options->input && given->text[OPTION_NUMBERING]) {
        return message_fail("--numbering is for --mesh; a file keeps its own");
    }
    size_t numbering = 0;
    size_t x = 0;
    bool ok = option_count(given, OPTION_MESH, 1, MESH_MOST_SIDE, &options->side) &&
              option_count(given, OPTION_REPETITIONS, 1, MOST_REPETITIONS, &options->repetitions) &&
              option_choice(given, OPTION_NUMBERING, &numbering) &&
              option_choice(given, OPTION_X, &x);
    options->numbering = (mesh_numbering)numbering;
    options->x = (x_kind)x;
    return ok;
}

static bool choose_kernel(spmv_options *options, const given_options *given)
{
    enum { TUNED, PLAIN };
    static const matrix_layout *const PLAIN_LAYOUTS[] = {&CSR_LAYOUT, &ELLPACK_LAYOUT};
    size_t kernel = given->text[OPTION_FORMAT] ? PLAIN : TUNED;
    size_t format = 0;
    if (!option_choice(given, OPTION_KERNEL, &kernel) ||
        !option_choice(given, OPTION_FORMAT, &format)) {
        return false;
    }
    options->layout = kernel == TUNED ? &TUNED_LAYOUT : PLAIN_LAYOUTS[format];
    return option_vector_path(given, OPTION_SIMD, &options->path);
}

bool options_parse(spmv_options *options, int argc, char **argv)
{
    given_options given;
    if (!option_table_parse(option_table, OPTION_COUNT, argc, argv, &given)) {
        return false;
    }
    if (given.word_count > 0) {
        return message_fail("unexpected argument '%s'; a file goes after -f", given.words[0]);
    }
    *options = (spmv_options){
        .input = given.text[OPTION_FILE],
        .repetitions = DEFAULT_REPETITIONS,
        .output = given.text[OPTION_WRITE],
        .json = given.text[OPTION_JSON] != NULL,
        .help = given.text[OPTION_HELP] != NULL,
    };
    return options->help || (choose_problem(options, &given) && choose_kernel(options, &given) &&
                             option_threads(&given, OPTION_THREADS));
}
