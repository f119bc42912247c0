#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"

enum { READ_STEP = 4096, OPEN_FOLDERS = 16 };

int file_open_regular(const char *path)
{
    /* Look first: merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0) {
        return -1;
    }
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int file_open_stored(const char *path)
{
    static const uint32_t KERNEL_SYSTEMS[] = {
        PROC_SUPER_MAGIC,   SYSFS_MAGIC,         DEBUGFS_MAGIC, TRACEFS_MAGIC,  SECURITYFS_MAGIC,
        CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, BPF_FS_MAGIC,  EFIVARFS_MAGIC, SELINUX_MAGIC};
    struct statfs system;
    bool is_known = statfs(path, &system) == 0;
    for (size_t i = 0; is_known && i < COUNT_OF(KERNEL_SYSTEMS); i++) {
        if ((uint32_t)system.f_type == KERNEL_SYSTEMS[i]) {
            errno = EINVAL;
            return -1;
        }
    }
    return file_open_regular(path);
}

const char *file_explain(int cause)
{
    return cause == EINVAL ? "it is not an ordinary file" : strerror(cause);
}

/* Closes `fd`, which may be -1. */
static char *read_whole(int fd, size_t limit, size_t *size)
{
    if (fd < 0) {
        return NULL;
    }
    ARRAY(char) content = {0};
    ssize_t got = 0;
    do {
        ARRAY_RESERVE(&content, content.count + READ_STEP);
        got = TEMP_FAILURE_RETRY(
            read(fd, content.items + content.count, content.capacity - content.count - 1));
        content.count += got > 0 ? (size_t)got : 0;
    } while (got > 0 && content.count <= limit);
    int cause = got < 0 ? errno : EFBIG;
    close(fd);
    if (got != 0) {
        ARRAY_FREE(&content);
        errno = cause;
        return NULL;
    }
    content.items[content.count] = '\0';
    if (size) {
        *size = content.count;
    }
    return content.items;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    return read_whole(file_open_regular(path), limit, size);
}

char *file_read_stored(const char *path, size_t limit, size_t *size)
{
    return read_whole(file_open_stored(path), limit, size);
}

uint64_t file_birthmark(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode) || status.st_uid != geteuid()) {
        return 0;
    }
    /* No program can set these. The device's number differs from node to node. */
    uint64_t facts[] = {status.st_ino, 0, 0};
    struct statx more;
    if (statx(AT_FDCWD, path, 0, STATX_BTIME, &more) == 0 && (more.stx_mask & STATX_BTIME)) {
        facts[1] = (uint64_t)more.stx_btime.tv_sec;
        facts[2] = more.stx_btime.tv_nsec;
    }
    return XXH64(facts, sizeof facts, 0) | 1;
}

bool file_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool file_is_special(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode);
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (const char *next = data; size > 0;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, next, size));
        if (written < 0) {
            return false;
        }
        next += written;
        size -= (size_t)written;
    }
    return true;
}

bool file_list_directory(const char *path, text_list *names)
{
    DIR *directory = opendir(path);
    if (!directory) {
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..")) {
            text_list_add(names, entry->d_name);
        }
    }
    closedir(directory);
    text_list_sort(names);
    return true;
}

static bool make_directory(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

bool file_make_directories(const char *path)
{
    if (make_directory(path)) {
        return true;
    }
    if (errno != ENOENT || !*path) {
        return false;
    }
    char *prefix = text_copy(path);
    bool made = true;
    for (char *slash = prefix; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = make_directory(prefix);
        *slash = '/';
    }
    free(prefix);
    return made && make_directory(path);
}

char *file_absolute_path(const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = here ? text_format("%s/%s", here, path) : text_copy(path);
    free(here);
    return absolute;
}

bool file_replace(const char *path, const void *data, size_t size)
{
    char *temporary = text_format("%s.new", path);
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_done = fd >= 0 && file_write_all(fd, data, size);
    is_done = (fd < 0 || close(fd) == 0) && is_done && rename(temporary, path) == 0;
    int cause = errno;
    unlink(temporary);
    free(temporary);
    errno = cause;
    return is_done;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

bool file_remove_tree(const char *path)
{
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           errno == ENOENT;
}

void file_close_all_but(const int *kept, size_t count)
{
    text_list names = {0};
    file_list_directory("/proc/self/fd", &names);
    for (size_t i = 0; i < names.count; i++) {
        uint64_t fd = 0;
        bool stays = !text_to_unsigned(names.items[i], &fd) || fd <= STDERR_FILENO;
        for (size_t j = 0; j < count; j++) {
            stays |= (int)fd == kept[j];
        }
        if (!stays) {
            close((int)fd);
        }
    }
    text_list_free(&names);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
        close(null);
    }
}
