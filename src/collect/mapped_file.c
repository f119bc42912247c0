#include "collect/mapped_file.h"

#include <elf.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "binary/identity.h"

static bool has_build_id(int fd, const map_event *map)
{
    char *wanted = bytes_to_hex(map->build_id, map->build_id_size);
    char *found = identity_build_id(fd);
    bool same = text_equal(found, wanted);
    free(found);
    free(wanted);
    return same;
}

/* An inode can be written over, and its number can go to a new file. */
static bool is_same_inode(int fd, const event *mapped)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_ino != mapped->map.inode) {
        return false;
    }
    long generation = 0;
    if (mapped->map.inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)mapped->map.inode_generation) {
        return false;
    }
    uint64_t age_ns = clock_now_ns(CLOCK_MONOTONIC) - mapped->time_ns;
    uint64_t now_ns = clock_now_ns(CLOCK_REALTIME);
    uint64_t written_ns = clock_ns_of(status.st_mtim);
    /* A time in the future comes from a file server's clock, and says nothing. */
    return written_ns <= now_ns - age_ns || written_ns > now_ns;
}

static int open_if_same(const char *path, const event *mapped)
{
    int fd = file_open_regular(path);
    if (fd >= 0 &&
        !(mapped->map.build_id_size ? has_build_id(fd, &mapped->map) : is_same_inode(fd, mapped))) {
        close(fd);
        return -1;
    }
    return fd;
}

int mapped_file_open(const event *mapped)
{
    const map_event *map = &mapped->map;
    char *candidates[] = {
        text_format("/proc/%d/root%s", mapped->pid, map->path),
        text_copy(map->path),
        text_format("/proc/%d/exe", mapped->pid),
    };
    int fd = -1;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        fd = fd < 0 ? open_if_same(candidates[i], mapped) : fd;
        free(candidates[i]);
    }
    return fd;
}

int mapped_file_open_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    /* The section headers come last. */
    if (fd >= 0 &&
        !file_write_all(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* A line of /proc/PID/maps: START-END PERMISSIONS OFFSET DEVICE INODE PATH. */
static bool parse_map_line(char *line, map_event *map)
{
    char *next = line;
    map->start = strtoull(next, &next, 16);
    map->length = strtoull(next + 1, &next, 16) - map->start;
    if (strlen(next) < strlen(" rwxp ") || next[strlen(" rw")] != 'x') {
        return false;
    }
    map->offset = strtoull(next + strlen(" rwxp "), &next, 16);
    next += strspn(next, " ");
    map->inode = strtoull(next + strcspn(next, " "), &next, 10);
    next += strspn(next, " ");
    next[strcspn(next, "\n")] = '\0';
    map->path = next;
    return true;
}

bool mapped_file_scan(pid_t pid, event_handler *handle, void *context)
{
    char *path = text_format("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    free(path);
    if (!maps) {
        return false;
    }
    event mapped = {.kind = EVENT_MAP, .time_ns = clock_now_ns(CLOCK_MONOTONIC), .pid = pid};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        mapped.map = (map_event){0};
        if (parse_map_line(line, &mapped.map)) {
            handle(context, &mapped);
        }
    }
    free(line);
    fclose(maps);
    return true;
}
