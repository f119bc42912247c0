#include "common/vector_path.h"

#include "common/arguments.h"
#include "common/message.h"

static bool cpu_runs(vector_path path)
{
    switch (path) {
#if defined(__x86_64__)
    case PATH_AVX512:
#ifndef EMULATED_AVX512
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
#endif
    case PATH_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#elif defined(__aarch64__)
    case PATH_NEON:
        return true;
#endif
    default:
        return path == PATH_PORTABLE;
    }
}

vector_path vector_path_best(void)
{
    vector_path path = PATH_COUNT - 1;
    while (!cpu_runs(path)) {
        path--;
    }
    return path;
}

const char *vector_path_name(vector_path path)
{
    static const char *const NAMES[PATH_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return NAMES[path];
}

bool argument_vector_path(const char *option, const char *text, vector_path *path)
{
    size_t index = 0;
    if (!argument_choice(option, text, "portable|neon|avx2|avx512|auto", &index)) {
        return false;
    }
    *path = index == PATH_COUNT ? vector_path_best() : (vector_path)index;
    return cpu_runs(*path) || message_fail("%s %s: this CPU lacks those instructions; its best "
                                           "path is %s",
                                           option, text, vector_path_name(vector_path_best()));
}
