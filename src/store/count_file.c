#include "store/count_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/number_set.h"
#include "store/experiment.h"
#include "store/record.h"

#define MAGIC "LOOPCNTS"

enum {
    MAGIC_SIZE = 8,
    VERSION_SIZE = 4,
    CHECKSUM_SIZE = 8,
    SIZE_LIMIT = 16 << 20,
    RANK_LIMIT = 1 << 16,
};

static char *folder_path(const char *directory)
{
    return text_format("%s/" COUNTS_FOLDER, directory);
}

static char *file_path(const char *directory, size_t number)
{
    return text_format("%s/" COUNTS_FOLDER "/%zu", directory, number);
}

void count_file_free(count_file *file)
{
    text_list_free(&file->modules);
    ARRAY_FREE(&file->points);
    ARRAY_FREE(&file->ranks);
    ARRAY_FREE(&file->counts);
}

uint64_t *count_file_row(count_file *file, int64_t rank)
{
    size_t row = 0;
    while (row < file->ranks.count && file->ranks.items[row] != rank) {
        row++;
    }
    if (row == file->ranks.count) {
        ARRAY_PUSH(&file->ranks, rank);
        for (size_t i = 0; i < file->points.count; i++) {
            ARRAY_PUSH(&file->counts, 0);
        }
    }
    return &file->counts.items[row * file->points.count];
}

bool count_file_make_folder(const char *directory, error *err)
{
    char *folder = folder_path(directory);
    bool is_made = false;
    if (file_is_link(folder)) {
        error_set(err, "%s is a link, and an experiment's links are not followed. Remove it",
                  folder);
    } else {
        is_made =
            ((mkdir(folder, 0777) == 0 || errno == EEXIST) && access(folder, W_OK | X_OK) == 0) ||
            error_set(err,
                      "cannot write %s: %s. The counts go into the experiment, so count in "
                      "a copy of it that you own",
                      folder, strerror(errno));
    }
    free(folder);
    return is_made;
}

static void encode(const count_file *file, byte_buffer *bytes)
{
    bytes_write_span(bytes, MAGIC, MAGIC_SIZE);
    bytes_write_fixed(bytes, FORMAT_VERSION, VERSION_SIZE);
    bytes_write_uleb(bytes, file->recorded.job);
    bytes_write_uleb(bytes, file->recorded.generation);
    bytes_write_uleb(bytes, file->token);
    bytes_write_uleb(bytes, file->modules.count);
    for (size_t i = 0; i < file->modules.count; i++) {
        bytes_write_text(bytes, file->modules.items[i]);
    }
    bytes_write_uleb(bytes, file->points.count);
    for (size_t i = 0; i < file->points.count; i++) {
        bytes_write_uleb(bytes, file->points.items[i].module);
        bytes_write_uleb(bytes, file->points.items[i].kind);
        bytes_write_uleb(bytes, file->points.items[i].address);
    }
    bytes_write_uleb(bytes, file->ranks.count);
    for (size_t row = 0; row < file->ranks.count; row++) {
        bytes_write_uleb(bytes, (uint64_t)(file->ranks.items[row] + 1));
        for (size_t i = 0; i < file->points.count; i++) {
            bytes_write_uleb(bytes, file->counts.items[row * file->points.count + i]);
        }
    }
    bytes_write_fixed(bytes, XXH64(bytes->items, bytes->count, 0), CHECKSUM_SIZE);
}

bool count_file_write(const char *directory, size_t number, const count_file *file, error *err)
{
    byte_buffer bytes = {0};
    encode(file, &bytes);
    char *path = file_path(directory, number);
    errno = EFBIG;
    bool is_written = (bytes.count <= SIZE_LIMIT && file_replace(path, bytes.items, bytes.count)) ||
                      error_set_errno(err, "cannot write %s", path);
    free(path);
    ARRAY_FREE(&bytes);
    return is_written;
}

/* Gives 0, and fails the reader, for a number that is not below `end`. */
static uint64_t read_below(byte_reader *reader, uint64_t end)
{
    uint64_t number = bytes_read_uleb(reader);
    reader->failed |= number >= end;
    return reader->failed ? 0 : number;
}

static bool decode_body(byte_reader reader, count_file *file)
{
    file->recorded.job = bytes_read_uleb(&reader);
    file->recorded.generation = bytes_read_uleb(&reader);
    file->token = bytes_read_uleb(&reader);
    for (uint64_t left = read_below(&reader, COUNTED_MODULE_LIMIT + 1); left > 0; left--) {
        text_list_add(&file->modules, bytes_read_text(&reader));
    }
    for (uint64_t left = read_below(&reader, COUNT_POINT_LIMIT + 1); left > 0; left--) {
        count_point point = {.module = (uint32_t)read_below(&reader, file->modules.count)};
        point.kind = (point_kind)read_below(&reader, POINT_FALL_THROUGH + 1);
        point.address = bytes_read_uleb(&reader);
        ARRAY_PUSH(&file->points, point);
    }
    for (uint64_t left = read_below(&reader, RANK_LIMIT + 1); left > 0 && !reader.failed; left--) {
        ARRAY_PUSH(&file->ranks, (int64_t)read_below(&reader, NUMBER_SET_LIMIT + 1) - 1);
        for (size_t i = 0; i < file->points.count; i++) {
            ARRAY_PUSH(&file->counts, bytes_read_uleb(&reader));
        }
    }
    return !reader.failed;
}

static bool decode(const char *path, const char *content, size_t size, count_file *file, error *err)
{
    byte_reader reader = bytes_reader(content, size > CHECKSUM_SIZE ? size - CHECKSUM_SIZE : 0);
    byte_reader end = bytes_reader(content + reader.left, size - reader.left);
    bool is_whole = XXH64(content, reader.left, 0) == bytes_read_fixed(&end, CHECKSUM_SIZE);
    const uint8_t *magic = bytes_read_span(&reader, MAGIC_SIZE);
    bool is_ours = magic && memcmp(magic, MAGIC, MAGIC_SIZE) == 0;
    if (is_ours && bytes_read_fixed(&reader, VERSION_SIZE) > FORMAT_VERSION) {
        return error_set(err, "%s has a newer format than this loopscope reads", path);
    }
    return (is_ours && is_whole && decode_body(reader, file)) ||
           error_set(err, "%s is damaged", path);
}

bool count_file_read(const char *directory, size_t number, count_file *file, error *err)
{
    *file = (count_file){0};
    char *path = file_path(directory, number);
    size_t size = 0;
    bool is_there = experiment_holds(path);
    char *content = is_there ? file_read_stored(path, SIZE_LIMIT, &size) : NULL;
    bool is_read = false;
    if (content) {
        is_read = decode(path, content, size, file, err);
    } else if (!is_there) {
        error_set(err, "there is no file %s, so the counting run failed or has not ended", path);
    } else if (errno == EFBIG) {
        error_set(err, "%s is larger than the limit of %d MiB", path, SIZE_LIMIT >> 20);
    } else {
        error_set_errno(err, "cannot read %s", path);
    }
    free(content);
    free(path);
    return is_read;
}

bool count_file_has_folder(const char *directory)
{
    char *folder = folder_path(directory);
    struct stat status;
    bool is_there = lstat(folder, &status) == 0;
    free(folder);
    return is_there;
}

void count_file_remove_folder(const char *directory)
{
    char *folder = folder_path(directory);
    file_remove_tree(folder);
    free(folder);
}
