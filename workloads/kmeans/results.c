#include "kmeans/results.h"

#include <float.h>

#include "common/decimal.h"
#include "common/message.h"
#include "common/output_file.h"

enum {
    LONGEST_LABEL = DECIMAL_LONGEST_PRINT + 1,
    LONGEST_COORDINATE = sizeof "-1.2345678901234567e-308,",
};

static bool check_distinct(const char *path, const char *other, const char *role)
{
    return !path || !other || !output_file_is(path, other) ||
           message_fail("%s is also %s; choose another name", path, role);
}

bool results_check(const kmeans_options *options)
{
    return check_distinct(options->labels, options->input, "the input") &&
           check_distinct(options->output, options->input, "the input") &&
           check_distinct(options->output, options->labels, "the file of --labels") &&
           (!options->labels || output_file_check(options->labels)) &&
           (!options->output || output_file_check(options->output));
}

static char *print_labels(const void *context, size_t first, size_t last, char *out)
{
    const uint32_t *labels = context;
    for (size_t i = first; i < last; i++) {
        out = decimal_print_whole(out, labels[i]);
        *out++ = '\n';
    }
    return out;
}

static char *print_coordinates(const void *context, size_t first, size_t last, char *out)
{
    const point_set *centroids = context;
    int digits = centroids->precision == PRECISION_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    for (size_t i = first; i < last; i++) {
        size_t dim = i % centroids->dims;
        out += snprintf(out, LONGEST_COORDINATE, "%.*g%c", digits,
                        point_set_get(centroids, i / centroids->dims, dim),
                        dim + 1 < centroids->dims ? ',' : '\n');
    }
    return out;
}

bool results_write(const kmeans_options *options, const clustering *result, size_t points)
{
    const point_set *centroids = &result->centroids;
    output_text labels = {NULL, points, LONGEST_LABEL, print_labels, result->labels};
    output_text coordinates = {NULL, centroids->count * centroids->dims, LONGEST_COORDINATE,
                               print_coordinates, centroids};
    return (!options->labels || output_file_write(options->labels, &labels)) &&
           (!options->output || output_file_write(options->output, &coordinates));
}
