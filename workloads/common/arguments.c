#include "common/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"

/* More than any node has: a larger number is a slip that would exhaust the process table. */
enum { MOST_THREADS = 4096 };

bool argument_count(const char *option, const char *text, size_t least, size_t most, size_t *value)
{
    char *end = NULL;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least) {
        return message_fail("%s takes a whole number, %zu or more, not '%s'", option, least, text);
    }
    if (errno || number > most) {
        return message_fail("%s takes at most %zu, not '%s'", option, most, text);
    }
    *value = (size_t)number;
    return true;
}

bool argument_choice(const char *option, const char *text, const char *choices, size_t *index)
{
    const char *choice = choices;
    for (size_t position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && memcmp(text, choice, length) == 0) {
            *index = position;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return message_fail("%s takes %s, not '%s'", option, choices, text);
}

bool argument_threads(const char *option, const char *text)
{
    size_t threads = 0;
    if (!argument_count(option, text, 1, MOST_THREADS, &threads)) {
        return false;
    }
    omp_set_num_threads((int)threads);
    return true;
}
