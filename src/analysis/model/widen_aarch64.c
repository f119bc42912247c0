#include <ctype.h>
#include <string.h>

#include "analysis/model/widen.h"
#include "base/memory.h"

enum { NEON_BITS = 128, MOST_OPERANDS = 4 };

/* A whole scalar or NEON register: `d3` or `v3.2s`. */
typedef struct {
    unsigned number;
    char element; /* b, h, s, d or q */
} simd_register;

/* An instruction that works on such registers alone. */
typedef struct {
    const char *mnemonic;
    size_t count;
    simd_register registers[MOST_OPERANDS];
} computation;

static bool read_register(const char *operand, simd_register *read)
{
    if (!*operand || !strchr("vhsdq", *operand) || !isdigit((unsigned char)operand[1])) {
        return false;
    }
    char *rest = NULL;
    read->number = (unsigned)strtoul(operand + 1, &rest, 10);
    read->element = *(*operand == 'v' ? operand + strlen(operand) - 1 : operand);
    return *operand == 'v' ? *rest == '.' && isalpha((unsigned char)read->element) : !*rest;
}

static char *spell_register(simd_register item, bool is_sve)
{
    if (is_sve) {
        return text_format("z%u.%c", item.number, item.element);
    }
    unsigned lanes = item.element == 'd'   ? 2
                     : item.element == 's' ? 4
                     : item.element == 'h' ? 8
                                           : 16;
    return text_format("v%u.%u%c", item.number, lanes, item.element);
}

/* `order` has a digit for each register to name, and a p for an SVE predicate. */
static char *spell(const computation *work, const char *mnemonic, const char *order, bool is_sve)
{
    text_list operands = {0};
    for (; *order; order++) {
        if (*order != 'p') {
            text_list_take(&operands, spell_register(work->registers[*order - '0'], is_sve));
        } else if (is_sve) {
            text_list_add(&operands, "p0/m");
        }
    }
    char *text = widen_join(mnemonic, operands.items, operands.count);
    text_list_free(&operands);
    return text;
}

/* For a form that overwrites one of its sources, which is first copied to the destination. */
static char *after_copy(const computation *work, size_t source, bool is_sve, char *text)
{
    unsigned to = work->registers[0].number;
    unsigned from = work->registers[source].number;
    if (to == from) {
        return text;
    }
    char *both =
        text_format(is_sve ? "movprfx z%u, z%u\n%s" : "mov v%u.16b, v%u.16b\n%s", to, from, text);
    free(text);
    return both;
}

static bool destination_is(const computation *work, size_t source)
{
    return work->registers[0].number == work->registers[source].number;
}

/* All four signs of `fmadd` cost the same. */
static void widen_multiply_add(const computation *work, bool is_sve, text_list *guesses)
{
    if (destination_is(work, 3) || (!destination_is(work, 1) && !destination_is(work, 2))) {
        text_list_take(guesses, after_copy(work, 3, is_sve, spell(work, "fmla", "0p12", is_sve)));
    } else if (is_sve) {
        text_list_take(guesses,
                       spell(work, "fmad", destination_is(work, 1) ? "0p23" : "0p13", true));
    }
}

static void widen_computation(const computation *work, bool is_sve, text_list *guesses)
{
    const char *name = text_equal(work->mnemonic, "fnmul") ? "fmul" : work->mnemonic;
    if (work->count == MOST_OPERANDS) {
        if (text_ends_with(name, "madd") || text_ends_with(name, "msub")) {
            widen_multiply_add(work, is_sve, guesses);
        }
        return;
    }
    text_list_take(guesses, spell(work, name, work->count == 2 ? "01" : "012", is_sve));
    if (!is_sve) {
        return;
    }
    if (work->count == 2) {
        char *text = spell(work, name, destination_is(work, 1) ? "0p0" : "0p1", true);
        text_list_take(guesses, after_copy(work, 1, true, text));
    } else if (text_starts_with(name, "fml")) {
        text_list_take(guesses, spell(work, name, "0p12", true));
    } else if (destination_is(work, 2)) {
        text_list_take(guesses, spell(work, name, "0p01", true));
    } else {
        text_list_take(guesses, after_copy(work, 1, true, spell(work, name, "0p02", true)));
    }
}

/* An offset costs nothing, so any will do. An index stays unscaled in NEON, as compilers have it.
 */
static void widen_transfer(const text_list *words, simd_register data, bool is_sve,
                           text_list *guesses)
{
    bool is_load = words->items[0][0] == 'l';
    text_list address = {0};
    char *inside =
        text_format("_ %.*s", (int)strcspn(words->items[2] + 1, "]"), words->items[2] + 1);
    widen_split(inside, &address);
    const char *base = address.count > 1 ? address.items[1] : "";
    const char *index = address.count > 2 && address.items[2][0] == 'x' ? address.items[2] : NULL;
    bool writes_back = words->count > 3 || text_ends_with(words->items[2], "!");
    char *text = NULL;
    if (is_sve) {
        text = text_format("%s { z%u.d }, %s, [%s", is_load ? "ld1d" : "st1d", data.number,
                           is_load ? "p0/z" : "p0", base);
        text_append(&text, index ? ", %s, lsl #3]" : "%s]", index ? index : "");
        if (writes_back) {
            text_append(&text, "\nadd %s, %s, #16", base, base);
        }
    } else {
        text = text_format("%s q%u, [%s%s%s]%s", is_load ? "ldr" : "str", data.number, base,
                           index ? ", " : "", index ? index : "", writes_back ? ", #16" : "");
    }
    text_list_take(guesses, text);
    free(inside);
    text_list_free(&address);
}

static bool is_single_transfer(const text_list *words)
{
    static const char *const names[] = {"ldr", "ldur", "str", "stur"};
    bool is_named = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        is_named |= text_equal(words->items[0], names[i]);
    }
    return is_named && words->count >= 3 && words->items[2][0] == '[';
}

void widen_aarch64(const char *text, unsigned bits, text_list *guesses)
{
    text_list words = {0};
    widen_split(text, &words);
    computation work = {.mnemonic = words.items[0]};
    while (work.count < MOST_OPERANDS && work.count + 1 < words.count &&
           read_register(words.items[work.count + 1], &work.registers[work.count])) {
        work.count++;
    }
    bool is_sve = bits > NEON_BITS;
    if (bits >= NEON_BITS && work.count == 1 && is_single_transfer(&words)) {
        widen_transfer(&words, work.registers[0], is_sve, guesses);
    } else if (bits >= NEON_BITS && work.count >= 2 && work.count + 1 == words.count) {
        widen_computation(&work, is_sve, guesses);
    }
    text_list_free(&words);
}
