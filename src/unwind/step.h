/* Applies a rule to the registers and stack of a frame. */
#ifndef LOOPSCOPE_UNWIND_STEP_H
#define LOOPSCOPE_UNWIND_STEP_H

#include "unwind/rule.h"

/* What a step changes in a frame. */
typedef struct {
    process_address pc;
    uint32_t known;
    uint32_t changed; /* a bit for each item of `values` that is set */
    uint64_t values[UNWIND_REGISTER_COUNT];
} frame_change;

/* `change` is filled only for UNWIND_STEPPED. */
unwind_outcome step_prepare(isa_kind isa, const frame_rule *rule, const unwind_memory *memory,
                            const unwind_frame *frame, frame_change *change,
                            unwind_details *details);

void step_commit(const frame_rule *rule, const frame_change *change, unwind_frame *frame);

#endif
