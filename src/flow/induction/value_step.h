/* Carries a state of function_values over one instruction. Private to the analysis of values. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_VALUE_STEP_H
#define LOOPSCOPE_FLOW_INDUCTION_VALUE_STEP_H

#include "flow/induction/values.h"

/* The value that is this atom alone. `where` is an instruction for a result, and else a block. */
uint32_t value_of_atom(function_values *values, atom_kind kind, uint32_t where, uint32_t place);

/* Notes that `atom_value`, from value_of_atom(), was made from `value`. */
void value_feed_atom(function_values *values, uint32_t atom_value, uint32_t value);

/* Also sets the test of the block, for a branch. */
void value_step(function_values *values, uint32_t index, const effect *work, uint32_t *state);

#endif
