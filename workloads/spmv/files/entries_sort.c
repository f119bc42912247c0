/* A radix sort from the lowest digit up. It is stable, and shares the work evenly whatever the
 * lengths of the rows. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "spmv/files/entries.h"

enum { MOST_DIGIT_BITS = 11, BUCKETS = 1 << MOST_DIGIT_BITS };

typedef enum { BY_ROW, BY_COLUMN } sort_key;

typedef struct {
    sort_key key;
    unsigned shift, bits;
} digit;

typedef struct {
    entry_list *list;
    matrix_entry *spare;
    size_t parts;
    size_t *places; /* parts x BUCKETS */
} sorter;

static bool is_sorted(const entry_list *list)
{
    bool sorted = true;
#pragma omp parallel for reduction(&& : sorted)
    for (size_t i = 1; i < list->count; i++) {
        const matrix_entry *a = &list->entries[i - 1];
        const matrix_entry *b = &list->entries[i];
        sorted =
            sorted && ((uint64_t)a->row << 32 | a->column) <= ((uint64_t)b->row << 32 | b->column);
    }
    return sorted;
}

static size_t bucket_of(const matrix_entry *entry, digit by)
{
    uint32_t key = by.key == BY_ROW ? entry->row : entry->column;
    return key >> by.shift & ((1U << by.bits) - 1);
}

static void count_buckets(const sorter *sort, digit by)
{
#pragma omp parallel for
    for (size_t part = 0; part < sort->parts; part++) {
        size_t *counts = sort->places + part * BUCKETS;
        memset(counts, 0, sizeof *counts << by.bits);
        size_t last = entry_list_share(sort->list, part + 1, sort->parts);
        for (size_t i = entry_list_share(sort->list, part, sort->parts); i < last; i++) {
            counts[bucket_of(&sort->list->entries[i], by)]++;
        }
    }
}

static void sort_by_digit(sorter *sort, digit by)
{
    count_buckets(sort, by);
    size_t total = 0;
    for (size_t bucket = 0; bucket < (size_t)1 << by.bits; bucket++) {
        for (size_t part = 0; part < sort->parts; part++) {
            size_t *place = &sort->places[part * BUCKETS + bucket];
            total += *place;
            *place = total - *place;
        }
    }
    matrix_entry *from = sort->list->entries;
    matrix_entry *to = sort->spare;
#pragma omp parallel for
    for (size_t part = 0; part < sort->parts; part++) {
        size_t *places = sort->places + part * BUCKETS;
        size_t last = entry_list_share(sort->list, part + 1, sort->parts);
        for (size_t i = entry_list_share(sort->list, part, sort->parts); i < last; i++) {
            to[places[bucket_of(&from[i], by)]++] = from[i];
        }
    }
    sort->list->entries = to;
    sort->spare = from;
}

static void sort_by(sorter *sort, sort_key key)
{
    size_t side = key == BY_ROW ? sort->list->rows : sort->list->cols;
    unsigned bits = 0;
    while ((side - 1) >> bits) {
        bits++;
    }
    unsigned passes = (bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
    for (unsigned pass = 0; pass < passes; pass++) {
        unsigned width = (bits + passes - 1) / passes;
        sort_by_digit(sort, (digit){key, pass * width, width});
    }
}

bool entry_list_sort(entry_list *list)
{
    if (is_sorted(list)) {
        return true;
    }
    sorter sort = {.list = list, .parts = (size_t)omp_get_max_threads()};
    sort.spare = memory_array(list->count, 1, sizeof *sort.spare, "sorting the entries");
    if (sort.spare) {
        sort.places = memory_array(sort.parts, BUCKETS, sizeof *sort.places, "sorting the entries");
    }
    bool ok = sort.places != NULL;
    if (ok) {
        /* That is enough for the usual file, which goes column by column. */
        sort_by(&sort, BY_ROW);
    }
    if (ok && !is_sorted(list)) {
        sort_by(&sort, BY_COLUMN);
        sort_by(&sort, BY_ROW);
    }
    free(sort.places);
    free(sort.spare);
    return ok;
}
