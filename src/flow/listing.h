/* The instructions of one function, over all its ranges. */
#ifndef LOOPSCOPE_FLOW_LISTING_H
#define LOOPSCOPE_FLOW_LISTING_H

#include "binary/binary.h"
#include "isa/arithmetic.h"
#include "isa/effect.h"

/* A larger function is not decoded. */
enum { LISTING_MAX_BYTES = 8 << 20 };

/* Instructions are by address and never overlap. */
typedef struct {
    binary *module;
    const binary_function *function;
    instruction *items;
    uint32_t count;
    size_t undecoded_bytes;
} listing;

/* Follows branches from the entry first and then sweeps what is left, so that data between
 * instructions cannot put reachable code out of step. */
listing listing_decode(binary *module, const binary_function *function);
void listing_free(listing *code);

/* The instruction that starts at `address`, or NO_INDEX. */
uint32_t listing_at(const listing *code, elf_address address);

/* Where control that goes to `address` is next seen: the instruction that holds it, since a branch
 * may skip a prefix, or else the first one after undecoded bytes. NO_INDEX outside the function. */
uint32_t listing_landing(const listing *code, elf_address address);

/* Where control is next seen if it runs on after instruction `index`, or NO_INDEX. */
uint32_t listing_next(const listing *code, uint32_t index);

/* Where a direct jump or branch lands in this function; NO_INDEX for any other instruction. */
uint32_t listing_branch_target(const listing *code, uint32_t index);

/* The fixed address, such as a GOT slot, that an indirect jump or call takes its target from;
 * or 0. */
elf_address listing_fixed_slot(const listing *code, uint32_t index);

effect listing_effect(const listing *code, uint32_t index);
arithmetic listing_arithmetic(const listing *code, uint32_t index);

#endif
