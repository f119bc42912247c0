#include "haccmk/force.h"

#ifdef HAVE_SIMD_KERNELS

#include "haccmk/simd/kernels.h"

const char FORCE_KERNEL_NAMES[] = "tuned|vector|plain";

force_kernel force_kernel_at(size_t index, vector_path path)
{
    static const simd_kernels *const PATHS[PATH_COUNT] = PATH_TABLE(simd_kernels);
    const force_kernel kernels[] = {PATHS[path]->tuned, PATHS[path]->vector, {NULL, force_plain}};
    return kernels[index];
}

#else

/* A build from one compiler command, which cannot give each path its own flags. */
const char FORCE_KERNEL_NAMES[] = "plain";

force_kernel force_kernel_at(size_t index, vector_path path)
{
    (void)index;
    (void)path;
    return (force_kernel){NULL, force_plain};
}

#endif
