#include "machine/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { SMALL_FILE_LIMIT = 64 << 10, STRINGS_LIMIT = 16 << 20 };

/* Frees `path`. */
static char *read_and_free(char *path, size_t limit, size_t *size)
{
    char *content = file_read(path, limit, size);
    free(path);
    return content;
}

static char *read_link(const char *path)
{
    char *target = memory_new(PATH_MAX + 1, 1);
    if (readlink(path, target, PATH_MAX) <= 0) {
        free(target);
        return NULL;
    }
    return target;
}

bool proc_is_usable(void)
{
    char *self = read_link("/proc/self");
    uint64_t pid = 0;
    bool usable = text_to_unsigned(self, &pid) && pid == (uint64_t)getpid();
    free(self);
    return usable;
}

bool proc_read_strings(pid_t pid, const char *file, text_list *strings)
{
    size_t size = 0;
    char *content = read_and_free(text_format("/proc/%d/%s", pid, file), STRINGS_LIMIT, &size);
    if (!content) {
        return false;
    }
    for (size_t at = 0; at < size; at += strlen(content + at) + 1) {
        text_list_add(strings, content + at);
    }
    free(content);
    return true;
}

long proc_number(pid_t pid, const char *file, const char *key, int base)
{
    char *content = read_and_free(text_format("/proc/%d/%s", pid, file), SMALL_FILE_LIMIT, NULL);
    char *label = text_format("\n%s:", key);
    const char *line = content ? strstr(content, label) : NULL;
    long number = line ? (long)strtoul(line + strlen(label), NULL, base) : 0;
    free(label);
    free(content);
    return number;
}

int proc_open_thread_file(pid_t tid, const char *file)
{
    char *path = text_format("/proc/%d/task/%d/%s", tid, tid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd;
}

pid_t proc_parent(pid_t pid)
{
    return (pid_t)proc_number(pid, "status", "PPid", 10);
}

uint64_t proc_thread_cpu_ns(pid_t pid, pid_t tid)
{
    char *content =
        read_and_free(text_format("/proc/%d/task/%d/schedstat", pid, tid), SMALL_FILE_LIMIT, NULL);
    uint64_t cpu_ns = content ? strtoull(content, NULL, 10) : 0;
    free(content);
    return cpu_ns;
}

char *proc_program(pid_t pid)
{
    char *path = text_format("/proc/%d/exe", pid);
    char *program = read_link(path);
    free(path);
    return program;
}

long proc_kernel_setting(const char *name, long fallback)
{
    char *content = read_and_free(text_format("/proc/sys/kernel/%s", name), SMALL_FILE_LIMIT, NULL);
    long value = content ? strtol(content, NULL, 10) : fallback;
    free(content);
    return value;
}
