/* Usage: haccmk-forces --simd PATH KERNEL COUNT
 * Runs a kernel of loopscope-haccmk on particles anywhere in space. Reads COUNT lines of
 * `x y z mass`, then prints the force at each further line's `x y z`. */
#include <stdio.h>
#include <stdlib.h>

#include "common/arguments.h"
#include "haccmk/force.h"

static bool read_triple(triple *point)
{
    return scanf("%f %f %f", &point->x, &point->y, &point->z) == 3;
}

int main(int argc, char **argv)
{
    vector_path path = PATH_PORTABLE;
    size_t index = 0;
    size_t count = 0;
    particles set;
    if (argc != 5 || !argument_vector_path(argv[1], argv[2], &path) ||
        !argument_choice("KERNEL", argv[3], FORCE_KERNEL_NAMES, &index) ||
        !argument_count("COUNT", argv[4], 0, 1 << 20, &count) || !particles_allocate(&set, count)) {
        return EXIT_FAILURE;
    }
    particles_resize(&set, count);
    for (size_t i = 0; i < count; i++) {
        if (scanf("%f %f %f %f", &set.x[i], &set.y[i], &set.z[i], &set.mass[i]) != 4) {
            return EXIT_FAILURE;
        }
    }
    force_kernel kernel = force_kernel_at(index, path);
    if (kernel.prepare) {
        kernel.prepare(&set);
    }
    for (triple point; read_triple(&point);) {
        triple force = kernel.force(&set, point);
        printf("%.9g %.9g %.9g\n", force.x, force.y, force.z);
    }
    particles_free(&set);
    return EXIT_SUCCESS;
}
