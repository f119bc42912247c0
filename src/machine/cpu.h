/* What a kind of CPU offers to a loop. */
#ifndef LOOPSCOPE_MACHINE_CPU_H
#define LOOPSCOPE_MACHINE_CPU_H

#include "isa/instruction.h"

/* All zeros is a CPU of which nothing is known. */
typedef struct {
    const char *name; /* as LLVM spells it after -mcpu=; NULL when unknown */
    isa_kind isa;
    uint32_t vector_bits; /* the widest for floating-point arithmetic; 0 when unknown */
    bool is_stand_in;     /* the CPU is in no table, and `name` is one with its instructions */
    bool has_fma;
    bool has_sve;
} cpu_kind;

/* The CPU that this runs on, as a new string for a start record: maker, model numbers and the
 * features that matter. Cheap enough for the path to the launch. */
char *cpu_identity_of_host(void);

/* From such a string, which may come from another machine or be damaged. `sve_bits` is the length
 * in use there, or 0. */
cpu_kind cpu_from_identity(const char *identity, uint32_t sve_bits);

/* From the value of --cpu, which must outlive the result. For a name in no table, only `name` is
 * set: LLVM may know it. */
cpu_kind cpu_from_name(const char *name);

/* What to model when the CPU is unknown: a common one that runs code of this width. */
const char *cpu_common_name(isa_kind isa, uint32_t vector_bits, bool uses_sve);

#endif
