#include "common/decimal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNICODE_MINUS "\xE2\x88\x92"

/* Holds the largest double as printf's %f writes it. */
enum { LONGEST_NUMBER = 511 };

static bool names_no_value(const char *word)
{
    static const char *const names[] = {"nan", "inf", "infinity", "na", "n/a", "#n/a", "null"};
    word += *word == '-' || *word == '+';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(word, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool looks_grouped(const char *word, const char *mark)
{
    word += *word == '-' || *word == '+';
    return *word != '0' && mark > word && mark - word <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

/* Respells `word` for strtod(). Returns false for a character that no decimal number has, which
 * also keeps out the hexadecimal form. */
static bool respell(char *word, decimal *number)
{
    for (char *at = word; *at; at++) {
        if (*at == '.' || (*at == ',' && isdigit((unsigned char)at[1]))) {
            number->mark = *at;
            number->may_be_grouped = looks_grouped(word, at);
            *at = '.';
        } else if (*at == 'd' || *at == 'D' || *at == 'E') {
            *at = 'e';
        } else if (!isdigit((unsigned char)*at) && *at != '-' && *at != '+' && *at != 'e') {
            return false;
        }
    }
    return true;
}

decimal decimal_parse(text_span text)
{
    decimal number = {.status = DECIMAL_INVALID};
    size_t length = text_span_length(text);
    if (length == 0 || length > LONGEST_NUMBER) {
        return number;
    }
    char copy[LONGEST_NUMBER + 1];
    memcpy(copy, text.start, length);
    copy[length] = '\0';
    char *word = copy;
    if (length > 3 && memcmp(word, UNICODE_MINUS, 3) == 0) {
        word += 2;
        *word = '-';
    }
    if (!isdigit((unsigned char)copy[length - 1]) && names_no_value(word)) {
        number.status = DECIMAL_NOT_FINITE;
    } else if (respell(word, &number)) {
        char *end = NULL;
        number.value = strtod(word, &end);
        if (!*end) {
            number.status = isfinite(number.value) ? DECIMAL_OK : DECIMAL_NOT_FINITE;
        }
    }
    return number;
}
