/* How to find the caller's registers at one instruction, whatever the source of that knowledge. */
#ifndef LOOPSCOPE_UNWIND_RULE_H
#define LOOPSCOPE_UNWIND_RULE_H

#include "unwind/unwind.h"

typedef enum {
    PLACE_SAME, /* in the register itself, if calls preserve that one */
    PLACE_UNDEFINED,
    PLACE_CFA,           /* the value is cfa + offset */
    PLACE_AT_CFA,        /* it is stored there */
    PLACE_REGISTER,      /* the value is base + offset */
    PLACE_AT_REGISTER,   /* it is stored there */
    PLACE_EXPRESSION,    /* the value is the result of the expression */
    PLACE_AT_EXPRESSION, /* it is stored there */
} place_kind;

/* Places and rules have no padding, so that they can be hashed and compared as bytes. */
typedef struct {
    const uint8_t *expression; /* in the module's file */
    int64_t offset;            /* or the length of the expression */
    int32_t addend;            /* added to a value that was stored */
    uint8_t kind;
    uint8_t base;
    uint8_t target;   /* the register that this place restores */
    bool in_red_zone; /* stored below the stack pointer, which therefore proves no `pop` */
} place;

enum {
    RULE_SIGNAL_FRAME = 1 << 0,
    RULE_SIGNED_RETURN = 1 << 1, /* the return address may carry an authentication code */
    RULE_DERIVED = 1 << 2,
    RULE_AFTER_CLONE = 1 << 3,    /* outermost in the new thread, whose result register is 0 */
    RULE_SWITCHES_STACK = 1 << 4, /* the caller's stack pointer has a place of its own */
    RULE_KEEPS_RECORD = 1 << 5,   /* as in unwind_details */
};

typedef struct {
    uint32_t outcome; /* an unwind_outcome. The rest matters only for UNWIND_STEPPED */
    uint16_t flags;
    uint16_t count;
    elf_address entry; /* of the function, in a derived rule */
    place cfa;
    place return_address;
    place registers[UNWIND_REGISTER_COUNT]; /* the first `count`; the others are PLACE_SAME */
} frame_rule;

/* The bytes in use. A stored rule has no more than these. */
static inline size_t rule_size(const frame_rule *rule)
{
    return offsetof(frame_rule, registers) + rule->count * sizeof(place);
}

static inline place place_of(place_kind kind, unsigned base, int64_t offset)
{
    return (place){.kind = (uint8_t)kind, .base = (uint8_t)base, .offset = offset};
}

enum { AARCH64_LINK_REGISTER = 30, X86_64_RETURN_COLUMN = 16 };

/* A bit for each register that a call preserves, without the stack pointer. */
static inline uint32_t rule_preserved_registers(isa_kind isa)
{
    return isa == ISA_AARCH64 ? 0x3ff80000 /* x19-x29 */ : 0xf048 /* rbx, rbp, r12-r15 */;
}

/* glibc describes its aarch64 lazy binder as if what the PLT pushed belonged to the caller. */
static inline bool rule_saves_return_above_cfa(isa_kind isa, const frame_rule *rule)
{
    return isa == ISA_AARCH64 && rule->return_address.kind == PLACE_AT_CFA &&
           rule->return_address.offset == 8 && !(rule->flags & RULE_SWITCHES_STACK);
}

/* Gives the register `target` a place. Each register may be given one. */
void rule_add(frame_rule *rule, unsigned target, place where);

/* The rule at the first instruction of a function, had it since pushed `pushed` bytes. */
void rule_at_entry(isa_kind isa, int64_t pushed, frame_rule *rule);

#endif
