#include "collect/engines/ptrace/exemption.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "binary/elf_file.h"
#include "collect/engines/ptrace/request.h"
#include "machine/proc.h"

enum { WORD = 8, AUXILIARY_LIMIT = 64 };

static bool would_gain_privileges(pid_t pid, const char *program, const struct stat *status)
{
    bool asks = (status->st_mode & S_ISUID && status->st_uid != geteuid()) ||
                (status->st_mode & S_ISGID && status->st_gid != getegid()) ||
                getxattr(program, "security.capability", NULL, 0) > 0;
    struct statvfs mount;
    return asks && geteuid() != 0 && !proc_number(pid, "status", "NoNewPrivs", 10) &&
           statvfs(program, &mount) == 0 && !(mount.f_flag & ST_NOSUID);
}

/* Where the process has the path that it gave to exec, or 0. */
static process_address find_exec_path(pid_t pid)
{
    Elf64_auxv_t entries[AUXILIARY_LIMIT] = {0};
    int file = proc_open_thread_file(pid, "auxv");
    if (file < 0) {
        return 0;
    }
    bool is_read = read(file, entries, sizeof entries) > 0;
    close(file);
    for (size_t i = 0; is_read && i < AUXILIARY_LIMIT; i++) {
        if (entries[i].a_type == AT_EXECFN) {
            return entries[i].a_un.a_val;
        }
    }
    return 0;
}

/* It does not for a script, whose arguments the kernel has rewritten. */
static bool leads_to_program(pid_t pid, process_address path, const struct stat *program)
{
    char name[PATH_MAX + 1] = "";
    request_read(pid, path, name, PATH_MAX);
    char *ours = text_format("/proc/%d/%s/%s", pid, name[0] == '/' ? "root" : "cwd", name);
    struct stat status;
    bool is_same = stat(ours, &status) == 0 && status.st_dev == program->st_dev &&
                   status.st_ino == program->st_ino;
    free(ours);
    return is_same;
}

/* The new stack holds the number of arguments, then the arguments and the environment. */
static bool exec_again(registers *state, const struct stat *program)
{
    process_address path = find_exec_path(state->tid);
    process_address stack = registers_sp(state);
    uint64_t count = 0;
    return leads_to_program(state->tid, path, program) &&
           request_read(state->tid, stack, &count, WORD) == WORD &&
           registers_plant_exec(
               state, (process_address[]){path, stack + WORD, stack + (count + 2) * WORD});
}

static bool has_variable_with(const text_list *variables, const char *start, const char *part)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (text_starts_with(variables->items[i], start) && strstr(variables->items[i], part)) {
            return true;
        }
    }
    return false;
}

#define HOLDS(names, text)                                                                         \
    ((names).left && memmem((names).next, (names).left, text, sizeof(text) - 1))

static bool checks_leaks(pid_t pid, byte_reader names)
{
    text_list variables = {0};
    proc_read_strings(pid, "environ", &variables);
    bool has_checker = HOLDS(names, "__asan_init") || HOLDS(names, "__lsan_init") ||
                       HOLDS(names, "liblsan.") ||
                       has_variable_with(&variables, "LD_PRELOAD=", "libasan.") ||
                       has_variable_with(&variables, "LD_PRELOAD=", "liblsan.");
    bool is_off = has_variable_with(&variables, "ASAN_OPTIONS=", "detect_leaks=0") ||
                  has_variable_with(&variables, "LSAN_OPTIONS=", "detect_leaks=0");
    text_list_free(&variables);
    return has_checker && !is_off;
}

/* A thread can have only one tracer. */
static const char *find_rival(pid_t pid, const char *program)
{
    elf_file *file = elf_file_open(program, NULL);
    byte_reader names = {0};
    if (file && elf_file_dynamic(file, DT_STRTAB)) {
        elf_address start = elf_file_dynamic(file, DT_STRTAB);
        names =
            elf_file_bytes_in(file, (elf_range){start, start + elf_file_dynamic(file, DT_STRSZ)});
    }
    const char *reason = NULL;
    if (checks_leaks(pid, names)) {
        reason = "has LeakSanitizer, which fails under ptrace (to sample it, set "
                 "ASAN_OPTIONS=detect_leaks=0)";
    } else if (HOLDS(names, "\0ptrace\0") && !HOLDS(names, "__interceptor_ptrace")) {
        reason = "uses ptrace itself";
    }
    if (file) {
        elf_file_close(file);
    }
    return reason;
}

const char *exemption_find(registers *state)
{
    char *program = text_format("/proc/%d/exe", state->tid);
    struct stat status;
    const char *reason = NULL;
    if (stat(program, &status) != 0) {
        bool is_killed = errno == ENOENT || errno == ESRCH;
        reason =
            is_killed
                ? NULL
                : "may not be read by this user, and if it is set-user-id, ptrace has kept it from "
                  "its privileges";
    } else if (would_gain_privileges(state->tid, program, &status)) {
        reason = exec_again(state, &status)
                     ? "has privileges that ptrace would take away"
                     : "has privileges, which ptrace has kept it from getting";
    } else {
        reason = find_rival(state->tid, program);
    }
    free(program);
    return reason;
}
