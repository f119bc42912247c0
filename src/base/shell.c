#include "base/shell.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/unicode.h"

static const char PLAIN_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";

/* Writes `replacement` in place of each single quote, and of each backslash two if asked. */
static char *escape_quotes(const char *word, const char *replacement, bool double_backslashes)
{
    byte_buffer result = {0};
    for (; *word; word++) {
        if (*word == '\'') {
            bytes_write_span(&result, replacement, strlen(replacement));
        } else if (*word == '\\' && double_backslashes) {
            bytes_write_span(&result, "\\\\", 2);
        } else {
            ARRAY_PUSH(&result, (uint8_t)*word);
        }
    }
    ARRAY_PUSH(&result, 0);
    return (char *)result.items;
}

char *shell_quote(const char *word)
{
    if (*word && word[strspn(word, PLAIN_CHARACTERS)] == '\0') {
        return text_copy(word);
    }
    char *printable = unicode_printable(word);
    bool needs_escapes = !text_equal(printable, word);
    free(printable);

    char *inside = escape_quotes(word, needs_escapes ? "\\'" : "'\\''", needs_escapes);
    printable = unicode_printable(inside);
    char *quoted = text_format("%s'%s'", needs_escapes ? "$" : "", printable);
    free(printable);
    free(inside);
    return quoted;
}

char *shell_join(char *const *words, size_t count)
{
    byte_buffer line = {0};
    for (size_t i = 0; i < count; i++) {
        char *quoted = shell_quote(words[i]);
        bytes_write_span(&line, " ", i > 0);
        bytes_write_span(&line, quoted, strlen(quoted));
        free(quoted);
    }
    ARRAY_PUSH(&line, 0);
    return (char *)line.items;
}

bool shell_split(const char *line, text_list *words)
{
    static const char blanks[] = " \t\r\n";
    char quote = 0;
    for (line += strspn(line, blanks); *line; line += strspn(line, blanks)) {
        byte_buffer word = {0};
        for (; *line && (quote || !strchr(blanks, *line)); line++) {
            bool escapes =
                *line == '\\' && line[1] && (!quote || (quote == '"' && strchr("\"\\$`", line[1])));
            if (*line == quote) {
                quote = 0;
            } else if (!quote && (*line == '\'' || *line == '"')) {
                quote = *line;
            } else {
                line += escapes;
                ARRAY_PUSH(&word, (uint8_t)*line);
            }
        }
        ARRAY_PUSH(&word, 0);
        text_list_take(words, (char *)word.items);
    }
    return !quote;
}

static bool is_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return false;
    }
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
        return false;
    }
    return access(path, X_OK) == 0;
}

static char *search_path(const char *name, bool takes_relative)
{
    if (!*name || strchr(name, '/')) {
        return is_runnable(name) ? text_copy(name) : NULL;
    }
    const char *entry = getenv("PATH");
    int cause = ENOENT;
    for (entry = entry ? entry : "/bin:/usr/bin";; entry++) {
        int length = (int)strcspn(entry, ":");
        char *path = text_format("%.*s%s%s", length, entry, length ? "/" : "", name);
        if ((takes_relative || path[0] == '/') && is_runnable(path)) {
            return path;
        }
        /* A directory that we may not search does not make the program exist. */
        if (access(path, F_OK) == 0) {
            cause = EACCES;
        }
        free(path);
        entry += length;
        if (!*entry) {
            errno = cause;
            return NULL;
        }
    }
}

char *shell_find_program(const char *name)
{
    return search_path(name, true);
}

char *shell_find_installed(const char *name)
{
    return search_path(name, false);
}

bool shell_can_run(const char *name)
{
    char *path = shell_find_program(name);
    bool found = path != NULL;
    free(path);
    return found;
}
