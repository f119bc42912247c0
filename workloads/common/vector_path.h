/* The instruction sets that a tuned kernel is compiled for, and the choice among them. */
#ifndef WORKLOADS_COMMON_VECTOR_PATH_H
#define WORKLOADS_COMMON_VECTOR_PATH_H

#include <stdbool.h>

typedef enum { PATH_PORTABLE, PATH_NEON, PATH_AVX2, PATH_AVX512, PATH_COUNT } vector_path;

/* The widest path that this CPU runs. */
vector_path vector_path_best(void);

/* "portable", "neon", "avx2" or "avx512". */
const char *vector_path_name(vector_path path);

/* The value of --simd: "auto" or a name. Returns false after a message, also for a path that this
 * CPU cannot run. */
bool argument_vector_path(const char *option, const char *text, vector_path *path);

/* add_vector_paths() in CMakeLists.txt compiles a file once for each path, with VECTOR_PATH set to
 * its name and one of VECTOR_PORTABLE, VECTOR_NEON, VECTOR_AVX2 and VECTOR_AVX512 defined. There,
 * PATH_NAME(f) is f_avx2 and the like. */
#define PATH_PASTE(name, path) name##_##path
#define PATH_EXPAND(name, path) PATH_PASTE(name, path)
#define PATH_NAME(name) PATH_EXPAND(name, VECTOR_PATH)

/* PATH_VERSIONS(f) lists those names for a declaration, and PATH_TABLE(f) is the initialiser of
 * an array of their addresses, indexed by vector_path. */
#if defined(__x86_64__)
#define PATH_VERSIONS(name) name##_portable, name##_avx2, name##_avx512
#define PATH_TABLE(name)                                                                           \
    {                                                                                              \
        [PATH_PORTABLE] = &name##_portable, [PATH_AVX2] = &name##_avx2,                            \
        [PATH_AVX512] = &name##_avx512                                                             \
    }
#elif defined(__aarch64__)
#define PATH_VERSIONS(name) name##_portable, name##_neon
#define PATH_TABLE(name)                                                                           \
    {                                                                                              \
        [PATH_PORTABLE] = &name##_portable, [PATH_NEON] = &name##_neon                             \
    }
#else
#define PATH_VERSIONS(name) name##_portable
#define PATH_TABLE(name)                                                                           \
    {                                                                                              \
        [PATH_PORTABLE] = &name##_portable                                                         \
    }
#endif

#endif
