#include "kmeans/results.h"

#include <errno.h>
#include <float.h>
#include <string.h>
#include <sys/stat.h>

#include "common/message.h"

enum { BLOCK_LABELS = 8192, LONGEST_LINE = sizeof "4294967295" };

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

/* Writes a line for each label so that the last ends at `end`. Returns where the first begins. */
static char *format_labels(const uint32_t *labels, size_t count, char *end)
{
    while (count > 0) {
        uint32_t label = labels[--count];
        *--end = '\n';
        do {
            *--end = (char)('0' + label % 10);
            label /= 10;
        } while (label > 0);
    }
    return end;
}

/* Threads format blocks side by side, and take turns to write them, as a pipe needs. */
static bool write_labels(const char *path, const uint32_t *labels, size_t count)
{
    FILE *file = fopen(path, "w");
    if (!file) {
        return cannot_write(path);
    }
    int failure = 0;
#pragma omp parallel for ordered schedule(static, 1)
    for (size_t first = 0; first < count; first += BLOCK_LABELS) {
        char text[BLOCK_LABELS * LONGEST_LINE];
        char *end = text + sizeof text;
        const char *start = format_labels(
            &labels[first], count - first < BLOCK_LABELS ? count - first : BLOCK_LABELS, end);
#pragma omp ordered
        if (!failure && fwrite(start, (size_t)(end - start), 1, file) != 1) {
            failure = errno;
        }
    }
    /* Each thread has an errno of its own. */
    errno = failure;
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
