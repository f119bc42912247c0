/* The frames that a sample proves by itself: by call-frame rules within the kernel's copy of the
 * stack, and beyond it for as long as the rules lead along the kernel's chain of frame pointers. */
#ifndef LOOPSCOPE_COLLECT_STACKS_EXACT_STACK_H
#define LOOPSCOPE_COLLECT_STACKS_EXACT_STACK_H

#include "collect/sampling.h"
#include "collect/stacks/call_paths.h"

typedef struct {
    code_place site;
    process_address return_slot; /* 0 unless its return address was in the copy */
} exact_frame;

typedef ARRAY(exact_frame) exact_frames;

/* All zeros is ready for use. Release both arrays with ARRAY_FREE(). */
typedef struct {
    exact_frames frames; /* innermost first */
    /* Of the innermost of those that the copy gave. A register that is not known has the value
     * that it had in the callee. */
    ARRAY(unwind_frame) registers;
    truncation end;
    /* The rest is for a stack that ends with TRUNCATED_BEYOND_COPY. */
    size_t copied_count;  /* the frames that the copy alone gave */
    unwind_frame edge;    /* the last of those */
    unwind_frame top;     /* the last of all. The chain does not tell where a frame lies */
    bool has_spent_chain; /* the kernel's chain has a limited length */
} exact_stack;

/* Replaces the content of `stack`. `sve_bits` is the thread's own vector length, or 0 for the
 * sample's. */
void exact_stack_walk(exact_stack *stack, const code_map *code, call_paths *paths,
                      const sample_event *sample, stacks_mode mode, uint32_t sve_bits);

/* Reads from the sample's copy of the stack. False for what lies outside it. */
bool exact_stack_read(const sample_event *sample, process_address address, void *bytes,
                      size_t size);

#endif
