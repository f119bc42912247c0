/* Steps from code of this very program that must give no caller, or only one. */
#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "unit/check.h"
#include "unwind/rule_cache.h"

static void a_full_cache_starts_again(void **state)
{
    (void)state;
    rule_cache cache = {0};
    frame_rule rule;
    for (int64_t site = 0; site < 100000; site++) {
        rule_at_entry(ISA_X86_64, site % 5000, &rule);
        rule_cache_put(&cache, (file_offset)site, true, &rule);
        assert_int_equal(rule_cache_get(&cache, (file_offset)site, true)->cfa.offset,
                         site % 5000 + 8);
        assert_null(rule_cache_get(&cache, (file_offset)site, false));
        assert_true(cache.by_site.capacity <= 16384 && cache.rules.bytes.capacity < 600000);
    }
    rule_cache_free(&cache);
}

#ifdef __x86_64__
__asm__(".pushsection .text\n"
        ".macro function name; .type \\name, @function; \\name:; .endm\n"
        ".macro end_of name; .size \\name, . - \\name; .endm\n"
        "function uneven; test %edi, %edi; jz at_uneven; push %rax; at_uneven: nop; ud2\n"
        "end_of uneven\n"
        "function fragment; at_fragment: nop; pop %rbx; ret; end_of fragment\n"
        "function lost; and $-64, %rsp; at_lost: nop; ud2; end_of lost\n"
        "function blank; .cfi_startproc; sub %rdi, %rsp; at_blank: nop; ud2; .cfi_endproc\n"
        "end_of blank\n"
        "function chooser; test %edi, %edi; jz 1f; jmp *%rsi; 1: push %rax; call other\n"
        "at_case: nop; jmp plain; end_of chooser\n"
        "function fenced; movl %eax, -4(%rsp); lock orq $0, (%rsp); at_fence: ret; end_of fenced\n"
        "function plain; at_plain: nop; ret; end_of plain\n"
        "function other; ret; end_of other\n"
        "function forwards; jmp plain; end_of forwards\n"
        "function caller; call plain; after_plain: call other; after_other: call forwards\n"
        "after_forwards: ret; end_of caller\n"
        "function cloner; mov $56, %eax; syscall; at_clone: test %rax, %rax; jl 1f; jz 1f; ret\n"
        "1: ud2; end_of cloner\n"
        ".popsection");

#define LABEL extern __attribute__((visibility("hidden"))) const char
LABEL at_uneven[], at_fragment[], at_lost[], at_blank[], at_plain[], at_clone[];
LABEL at_case[], at_fence[], after_plain[], after_other[], after_forwards[];

static bool read_return_address(void *context, process_address address, uint64_t *word)
{
    (void)address;
    *word = (uintptr_t) * (const char **)context;
    return true;
}

/* The first module is the program. Turns an address in it into an offset in its file. */
static int convert_to_offset(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    uint64_t *place = argument;
    uint64_t address = *place - module->dlpi_addr;
    for (const ElfW(Phdr) *item = module->dlpi_phdr; item < module->dlpi_phdr + module->dlpi_phnum;
         item++) {
        if (item->p_type == PT_LOAD && address - item->p_vaddr < item->p_filesz) {
            *place = address - item->p_vaddr + item->p_offset;
        }
    }
    return 1;
}

static unwind_outcome step_from(const char *pc, const char *return_address, uint64_t rax)
{
    int fd = file_open_regular("/proc/self/exe");
    unwind_table *table = unwind_table_new(fd);
    close(fd);
    unwind_frame frame = {.pc = (uintptr_t)pc,
                          .is_interrupted = true,
                          .known = 0xffff,
                          .values = {[0] = rax, [7] = 0x10008}};
    file_offset site = frame.pc;
    dl_iterate_phdr(convert_to_offset, &site);
    unwind_details details;
    unwind_outcome outcome = unwind_step(
        table, site, &(unwind_memory){read_return_address, &return_address}, &frame, &details);
    unwind_table_free(table);
    assert_int_equal(frame.pc, (uintptr_t)(outcome == UNWIND_STEPPED ? return_address : pc));
    return outcome;
}

static void unsettled_frames_have_no_rule(void **state)
{
    (void)state;
    assert_int_equal(step_from(at_plain, after_forwards, 0), UNWIND_STEPPED);
    assert_int_equal(step_from(at_fence, after_forwards, 0), UNWIND_STEPPED);
    assert_int_equal(step_from(at_case, after_forwards, 0), UNWIND_NO_RULE);
    assert_int_equal(step_from(at_uneven, after_forwards, 0), UNWIND_NO_RULE);
    assert_int_equal(step_from(at_fragment, after_forwards, 0), UNWIND_NO_RULE);
    assert_int_equal(step_from(at_lost, after_forwards, 0), UNWIND_NO_RULE);
    assert_int_equal(step_from(at_blank, after_forwards, 0), UNWIND_NO_RULE);
}

static void a_derived_caller_must_have_called_the_function(void **state)
{
    (void)state;
    assert_int_equal(step_from(at_plain, after_plain, 0), UNWIND_STEPPED);
    assert_int_equal(step_from(at_plain, after_other, 0), UNWIND_NO_RULE);
}

static void a_new_thread_has_no_caller(void **state)
{
    (void)state;
    assert_int_equal(step_from(at_clone, after_forwards, 0), UNWIND_OUTERMOST);
    assert_int_equal(step_from(at_clone, after_forwards, 4711), UNWIND_STEPPED);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_cache_starts_again),
#ifdef __x86_64__
        cmocka_unit_test(unsettled_frames_have_no_rule),
        cmocka_unit_test(a_derived_caller_must_have_called_the_function),
        cmocka_unit_test(a_new_thread_has_no_caller),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
