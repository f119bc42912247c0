#include "report/explain/name_match.h"

#include <string.h>
#include <strings.h>

static bool is_ending(const char *rest)
{
    rest += rest[0] == '_';
    return !rest[0] || strchr("(<[", rest[0]) || (rest[0] == ' ' && rest[1] == '[');
}

bool name_matches(const char *name, const char *wanted, bool ignores_case)
{
    size_t length = strlen(wanted);
    int depth = 0;
    for (const char *at = name; *at && length; at++) {
        bool is_start = depth == 0 && (at == name || at[-1] == ':' || at[-1] == ' ');
        if (is_start && (ignores_case ? strncasecmp : strncmp)(at, wanted, length) == 0 &&
            is_ending(at + length)) {
            return true;
        }
        depth += (strchr("(<[", *at) != NULL) - (depth > 0 && strchr(")>]", *at));
    }
    return false;
}
