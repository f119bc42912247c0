/* Keeps the compiler from merging the frames that a test expects to see. */
#ifndef APART_H
#define APART_H

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* Keeps a call from becoming a jump, and an array from being left out. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#endif
