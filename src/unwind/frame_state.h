/* What is certain of a function's registers and stack slots at one instruction, in terms of the
 * values that the registers had at its entry. It assumes what the ABI promises: calls preserve the
 * callee-saved registers, and nothing writes to a saved register's slot through another pointer. */
#ifndef LOOPSCOPE_UNWIND_FRAME_STATE_H
#define LOOPSCOPE_UNWIND_FRAME_STATE_H

#include "unwind/frame_ops.h"
#include "unwind/rule.h"

enum { FRAME_SLOT_LIMIT = 20 };

/* An origin plus an offset. All zeros is unknown. */
typedef struct {
    uint32_t origin;
    int32_t offset;
} frame_value;

typedef struct {
    frame_value address;
    frame_value content;
} frame_slot;

typedef struct {
    frame_value registers[UNWIND_REGISTER_COUNT];
    uint32_t slot_count;
    frame_slot slots[FRAME_SLOT_LIMIT];
} frame_state;

void frame_state_at_entry(isa_kind isa, frame_state *state);

/* aarch64: as the PLT hands over to ld.so, with two registers pushed. */
void frame_state_at_lazy_binding(frame_state *state);

/* `number` tells the instruction from the others of its function. */
void frame_state_apply(isa_kind isa, frame_state *state, const frame_op *op, uint32_t number);

/* Keeps what holds in both. Returns whether `state` changed. */
bool frame_state_merge(frame_state *state, const frame_state *other);

/* How far the stack pointer is below its value at the entry. False if that is not known. */
bool frame_state_depth(isa_kind isa, const frame_state *state, int64_t *depth);

/* The outcome is UNWIND_NO_RULE unless the state settles the CFA and the return address. */
void frame_state_make_rule(isa_kind isa, const frame_state *state, frame_rule *rule);

#endif
