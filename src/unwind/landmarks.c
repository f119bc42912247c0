#include "unwind/landmarks.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/code_walk.h"
#include "isa/effect.h"

enum {
    ENTRY_CODE_LIMIT = 512,
    PLT_STUB_SIZE = 16,
    AARCH64_PLT_HEADER_SIZE = 32,
    AARCH64_FUNCTION_ALIGNMENT = 64,
};

typedef enum { LANDMARK_SIGRETURN, LANDMARK_CONTEXT_START, LANDMARK_CLONE } landmark_kind;

typedef struct {
    isa_kind isa;
    landmark_kind kind;
    const char *code;
    size_t size;
    /* A bit for each distance from the start of the code at which the pc may be. */
    uint32_t when_interrupted;
    uint32_t when_returned_to;
} landmark;

#define CODE(bytes) bytes, sizeof(bytes) - 1

static const landmark LANDMARKS[] = {
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    {ISA_X86_64, LANDMARK_SIGRETURN, CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 1 | 1 << 7, 1},
    /* mov x8, SYS_rt_sigreturn; svc 0 */
    {ISA_AARCH64, LANDMARK_SIGRETURN, CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), 1 | 1 << 4, 1},
    /* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi. Then the same after endbr64. */
    {ISA_X86_64, LANDMARK_CONTEXT_START, CODE("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), 1, 1},
    {ISA_X86_64, LANDMARK_CONTEXT_START,
     CODE("\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), 1, 1},
    /* nop or bti c or bti j; mov x0, x19. Then the same with nothing before it. */
    {ISA_AARCH64, LANDMARK_CONTEXT_START, CODE("\x1f\x20\x03\xd5\xe0\x03\x13\xaa"), 0, 1},
    {ISA_AARCH64, LANDMARK_CONTEXT_START, CODE("\x5f\x24\x03\xd5\xe0\x03\x13\xaa"), 0, 1},
    {ISA_AARCH64, LANDMARK_CONTEXT_START, CODE("\x9f\x24\x03\xd5\xe0\x03\x13\xaa"), 0, 1},
    {ISA_AARCH64, LANDMARK_CONTEXT_START, CODE("\xe0\x03\x13\xaa"), 0, 1},
    /* mov $SYS_clone3, %eax; syscall; test %rax, %rax; jl error; jz child; ret. Then clone. */
    {ISA_X86_64, LANDMARK_CLONE, CODE("\xb8\xb3\x01\0\0\x0f\x05\x48\x85\xc0\x7c"),
     1 << 5 | 1 << 7 | 1 << 10 | 1 << 12 | 1 << 14, 0},
    {ISA_X86_64, LANDMARK_CLONE, CODE("\xb8\x38\0\0\0\x0f\x05\x48\x85\xc0\x7c"),
     1 << 5 | 1 << 7 | 1 << 10 | 1 << 12 | 1 << 14, 0},
    /* mov x8, SYS_clone3; svc 0; cmp x0, 0; b.eq child. Then clone. */
    {ISA_AARCH64, LANDMARK_CLONE, CODE("\x68\x36\x80\xd2\x01\0\0\xd4\x1f\0\0\xf1"),
     1 << 8 | 1 << 12, 0},
    {ISA_AARCH64, LANDMARK_CLONE, CODE("\x88\x1b\x80\xd2\x01\0\0\xd4\x1f\0\0\xf1"),
     1 << 8 | 1 << 12, 0},
};

/* The kernel's struct rt_sigframe, from the stack pointer at the trampoline. */
static void describe_signal_frame(isa_kind isa, frame_rule *rule)
{
    /* struct sigcontext holds r8-r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp and rip. */
    static const uint8_t X86_64_ORDER[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
    /* It follows 40 bytes of ucontext. On aarch64: siginfo, ucontext and the fault address. */
    int64_t offset = isa == ISA_AARCH64 ? 128 + 176 + 8 : 40;
    unsigned count = isa == ISA_AARCH64 ? UNWIND_REGISTER_COUNT : COUNT_OF(X86_64_ORDER);
    unsigned stack = unwind_stack_register(isa);
    *rule = (frame_rule){.outcome = UNWIND_STEPPED, .flags = RULE_SIGNAL_FRAME};
    for (unsigned i = 0; i < count; i++, offset += 8) {
        unsigned number = isa == ISA_AARCH64 ? i : X86_64_ORDER[i];
        if (number == stack) {
            rule->cfa = place_of(PLACE_AT_REGISTER, stack, offset);
        } else {
            rule_add(rule, number, place_of(PLACE_AT_REGISTER, stack, offset));
        }
    }
    rule->return_address = place_of(PLACE_AT_REGISTER, stack, offset);
}

static bool is_at(const elf_file *file, const landmark *mark, elf_address pc, uint32_t distances)
{
    for (; distances; distances &= distances - 1) {
        byte_reader bytes = elf_file_bytes_at(file, pc - (unsigned)__builtin_ctz(distances));
        const uint8_t *code = bytes_read_span(&bytes, mark->size);
        if (code && memcmp(code, mark->code, mark->size) == 0) {
            return true;
        }
    }
    return false;
}

/* The code that ends a context is common enough. What sets it apart is that no call precedes it,
 * but the jump that ends setcontext(). */
static bool follows_setcontext(const elf_file *file, elf_address pc)
{
    code_walk walk = code_walk_start(file, (elf_range){pc - AARCH64_FUNCTION_ALIGNMENT, pc});
    control_kind last = CONTROL_NEXT;
    for (instruction next; code_walk_next(&walk, &next);) {
        last = next.is_padding ? last : next.control;
    }
    return last == CONTROL_JUMP || last == CONTROL_JUMP_INDIRECT;
}

bool landmarks_find_overriding(const elf_file *file, elf_address site, bool is_interrupted,
                               frame_rule *rule)
{
    isa_kind isa = code_isa(file);
    elf_address pc = is_interrupted ? site : site + 1;
    for (const landmark *mark = LANDMARKS; mark < LANDMARKS + COUNT_OF(LANDMARKS); mark++) {
        uint32_t distances = is_interrupted ? mark->when_interrupted : mark->when_returned_to;
        if (mark->isa != isa || !is_at(file, mark, pc, distances) ||
            (isa == ISA_AARCH64 && mark->kind == LANDMARK_CONTEXT_START &&
             !follows_setcontext(file, pc))) {
            continue;
        }
        if (mark->kind == LANDMARK_SIGRETURN) {
            describe_signal_frame(isa, rule);
        } else if (mark->kind == LANDMARK_CLONE) {
            rule_at_entry(isa, 0, rule);
            rule->flags = RULE_AFTER_CLONE;
        } else {
            *rule = (frame_rule){.outcome = UNWIND_OUTERMOST};
        }
        return true;
    }
    return false;
}

/* Old linkers give every library an entry point, at whichever function comes first. A true one
 * makes a call and never returns, and a library that has one names an interpreter or needs none. */
static bool is_entry_code(const elf_file *file, elf_address site)
{
    if (file->entry == 0 || site - file->entry >= ENTRY_CODE_LIMIT ||
        (!elf_file_segment(file, PT_INTERP) && elf_file_dynamic(file, DT_NEEDED) != 0)) {
        return false;
    }
    code_walk walk =
        code_walk_start(file, (elf_range){file->entry, file->entry + ENTRY_CODE_LIMIT});
    bool has_call = false;
    for (instruction next; code_walk_next(&walk, &next);) {
        has_call |= instruction_is_call(&next);
        if (!instruction_runs_on(&next)) {
            return has_call && next.control != CONTROL_RETURN && site < instruction_end(&next);
        }
    }
    return false;
}

static const elf_section *plt_section_at(const elf_file *file, elf_address site)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const elf_section *section = &file->sections.items[i];
        if (site - section->address < section->content.left && (section->flags & SHF_EXECINSTR) &&
            (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"))) {
            return section;
        }
    }
    return NULL;
}

/* A stub is straight code. On x86-64, the lazy-binding header that opens with a push from memory
 * is entered with the number of the symbol already pushed. */
static int64_t pushed_in_plt(const elf_file *file, const elf_section *plt, elf_address site)
{
    isa_kind isa = code_isa(file);
    uint64_t distance = site - plt->address;
    uint64_t header_size = isa == ISA_AARCH64 ? AARCH64_PLT_HEADER_SIZE : PLT_STUB_SIZE;
    elf_address start = distance < header_size ? plt->address : site - distance % PLT_STUB_SIZE;
    code_walk walk = code_walk_start(file, (elf_range){start, start + header_size});
    int64_t pushed = 0;
    bool has_pushed = false;
    byte_reader code = walk.code;
    for (instruction next; code_walk_next(&walk, &next) && next.address <= site; code = walk.code) {
        int64_t change = effect_decode(isa, code.next, code.left, next.address).stack_change;
        if (isa == ISA_X86_64 && change < 0 && !has_pushed && next.reference != 0 &&
            start == plt->address) {
            pushed += 8;
        }
        has_pushed |= change < 0;
        pushed -= next.address < site ? change : 0;
    }
    return pushed;
}

bool landmarks_find_undescribed(const elf_file *file, elf_address site, frame_rule *rule)
{
    if (is_entry_code(file, site)) {
        *rule = (frame_rule){.outcome = UNWIND_OUTERMOST};
        return true;
    }
    const elf_section *plt = plt_section_at(file, site);
    if (plt) {
        rule_at_entry(code_isa(file), pushed_in_plt(file, plt, site), rule);
    }
    return plt != NULL;
}

bool landmarks_is_stub(const elf_file *file, elf_address address)
{
    return plt_section_at(file, address) != NULL;
}
