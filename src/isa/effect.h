/* What an instruction does to general registers, in enough detail to follow addresses and
 * counters through a function. */
#ifndef LOOPSCOPE_ISA_EFFECT_H
#define LOOPSCOPE_ISA_EFFECT_H

#include "isa/instruction.h"

/* A general register of any width. Numbers below these are the instruction set's own. */
typedef uint8_t register_id;
enum { REGISTER_FRAME = 29, REGISTER_STACK = 31, REGISTER_NONE = 32 };

/* base + index * scale + offset, modulo 2^64. A PC-relative operand is an offset alone. */
typedef struct {
    register_id base;
    register_id index;
    uint64_t scale;
    uint64_t offset;
} address_form;

/* The value of `form` or, if `is_memory`, what is stored at that address. */
typedef struct {
    address_form form;
    bool is_memory;
} operand;

typedef enum {
    EFFECT_OTHER,  /* only the fields from `written` on are known */
    EFFECT_ASSIGN, /* destination = source: moves, extensions, loads, stores, constants, sums */
    EFFECT_ADD,    /* destination += source, where one of them is in memory */
    EFFECT_MASK,   /* destination = source & `mask`, perhaps of a shifted source */
    EFFECT_JUMP,   /* or a call, to `source` */
} effect_kind;

/* When a conditional branch is taken, if it tests an unsigned comparison. */
typedef enum {
    CONDITION_OTHER,
    CONDITION_ABOVE,
    CONDITION_ABOVE_OR_EQUAL,
    CONDITION_BELOW,
    CONDITION_BELOW_OR_EQUAL,
} branch_condition;

/* When a conditional branch is taken, by the difference that it tests, signed or not. Each lies
 * beside its opposite. */
typedef enum {
    RELATION_EQUAL,
    RELATION_UNEQUAL,
    RELATION_LESS,
    RELATION_GREATER_OR_EQUAL,
    RELATION_GREATER,
    RELATION_LESS_OR_EQUAL,
    RELATION_OTHER,
} branch_relation;

/* What an instruction's results are made from, whatever its kind. */
typedef struct {
    uint32_t read; /* a bit for each register_id, those of an address too */
    bool reads_flags;
    bool reads_vector; /* or a floating-point register */
    bool loads;
    operand accessed;    /* the memory that it loads or stores */
    uint8_t access_size; /* in bytes; 0 if there is no access, or its address is not known */
    uint8_t width;       /* of the arithmetic, in bytes; 0 if the operands leave out a shift */
    bool subtracts;      /* its result is `tested` less `compared` */
    bool drops_bits;     /* a mask, a right shift or a division */
    /* aarch64: the base register that the access moves by a constant. */
    register_id moved;
    uint64_t move;
    branch_relation relation;
} effect_inputs;

enum { VECTOR_NONE = 32 };

/* x86-64: what happens to the lowest words of vector registers, in which gcc parks integers. */
typedef struct {
    uint32_t written; /* a bit for each vector register changed */
    /* A plain copy has one or both. Its other end is the general register or the memory. */
    uint8_t from;
    uint8_t to;
} effect_vectors;

static inline uint32_t vector_bit(uint8_t number)
{
    return number < VECTOR_NONE ? 1U << number : 0;
}

typedef struct {
    effect_kind kind;
    operand destination;
    operand source;
    uint64_t mask;
    uint8_t source_size; /* the bytes read from memory, or from the register that is extended */
    bool is_signed;      /* those bytes are sign-extended */
    /* The second register of an aarch64 pair, moved to or from the bytes after the first. */
    register_id paired;
    register_id stacked; /* x86-64: the register that is pushed or popped whole */
    bool leaves_frame;   /* x86-64: `leave` */
    /* aarch64: the register that `sub sp, sp, REGISTER` subtracts. The kind is EFFECT_OTHER. */
    register_id stack_decrease;

    uint32_t written;     /* a bit for each register_id changed. A call changes its result only */
    int64_t stack_change; /* added to the stack pointer, which is then not in `written` */
    bool writes_memory;   /* at `destination`, whatever the kind */
    bool writes_flags;
    /* The flags, or a branch that needs none, compare `tested` before the instruction with
     * `compared`. True for subtractions as well. */
    bool compares;
    operand tested;
    operand compared;
    branch_condition condition;
    effect_inputs inputs;
    effect_vectors vectors;
} effect;

/* Decodes the instruction at the start of `code`, which lies at `address`.
 * Unknown bytes are EFFECT_OTHER and change nothing. */
effect effect_decode(isa_kind isa, const uint8_t *code, size_t size, elf_address address);

static inline operand operand_sum(register_id base, uint64_t offset)
{
    return (operand){.form = {.base = base, .index = REGISTER_NONE, .offset = offset}};
}

static inline operand operand_register(register_id id)
{
    return operand_sum(id, 0);
}

static inline operand operand_constant(uint64_t value)
{
    return operand_sum(REGISTER_NONE, value);
}

static inline bool operand_is_constant(const operand *value)
{
    return !value->is_memory && value->form.base == REGISTER_NONE &&
           value->form.index == REGISTER_NONE;
}

static inline bool operand_is_register(const operand *value)
{
    return !value->is_memory && value->form.base != REGISTER_NONE &&
           value->form.index == REGISTER_NONE && value->form.offset == 0;
}

/* A spill or a local variable, if the frame register is in use as such. */
static inline bool operand_is_stack_slot(const operand *value)
{
    return value->is_memory && value->form.index == REGISTER_NONE &&
           (value->form.base == REGISTER_STACK || value->form.base == REGISTER_FRAME);
}

static inline bool operand_equal(const operand *a, const operand *b)
{
    return a->is_memory == b->is_memory && a->form.base == b->form.base &&
           a->form.index == b->form.index && a->form.offset == b->form.offset &&
           (a->form.index == REGISTER_NONE || a->form.scale == b->form.scale);
}

/* The register's bit in `written`; 0 for REGISTER_NONE. */
static inline uint32_t register_bit(register_id id)
{
    return id < REGISTER_NONE ? 1U << id : 0;
}

/* An instruction that changes nothing. */
static inline effect effect_none(void)
{
    operand none = operand_constant(0);
    return (effect){
        .destination = none,
        .source = none,
        .source_size = 8,
        .paired = REGISTER_NONE,
        .stacked = REGISTER_NONE,
        .stack_decrease = REGISTER_NONE,
        .tested = none,
        .compared = none,
        .inputs = {.accessed = none, .moved = REGISTER_NONE, .relation = RELATION_OTHER},
        .vectors = {.from = VECTOR_NONE, .to = VECTOR_NONE}};
}

#endif
