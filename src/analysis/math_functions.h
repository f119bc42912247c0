/* The maths library's functions, by the symbols that compilers call. NULL is accepted. */
#ifndef LOOPSCOPE_ANALYSIS_MATH_FUNCTIONS_H
#define LOOPSCOPE_ANALYSIS_MATH_FUNCTIONS_H

#include <stdbool.h>

/* "pow" for `powf`, `__pow_finite` and the like; NULL for any other symbol. */
const char *math_function_name(const char *symbol);

/* Whether it is a routine of libmvec, SVML, AMD's or Arm's library that takes whole vectors. */
bool math_function_is_vector(const char *symbol);

#endif
