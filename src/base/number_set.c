#include "base/number_set.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

static void make_room(number_set *set, size_t words)
{
    while (set->count < words) {
        ARRAY_PUSH(set, 0);
    }
}

void number_set_add(number_set *set, uint64_t number)
{
    if (number < NUMBER_SET_LIMIT) {
        make_room(set, number / 64 + 1);
        set->items[number / 64] |= UINT64_C(1) << number % 64;
    }
}

void number_set_add_all(number_set *set, const number_set *others)
{
    make_room(set, others->count);
    for (size_t i = 0; i < others->count; i++) {
        set->items[i] |= others->items[i];
    }
}

bool number_set_contains(const number_set *set, uint64_t number)
{
    return number / 64 < set->count && (set->items[number / 64] >> number % 64 & 1);
}

size_t number_set_size(const number_set *set)
{
    size_t size = 0;
    for (size_t i = 0; i < set->count; i++) {
        size += (size_t)__builtin_popcountll(set->items[i]);
    }
    return size;
}

int64_t number_set_next(const number_set *set, int64_t from)
{
    for (uint64_t number = (uint64_t)from; number / 64 < set->count; number = (number | 63) + 1) {
        uint64_t rest = set->items[number / 64] >> number % 64;
        if (rest) {
            return (int64_t)number + __builtin_ctzll(rest);
        }
    }
    return -1;
}

static bool parse_number(const char **text, uint64_t *number)
{
    static const char blanks[] = " \t\r\n";
    *text += strspn(*text, blanks);
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end = NULL;
    *number = strtoull(*text, &end, 10);
    *text = end + strspn(end, blanks);
    return *number < NUMBER_SET_LIMIT;
}

static void add_range(number_set *set, uint64_t first, uint64_t last)
{
    make_room(set, last / 64 + 1);
    for (uint64_t word = first / 64; word <= last / 64; word++) {
        uint64_t from_first = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
        uint64_t to_last = word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;
        set->items[word] |= from_first & to_last;
    }
}

bool number_set_parse(number_set *set, const char *list)
{
    return number_set_parse_below(set, list, NUMBER_SET_LIMIT);
}

bool number_set_parse_below(number_set *set, const char *list, uint64_t limit)
{
    for (;; list++) {
        uint64_t first = 0;
        if (!parse_number(&list, &first)) {
            return false;
        }
        uint64_t last = first;
        if (*list == '-' && (list++, !parse_number(&list, &last) || last < first)) {
            return false;
        }
        if (last >= limit) {
            return false;
        }
        add_range(set, first, last);
        if (*list != ',') {
            return *list == '\0';
        }
    }
}

char *number_set_format(const number_set *set)
{
    byte_buffer list = {0};
    for (int64_t first = number_set_next(set, 0); first >= 0;) {
        int64_t last = first;
        while (number_set_contains(set, (uint64_t)last + 1)) {
            last++;
        }
        char *part = text_format("%s%" PRId64, list.count ? "," : "", first);
        if (last > first) {
            text_append(&part, "-%" PRId64, last);
        }
        bytes_write_span(&list, part, strlen(part));
        free(part);
        first = number_set_next(set, last + 1);
    }
    ARRAY_PUSH(&list, 0);
    return (char *)list.items;
}
