/* An A64 instruction as llvm-mc prints it, split into its name and its arguments. */
#ifndef LOOPSCOPE_ISA_AARCH64_STATEMENT_H
#define LOOPSCOPE_ISA_AARCH64_STATEMENT_H

#include "isa/operation.h"

/* A piece of the text, which must outlive it. */
typedef struct {
    const char *start;
    size_t length;
} spelling;

typedef enum {
    ARGUMENT_ABSENT,
    ARGUMENT_WORD,   /* `lsl #3`, `sxtw`, `mul vl`, `eq`, `vl4`... */
    ARGUMENT_NUMBER, /* `#8` */
    ARGUMENT_GENERAL,
    ARGUMENT_SIMD, /* a scalar floating-point or a NEON register */
    ARGUMENT_SVE,
    ARGUMENT_PREDICATE,
} argument_kind;

typedef struct {
    argument_kind kind;
    spelling word;
    bool has_value;
    uint64_t value; /* of a number, or of the one that follows a word */

    register_id id;        /* of the first register; REGISTER_NONE for zero and for no register */
    uint8_t count;         /* the registers of a list, else 1 */
    uint8_t element_bytes; /* 0 for `q0`, `z0` and `p0` */
    uint16_t bytes;        /* that are named in each register */
    bool is_lane;          /* `v0.d[1]` */
    bool merges;           /* `p0/m` */
} argument;

enum { MOST_ARGUMENTS = 8 };

typedef struct {
    spelling name;
    uint8_t count;
    /* Those from `count` on are ARGUMENT_ABSENT, and the last three always are. */
    argument arguments[MOST_ARGUMENTS + 3];
    /* The arguments in square brackets. Both are 0 if there are none. */
    uint8_t address_start;
    uint8_t address_end;
    bool is_pre_indexed;
    uint16_t sve_bytes;
} statement;

/* False for NULL, for text that is no instruction, and for SME's tiles. */
bool statement_parse(const char *text, uint32_t sve_bits, statement *parsed);

/* Whether the text is one of `choices`, which spaces divide. A choice may start or end with a `*`,
 * which stands for any letters. */
bool spelling_is(spelling text, const char *choices);

/* The size that b, h, s or w, d and q stand for; 0 for another letter. */
uint8_t size_of_letter(char letter);

/* Adds each register that the argument names. */
void argument_add_to(register_list *list, const argument *item);

static inline bool statement_is(const statement *line, const char *choices)
{
    return spelling_is(line->name, choices);
}

static inline char statement_last_letter(const statement *line)
{
    return line->name.start[line->name.length - 1];
}

static inline bool argument_is_register(const argument *item)
{
    return item->kind >= ARGUMENT_GENERAL;
}

static inline bool argument_is_vector(const argument *item)
{
    return item->kind >= ARGUMENT_SIMD;
}

static inline uint16_t argument_lanes(const argument *item)
{
    return (uint16_t)(item->element_bytes ? item->bytes / item->element_bytes : 0);
}

#endif
