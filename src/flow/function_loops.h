/* The loops of a binary's functions, as the profile sees them. */
#ifndef LOOPSCOPE_FLOW_FUNCTION_LOOPS_H
#define LOOPSCOPE_FLOW_FUNCTION_LOOPS_H

#include "base/index_map.h"
#include "binary/binary.h"
#include "flow/source_finder.h"

typedef struct {
    elf_address header; /* unique in the binary, and the same in every run */
    uint32_t parent;    /* an index below this loop's own, or NO_INDEX */
    bool has_children;
    bool is_irreducible;         /* it can be entered at more than one place */
    const elf_range *own_ranges; /* its instructions outside nested loops, by address */
    size_t own_range_count;
    /* The loop statement in the user's source, through inlining. NULL and 0 when unknown. */
    const char *file;
    uint32_t line_first;
    uint32_t line_last;
    uint64_t instance; /* that of the source_frame which has the statement */
    /* The lowest index among the loops compiled from the same source loop (vector body, peel,
     * remainder, unswitched copies). Its own index when it stands alone. */
    uint32_t first_version;
} function_loop;

/* "single", "innermost", "outermost" or "between". */
const char *function_loop_level(const function_loop *loop);

/* Addresses whose innermost loop is `loop`. */
typedef struct {
    elf_range range;
    uint32_t loop;
} loop_piece;

/* Parents come before children. Immutable once built. */
typedef struct {
    const function_loop *loops;
    size_t count;
    /* Loops may be missing or too small when either of these is not zero. */
    size_t unresolved_jumps;
    size_t undecoded_bytes;
    const loop_piece *pieces; /* the `own_ranges` of all loops, by address */
    size_t piece_count;
} function_loops;

/* Holds the results for one binary, and what it learns on the way, such as which functions never
 * return. The binary and the sources must outlive it. The sources learn of the binary, and of the
 * files that its loops come from. */
typedef struct loop_finder loop_finder;

loop_finder *loop_finder_new(binary *module, source_finder *sources);
void loop_finder_free(loop_finder *finder);

/* Never NULL, valid until the finder is freed, and independent of earlier calls.
 * A function of an unsupported ISA has no loops and counts all its bytes as undecoded. */
const function_loops *loop_finder_analyse(loop_finder *finder, const binary_function *function);

/* The index of the innermost loop that holds `address`, or NO_INDEX. */
uint32_t function_loops_find(const function_loops *loops, elf_address address);

#endif
