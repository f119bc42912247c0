#include "flow/source_text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_SCANNED_LINES = 2000, MAX_HEAD_LINES = 6, TAB_WIDTH = 8 };

static const char BLANKS[] = " \t\r";

void source_text_load(source_text *text, const char *path)
{
    if (text_equal(text->path, path)) {
        return;
    }
    free(text->content);
    text->lines.count = 0;
    text->path = path;
    const char *extension = strrchr(text_base_name(path), '.');
    text->is_fortran = extension && tolower((unsigned char)extension[1]) == 'f';
    text->content = source_finder_read(text->finder, path);
    for (char *rest = text->content; rest;) {
        const char *line = strsep(&rest, "\n");
        ARRAY_PUSH(&text->lines, line);
    }
}

void source_text_free(source_text *text)
{
    free(text->content);
    ARRAY_FREE(&text->lines);
    *text = (source_text){0};
}

static const char *line_at(const source_text *text, uint32_t line)
{
    return line > 0 && line <= text->lines.count ? text->lines.items[line - 1] : "";
}

/* The line after its indentation, and after a Fortran statement number. */
static const char *statement_at(const source_text *text, uint32_t line)
{
    const char *whole = line_at(text, line);
    return whole + strspn(whole, text->is_fortran ? " \t\r0123456789" : BLANKS);
}

static size_t indentation_of(const source_text *text, uint32_t line)
{
    size_t width = 0;
    for (const char *at = line_at(text, line), *end = statement_at(text, line); at < end; at++) {
        width += *at == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
    }
    return width;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') {
        length++;
    }
    return length;
}

static bool starts_with_word(const char *at, const char *word)
{
    return word_length(at) == strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

/* Passes a C label or the name of a Fortran construct. */
static const char *after_label(const char *at)
{
    const char *colon = at + word_length(at);
    colon += strspn(colon, BLANKS);
    return colon[0] == ':' && colon[1] != ':' ? colon + 1 + strspn(colon + 1, BLANKS) : at;
}

static bool opens_loop(const source_text *text, uint32_t line)
{
    const char *at = after_label(statement_at(text, line));
    if (text->is_fortran) {
        return starts_with_word(at, "do") || starts_with_word(at, "forall");
    }
    return starts_with_word(at, "for") || starts_with_word(at, "while") ||
           starts_with_word(at, "do");
}

uint32_t source_text_loop_head(const source_text *text, uint32_t line)
{
    if (opens_loop(text, line)) {
        return line;
    }
    long open = 0;
    for (uint32_t above = line; above-- > 1 && line - above < MAX_HEAD_LINES;) {
        for (const char *at = line_at(text, above); *at; at++) {
            open += (*at == '(') - (*at == ')');
        }
        if (opens_loop(text, above)) {
            return open > 0 ? above : 0;
        }
    }
    return 0;
}

bool source_text_is_directive(const source_text *text, uint32_t line)
{
    const char *at = statement_at(text, line);
    if (text->is_fortran) {
        return *at && strchr("!cC*", *at) &&
               (strncasecmp(at + 1, "$omp", 4) == 0 || strncasecmp(at + 1, "$acc", 4) == 0);
    }
    for (unsigned back = 0; back < MAX_HEAD_LINES && text_ends_with(line_at(text, line - 1), "\\");
         back++) {
        at = statement_at(text, --line);
    }
    return *at == '#' && starts_with_word(at + 1 + strspn(at + 1, BLANKS), "pragma");
}

/* Whether the line's indentation says nothing about the structure. */
static bool is_aside(const source_text *text, uint32_t line)
{
    const char *at = statement_at(text, line);
    if (text->is_fortran) {
        bool is_fixed_form_comment =
            at == line_at(text, line) && strchr("cC*", *at) && word_length(at) <= 1;
        return strchr("!#&$+", *at) || is_fixed_form_comment;
    }
    return strchr("#{/", *at) || !*after_label(at) || source_text_is_directive(text, line);
}

uint32_t source_text_enclosing_loop(const source_text *text, uint32_t line)
{
    if (line > text->lines.count) {
        return 0;
    }
    size_t indentation = indentation_of(text, line);
    for (uint32_t above = line;
         above-- > 1 && line - above <= MAX_SCANNED_LINES && indentation > 0;) {
        if (!is_aside(text, above) && indentation_of(text, above) < indentation) {
            if (opens_loop(text, above)) {
                return above;
            }
            indentation = indentation_of(text, above);
        }
    }
    return 0;
}

uint32_t source_text_loop_at(const source_text *text, uint32_t line)
{
    uint32_t head = source_text_loop_head(text, line);
    return head ? head : source_text_enclosing_loop(text, line);
}

bool source_text_in_endless_loop(const source_text *text, uint32_t line)
{
    const char *head = after_label(statement_at(text, source_text_enclosing_loop(text, line)));
    return strstr(head, ";;") || strstr(head, "; ;") || strstr(head, "(1)") ||
           strstr(head, "(true)") || (starts_with_word(head, "do") && !strpbrk(head, "=("));
}

static bool has_brace(const source_text *text, uint32_t opening)
{
    return strchr(line_at(text, opening), '{') || strchr(line_at(text, opening + 1), '{');
}

uint32_t source_text_loop_end(const source_text *text, uint32_t opening)
{
    if (!opens_loop(text, opening)) {
        return 0;
    }
    uint32_t end = 0;
    size_t indentation = indentation_of(text, opening);
    for (uint32_t line = opening + 1;
         line <= text->lines.count && line - opening <= MAX_SCANNED_LINES; line++) {
        if (is_aside(text, line)) {
            continue;
        }
        if (indentation_of(text, line) <= indentation) {
            const char *at = statement_at(text, line);
            bool closes = text->is_fortran
                              ? strncasecmp(at, "end", 3) == 0 || starts_with_word(at, "continue")
                              : *at == '}';
            bool is_level = indentation_of(text, line) == indentation;
            /* Anything else may be a body with sloppy indentation, unless this loop has no braces.
             */
            if (end != 0 && closes && is_level) {
                return line;
            }
            return text->is_fortran || has_brace(text, opening) ? 0 : end;
        }
        end = line;
    }
    return 0;
}
