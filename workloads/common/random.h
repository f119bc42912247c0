/* SplitMix64 random numbers. Giving each item of the data a stream of its own makes the data
 * independent of how the items are dealt to threads. */
#ifndef WORKLOADS_COMMON_RANDOM_H
#define WORKLOADS_COMMON_RANDOM_H

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} random_stream;

static inline uint64_t random_bits(random_stream *stream)
{
    stream->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = stream->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* The stream numbered `index` among those that derive from `parent`. */
static inline random_stream random_branch(random_stream parent, uint64_t index)
{
    random_stream mixer = {random_bits(&parent) + index};
    return (random_stream){random_bits(&mixer)};
}

/* Uniform in [0, 1). */
static inline double random_uniform(random_stream *stream)
{
    return (double)(random_bits(stream) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), with a bias of bound / 2^64. `bound` is not 0. */
static inline uint64_t random_below(random_stream *stream, uint64_t bound)
{
    return random_bits(stream) % bound;
}

/* Standard normal, by the Box-Muller transform. */
static inline double random_normal(random_stream *stream)
{
    double radius = sqrt(-2 * log(1 - random_uniform(stream)));
    return radius * cos(2 * M_PI * random_uniform(stream));
}

#endif
