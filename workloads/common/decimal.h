/* Real numbers as C, Fortran and spreadsheets write them: 1.5e3, 1.5D+03, 1,5. Both directions
 * round correctly. */
#ifndef WORKLOADS_COMMON_DECIMAL_H
#define WORKLOADS_COMMON_DECIMAL_H

#include <stdint.h>

#include "common/text_span.h"

typedef enum {
    DECIMAL_OK,
    DECIMAL_NOT_FINITE, /* NaN, an infinity, a marker such as NA, or beyond a double's range */
    DECIMAL_INVALID,
} decimal_status;

typedef struct {
    decimal_status status;
    double value;
    char mark;           /* '.', ',' or 0 if there is none */
    bool may_be_grouped; /* as in 1,234, a comma could be a thousands separator */
} decimal;

/* The whole of `text` must be one number. */
decimal decimal_parse(text_span text);

/* Reads the number that `text` starts with, and returns where it ends. It knows no words such as
 * NaN, and takes a comma for a decimal mark only if asked to. */
const char *decimal_scan(text_span text, bool takes_comma, decimal *number);

enum { DECIMAL_LONGEST_PRINT = 25 };

/* These write what printf's %.17g and %lu would, with no terminator, and return the end. `out` must
 * have room for DECIMAL_LONGEST_PRINT characters. */
char *decimal_print(char *out, double value);
char *decimal_print_whole(char *out, uint64_t value);

#endif
