/* Particles, with an array for each quantity. */
#ifndef WORKLOADS_HACCMK_PARTICLES_H
#define WORKLOADS_HACCMK_PARTICLES_H

#include <stdbool.h>
#include <stddef.h>

/* The tuned kernel bounds each BOX_SIZE consecutive particles by a box. No vector has more than
 * MOST_LANES floats. */
enum { BOX_SIZE = 64, MOST_LANES = 16 };

typedef struct {
    float x, y, z;
} triple;

/* Every array is aligned to the widest vector. Massless particles at the origin fill the last
 * box, and the boxes' arrays have room for a whole number of vectors. */
typedef struct {
    size_t count;
    float *x, *y, *z, *mass;
    struct {
        float *x, *y, *z;
    } low, high; /* the boxes' corners, which only the tuned kernel fills */
} particles;

/* An empty set with room for `capacity`. Returns false after a message. */
bool particles_allocate(particles *set, size_t capacity);
void particles_free(particles *set);

/* Sets the count and writes the padding. The caller fills in the particles. */
void particles_resize(particles *set, size_t count);

/* The benchmark's `count` particles, on a line from the origin to about (1, 2, 3). */
void particles_place_on_line(particles *set, size_t count);

static inline size_t particles_box_count(const particles *set)
{
    return (set->count + BOX_SIZE - 1) / BOX_SIZE;
}

/* Those beyond the count sit at the origin. */
static inline triple particles_position(const particles *set, size_t index)
{
    return index < set->count ? (triple){set->x[index], set->y[index], set->z[index]}
                              : (triple){0, 0, 0};
}

#endif
