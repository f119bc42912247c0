#include "collect/stack_walker.h"

#include <string.h>

#include "base/memory.h"

enum { DEPTH_LIMIT = 4096 };

struct stack_walker {
    stacks_mode mode;
    module_table *modules;
    frame_table *frames;
    ARRAY(process_address) sites; /* of the stack at hand, innermost first */
};

stack_walker *stack_walker_new(stacks_mode mode, module_table *modules, frame_table *frames)
{
    return memory_copy(&(stack_walker){.mode = mode, .modules = modules, .frames = frames}, 1,
                       sizeof(stack_walker));
}

void stack_walker_free(stack_walker *walker)
{
    ARRAY_FREE(&walker->sites);
    free(walker);
}

static uint32_t intern_special(stack_walker *walker, uint32_t caller, module_kind kind,
                               uint64_t value)
{
    uint32_t module = module_table_special(walker->modules, kind);
    return frame_table_intern(walker->frames, caller, module_table_publish(walker->modules, module),
                              value);
}

static uint32_t intern_site(stack_walker *walker, const live_process *process, uint32_t caller,
                            process_address site)
{
    const mapping *found = address_space_find(&process->space, site);
    if (!found || !module_table_is_file(walker->modules, found->module)) {
        return intern_special(walker, caller, found ? MODULE_ANONYMOUS : MODULE_UNMAPPED, 0);
    }
    return frame_table_intern(walker->frames, caller,
                              module_table_publish(walker->modules, found->module),
                              site - found->start + found->offset);
}

uint32_t stack_walker_leaf(stack_walker *walker, const live_process *process,
                           process_address address)
{
    return intern_site(walker, process, NO_INDEX, address);
}

static bool read_copy(void *context, process_address address, uint64_t *word)
{
    const sample_event *sample = context;
    uint64_t offset = address - sample->stack_address;
    if (offset >= sample->stack_size || sample->stack_size - offset < sizeof *word) {
        return false;
    }
    memcpy(word, sample->stack + offset, sizeof *word);
    return true;
}

/* Appends the callers' sites, and returns the frame that the outermost of them hangs from. */
static uint32_t follow_rules(stack_walker *walker, const live_process *process, sample_event sample)
{
    unwind_frame frame = *sample.frame;
    truncation cause = TRUNCATED_TOO_DEEP;
    const mapping *code = address_space_find(&process->space, frame.pc);
    while (walker->sites.count < DEPTH_LIMIT) {
        unwind_table *rules =
            code && !sample.is_32_bit ? module_table_rules(walker->modules, code->module) : NULL;
        if (!rules) {
            cause = TRUNCATED_UNKNOWN_CODE;
            break;
        }
        unwind_details details;
        unwind_outcome outcome =
            unwind_step(rules, unwind_frame_site(&frame) - code->start + code->offset,
                        &(unwind_memory){read_copy, &sample}, &frame, &details);
        if (outcome == UNWIND_OUTERMOST) {
            return NO_INDEX;
        }
        code = address_space_find(&process->space, unwind_frame_site(&frame));
        if (outcome != UNWIND_STEPPED || !code) {
            cause = outcome == UNWIND_NO_MEMORY || outcome == UNWIND_NO_REGISTER
                        ? TRUNCATED_BEYOND_COPY
                    : outcome == UNWIND_NO_RULE ? TRUNCATED_NO_RULE
                                                : TRUNCATED_BAD_RULE;
            break;
        }
        ARRAY_PUSH(&walker->sites, unwind_frame_site(&frame));
    }
    return intern_special(walker, NO_INDEX, MODULE_TRUNCATED, cause);
}

uint32_t stack_walker_walk(stack_walker *walker, live_thread *thread, const event *sampled)
{
    const sample_event *sample = &sampled->sample;
    walker->sites.count = 0;
    ARRAY_PUSH(&walker->sites, sample->frame->pc);
    uint32_t frame =
        walker->mode == STACKS_DWARF ? follow_rules(walker, thread->process, *sample) : NO_INDEX;
    for (size_t i = walker->sites.count; i-- > 0;) {
        frame = intern_site(walker, thread->process, frame, walker->sites.items[i]);
    }
    return sample->is_in_kernel ? intern_special(walker, frame, MODULE_KERNEL, 0) : frame;
}
