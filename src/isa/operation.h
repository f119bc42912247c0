/* The work and the data flow of an instruction, in enough detail to review a loop. */
#ifndef LOOPSCOPE_ISA_OPERATION_H
#define LOOPSCOPE_ISA_OPERATION_H

#include "isa/effect.h"

/* Here a register_id goes on beyond the general registers. */
enum {
    REGISTER_VECTOR = REGISTER_NONE + 1,  /* 32 of them, of any width */
    REGISTER_MASK = REGISTER_VECTOR + 32, /* 16 mask or predicate registers */
    REGISTER_FLAGS = REGISTER_MASK + 16,
    REGISTER_X87,           /* that whole stack, and MMX */
    REGISTER_MEMORY,        /* what the instruction's access loads or stores */
    REGISTER_MEMORY_SECOND, /* the upper half of that, in an aarch64 pair */
    REGISTER_COUNT,
};

/* The kinds from OPERATION_ADD to OPERATION_OTHER_ARITHMETIC agree with arithmetic.h, but hold
 * integer work on general registers too. */
typedef enum {
    OPERATION_UNKNOWN,
    OPERATION_MOVE, /* copies, extensions, constants, loads, stores, gathers, broadcast loads */
    OPERATION_ADD,
    OPERATION_MULTIPLY,
    OPERATION_MULTIPLY_ADD,
    OPERATION_DIVIDE,
    OPERATION_SQUARE_ROOT,
    OPERATION_MIN_MAX,
    OPERATION_OTHER_ARITHMETIC,
    OPERATION_LOGIC,   /* bitwise, sign changes, selects, and work on masks */
    OPERATION_COMPARE, /* sets flags or a mask, and nothing else */
    OPERATION_SHUFFLE, /* inserts, extracts and broadcasts from a register too */
    OPERATION_CONVERT, /* to, from or between floating-point types */
    OPERATION_BRANCH,  /* jumps and returns too */
    OPERATION_CALL,
    OPERATION_NOTHING, /* no-ops, hints and prefetches */
    OPERATION_SYSTEM,  /* fences, system calls, string instructions: no fixed cost */
    OPERATION_KIND_COUNT,
} operation_kind;

enum { MOST_REGISTERS = 10, MOST_FORMULAS = 2 };

typedef struct {
    uint8_t count;
    register_id items[MOST_REGISTERS];
} register_list;

/* destination = base + index * factor * scale + offset, from the values before the instruction.
 * A REGISTER_NONE counts as 0, but as 1 for `factor`. Widths and overflow are ignored, so an
 * extension is a copy; but one from 8 or 16 bits of a register has no formula, as those do wrap. */
typedef struct {
    register_id destination;
    register_id base;
    register_id index;
    register_id factor;
    uint64_t scale;
    uint64_t offset;
} formula;

/* result = (input >> shift & keep) | set, for an instruction with one input. It has no such rule if
 * `keep` is 0. */
typedef struct {
    uint8_t shift;
    uint64_t keep;
    uint64_t set;
} bit_rule;

/* A prefetch is none, nor is the return address of a call. */
typedef struct {
    bool loads;
    bool stores;
    bool is_gather;      /* or a scatter: the base or the index is a vector register */
    uint16_t bytes;      /* with every lane active */
    uint8_t registers;   /* that an aarch64 pair or list moves; else 0 or 1 */
    uint8_t index_bytes; /* of each index of a gather */
    address_form address;
} memory_access;

typedef struct {
    operation_kind kind;
    bool is_float;  /* it treats its data as floating-point numbers; false for a move */
    bool is_vector; /* it works in vector, floating-point or mask registers */
    bool is_packed; /* on more than one element; for a move or logic, on 16 bytes or more */
    /* 0 when the instruction does not say, as for a move of a whole register or bitwise logic.
     * For a conversion it is the wider type, and for an extending load the type in memory. */
    uint8_t element_bytes;
    /* The sizes of the elements before and after a packed widening or narrowing; else 0. */
    uint8_t from_bytes;
    uint8_t to_bytes;
    register_id sized_input; /* one that has the new size already; else REGISTER_NONE */
    uint16_t lanes;          /* 0 when `element_bytes` is */
    /* One for each lane of floating-point arithmetic, and two for a multiply-add. A sum across n
     * lanes has n - 1, or n if it adds to a scalar. */
    uint16_t flops;
    bool is_ordered;        /* it sums the lanes one after another, as SVE's `fadda` does */
    bool is_atomic;         /* or exclusive */
    bool is_legacy;         /* x86-64: an SSE encoding, from before AVX */
    bool changes_precision; /* a conversion between floating-point types */
    register_id addend;     /* of a multiply-add; else REGISTER_NONE */
    register_id divisor;    /* likewise */

    /* The registers whose values the results depend on, and REGISTER_MEMORY for a load. Left out
     * are those that only make the address, those of an idiom such as `xor eax, eax`, and one that
     * only supplies the unused upper lanes of a scalar result. */
    register_list reads;
    /* With REGISTER_MEMORY for a store. */
    register_list writes;
    /* Those of the results that are exact functions of integers, and all plain copies, whatever
     * their registers: `movq xmm0, rax` and `vmovapd [rsp], ymm1` have one each. */
    uint8_t formula_count;
    formula formulas[MOST_FORMULAS];
    bit_rule bits; /* aarch64 builds large constants in this way */
    memory_access access;
    /* How the access moves its own base register, as in `push` and `ldr x0, [x1], #8`. That
     * register is not in `writes`. The destination is REGISTER_NONE if there is no such move. */
    formula writeback;
} operation;

typedef struct {
    isa_kind isa;
    const uint8_t *code;
    size_t size;
    elf_address address;
    const char *text;  /* aarch64 needs the instruction as llvm-mc prints it; or NULL */
    uint32_t sve_bits; /* all counts and offsets are worked out for this length */
} operation_source;

/* Bytes that are no known instruction give operation_unknown(). For a call, `writes` holds the
 * registers of its results. */
operation operation_decode(const operation_source *source);
operation operation_unknown(void);

/* The instruction for people, as a new string; NULL if that takes LLVM or the bytes are unknown. */
char *operation_text(const operation_source *source);

/* Adds a register that is not yet there, unless it is REGISTER_NONE or the list is full. */
void register_list_add(register_list *list, register_id id);
bool register_list_holds(const register_list *list, register_id id);

/* destination = source */
static inline formula formula_copy(register_id destination, register_id source)
{
    return (formula){destination, source, REGISTER_NONE, REGISTER_NONE, 0, 0};
}

static inline bool operation_is_arithmetic(const operation *work)
{
    return work->kind >= OPERATION_ADD && work->kind <= OPERATION_OTHER_ARITHMETIC;
}

#endif
