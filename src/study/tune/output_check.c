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

double output_number(const char *text)
{
    char *copy = text_copy(text);
    char *exponent = strpbrk(copy, "xX") ? NULL : strpbrk(copy, "dD");
    if (exponent) {
        *exponent = 'e';
    }
    char *end = NULL;
    double number = strtod(copy, &end);
    /* A hash in hexadecimal is to be compared as text. */
    bool is_whole = end > copy && !end[strspn(end, " \t")] && !strpbrk(copy, "xX");
    free(copy);
    return is_whole ? number : NAN;
}

char *output_compare(const text_list *values, const text_list *expected, double tolerance)
{
    if (values->count != expected->count) {
        return text_format("--check matches %zu time%s, and %zu in the baseline", values->count,
                           text_plural(values->count), expected->count);
    }
    for (size_t i = 0; i < values->count; i++) {
        double own = output_number(values->items[i]);
        double wanted = output_number(expected->items[i]);
        bool is_close = isfinite(wanted) && fabs(own - wanted) <= tolerance * fabs(wanted);
        if (!is_close && !text_equal(values->items[i], expected->items[i])) {
            char *text = text_format("%.40s, where the baseline has %.40s", values->items[i],
                                     expected->items[i]);
            if (isfinite(own / wanted)) {
                text_append(&text, " (off by %.2g)", fabs(own / wanted - 1));
            }
            return text;
        }
    }
    return NULL;
}
