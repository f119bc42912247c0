/* The C library is the oracle, in both directions. */
#include "common/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/fuzz_input.h"

enum { LONGEST_TEXT = 500 };

static void check_print(double value)
{
    char ours[DECIMAL_LONGEST_PRINT];
    char theirs[DECIMAL_LONGEST_PRINT];
    *decimal_print(ours, value) = '\0';
    snprintf(theirs, sizeof theirs, "%.17g", value);
    REQUIRE(strcmp(ours, theirs) == 0);
}

static void check_parse(const char *text, decimal ours)
{
    char *end = NULL;
    double theirs = strtod(text, &end);
    if (end == text || *end) {
        REQUIRE(ours.status == DECIMAL_INVALID);
    } else if (isfinite(theirs)) {
        REQUIRE(ours.status == DECIMAL_OK && ours.value == theirs);
        REQUIRE(!signbit(ours.value) == !signbit(theirs));
        check_print(theirs);
    } else {
        REQUIRE(ours.status == DECIMAL_NOT_FINITE);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    double bits = 0;
    memcpy(&bits, data, size < sizeof bits ? size : sizeof bits);
    check_print(bits);
    decimal ours = decimal_parse((text_span){(const char *)data, (const char *)data + size});
    char text[LONGEST_TEXT + 1] = {0};
    memcpy(text, data, size < LONGEST_TEXT ? size : LONGEST_TEXT);
    if (strspn(text, "0123456789+-.eE") == size) {
        check_parse(text, ours);
    }
    return 0;
}
