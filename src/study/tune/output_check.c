#include "study/tune/output_check.h"

#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_LIMIT = 128, MOST_VALUES = 1 << 20 };

bool output_check_pattern(const char *option, const char *pattern, error *err)
{
    regex_t compiled;
    int fault = regcomp(&compiled, pattern, REG_EXTENDED);
    if (fault) {
        char message[MESSAGE_LIMIT];
        regerror(fault, &compiled, message, sizeof message);
        return error_set(err, "%s '%s': %s. It takes a POSIX extended expression", option, pattern,
                         message);
    }
    regfree(&compiled);
    return true;
}

static void find_in_line(const regex_t *compiled, const char *line, text_list *values)
{
    regmatch_t groups[2];
    for (const char *rest = line;
         *rest && values->count < MOST_VALUES &&
         regexec(compiled, rest, 2, groups, rest > line ? REG_NOTBOL : 0) == 0;
         rest += groups[0].rm_eo ? groups[0].rm_eo : 1) {
        regmatch_t value = groups[compiled->re_nsub ? 1 : 0];
        if (value.rm_so >= 0 && groups[0].rm_eo > groups[0].rm_so) {
            text_list_take(values,
                           text_copy_span(rest + value.rm_so, (size_t)(value.rm_eo - value.rm_so)));
        }
    }
}

void output_find(const char *path, const char *pattern, text_list *values)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0) {
        return;
    }
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length = 0; file && (length = getline(&line, &capacity, file)) > 0;) {
        while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r')) {
            line[--length] = 0;
        }
        for (const char *part = line; part < line + length; part += strlen(part) + 1) {
            find_in_line(&compiled, part, values);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
    regfree(&compiled);
}

/* A long double holds a 64-bit checksum exactly. */
static long double read_number(const char *text)
{
    char *copy = text_copy(text);
    char *exponent = strpbrk(copy, "dD");
    if (exponent) {
        *exponent = 'e';
    }
    char *end = NULL;
    long double number = strtold(copy, &end);
    /* A hash in hexadecimal is to be compared as text. */
    bool is_whole = end > copy && !end[strspn(end, " \t")] && !strpbrk(copy, "xX");
    free(copy);
    return is_whole ? number : NAN;
}

double output_number(const char *text)
{
    return (double)read_number(text);
}

static text_list split_fields(const char *text)
{
    static const char SEPARATORS[] = " \t,;()[]=";
    text_list fields = {0};
    while (*(text += strspn(text, SEPARATORS))) {
        text_list_take(&fields, text_copy_span(text, strcspn(text, SEPARATORS)));
        text += strlen(*ARRAY_LAST(&fields));
    }
    return fields;
}

static char *describe_difference(const char *own, const char *wanted)
{
    char *text = text_format("%.40s, where the baseline has %.40s", own, wanted);
    double ratio = output_number(own) / output_number(wanted);
    if (isfinite(ratio)) {
        text_append(&text, " (off by %.2g)", fabs(ratio - 1));
    }
    return text;
}

/* A value may hold several numbers, or a number and its unit. */
static char *compare_value(const char *value, const char *expected, double tolerance)
{
    text_list own = split_fields(value);
    text_list wanted = split_fields(expected);
    char *fault = own.count == wanted.count ? NULL : describe_difference(value, expected);
    for (size_t i = 0; !fault && i < own.count; i++) {
        long double number = read_number(wanted.items[i]);
        bool is_close = isfinite(number) &&
                        fabsl(read_number(own.items[i]) - number) <= tolerance * fabsl(number);
        if (!is_close && !text_equal(own.items[i], wanted.items[i])) {
            fault = describe_difference(own.items[i], wanted.items[i]);
        }
    }
    text_list_free(&wanted);
    text_list_free(&own);
    return fault;
}

char *output_compare(const text_list *values, const text_list *expected, double tolerance)
{
    if (values->count != expected->count) {
        return text_format("--check matches %zu time%s, and %zu in the baseline", values->count,
                           text_plural(values->count), expected->count);
    }
    char *fault = NULL;
    for (size_t i = 0; !fault && i < values->count; i++) {
        fault = compare_value(values->items[i], expected->items[i], tolerance);
    }
    return fault;
}
