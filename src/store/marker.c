#include "store/marker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

#define FIRST_LINE "loopscope experiment"

enum { MARKER_SIZE_LIMIT = 4096 };

static char *marker_path(const char *directory)
{
    return text_format("%s/experiment", directory);
}

/* The value on the line that starts with `key`. */
static bool parse_field(const char *content, const char *key, int base, uint64_t *value)
{
    const char *line = strstr(content, key);
    if (!line) {
        return false;
    }
    char *end = NULL;
    *value = strtoull(line + strlen(key), &end, base);
    return end > line + strlen(key);
}

bool marker_read(const char *directory, marker *found)
{
    char *path = marker_path(directory);
    char *content = file_read_stored(path, MARKER_SIZE_LIMIT, NULL);
    int cause = content || errno == EFBIG || errno == EISDIR ? EINVAL : errno;
    *found = (marker){0};
    bool valid = content && strstr(content, FIRST_LINE) &&
                 parse_field(content, "\nformat ", 10, &found->format) &&
                 parse_field(content, "\njob ", 16, &found->job) &&
                 parse_field(content, "\ngeneration ", 10, &found->generation) &&
                 parse_field(content, "\ncreated ", 10, &found->created_unix_ns);
    free(content);
    free(path);
    errno = cause;
    return valid;
}

/* The first release wrote no birthmark. No copy can have the inode's time of change that fits. */
static bool is_unchanged_since(const char *path, uint64_t created_unix_ns)
{
    struct stat status;
    return file_birthmark(path) && stat(path, &status) == 0 &&
           clock_ns_of(status.st_ctim) + NS_PER_S - created_unix_ns < 3 * NS_PER_S;
}

bool marker_is_original(const char *directory)
{
    char *path = marker_path(directory);
    char *content = file_read_stored(path, MARKER_SIZE_LIMIT, NULL);
    uint64_t stated = 0;
    bool is_original = content && (parse_field(content, "\nbirthmark ", 16, &stated)
                                       ? stated && stated == file_birthmark(path)
                                       : parse_field(content, "\ncreated ", 10, &stated) &&
                                             is_unchanged_since(path, stated));
    free(content);
    free(path);
    return is_original;
}

/* NFS cannot rename exclusively, and FAT has no links. */
static bool publish_exclusively(const char *temporary, const char *path)
{
    return renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
           (errno != EEXIST && link(temporary, path) == 0);
}

bool marker_write(const char *directory, const marker *written, bool overwrite)
{
    char *path = marker_path(directory);
    char *temporary = text_format("%s/" TEMPORARY_PREFIX "%016" PRIx64, directory, random_token());
    char *content =
        text_format(FIRST_LINE "\nformat %" PRIu64 "\njob %016" PRIx64 "\ngeneration %" PRIu64
                               "\ncreated %" PRIu64 "\n",
                    written->format, written->job, written->generation, written->created_unix_ns);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0) {
        text_append(&content, "birthmark %016" PRIx64 "\n", file_birthmark(temporary));
    }
    bool done = fd >= 0 && file_write_all(fd, content, strlen(content));
    done = (fd < 0 || close(fd) == 0) && done;
    done =
        done && (overwrite ? rename(temporary, path) == 0 : publish_exclusively(temporary, path));
    int cause = errno;
    unlink(temporary);
    free(content);
    free(temporary);
    free(path);
    errno = cause;
    return done;
}

void marker_remove(const char *directory)
{
    char *path = marker_path(directory);
    unlink(path);
    free(path);
}

bool marker_same_run(const marker *a, const marker *b)
{
    return a->job == b->job && a->generation == b->generation;
}

char *marker_stream_prefix(const marker *run)
{
    return text_format("%016" PRIx64 "-%" PRIu64 ".", run->job, run->generation);
}
