#include "haccmk/particles.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static size_t round_up(size_t number, size_t unit)
{
    return (number + unit - 1) / unit * unit;
}

bool particles_allocate(particles *set, size_t capacity)
{
    size_t length = round_up(capacity, BOX_SIZE);
    size_t boxes = round_up(length / BOX_SIZE, MOST_LANES);
    float *block = memory_array(4 * length + 6 * boxes, 1, sizeof *block, "the particles");
    if (!block) {
        return false;
    }
    float *corners = block + 4 * length;
    memset(corners, 0, 6 * boxes * sizeof *corners);
    *set = (particles){
        .x = block,
        .y = block + length,
        .z = block + 2 * length,
        .mass = block + 3 * length,
        .low = {corners, corners + boxes, corners + 2 * boxes},
        .high = {corners + 3 * boxes, corners + 4 * boxes, corners + 5 * boxes},
    };
    return true;
}

void particles_free(particles *set)
{
    free(set->x);
}

void particles_resize(particles *set, size_t count)
{
    set->count = count;
    for (size_t i = count; i < round_up(count, BOX_SIZE); i++) {
        set->x[i] = set->y[i] = set->z[i] = set->mass[i] = 0;
    }
}

void particles_place_on_line(particles *set, size_t count)
{
    particles_resize(set, count);
    /* The checksum depends on how these quotients and sums round. `volatile` keeps -ffast-math from
     * turning them into products. */
    volatile float n = (float)count;
    volatile triple step = {1 / n, 2 / n, 3 / n};
    triple position = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        set->x[i] = position.x;
        set->y[i] = position.y;
        set->z[i] = position.z;
        set->mass[i] = i == 0 ? 2 : 0.01f * (float)i + position.x;
        position = (triple){position.x + step.x, position.y + step.y, position.z + step.z};
    }
}
