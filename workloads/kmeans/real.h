/* The arithmetic type of a kernel file, which is compiled with REAL_BITS at 32 and at 64. */
#ifndef WORKLOADS_KMEANS_REAL_H
#define WORKLOADS_KMEANS_REAL_H

#if REAL_BITS == 32
typedef float real;
#define REAL_NAME(name) name##_f32
#else
typedef double real;
#define REAL_NAME(name) name##_f64
#endif

#endif
