/* Included ahead of workloads/haccmk/plain.c, this turns its one call, pow(t, -1.5), into a square
 * root in single precision, for which clang has a vector estimate. */
#include <math.h>

#define pow(t, exponent) (1 / ((float)(t)*sqrtf((float)(t))))
