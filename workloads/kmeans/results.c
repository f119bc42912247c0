#include "kmeans/results.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "common/message.h"

static bool cannot_write(const char *path)
{
    return message_fail("cannot write %s: %s", path, strerror(errno));
}

static bool close_file(FILE *file, const char *path)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || cannot_write(path);
}

static bool check_writable(const char *path)
{
    /* Opening and closing a named pipe would end its reader's input. */
    struct stat status;
    if (!path || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))) {
        return true;
    }
    FILE *file = fopen(path, "a");
    return file ? close_file(file, path) : cannot_write(path);
}

static bool check_distinct(const char *path, const char *other, const char *role)
{
    struct stat a;
    struct stat b;
    if (path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
        a.st_dev == b.st_dev && a.st_ino == b.st_ino) {
        return message_fail("%s is also %s; choose another name", path, role);
    }
    return true;
}

bool results_check(const kmeans_options *options)
{
    return check_distinct(options->labels, options->input, "the input") &&
           check_distinct(options->output, options->input, "the input") &&
           check_writable(options->labels) && check_writable(options->output) &&
           check_distinct(options->output, options->labels, "the file of --labels");
}

static bool write_labels(const char *path, const uint32_t *labels, size_t count)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        return cannot_write(path);
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "%" PRIu32 "\n", labels[i]);
    }
    return close_file(file, path);
}

static bool write_centroids(const char *path, const point_set *centroids)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        return cannot_write(path);
    }
    int digits = centroids->precision == PRECISION_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    for (size_t c = 0; c < centroids->count; c++) {
        for (size_t d = 0; d < centroids->dims; d++) {
            fprintf(file, "%.*g%c", digits, point_set_get(centroids, c, d),
                    d + 1 < centroids->dims ? ',' : '\n');
        }
    }
    return close_file(file, path);
}

bool results_write(const kmeans_options *options, const clustering *result, size_t points)
{
    return (!options->labels || write_labels(options->labels, result->labels, points)) &&
           (!options->output || write_centroids(options->output, &result->centroids));
}
