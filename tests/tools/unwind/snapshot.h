/* Unwinds a stopped thread of a child process. As in a sample, nothing below the stack pointer
 * can be read. */
#ifndef LOOPSCOPE_TESTS_SNAPSHOT_H
#define LOOPSCOPE_TESTS_SNAPSHOT_H

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "unwind/unwind.h"

enum { DEPTH_LIMIT = 256, WINDOW_SIZE = 4096, HIDDEN_BELOW_STACK = 4096 };

typedef struct {
    process_address start;
    process_address end;
    file_offset offset;
    char *path;
    unwind_table *table;
    uint64_t frames; /* that were found in it */
} mapping;

typedef struct {
    pid_t pid;
    isa_kind isa;
    ARRAY(mapping) mappings;
    process_address stack_pointer;
    process_address window_start;
    size_t window_size;
    uint8_t window[WINDOW_SIZE];
    uint64_t signal_frames;
    uint64_t derived_frames;
} tracee;

typedef struct {
    process_address pc;
    process_address stack_pointer;
} stack_entry;

typedef struct {
    stack_entry entries[DEPTH_LIMIT]; /* the innermost first */
    size_t count;
    unwind_outcome outcome;
    bool has_derived;
} call_stack;

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        _exit(2);
    }
}

static inline void *as_pointer(uint64_t number)
{
    return (void *)number; /* NOLINT(performance-no-int-to-ptr): the system calls want one */
}

static inline size_t tracee_read(const tracee *child, process_address address, void *to,
                                 size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {as_pointer(address), size};
    ssize_t got = process_vm_readv(child->pid, &local, 1, &remote, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

static inline bool tracee_read_word(void *context, process_address address, uint64_t *word)
{
    tracee *child = context;
    if (address < child->window_start ||
        address - child->window_start + sizeof *word > child->window_size) {
        child->window_start = address;
        child->window_size = tracee_read(child, address, child->window, WINDOW_SIZE);
    }
    if (child->window_size < sizeof *word) {
        return false;
    }
    memcpy(word, child->window + (address - child->window_start), sizeof *word);
    return true;
}

static inline bool read_above_stack_pointer(void *context, process_address address, uint64_t *word)
{
    const tracee *child = context;
    return child->stack_pointer - address - 1 >= HIDDEN_BELOW_STACK &&
           tracee_read_word(context, address, word);
}

static inline int open_mapped(const tracee *child, const mapping *item)
{
    if (!text_equal(item->path, "[vdso]")) {
        return file_open_regular(item->path);
    }
    int fd = memfd_create("vdso", 0);
    size_t size = item->end - item->start;
    uint8_t *bytes = memory_new(size, 1);
    require(file_write_all(fd, bytes, tracee_read(child, item->start, bytes, size)), "vdso");
    free(bytes);
    return fd;
}

/* qemu maps its guest's code without the right to execute, so permissions are not looked at. */
static inline bool add_mapping_at(tracee *child, process_address address)
{
    char *name = text_format("/proc/%d/maps", child->pid);
    char *maps = file_read(name, 1 << 24, NULL);
    bool is_found = false;
    char *rest = maps;
    for (char *line; !is_found && (line = strsep(&rest, "\n")) && *line;) {
        char *field = line;
        mapping item = {.start = strtoull(field, &field, 16)};
        item.end = strtoull(field + 1, &field, 16);
        item.offset = strtoull(field + sizeof " rwxp", &field, 16);
        is_found = address >= item.start && address < item.end && strpbrk(field, "/[");
        if (is_found) {
            item.path = text_copy(strpbrk(field, "/["));
            int fd = open_mapped(child, &item);
            item.table = fd >= 0 ? unwind_table_new(fd) : NULL;
            close(fd);
            ARRAY_PUSH(&child->mappings, item);
        }
    }
    free(maps);
    free(name);
    return is_found;
}

static inline mapping *tracee_mapping_at(tracee *child, process_address address)
{
    for (size_t i = 0; child->mappings.items && i < child->mappings.count; i++) {
        if (address >= child->mappings.items[i].start && address < child->mappings.items[i].end) {
            return &child->mappings.items[i];
        }
    }
    return add_mapping_at(child, address) ? ARRAY_LAST(&child->mappings) : NULL;
}

static inline void tracee_unwind(tracee *child, unwind_frame frame, call_stack *stack)
{
    unsigned stack_register = unwind_stack_register(child->isa);
    child->stack_pointer = frame.values[stack_register];
    child->window_size = 0;
    unwind_memory memory = {read_above_stack_pointer, child};
    stack->count = 0;
    stack->has_derived = false;
    stack->outcome = UNWIND_STEPPED;
    while (stack->outcome == UNWIND_STEPPED && stack->count < DEPTH_LIMIT) {
        stack->entries[stack->count++] = (stack_entry){frame.pc, frame.values[stack_register]};
        process_address site = unwind_frame_site(&frame);
        mapping *item = tracee_mapping_at(child, site);
        if (!item || !item->table) {
            stack->outcome = UNWIND_NO_RULE;
            return;
        }
        item->frames++;
        unwind_details details;
        stack->outcome =
            unwind_step(item->table, site - item->start + item->offset, &memory, &frame, &details);
        child->signal_frames += details.is_signal_frame;
        child->derived_frames += details.is_derived;
        stack->has_derived |= details.is_derived;
    }
}

static inline void tracee_print_stack(tracee *child, const char *label, const call_stack *stack)
{
    printf("%s (outcome %d):", label, stack->outcome);
    for (size_t i = 0; i < stack->count; i++) {
        process_address pc = stack->entries[i].pc;
        const mapping *item = tracee_mapping_at(child, pc);
        printf(" %s+%" PRIx64, item ? text_base_name(item->path) : "",
               item ? pc - item->start + item->offset : pc);
    }
    printf("\n");
}

static inline void print_count(const char *name, uint64_t count)
{
    printf("count %s %" PRIu64 "\n", name, count);
}

/* Prints how many frames each module had. */
static inline void tracee_finish(tracee *child)
{
    print_count("signal_frames", child->signal_frames);
    print_count("derived_frames", child->derived_frames);
    for (size_t i = 0; i < child->mappings.count; i++) {
        print_count(text_base_name(child->mappings.items[i].path), child->mappings.items[i].frames);
        unwind_table_free(child->mappings.items[i].table);
        free(child->mappings.items[i].path);
    }
    ARRAY_FREE(&child->mappings);
}

#ifdef __aarch64__
static const isa_kind NATIVE_ISA = ISA_AARCH64;
#else
static const isa_kind NATIVE_ISA = ISA_X86_64;
#endif

/* From the layout that ptrace and gdb share on aarch64: x0-x30, sp, pc. */
static inline unwind_frame frame_of_aarch64(const uint64_t *words)
{
    unwind_frame frame = {.pc = words[32], .is_interrupted = true, .known = UINT32_MAX};
    memcpy(frame.values, words, sizeof frame.values);
    return frame;
}

static inline bool read_native_frame(pid_t thread, unwind_frame *frame)
{
    struct user_regs_struct r = {0};
    struct iovec buffer = {&r, sizeof r};
    bool is_read = ptrace(PTRACE_GETREGSET, thread, as_pointer(NT_PRSTATUS), &buffer) == 0;
#ifdef __aarch64__
    uint64_t words[33];
    memcpy(words, &r, sizeof words);
    *frame = frame_of_aarch64(words);
#else
    *frame = (unwind_frame){.pc = r.rip,
                            .is_interrupted = true,
                            .known = 0xffff,
                            .values = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                       r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
#endif
    return is_read;
}

#endif
