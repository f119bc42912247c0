/* Writes x86-64 code that does at another address what a module's code does in its own place. */
#ifndef LOOPSCOPE_ISA_X86_64_REWRITING_H
#define LOOPSCOPE_ISA_X86_64_REWRITING_H

#include "base/bytes.h"
#include "isa/instruction.h"

enum { X86_64_JUMP_SIZE = 5 };

/* It is written as if it lay at the module's address 0. All zeros is empty. */
typedef struct {
    byte_buffer bytes;
    ARRAY(uint32_t) outward; /* where it has a distance to an address of the module */
    elf_range reached;       /* it holds all those addresses */
} moved_code;

void moved_code_free(moved_code *code);

/* For an address from which a jump leads here. */
void moved_code_must_reach(moved_code *code, elf_address address);

/* Whether all that it refers to is within reach from `base`, which may lie below the module's 0. */
bool moved_code_fits_at(const moved_code *code, elf_address base);

/* Its bytes for that place, as a new array. */
uint8_t *moved_code_place(const moved_code *code, elf_address base);

/* Each of these takes the bytes of `item`. */
bool x86_64_can_move(const uint8_t *bytes, const instruction *item);

/* Appends any instruction but a call or a direct jump or branch. */
void x86_64_move(moved_code *code, const uint8_t *bytes, const instruction *item);

/* These two return the end of what they append, by which it must then be aimed. */
uint32_t x86_64_move_branch(moved_code *code, const uint8_t *bytes, const instruction *item);
uint32_t x86_64_write_jump(moved_code *code);

void x86_64_aim_inside(moved_code *code, uint32_t end, uint32_t position);
void x86_64_aim_outside(moved_code *code, uint32_t end, elf_address target);

/* Appends code that adds 1 to the 64-bit word at this offset from the thread's GS base. It changes
 * no register and not the red zone, and the flags only if it may. */
void x86_64_write_increment(moved_code *code, uint32_t offset, bool may_change_flags);

typedef enum { FLAGS_UNTOUCHED, FLAGS_NEEDED, FLAGS_REPLACED } flag_use;

/* What an instruction makes of the flags that an increment changes, which are all but the carry. */
flag_use x86_64_flag_use(const uint8_t *bytes, const instruction *item);

void x86_64_encode_jump(uint8_t jump[X86_64_JUMP_SIZE], elf_address from, elf_address to);

#endif
