/* The instructions of a function, reduced to what they do to its stack frame.
 * Registers have DWARF's numbers here. */
#ifndef LOOPSCOPE_UNWIND_FRAME_OPS_H
#define LOOPSCOPE_UNWIND_FRAME_OPS_H

#include "unwind/bounds.h"
#include "unwind/unwind.h"

enum { NO_REGISTER = UNWIND_REGISTER_COUNT };

typedef enum {
    ACTION_NONE,
    ACTION_ADD,      /* first = base + second + offset */
    ACTION_SUBTRACT, /* first = base - second */
    ACTION_LOAD,     /* first, and then second, from base + offset */
    ACTION_STORE,    /* the reverse. With no first register, what is stored is of no interest */
    ACTION_LEAVE,
} frame_action;

typedef struct {
    elf_address address;
    uint32_t target;  /* the index that a direct jump or call leads to; NO_INDEX outside */
    uint32_t written; /* a bit for each register that loses its value */
    int32_t offset;
    int32_t stack_change; /* comes after the action has read its operands */
    uint8_t length;
    uint8_t control; /* a control_kind */
    uint8_t action;  /* a frame_action */
    uint8_t first;
    uint8_t second;
    uint8_t base;
    bool is_padding;
    bool uses_fixed_slot; /* `jmp *slot(%rip)`, which is never a switch */
} frame_op;

typedef ARRAY(frame_op) frame_ops;

/* Fills an empty list, by address. False if the function is too large, is not all in the file, or
 * jumps into the middle of an instruction. */
bool frame_ops_read(const elf_file *file, const function_bounds *bounds, frame_ops *ops);

static inline bool frame_op_is_call(const frame_op *op)
{
    return op->control == CONTROL_CALL || op->control == CONTROL_CALL_INDIRECT;
}

/* Whether the next item can follow this one, taking every call to return. */
static inline bool frame_ops_run_on(const frame_ops *ops, size_t index)
{
    const frame_op *op = &ops->items[index];
    return (op->control == CONTROL_NEXT || op->control == CONTROL_BRANCH || frame_op_is_call(op)) &&
           index + 1 < ops->count && op[1].address == op->address + op->length;
}

#endif
