/* Sets of small numbers in the notation of CPU and rank lists: "0,4-7". All zeros is empty. */
#ifndef LOOPSCOPE_BASE_NUMBER_SET_H
#define LOOPSCOPE_BASE_NUMBER_SET_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum { NUMBER_SET_LIMIT = 1 << 24 };

typedef ARRAY(uint64_t) number_set;

/* Numbers from NUMBER_SET_LIMIT up are ignored. */
void number_set_add(number_set *set, uint64_t number);
void number_set_add_all(number_set *set, const number_set *others);
bool number_set_contains(const number_set *set, uint64_t number);
size_t number_set_size(const number_set *set);

/* The smallest member at or above `from`, or -1. */
int64_t number_set_next(const number_set *set, int64_t from);

/* Adds the members of a list. False if it is empty, malformed or beyond the limit. */
bool number_set_parse(number_set *set, const char *list);

/* Likewise with a lower limit, which bounds the memory that an untrusted list can ask for. */
bool number_set_parse_below(number_set *set, const char *list, uint64_t limit);

/* The list, as a new string. */
char *number_set_format(const number_set *set);

#endif
