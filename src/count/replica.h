/* Copies of a module's functions that count their basic blocks, and the jumps that lead to them.
 *
 * Branches stay within the copy, so a loop pays for its counters and for no extra jumps. Calls are
 * made from the original: return addresses stay as they were, and so exceptions and backtraces
 * work. Point N is counted in word N of the running thread's slab. */
#ifndef LOOPSCOPE_COUNT_REPLICA_H
#define LOOPSCOPE_COUNT_REPLICA_H

#include "flow/cfg.h"
#include "isa/x86_64/rewriting.h"
#include "store/count_file.h"

typedef struct {
    elf_address address;
    uint32_t position; /* in the replica */
} detour;

/* It borrows from the profile. */
typedef struct {
    binary *module;
    const char *name;
    const char *identity;
    uint32_t profile_index;
    uint64_t offset_to_address; /* added to a file offset in its code */
    moved_code code;
    ARRAY(detour) detours;
    ARRAY(elf_range) originals;
} replica;

/* Adds a function that has no obstacle, and appends its points as those of module `number`. */
void replica_add(replica *copy, const cfg *graph, uint32_t number, count_points *points);
void replica_free(replica *copy);

#endif
