/* What one of LLVM's scheduling models says of its CPU, and what it is known to leave out. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_CORE_H
#define LOOPSCOPE_ANALYSIS_MODEL_CORE_H

#include "analysis/model/mca.h"

typedef enum {
    DIVIDER_MODELLED,
    DIVIDER_GOLDEN_COVE, /* the model lets a divide start in every cycle */
    DIVIDER_BLOCKING,    /* likewise, where in fact each waits for the one before */
} divider_kind;

typedef struct {
    const char *unit; /* part of the name of a resource that only this model has */
    /* The most instructions a cycle, where the model counts micro-operations instead. Or 0. */
    uint8_t rename_width;
    bool takes_two_branches;  /* in a cycle */
    bool fetches_one_line;    /* of code in a cycle, however small the loop */
    bool fuses_branches;      /* with the comparison or sum before them */
    bool renames_copies;      /* in the model: a move between registers takes no unit and no time */
    bool renames_memory;      /* an integer can go from a store to a load in no time */
    bool hurries_scalar_sums; /* in the model: they take as long as NEON's in fact */
    divider_kind divider;
} core_traits;

typedef struct {
    isa_kind isa;
    char *name;
    core_traits traits;
    double load_latency[2]; /* what a load adds to work on an integer, and on a vector */
    /* A bit for each resource that plain loads, or stores, take. */
    uint64_t load_units;
    uint64_t store_units;
} core_model;

/* Fails if LLVM has no model of `cpu`. Free the result either way. */
bool core_model_load(const llvm_tools *tools, isa_kind isa, const char *cpu, uint64_t deadline_ns,
                     core_model *core, error *err);
void core_model_free(core_model *core);

#endif
