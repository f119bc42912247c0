/* A frame record is two words: the caller's frame pointer and the return address. The kernel's
 * chain has the return addresses but not the pointers, so each record beyond the copy is given a
 * stand-in address, where the rules find it if, and only if, the frame keeps a frame pointer. */
#include "collect/stacks/exact_stack.h"

#include <string.h>

enum {
    WORD = 8,
    STAND_IN_SHIFT = 40,
    MOST_KEPT_REGISTERS = 64, /* frames */
    SAVED_REGISTERS_SIZE = 8 * WORD,
    /* kernel.perf_event_max_stack is 127 by default, with the sampled address. */
    SHORTEST_CUT_CHAIN = 126,
};

/* Above every real address, so that the stack seems to go on upwards. */
static const process_address FIRST_STAND_IN = UINT64_C(0x7e) << 56;

typedef struct {
    const sample_event *sample;
    bool uses_chain;
    size_t chain_length;
    /* The first record that is not in the copy, and its place in the chain. */
    process_address first_record;
    size_t first_index;
    process_address realigned_record; /* or 0 */
    bool has_spent_chain;
} sample_memory;

bool exact_stack_read(const sample_event *sample, process_address address, void *bytes, size_t size)
{
    uint64_t offset = address - sample->stack_address;
    if (offset >= sample->stack_size || sample->stack_size - offset < size) {
        return false;
    }
    memcpy(bytes, sample->stack + offset, size);
    return true;
}

static bool read_copy(const sample_event *sample, process_address address, uint64_t *word)
{
    return exact_stack_read(sample, address, word, sizeof *word);
}

static process_address chain_entry(const sample_event *sample, size_t index)
{
    process_address entry = 0;
    memcpy(&entry, sample->chain.next + index * WORD, WORD);
    return entry;
}

/* Retraces the kernel's walk through the copy. The kernel strips signed addresses, so only the low
 * halves are compared. */
static void start_chain(sample_memory *memory)
{
    const sample_event *sample = memory->sample;
    memory->uses_chain = true;
    memory->chain_length = sample->chain.left / WORD;
    memory->first_record = sample->frame->values[unwind_frame_register(ISA_NATIVE)];
    uint64_t next = 0;
    uint64_t return_address = 0;
    while (memory->first_index < memory->chain_length &&
           read_copy(sample, memory->first_record, &next) &&
           read_copy(sample, memory->first_record + WORD, &return_address)) {
        if ((uint32_t)return_address != (uint32_t)chain_entry(sample, memory->first_index)) {
            memory->chain_length = 0;
        }
        memory->first_record = next;
        memory->first_index++;
    }
}

static process_address stand_in(size_t index)
{
    return FIRST_STAND_IN + ((uint64_t)index << STAND_IN_SHIFT);
}

static bool is_stand_in(process_address address)
{
    return address >> 56 == FIRST_STAND_IN >> 56;
}

/* The place in the chain of the record at `address`. */
static bool find_record(sample_memory *memory, process_address address, size_t *index)
{
    bool is_first = address == memory->first_record;
    *index = is_first ? memory->first_index : (address - FIRST_STAND_IN) >> STAND_IN_SHIFT;
    if (!is_first && (!is_stand_in(address) || address != stand_in(*index))) {
        return false;
    }
    memory->has_spent_chain |= *index >= memory->chain_length;
    return *index < memory->chain_length;
}

static bool read_chain(sample_memory *memory, process_address address, uint64_t *word)
{
    size_t index = 0;
    if (find_record(memory, address, &index)) {
        *word = stand_in(index + 1);
    } else if (find_record(memory, address - WORD, &index)) {
        *word = chain_entry(memory->sample, index);
    } else if (memory->realigned_record - address <= SAVED_REGISTERS_SIZE &&
               find_record(memory, memory->realigned_record, &index)) {
        *word = stand_in(index) + (uint64_t)2 * WORD;
        memory->realigned_record = 0;
    } else {
        return false;
    }
    return true;
}

static bool read_sample(void *context, process_address address, uint64_t *word)
{
    sample_memory *memory = context;
    return read_copy(memory->sample, address, word) ||
           (memory->uses_chain && read_chain(memory, address, word));
}

static process_address frame_pointer_of(const unwind_frame *frame)
{
    unsigned number = unwind_frame_register(ISA_NATIVE);
    return frame->known >> number & 1 ? frame->values[number] : 0;
}

/* For code with no rules, when the user has said that it keeps frame pointers. */
static unwind_outcome step_by_record(sample_memory *memory, unwind_frame *frame)
{
    unsigned stack = unwind_stack_register(ISA_NATIVE);
    unsigned base = unwind_frame_register(ISA_NATIVE);
    process_address address = frame_pointer_of(frame);
    uint64_t next = 0;
    uint64_t return_address = 0;
    if (address < frame->values[stack] || !read_sample(memory, address, &next) ||
        !read_sample(memory, address + WORD, &return_address)) {
        return UNWIND_NO_MEMORY;
    }
    *frame = (unwind_frame){.pc = return_address, .known = 1U << stack | 1U << base};
    frame->values[stack] = address + (uint64_t)2 * WORD;
    frame->values[base] = next;
    return UNWIND_STEPPED;
}

typedef struct {
    const code_map *code;
    call_paths *paths;
    stacks_mode mode;
    sample_memory memory;
} stack_walk;

static unwind_outcome step_by_rule(stack_walk *walk, code_place site, unwind_frame *frame,
                                   unwind_details *details)
{
    unwind_memory memory = {read_sample, &walk->memory};
    unwind_outcome outcome = code_map_step(walk->code, site, &memory, frame, details);
    /* A frame that realigns the stack keeps the caller's stack pointer just below its record. The
     * record has a copy of the return address, so the frame may be taken to end there. */
    if (outcome == UNWIND_NO_MEMORY && !details->cfa && walk->memory.uses_chain) {
        walk->memory.realigned_record = frame_pointer_of(frame);
        outcome = code_map_step(walk->code, site, &memory, frame, details);
        walk->memory.realigned_record = 0;
    }
    /* aarch64 rules go by the stack pointer even then, and so look for the record where it lies. */
    size_t index = 0;
    if (outcome == UNWIND_NO_MEMORY && details->keeps_record && details->return_slot &&
        walk->memory.uses_chain && find_record(&walk->memory, frame_pointer_of(frame), &index)) {
        walk->memory.first_record = details->return_slot - WORD;
        walk->memory.first_index = index;
        outcome = code_map_step(walk->code, site, &memory, frame, details);
    }
    return outcome;
}

/* Moves `top` to its caller and appends that. */
static unwind_outcome add_caller(stack_walk *walk, exact_stack *stack)
{
    exact_frame *callee = ARRAY_LAST(&stack->frames);
    unwind_details details;
    unwind_outcome outcome = step_by_rule(walk, callee->site, &stack->top, &details);
    bool is_assumed = outcome == UNWIND_NO_RULE && walk->mode == STACKS_FP;
    outcome = is_assumed ? step_by_record(&walk->memory, &stack->top) : outcome;
    if (outcome != UNWIND_STEPPED) {
        return outcome;
    }
    code_place site = code_map_find(walk->code, unwind_frame_site(&stack->top));
    if (!code_map_is_caller(walk->code, site, &stack->top) ||
        (is_assumed &&
         call_paths_find(walk->paths, walk->code, NULL, &stack->top,
                         code_map_function(walk->code, callee->site)) == CALL_PATH_NONE)) {
        return UNWIND_BAD_RULE;
    }
    callee->return_slot = walk->memory.uses_chain ? 0 : details.return_slot;
    ARRAY_PUSH(&stack->frames, (exact_frame){site, 0});
    if (!walk->memory.uses_chain && stack->registers.count < MOST_KEPT_REGISTERS) {
        ARRAY_PUSH(&stack->registers, stack->top);
    }
    return UNWIND_STEPPED;
}

static truncation add_callers(stack_walk *walk, exact_stack *stack)
{
    while (stack->frames.count < STACK_DEPTH_LIMIT) {
        unwind_outcome outcome = add_caller(walk, stack);
        if (outcome != UNWIND_STEPPED) {
            return code_map_truncation(walk->code, ARRAY_LAST(&stack->frames)->site, outcome);
        }
    }
    return TRUNCATED_TOO_DEEP;
}

static void forget_stand_ins(unwind_frame *frame)
{
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        if (frame->known >> number & 1 && is_stand_in(frame->values[number])) {
            frame->known &= ~(1U << number);
        }
    }
}

/* The C library seldom keeps frame pointers, so its first frame has to do for the start. */
static truncation end_of_chain(const stack_walk *walk, const exact_stack *stack)
{
    if (stack->end == TRUNCATED_NOT || stack->end == TRUNCATED_TOO_DEEP) {
        return stack->end;
    }
    if (code_map_is_start(walk->code, ARRAY_LAST(&stack->frames)->site)) {
        return TRUNCATED_NOT;
    }
    bool is_cut = walk->memory.has_spent_chain && walk->memory.chain_length >= SHORTEST_CUT_CHAIN;
    return is_cut ? TRUNCATED_TOO_DEEP : TRUNCATED_NO_FRAME_POINTER;
}

void exact_stack_walk(exact_stack *stack, const code_map *code, call_paths *paths,
                      const sample_event *sample, stacks_mode mode, uint32_t sve_bits)
{
    stack->frames.count = stack->registers.count = 0;
    ARRAY_PUSH(&stack->frames, (exact_frame){code_map_find(code, sample->frame->pc), 0});
    if (mode == STACKS_OFF || sample->is_32_bit) {
        stack->end = mode == STACKS_OFF ? TRUNCATED_NOT : TRUNCATED_UNKNOWN_CODE;
        return;
    }
    stack_walk walk = {code, paths, mode, {.sample = sample}};
    stack->top = *sample->frame;
    if (sve_bits) {
        stack->top.vector_granules = (uint8_t)(sve_bits / 64);
    }
    ARRAY_PUSH(&stack->registers, stack->top);
    stack->end = add_callers(&walk, stack);
    if (stack->end == TRUNCATED_BEYOND_COPY) {
        stack->copied_count = stack->frames.count;
        stack->edge = stack->top;
        start_chain(&walk.memory);
        stack->end = add_callers(&walk, stack);
        stack->has_spent_chain = walk.memory.has_spent_chain;
        forget_stand_ins(&stack->top);
    }
    if (mode == STACKS_FP) {
        stack->end = end_of_chain(&walk, stack);
    }
}
