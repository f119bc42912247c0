/* Real numbers as C, Fortran and spreadsheets write them: 1.5e3, 1.5D+03, 1,5. */
#ifndef WORKLOADS_COMMON_DECIMAL_H
#define WORKLOADS_COMMON_DECIMAL_H

#include "common/text_file.h"

typedef enum {
    DECIMAL_OK,
    DECIMAL_NOT_FINITE, /* NaN, an infinity, a marker such as NA, or beyond a double's range */
    DECIMAL_INVALID,
} decimal_status;

typedef struct {
    decimal_status status;
    double value;
    char mark;           /* '.', ',' or 0 if there is none */
    bool may_be_grouped; /* as in 1,234, the mark could be a thousands separator */
} decimal;

/* The whole of `text` must be one number. */
decimal decimal_parse(text_span text);

#endif
