/* The usual numbers are converted exactly in 128-bit integers: ten to a power is five to that power
 * and a shift, and 5^27 still fits in 64 bits. The C library converts the others. */
#include "common/decimal.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNICODE_MINUS "\xE2\x88\x92"

__extension__ typedef unsigned __int128 uint128;

enum {
    LONGEST_NUMBER = 511, /* holds the largest double as printf's %f writes it */
    MOST_DIGITS = 19,     /* that always fit in 64 bits */
    MOST_POWER = 27,
    PRINTED_DIGITS = 17,
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
};

static const uint64_t POWERS_OF_FIVE[MOST_POWER + 1] = {
    1,
    5,
    25,
    125,
    625,
    3125,
    15625,
    78125,
    390625,
    1953125,
    9765625,
    48828125,
    244140625,
    1220703125,
    6103515625,
    30517578125,
    152587890625,
    762939453125,
    3814697265625,
    19073486328125,
    95367431640625,
    476837158203125,
    2384185791015625,
    11920928955078125,
    59604644775390625,
    298023223876953125,
    1490116119384765625,
    7450580596923828125,
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static uint64_t power_of_ten(int exponent)
{
    return POWERS_OF_FIVE[exponent] << exponent;
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* digits x 10^power, for digits > 0. It keeps over 60 leading bits, and sets the lowest if any is
 * lost; the conversion to double then rounds as it would the exact value. */
static double scale(uint64_t digits, int power)
{
    uint64_t five = POWERS_OF_FIVE[abs(power)];
    int digit_shift = __builtin_clzll(digits);
    int five_shift = __builtin_clzll(five);
    digits <<= digit_shift;
    five <<= five_shift;
    if (power >= 0) {
        uint128 product = (uint128)digits * five;
        uint64_t top = (uint64_t)(product >> 65) | (product << 63 != 0);
        return (double)(int64_t)top * power_of_two(power + 65 - digit_shift - five_shift);
    }
    uint128 dividend = (uint128)digits << 62;
    uint64_t quotient = (uint64_t)(dividend / five);
    uint64_t top = quotient | (quotient * five != (uint64_t)dividend);
    return (double)(int64_t)top * power_of_two(power - 62 - digit_shift + five_shift);
}

/* `text` is a well-formed number with no sign. */
static double convert_slowly(text_span text)
{
    char copy[LONGEST_NUMBER + 1];
    char *out = copy;
    for (const char *at = text.start; at < text.end; at++) {
        *out++ = (char)(*at == ',' ? '.' : *at == 'd' || *at == 'D' ? 'e' : *at);
    }
    *out = '\0';
    return strtod(copy, NULL);
}

/* `word` holds eight digit values, the first in its lowest byte. They are joined in pairs. */
static uint64_t join_digits(uint64_t word)
{
    word = (10 * word + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (100 * word + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (uint32_t)(10000 * word + (word >> 32));
}

/* Appends a run of digits to `digits`, which may wrap around. It looks at eight bytes at a time,
 * because the end of a loop over single digits is mispredicted when lengths vary. */
static inline const char *scan_digits(const char *at, const char *end, uint64_t *digits)
{
    for (uint64_t word = 0; end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ 0x3030303030303030;
        uint64_t others = (word | (word + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0;
        if (others) {
            int count = __builtin_ctzll(others) / 8;
            *digits = power_of_ten(count) * *digits + join_digits(word << 8 << (56 - 8 * count));
            return at + count;
        }
        *digits = power_of_ten(8) * *digits + join_digits(word);
    }
    for (; at < end && is_digit(*at); at++) {
        *digits = 10 * *digits + (uint64_t)(*at - '0');
    }
    return at;
}

/* Returns `start` if no exponent is there. */
static const char *scan_exponent(const char *start, const char *end, int *exponent)
{
    enum { BEYOND_ANY_DOUBLE = 100000 };
    if (end - start < 2 || (*start != 'e' && *start != 'E' && *start != 'd' && *start != 'D')) {
        return start;
    }
    const char *first = start + 1 + (start[1] == '-' || start[1] == '+');
    const char *at = first;
    int size = 0;
    for (; at < end && is_digit(*at); at++) {
        size = size < BEYOND_ANY_DOUBLE ? 10 * size + (*at - '0') : size;
    }
    *exponent = start[1] == '-' ? -size : size;
    return at > first ? at : start;
}

static ptrdiff_t count_leading_zeros(text_span text)
{
    ptrdiff_t zeros = 0;
    for (const char *at = text.start; at < text.end && strchr("0.,", *at); at++) {
        zeros += *at == '0';
    }
    return zeros;
}

/* `text` spells digits x 10^power with `count` digits, and has no sign. */
static double convert(text_span text, uint64_t digits, ptrdiff_t count, int power)
{
    if (abs(power) > MOST_POWER ||
        (count > MOST_DIGITS && count - count_leading_zeros(text) > MOST_DIGITS)) {
        return convert_slowly(text);
    }
    return power == 0 || digits == 0 ? (double)digits : scale(digits, power);
}

const char *decimal_scan(text_span text, bool takes_comma, decimal *number)
{
    *number = (decimal){.status = DECIMAL_INVALID};
    const char *end = text.end;
    if (text.start == end) {
        return end;
    }
    bool is_negative = *text.start == '-';
    const char *first = text.start + (is_negative | (*text.start == '+'));
    uint64_t digits = 0;
    const char *at = scan_digits(first, end, &digits);
    ptrdiff_t whole = at - first;
    ptrdiff_t places = 0;
    if (at < end &&
        (*at == '.' || (takes_comma && *at == ',' && end - at > 1 && is_digit(at[1])))) {
        number->mark = *at;
        const char *fraction = at + 1;
        at = scan_digits(fraction, end, &digits);
        places = at - fraction;
    }
    int exponent = 0;
    const char *stop = scan_exponent(at, end, &exponent);
    if (whole + places == 0 || stop - text.start > LONGEST_NUMBER) {
        return stop;
    }
    number->may_be_grouped = number->mark == ',' && places == 3 && stop == at && whole >= 1 &&
                             whole <= 3 && *first != '0';
    double size = convert((text_span){first, stop}, digits, whole + places, exponent - (int)places);
    /* A product, since a branch on the sign would often be mispredicted. */
    number->value = size * (double)(1 - 2 * (int)is_negative);
    number->status = isfinite(size) ? DECIMAL_OK : DECIMAL_NOT_FINITE;
    return stop;
}

static bool names_no_value(text_span word)
{
    static const char *const names[] = {"nan", "inf", "infinity", "na", "n/a", "#n/a", "null"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (text_span_is(word, names[i])) {
            return true;
        }
    }
    return false;
}

static bool starts_with_sign(text_span text)
{
    return text_span_starts_with(text, "-") || text_span_starts_with(text, "+");
}

decimal decimal_parse(text_span text)
{
    bool has_long_minus = text_span_starts_with(text, UNICODE_MINUS);
    if (has_long_minus) {
        text.start += strlen(UNICODE_MINUS);
    }
    decimal number = {.status = DECIMAL_INVALID};
    if (has_long_minus && starts_with_sign(text)) {
        return number;
    }
    if (decimal_scan(text, true, &number) != text.end) {
        text.start += starts_with_sign(text);
        return (decimal){.status = names_no_value(text) ? DECIMAL_NOT_FINITE : DECIMAL_INVALID};
    }
    number.value = has_long_minus ? -number.value : number.value;
    return number;
}

/* Writes the last `count` digits of `value`, two at a time to halve the chain of divisions. */
static void print_digits(char *out, uint64_t value, int count)
{
    for (; count >= 2; count -= 2, value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        out[count - 2] = (char)('0' + pair / 10);
        out[count - 1] = (char)('0' + pair % 10);
    }
    if (count) {
        *out = (char)('0' + value % 10);
    }
}

char *decimal_print_whole(char *out, uint64_t value)
{
    int count = 1;
    while (count <= MOST_DIGITS && value >= power_of_ten(count)) {
        count++;
    }
    print_digits(out, value, count);
    return out + count;
}

/* size x 10^places to the nearest whole number, with ties to even. */
static uint64_t round_to_places(double size, int places)
{
    int exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * power_of_two(64));
    uint128 product = (uint128)mantissa * POWERS_OF_FIVE[places];
    int shift = 64 - exponent - places;
    uint128 below_half = ((uint128)1 << (shift - 1)) - 1;
    return (uint64_t)((product + below_half + (product >> shift & 1)) >> shift);
}

char *decimal_print(char *out, double value)
{
    double size = fabs(value);
    if (!(size >= 1e-4 && size < 1e15)) {
        return out + snprintf(out, DECIMAL_LONGEST_PRINT, "%.17g", value);
    }
    /* 1233 / 4096 is log10(2). The count is right or one too many. */
    int places = PRINTED_DIGITS - 1 - ((ilogb(size) * 1233 + 8 * 4096) / 4096 - 8);
    uint64_t digits = round_to_places(size, places);
    if (digits >= power_of_ten(PRINTED_DIGITS)) {
        digits = round_to_places(size, --places);
    }
    for (; places > 0 && digits % 10 == 0; places--) {
        digits /= 10;
    }
    *out = '-';
    out = decimal_print_whole(out + (value < 0), (uint64_t)size);
    if (places == 0) {
        return out;
    }
    *out++ = '.';
    print_digits(out, digits, places);
    return out + places;
}
