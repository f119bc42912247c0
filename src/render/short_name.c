#include "render/short_name.h"

#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

/* Puts `replacement`, which is no longer, in place of the text from `start` up to `end`. */
static bool replace(char *start, const char *end, const char *replacement)
{
    char *rest = mempcpy(start, replacement, strlen(replacement));
    memmove(rest, end, strlen(end) + 1);
    return true;
}

/* The bracket that matches the one at `opening`, or NULL. */
static char *closing_of(char *opening, char closing)
{
    int depth = 0;
    for (char *c = opening; *c; c++) {
        depth += (*c == *opening) - (*c == closing);
        if (depth == 0) {
            return c;
        }
    }
    return NULL;
}

static bool drop_parameters(char *name)
{
    for (char *c = name; (c = strchr(c + 1, '('));) {
        char *end = closing_of(c, ')');
        bool is_operator = c - name >= 8 && strncmp(c - 8, "operator", 8) == 0;
        if (end && !is_operator && !strchr(" :", c[-1])) {
            return replace(c, end + 1 + (text_starts_with(end + 1, " const") ? 6 : 0), "");
        }
    }
    return false;
}

static bool drop_template_arguments(char *name)
{
    for (char *c = name; (c = strchr(c + 1, '<'));) {
        char *end = closing_of(c, '>');
        if (end && end - c > 3) {
            return replace(c + 1, end, "..");
        }
    }
    return false;
}

static bool abbreviate_openmp(char *name)
{
    char *tag = strstr(name, "[OpenMP ");
    return tag && replace(tag,
                          tag + strlen(text_starts_with(tag, "[OpenMP region") ? "[OpenMP region"
                                                                               : "[OpenMP"),
                          "[omp");
}

static bool drop_outer_scope(char *name)
{
    char *first = strstr(name, "::");
    return first && replace(name, first + 2, "");
}

/* In `libm.so.6.1+0x2f00`. */
static bool drop_library_version(char *name)
{
    char *version = strstr(name, ".so");
    const char *offset = version ? strstr(version, "+0x") : NULL;
    return offset && replace(version, offset, "");
}

char *short_name(const char *name, size_t width)
{
    static bool (*const steps[])(char *) = {drop_parameters, drop_template_arguments,
                                            abbreviate_openmp, drop_outer_scope,
                                            drop_library_version};
    size_t indent = strspn(name, " ");
    indent = indent < width / 2 ? indent : width / 2;
    char *text = text_copy(name + strspn(name, " "));
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++) {
        while (*text && indent + unicode_width(text) > width && steps[i](text)) {
        }
    }
    char *fitted = unicode_shorten(text, width - indent);
    char *indented = text_format("%*s%s", (int)indent, "", fitted);
    free(fitted);
    free(text);
    return indented;
}
