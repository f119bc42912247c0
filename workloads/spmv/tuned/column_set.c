#include "spmv/tuned/column_set.h"

#include <stdlib.h>

#include "common/message.h"

bool column_set_init(column_set *set, size_t cols)
{
    /* Unlike clearing them here, calloc leaves the pages of unused columns untouched. */
    size_t words = cols / WORD_BITS + 1;
    set->summary_words = words / WORD_BITS + 1;
    set->bits = calloc(words, sizeof *set->bits);
    set->summary = calloc(set->summary_words, sizeof *set->summary);
    set->before = calloc(words, sizeof *set->before);
    return (set->bits && set->summary && set->before) ||
           message_fail("not enough memory for the tuned layout; use --kernel plain");
}

void column_set_free(column_set *set)
{
    free(set->bits);
    free(set->summary);
    free(set->before);
}

size_t column_set_list(column_set *set, uint32_t *members)
{
    size_t count = 0;
    for (size_t group = 0; group < set->summary_words; group++) {
        for (uint64_t words = set->summary[group]; words; words &= words - 1) {
            size_t word = group * WORD_BITS + (size_t)__builtin_ctzll(words);
            set->before[word] = (uint16_t)count;
            for (uint64_t bits = set->bits[word]; bits; bits &= bits - 1) {
                members[count++] = (uint32_t)(word * WORD_BITS + (size_t)__builtin_ctzll(bits));
            }
        }
    }
    return count;
}

void column_set_clear(column_set *set, const uint32_t *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        set->bits[members[i] / WORD_BITS] = 0;
        set->summary[members[i] / WORD_BITS / WORD_BITS] = 0;
    }
}
