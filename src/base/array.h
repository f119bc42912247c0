/* Growable arrays of any type. All zeros is an empty array. Growth moves the items.
 * The macros take a pointer to the array and evaluate it more than once. */
#ifndef LOOPSCOPE_BASE_ARRAY_H
#define LOOPSCOPE_BASE_ARRAY_H

#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be in parentheses */     \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for `wanted` items in all. */
#define ARRAY_RESERVE(array, wanted)                                                               \
    ((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),                     \
                                 sizeof(__typeof__(*(array)->items))))

/* Appends one item, which may be a compound literal. It must not mention this array. */
#define ARRAY_PUSH(array, ...)                                                                     \
    ((void)ARRAY_RESERVE(array, (array)->count + 1),                                               \
     (void)((array)->items[(array)->count] = (__VA_ARGS__)), (void)(array)->count++)

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])

#define ARRAY_SORT(array, compare)                                                                 \
    array_sort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), (compare))

#define ARRAY_FREE(array)                                                                          \
    (free((void *)(array)->items), (void)((array)->items = NULL),                                  \
     (void)((array)->count = (array)->capacity = 0))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t wanted,
                                                  size_t item_size);

/* qsort() that accepts an empty array. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

#endif
