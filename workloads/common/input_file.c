#include "common/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"

/* The most that Linux grants an ordinary user by default. */
enum { PIPE_BYTES = 1 << 20 };

static const struct {
    const char *magic, *advice;
} FOREIGN_FORMS[] = {
    {"\x1F\x8B", "compressed with gzip; unpack it with gunzip"},
    {"BZh91AY", "compressed with bzip2; unpack it with bunzip2"},
    {"\xFD\x37zXZ", "compressed with xz; unpack it with unxz"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it with unzstd"},
    {"PK\x03\x04", "a zip archive, such as .npz or .xlsx; unpack it, or save the sheet as CSV"},
    {"\x89HDF", "an HDF5 file; export the numbers as text"},
    {"MATLAB 5.0 MAT-f", "a binary MATLAB file; export the numbers as text"},
    {"MATLAB 7.3 MAT-f", "a binary MATLAB file; export the numbers as text"},
};

/* Stops short only at the end of the file or on an error. */
static input_claim read_fully(const input_file *file, size_t offset, char *into, size_t size)
{
    input_claim done = {.offset = offset};
    while (done.size < size && !done.error) {
        char *at = into + done.size;
        size_t left = size - done.size;
        ssize_t count = file->size ? pread(file->descriptor, at, left, (off_t)(offset + done.size))
                                   : read(file->descriptor, at, left);
        if (count == 0) {
            break;
        }
        if (count > 0) {
            done.size += (size_t)count;
        } else if (errno != EINTR) {
            done.error = errno;
        }
    }
    return done;
}

bool input_file_open(input_file *file, const char *path)
{
    /* Another user's pipe, as under sudo, can be read but not opened again. */
    bool is_stdin = strcmp(path, "/dev/stdin") == 0;
    *file = (input_file){.path = path};
    file->descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        return input_file_fail(file, errno);
    }
    file->size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (S_ISFIFO(status.st_mode)) {
        /* Only advice: a larger pipe lets the writer go on while the threads parse. */
        fcntl(file->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    }
    input_claim first = read_fully(file, 0, file->first, sizeof file->first);
    if (first.error) {
        return input_file_fail(file, first.error);
    }
    file->first_size = first.size;
    for (size_t i = 0; i < sizeof FOREIGN_FORMS / sizeof *FOREIGN_FORMS; i++) {
        if (input_file_starts_with(file, FOREIGN_FORMS[i].magic)) {
            return message_fail("%s: this binary data is %s", path, FOREIGN_FORMS[i].advice);
        }
    }
    return true;
}

void input_file_close(input_file *file)
{
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    file->descriptor = -1;
}

bool input_file_starts_with(const input_file *file, const char *prefix)
{
    size_t length = strlen(prefix);
    return file->first_size >= length && memcmp(file->first, prefix, length) == 0;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

input_claim input_file_claim(input_file *file, char *into, size_t size)
{
    input_claim claim = {.offset = file->position};
    if (file->size) {
        claim.size = smaller(size, file->size - file->position);
    } else {
        if (file->position < file->first_size) {
            claim.size = smaller(size, file->first_size - file->position);
            memcpy(into, file->first + file->position, claim.size);
        }
        input_claim rest = read_fully(file, 0, into + claim.size, size - claim.size);
        claim.size += rest.size;
        claim.error = rest.error;
    }
    file->position += claim.size;
    return claim;
}

int input_file_fetch(const input_file *file, input_claim claim, char *into)
{
    if (claim.error || !file->size) {
        return claim.error;
    }
    input_claim done = read_fully(file, claim.offset, into, claim.size);
    return done.error || done.size == claim.size ? done.error : ENODATA;
}

input_claim input_file_read(input_file *file, char *into, size_t size)
{
    input_claim claim = input_file_claim(file, into, size);
    claim.error = input_file_fetch(file, claim, into);
    return claim;
}

bool input_file_fail(const input_file *file, int error)
{
    return message_fail("cannot read %s: %s", file->path,
                        error == ENODATA ? "it shrank while it was being read" : strerror(error));
}
