/* The force as its formula reads, left for the compiler. */
#include <math.h>

#include "haccmk/force.h"

triple force_plain(const particles *sources, triple point)
{
    float fx = 0;
    float fy = 0;
    float fz = 0;
    for (size_t j = 0; j < sources->count; j++) {
        float dx = sources->x[j] - point.x;
        float dy = sources->y[j] - point.y;
        float dz = sources->z[j] - point.z;
        float s = dx * dx + dy * dy + dz * dz;
        float mass = sources->mass[j];
        float long_range = A0 + s * (A1 + s * (A2 + s * (A3 + s * (A4 + s * A5))));
        float f = (float)pow((double)(s + SOFTENING), -1.5) - long_range;
        f = s > 0 && s < CUTOFF ? mass * f : 0;
        fx += f * dx;
        fy += f * dy;
        fz += f * dz;
    }
    return (triple){fx, fy, fz};
}
