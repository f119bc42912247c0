/* Steps from a frame to its caller, by call-frame rules that are worked out once for each address
 * and then cached. It never guesses: a step that cannot be justified fails, and says why. */
#ifndef LOOPSCOPE_UNWIND_UNWIND_H
#define LOOPSCOPE_UNWIND_UNWIND_H

#include "isa/instruction.h"

/* DWARF's numbers: rax..r15 are 0..15 on x86-64, and x0..x30 and sp are 0..31 on aarch64. */
enum { UNWIND_REGISTER_COUNT = 32 };

typedef struct {
    process_address pc;
    /* False when `pc` is a return address, which may lie past the end of its function. */
    bool is_interrupted;
    uint32_t known; /* a bit for each register whose value is in `values` */
    uint64_t values[UNWIND_REGISTER_COUNT];
    /* aarch64: the SVE vector length in units of 8 bytes, which sizes some frames. 0 if unknown. */
    uint8_t vector_granules;
} unwind_frame;

/* The instruction that the frame is executing: the interrupted one, or a byte of the call. */
static inline process_address unwind_frame_site(const unwind_frame *frame)
{
    return frame->is_interrupted ? frame->pc : frame->pc - 1;
}

static inline unsigned unwind_stack_register(isa_kind isa)
{
    return isa == ISA_AARCH64 ? 31 : 7;
}

static inline unsigned unwind_frame_register(isa_kind isa)
{
    return isa == ISA_AARCH64 ? 29 : 6;
}

typedef struct {
    /* Reads 8 bytes. False if they are not to be had. */
    bool (*read)(void *context, process_address address, uint64_t *word);
    void *context;
} unwind_memory;

typedef enum {
    UNWIND_STEPPED,
    UNWIND_OUTERMOST, /* the start of the process or thread */
    UNWIND_NO_RULE, /* the code has no unwind data, and its instructions do not settle the frame */
    UNWIND_NO_MEMORY,   /* a word that the step needs could not be read */
    UNWIND_NO_REGISTER, /* a register that it needs is not known */
    UNWIND_BAD_RULE,    /* damaged or unsupported, or it does not move up the stack */
} unwind_outcome;

/* What a step found out, as far as it got. Zero means unknown. */
typedef struct {
    process_address cfa;         /* the caller's stack pointer at the call */
    process_address return_slot; /* where the return address is stored */
    bool is_signal_frame;
    bool is_derived; /* the rule comes from the instructions, not from unwind data */
    /* aarch64: the frame pointer points to the word below `return_slot`, though the rule may go by
     * the stack pointer. */
    bool keeps_record;
} unwind_details;

/* The rules of one module. It serves one thread at a time. */
typedef struct unwind_table unwind_table;

/* Cheap: nothing is parsed until it is needed. `fd` stays the caller's and may be closed at once.
 * NULL for a file that is not 64-bit ELF of a supported ISA. */
unwind_table *unwind_table_new(int fd);
void unwind_table_free(unwind_table *table);

/* Turns `frame` into its caller, or leaves it unchanged. `site` is the offset in the module's file
 * of unwind_frame_site(frame). A saved register that cannot be read becomes unknown, which fails
 * only a later step that needs it. */
unwind_outcome unwind_step(unwind_table *table, file_offset site, const unwind_memory *memory,
                           unwind_frame *frame, unwind_details *details);

#endif
