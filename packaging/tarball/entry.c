/* The entry point of the tarball's programs, which starts them with the loader that it carries.
 *
 * The kernel finds a loader only by a fixed path. A wrapper that ran `ld.so PROGRAM` would make the
 * loader /proc/PID/exe, by which loopscope starts itself again and tells a program from its
 * libraries. So these programs name no loader, and this code does the kernel's part: it maps the
 * loader, describes the program to it, and jumps there.
 *
 * It runs before relocation, so it may use no libc, no thread-local data and no pointer in data. */
#include <elf.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)
extern const char own_image[] __asm__("__ehdr_start");
extern const char usual_entry[] __asm__("_start");
/* Takes the stack as the kernel laid it out, and returns the loader's entry point. */
uintptr_t prepare_loader(char **stack);
#pragma GCC visibility pop

enum { MOST_SEGMENTS = 32, STATUS_NOT_STARTED = 127, STANDARD_ERROR = 2, LAST_ERROR = 4095 };

/* The loader refers to the first two for as long as the process lives. */
typedef struct {
    Elf64_Phdr segments[MOST_SEGMENTS];
    char loader_path[PATH_MAX + sizeof LOADER];
    Elf64_Ehdr loader_header;
    Elf64_Phdr loader_segments[MOST_SEGMENTS];
} description;

#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        ".globl carried_entry\n"
        ".type carried_entry, @function\n"
        "carried_entry:\n"
        "    mov %rsp, %rdi\n"
        "    call prepare_loader\n"
        "    jmp *%rax\n"
        ".size carried_entry, . - carried_entry\n"
        ".popsection");

static long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
#elif defined(__aarch64__)
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl carried_entry\n"
        ".type carried_entry, %function\n"
        "carried_entry:\n"
        "    mov x0, sp\n"
        "    bl prepare_loader\n"
        "    mov x30, xzr\n"
        "    br x0\n"
        ".size carried_entry, . - carried_entry\n"
        ".popsection");

static long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}
#endif

/* Volatile, here and below, keeps the compiler from turning a loop into a call of libc. */
static void copy_bytes(volatile void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((volatile char *)to)[i] = ((const char *)from)[i];
    }
}

static void say(const volatile char *text)
{
    long length = 0;
    while (text[length]) {
        length++;
    }
    call_kernel(SYS_write, STANDARD_ERROR, (long)text, length, 0, 0, 0);
}

static _Noreturn void give_up(const char *problem, const char *path, const char *remedy)
{
    say("loopscope: ");
    say(problem);
    say(path);
    say(remedy);
    for (;;) {
        call_kernel(SYS_exit_group, STATUS_NOT_STARTED, 0, 0, 0, 0, 0);
    }
}

/* Anonymous memory if `fd` is -1. Returns NULL on failure. */
static char *map(char *address, size_t size, long protection, long fd, size_t offset)
{
    long flags = MAP_PRIVATE | (address ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0);
    long result =
        call_kernel(SYS_mmap, (long)address, (long)size, protection, flags, fd, (long)offset);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel returns an address as a number.
    return result < 0 && result >= -LAST_ERROR ? NULL : (char *)result;
}

static bool read_at(long fd, void *bytes, size_t size, size_t offset)
{
    return call_kernel(SYS_pread64, fd, (long)bytes, (long)size, (long)offset, 0, 0) == (long)size;
}

static void find_loader(char *path)
{
    long end =
        call_kernel(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path, PATH_MAX, 0, 0);
    if (end <= 0) {
        give_up("cannot read ", "/proc/self/exe",
                ", so its libraries are not found. Mount /proc\n");
    }
    while (end > 0 && path[end - 1] != '/') {
        end--;
    }
    copy_bytes(path + end, LOADER, sizeof LOADER);
}

static bool map_segment(char *base, const Elf64_Phdr *segment, long fd, size_t page)
{
    long protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                      (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                      (segment->p_flags & PF_X ? PROT_EXEC : 0);
    size_t lead = segment->p_vaddr % page;
    char last = 0;
    /* A file that was cut short would map, and end the program with SIGBUS later. */
    if (!read_at(fd, &last, 1, segment->p_offset + segment->p_filesz - 1) ||
        !map(base + segment->p_vaddr - lead, segment->p_filesz + lead, protection, fd,
             segment->p_offset - lead)) {
        return false;
    }
    if (segment->p_memsz > segment->p_filesz) {
        for (size_t i = segment->p_vaddr + segment->p_filesz; i % page; i++) {
            ((volatile char *)base)[i] = 0;
        }
    }
    return true;
}

/* Returns the loader's base address or NULL, and leaves its ELF header in `header`. */
static char *map_loader(long fd, size_t page, Elf64_Ehdr *header, Elf64_Phdr *segments)
{
    if (!read_at(fd, header, sizeof *header, 0) || header->e_type != ET_DYN ||
        header->e_phnum > MOST_SEGMENTS ||
        !read_at(fd, segments, header->e_phnum * sizeof *segments, header->e_phoff)) {
        return NULL;
    }
    size_t span = 0;
    for (size_t i = 0; i < header->e_phnum; i++) {
        span = segments[i].p_type == PT_LOAD ? segments[i].p_vaddr + segments[i].p_memsz : span;
    }
    /* What the file does not cover stays as zeroed data. */
    char *base = map(NULL, span, PROT_READ | PROT_WRITE, -1, 0);
    for (size_t i = 0; base && i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && !map_segment(base, &segments[i], fd, page)) {
            return NULL;
        }
    }
    return base;
}

/* The program's segments, after the two from which the loader learns the program's address and
 * its own name. Returns their count. */
static size_t describe_program(description *program)
{
    const Elf64_Ehdr *header = (const void *)own_image;
    const Elf64_Phdr *own = (const void *)(own_image + header->e_phoff);
    size_t count = 2;
    uintptr_t bias = (uintptr_t)own_image;
    for (size_t i = 0; i < header->e_phnum && count < MOST_SEGMENTS; i++) {
        if (own[i].p_type == PT_LOAD && own[i].p_offset == 0) {
            bias -= own[i].p_vaddr;
        }
        if (own[i].p_type != PT_PHDR) {
            copy_bytes(&program->segments[count++], &own[i], sizeof *own);
        }
    }
    program->segments[0].p_type = PT_PHDR;
    program->segments[0].p_vaddr = (uintptr_t)program->segments - bias;
    program->segments[1].p_type = PT_INTERP;
    program->segments[1].p_vaddr = (uintptr_t)program->loader_path - bias;
    return count;
}

/* The kernel gives every type that is asked for here. */
static uint64_t *auxiliary_value(char **environment, uint64_t type)
{
    while (*environment++) {
    }
    Elf64_auxv_t *entry = (void *)environment;
    while (entry->a_type != type) {
        entry++;
    }
    return &entry->a_un.a_val;
}

#ifdef HIDE_PRELOADS
/* What the user preloads is meant for the profiled program, and may need a newer libc than ours.
 * The loader overlooks these variables while they begin with '=', as no real one does. */
static bool starts_with(const char *text, const char *start)
{
    for (; *start && *text == *start; start++) {
        text++;
    }
    return !*start;
}

static void replace_initials(char **environment, char before, char after)
{
    for (; *environment; environment++) {
        char *name = *environment;
        if (*name == before &&
            (starts_with(name + 1, "D_PRELOAD=") || starts_with(name + 1, "D_AUDIT="))) {
            *name = after;
        }
    }
}

extern char **environ;

__attribute__((constructor)) static void restore_preloads(void)
{
    replace_initials(environ, '=', 'L');
}
#endif

uintptr_t prepare_loader(char **stack)
{
    char **environment = stack + 1 + (uintptr_t)stack[0] + 1;
    description *program = (void *)map(NULL, sizeof *program, PROT_READ | PROT_WRITE, -1, 0);
    if (!program) {
        give_up("out of memory", "", "\n");
    }
    find_loader(program->loader_path);
    long fd = call_kernel(SYS_openat, AT_FDCWD, (long)program->loader_path, O_RDONLY, 0, 0, 0);
    char *base = map_loader(fd, *auxiliary_value(environment, AT_PAGESZ), &program->loader_header,
                            program->loader_segments);
    if (!base) {
        give_up("cannot load ", program->loader_path,
                ". Keep the unpacked folder whole, and link to its programs\n");
    }
    call_kernel(SYS_close, fd, 0, 0, 0, 0, 0);

    *auxiliary_value(environment, AT_PHNUM) = describe_program(program);
    *auxiliary_value(environment, AT_PHDR) = (uintptr_t)program->segments;
    *auxiliary_value(environment, AT_BASE) = (uintptr_t)base;
    *auxiliary_value(environment, AT_ENTRY) = (uintptr_t)usual_entry;
#ifdef HIDE_PRELOADS
    replace_initials(environment, 'L', '=');
#endif
    return (uintptr_t)base + program->loader_header.e_entry;
}
