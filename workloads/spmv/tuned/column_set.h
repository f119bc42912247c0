/* A set of columns that can tell each member's place in ascending order. Add the members, list
 * them, ask for places, then clear it for the next use. */
#ifndef WORKLOADS_SPMV_TUNED_COLUMN_SET_H
#define WORKLOADS_SPMV_TUNED_COLUMN_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_BITS = 64 };

typedef struct {
    uint64_t *bits;    /* one for each column */
    uint64_t *summary; /* one for each word of `bits`, so that listing skips the empty ones */
    uint16_t *before;  /* for each word of `bits` that is in use, the members in earlier words */
    size_t summary_words;
} column_set;

/* An empty set. Returns false after a message. Call column_set_free() in either case. */
bool column_set_init(column_set *set, size_t cols);
void column_set_free(column_set *set);

static inline void column_set_add(column_set *set, uint32_t column)
{
    uint32_t word = column / WORD_BITS;
    if (!set->bits[word]) {
        set->summary[word / WORD_BITS] |= (uint64_t)1 << word % WORD_BITS;
    }
    set->bits[word] |= (uint64_t)1 << column % WORD_BITS;
}

/* Writes the members in ascending order and returns their number, which must fit in 16 bits. */
size_t column_set_list(column_set *set, uint32_t *members);

static inline size_t column_set_place(const column_set *set, uint32_t member)
{
    uint64_t lower = set->bits[member / WORD_BITS] & (((uint64_t)1 << member % WORD_BITS) - 1);
    return set->before[member / WORD_BITS] + (size_t)__builtin_popcountll(lower);
}

/* Takes the result of column_set_list(). */
void column_set_clear(column_set *set, const uint32_t *members, size_t count);

#endif
