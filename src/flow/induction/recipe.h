/* How to work out a sum of atoms from the registers and stack slots at one instruction. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_RECIPE_H
#define LOOPSCOPE_FLOW_INDUCTION_RECIPE_H

#include "flow/induction/values.h"

enum { RECIPE_TERMS = 3 };

typedef struct {
    int32_t factor;
    int32_t offset;
    register_id base; /* REGISTER_NONE for the address of the instruction in the process */
    uint8_t size;     /* 0 for the register itself; else of the word at base + offset */
} recipe_term;

/* (constant + the terms) / divisor. All zeros is no recipe. */
typedef struct {
    uint64_t constant;
    int32_t divisor;
    uint8_t count;
    recipe_term terms[RECIPE_TERMS];
} recipe;

/* Takes the fewest places, and registers before slots. In the place of the flags, `state` must
 * have the address of the instruction. */
recipe recipe_find(const function_values *values, const uint32_t *state, linear wanted);

typedef struct {
    bool (*read)(void *context, const recipe_term *term, uint64_t *value);
    void *context;
} recipe_source;

/* False if there is no recipe, a place cannot be read, or the division leaves a remainder. */
bool recipe_follow(const recipe *plan, const recipe_source *source, int64_t *result);

#endif
