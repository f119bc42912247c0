/* The facts of one binary loop, for one iteration along its hottest path. Nested loops on that
 * path add nothing to the counts. */
#ifndef LOOPSCOPE_ANALYSIS_BODY_LOOP_BODY_H
#define LOOPSCOPE_ANALYSIS_BODY_LOOP_BODY_H

#include "analysis/body/function_code.h"
#include "analysis/vector_use.h"

/* How an address moves from one iteration to the next. */
typedef enum {
    STREAM_INVARIANT,
    STREAM_UNIT,      /* by a constant, and every byte that it passes is used */
    STREAM_CONSTANT,  /* by a constant, with gaps */
    STREAM_RUN_TIME,  /* by a fixed amount that the code does not show */
    STREAM_INDIRECT,  /* it depends on loaded data */
    STREAM_IRREGULAR, /* in none of these ways, or in a nested loop or a call */
    STREAM_KIND_COUNT,
} stream_kind;

/* An instruction on the path. */
typedef struct {
    uint32_t index;
    operation work;
    double samples;       /* those that waited for it, which a timer puts on the next instruction */
    uint32_t loop_before; /* a nested loop that runs just before it, or NO_INDEX */
    bool depends_on_data; /* on something loaded from a moving address */
    bool has_fixed_divisor;
    /* The rest describes its memory access. */
    stream_kind motion; /* never STREAM_UNIT, which only a whole stream can be */
    int64_t step_bytes; /* for STREAM_CONSTANT */
    bool is_stack_slot;
    stream_kind pattern; /* the kind of its stream; invariant if it is in none */
    /* Accesses of one family lie a constant distance apart: that of their `place`s. */
    uint64_t family;
    uint64_t place;
} body_step;

/* Step `to` uses what step `from` made. */
typedef struct {
    uint32_t from;
    uint32_t to;
    register_id through;
    bool is_carried; /* from an earlier iteration */
    bool is_address;
} dependence;

/* Neighbouring accesses that move together. Stack slots are in none. */
typedef struct {
    stream_kind kind;
    uint32_t first_step;
    int64_t step_bytes;     /* this and the next two are for unit and constant streams */
    uint32_t used_bytes;    /* of each step */
    uint32_t repeats;       /* how often its pattern of accesses recurs in one step */
    uint32_t element_bytes; /* 0 when unknown */
    uint32_t load_bytes;
    uint32_t store_bytes;
    bool is_gather;
} stream;

typedef enum {
    CHAIN_ORDERED_REDUCTION, /* one floating-point element at a time */
    CHAIN_REDUCTION,
    CHAIN_RECURRENCE, /* no reordering removes it */
    CHAIN_POINTER_CHASE,
    CHAIN_KIND_COUNT,
} chain_kind;

/* A cycle of dependences from iteration to iteration, other than a counter or an integer sum. */
typedef struct {
    chain_kind kind;
    uint32_t first_step; /* its first arithmetic, or the load of a chase */
    uint32_t length;     /* in instructions other than moves */
    bool is_float;
    bool is_extremum;
    bool passes_memory;
} chain;

typedef struct {
    uint32_t count;
    uint32_t packed;
    double samples; /* those that waited for these instructions */
} kind_tally;

typedef struct {
    /* Work in floating-point and vector registers by kind, then all other work by kind. */
    kind_tally vector[OPERATION_KIND_COUNT];
    kind_tally general[OPERATION_KIND_COUNT];
    kind_tally loads; /* these two are counted above as well */
    kind_tally stores;
    uint32_t flops;
    uint32_t packed_flops;
    uint32_t load_bytes;
    uint32_t store_bytes;
    uint32_t gathers; /* and scatters */
    uint32_t spills;  /* stores to stack slots */
    uint32_t reloads;
    uint32_t packed_bits; /* the widest packed work, moves of streams included; or 0 */
} instruction_mix;

typedef enum {
    ROLE_ONLY,
    ROLE_MAIN,
    ROLE_PEEL,
    ROLE_REMAINDER,
    ROLE_ALTERNATIVE, /* it runs in place of the main one, after a test */
    ROLE_COUNT,
} loop_role;

/* A call that is the way out for a rare case. */
typedef enum {
    FALLBACK_NONE,
    FALLBACK_ERRNO,   /* to `sqrt`, for a negative argument */
    FALLBACK_COMPLEX, /* to redo a complex product that gave NaN */
    FALLBACK_GROWTH,  /* to enlarge a full std::vector */
    FALLBACK_COUNT,
} fallback_kind;

typedef struct {
    const function_code *code;
    uint32_t loop;
    const function_loop *shape;
    ARRAY(body_step) steps;
    ARRAY(dependence) dependences; /* by `to` */
    uint32_t *step_chains;         /* by step: the chain that holds it, or NO_INDEX */
    ARRAY(stream) streams;
    ARRAY(chain) chains;
    instruction_mix mix;
    uint32_t fallbacks[FALLBACK_COUNT]; /* the calls of each kind, on all paths */
    vector_use use;                     /* of all paths, as the loop table has it */
    bool is_decoded; /* false if most of its instructions are unknown: then only `use` holds */
    bool is_vectorised;
    bool has_unit_counter;
    uint32_t unroll;   /* copies of the scalar or vector body; 0 when unknown */
    uint32_t elements; /* source iterations in one of its own; 0 when unknown */
    double samples;    /* of all its own instructions */
    double path_samples;
    /* versions_assign() sets these. */
    loop_role role;
    uint32_t main_version; /* a loop of the same function */
    double stray_samples;  /* those of its unrolled remainder, if that is in no loop */
} loop_body;

/* With fewer samples outside its loops, a function is not searched for unrolled remainders. */
enum { LEAST_STRAY_SAMPLES = 20 };

loop_body loop_body_study(function_code *code, uint32_t loop);
/* The instructions outside all loops, by address and without padding. They lie on no one path, so
 * only `steps`, the counts of `mix` and `is_decoded` hold, and there is no `shape`. */
loop_body loop_body_of_rest(const function_code *code);
void loop_body_free(loop_body *body);

static inline uint64_t stream_step_size(const stream *flow)
{
    uint64_t step = (uint64_t)flow->step_bytes;
    return flow->step_bytes < 0 ? -step : step;
}

/* Of a unit or constant stream: from one source iteration's accesses to the next's. */
static inline uint64_t stream_stride_bytes(const stream *flow)
{
    return stream_step_size(flow) / flow->repeats;
}

static inline bool stream_kind_moves(stream_kind kind)
{
    return kind != STREAM_INVARIANT;
}

/* A vector load or store cannot follow such a stream. */
static inline bool stream_kind_has_gaps(stream_kind kind)
{
    return kind > STREAM_UNIT;
}

/* FALLBACK_NONE for an ordinary callee, or NULL. */
fallback_kind fallback_of(const char *symbol);

/* The samples of `around`, a loop or NO_INDEX for the code outside all loops, that belong to a
 * remainder of the vector loop which the compiler unrolled completely, and to its set-up. */
double loop_body_unrolled_remainder(const loop_body *body, uint32_t around);

#endif
