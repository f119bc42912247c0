#include "isa/aarch64/statement.h"

#include <stdlib.h>
#include <string.h>

enum { VECTOR_REGISTERS = 32, PREDICATES = 16, MOST_LISTED = 4, MOST_SVE_BITS = 2048 };

static bool is_choice(spelling text, const char *choice, size_t length)
{
    bool any_start = choice[0] == '*';
    if (!any_start && choice[length - 1] != '*') {
        return text.length == length && memcmp(text.start, choice, length) == 0;
    }
    size_t fixed = length - 1;
    return text.length >= fixed && memcmp(text.start + (any_start ? text.length - fixed : 0),
                                          choice + any_start, fixed) == 0;
}

bool spelling_is(spelling text, const char *choices)
{
    while (text.length > 0 && *choices) {
        size_t length = strcspn(choices, " ");
        if (is_choice(text, choices, length)) {
            return true;
        }
        choices += length + strspn(choices + length, " ");
    }
    return false;
}

uint8_t size_of_letter(char letter)
{
    static const char LETTERS[] = "bhswdq";
    static const uint8_t SIZES[] = {1, 2, 4, 4, 8, 16};
    const char *found = letter ? strchr(LETTERS, letter) : NULL;
    return found ? SIZES[found - LETTERS] : 0;
}

void argument_add_to(register_list *list, const argument *item)
{
    register_list_add(list, item->id);
    for (unsigned i = 1; i < item->count; i++) {
        unsigned number = ((unsigned)(item->id - REGISTER_VECTOR) + i) % VECTOR_REGISTERS;
        register_list_add(list, (register_id)(REGISTER_VECTOR + number));
    }
}

/* Passes blanks, and then `wanted` if it is next. */
static bool take(const char **at, char wanted)
{
    *at += strspn(*at, " \t");
    bool found = **at == wanted;
    *at += found;
    return found;
}

static spelling take_word(const char **at)
{
    *at += strspn(*at, " \t");
    spelling word = {*at, strspn(*at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                      "0123456789._/")};
    *at += word.length;
    return word;
}

/* A floating-point constant is taken, but has no value. */
static bool take_number(const char **at, argument *item)
{
    char *end;
    item->value = strtoull(*at, &end, 0);
    item->has_value = *end != '.';
    bool found = end != *at;
    *at = end + (item->has_value ? 0 : strspn(end, ".0123456789e+-"));
    return found;
}

/* Gives more than any register's number if there is no digit. */
static unsigned take_digits(const char **at)
{
    size_t length = strspn(*at, "0123456789");
    unsigned number = length == 1 || length == 2 ? (unsigned)strtoul(*at, NULL, 10) : 100;
    *at += length;
    return number;
}

/* What follows the number of a vector register: `.4s`, `.d`, `/m` or nothing. */
static bool read_shape(const char *at, const char *end, argument *item)
{
    if (at == end) {
        return true;
    }
    if (*at++ == '/') {
        item->merges = *at == 'm';
        return item->kind == ARGUMENT_PREDICATE;
    }
    const char *digits = at;
    unsigned lanes = take_digits(&at);
    item->element_bytes = size_of_letter(*at);
    if (item->kind == ARGUMENT_SIMD) {
        item->bytes = (uint16_t)(item->element_bytes * (at == digits ? 1 : lanes));
    }
    return argument_is_vector(item) && item->element_bytes && at + 1 == end &&
           (item->kind != ARGUMENT_SIMD || (item->bytes > 0 && item->bytes <= 16));
}

static void set_register(argument *item, argument_kind kind, unsigned id, unsigned bytes)
{
    item->kind = kind;
    item->id = (register_id)id;
    item->bytes = (uint16_t)bytes;
}

static void set_general(argument *item, unsigned id)
{
    item->element_bytes = item->word.start[0] == 'w' ? 4 : 8;
    set_register(item, ARGUMENT_GENERAL, id, item->element_bytes);
}

/* Leaves a word that is no register as it is. */
static bool read_register(argument *item, uint16_t sve_bytes)
{
    if (spelling_is(item->word, "sp wsp xzr wzr")) {
        set_general(item, spelling_is(item->word, "*sp") ? REGISTER_STACK : REGISTER_NONE);
        return true;
    }
    char letter = item->word.start[0];
    const char *end = item->word.start + item->word.length;
    const char *at = item->word.start + (spelling_is(item->word, "pn*") ? 2 : 1);
    unsigned number = take_digits(&at);
    if (number >= VECTOR_REGISTERS || (at != end && *at != '.' && *at != '/')) {
        return !spelling_is(item->word, "za* zt0");
    }
    if (letter == 'x' || letter == 'w') {
        set_general(item, number);
    } else if (letter == 'p') {
        set_register(item, ARGUMENT_PREDICATE, REGISTER_MASK + number % PREDICATES, sve_bytes);
    } else if (letter == 'z') {
        set_register(item, ARGUMENT_SVE, REGISTER_VECTOR + number, sve_bytes);
    } else if (letter == 'v' || letter == 'q') {
        set_register(item, ARGUMENT_SIMD, REGISTER_VECTOR + number, 16);
    } else if (size_of_letter(letter)) {
        item->element_bytes = size_of_letter(letter);
        set_register(item, ARGUMENT_SIMD, REGISTER_VECTOR + number, item->element_bytes);
    }
    return read_shape(at, end, item);
}

static bool take_plain(const char **at, uint16_t sve_bytes, argument *item)
{
    *item = (argument){.kind = ARGUMENT_NUMBER, .id = REGISTER_NONE, .count = 1};
    if (take(at, '#')) {
        return take_number(at, item);
    }
    item->kind = ARGUMENT_WORD;
    item->word = take_word(at);
    if (item->word.length == 0 || !read_register(item, sve_bytes)) {
        return false;
    }
    if (item->kind == ARGUMENT_WORD) {
        take_word(at); /* the `vl` of `mul vl` */
        return !take(at, '#') || take_number(at, item);
    }
    return true;
}

/* The registers of a list follow one another, and v0 follows v31. */
static bool take_list(const char **at, uint16_t sve_bytes, argument *item)
{
    if (!take_plain(at, sve_bytes, item) ||
        (item->kind != ARGUMENT_SIMD && item->kind != ARGUMENT_SVE)) {
        return false;
    }
    while (!take(at, '}')) {
        bool is_range = take(at, '-');
        argument next;
        if ((!is_range && !take(at, ',')) || !take_plain(at, sve_bytes, &next) ||
            next.kind != item->kind) {
            return false;
        }
        unsigned count = (unsigned)(next.id - item->id) % VECTOR_REGISTERS + 1;
        if (count > MOST_LISTED || (!is_range && count != item->count + 1U)) {
            return false;
        }
        item->count = (uint8_t)count;
    }
    return true;
}

static bool take_argument(const char **at, uint16_t sve_bytes, argument *item)
{
    if (!(take(at, '{') ? take_list(at, sve_bytes, item) : take_plain(at, sve_bytes, item))) {
        return false;
    }
    if (!take(at, '[')) {
        return true;
    }
    item->is_lane = true;
    item->bytes = item->kind == ARGUMENT_SVE ? item->element_bytes : item->bytes;
    take_digits(at);
    return take(at, ']');
}

static bool take_arguments(const char **at, statement *line)
{
    unsigned open = 0;
    do {
        if (take(at, '[')) {
            line->address_start = line->count;
            open++;
        }
        if (line->count == MOST_ARGUMENTS ||
            !take_argument(at, line->sve_bytes, &line->arguments[line->count++])) {
            return false;
        }
        if (open == 1 && take(at, ']')) {
            line->address_end = line->count;
            open--;
        }
        line->is_pre_indexed |= take(at, '!');
    } while (take(at, ','));
    return open == 0 && **at == '\0';
}

bool statement_parse(const char *text, uint32_t sve_bits, statement *parsed)
{
    if (!text) {
        return false;
    }
    bool is_length = sve_bits >= 128 && sve_bits <= MOST_SVE_BITS;
    *parsed = (statement){.sve_bytes = (uint16_t)(is_length ? sve_bits / 8 : 16)};
    for (size_t i = 0; i < sizeof parsed->arguments / sizeof(argument); i++) {
        parsed->arguments[i].id = REGISTER_NONE;
    }
    parsed->name = take_word(&text);
    text += strspn(text, " \t");
    return parsed->name.length > 0 && (*text == '\0' || take_arguments(&text, parsed));
}
