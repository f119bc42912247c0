#ifndef LOOPSCOPE_BASE_RANDOM_H
#define LOOPSCOPE_BASE_RANDOM_H

#include <stdint.h>

/* A number that no other call, on any machine, is likely to return. */
uint64_t random_token(void);

/* The next number in [0, 1) of the repeatable sequence that `*state` stands for. */
double random_fraction(uint64_t *state);

#endif
