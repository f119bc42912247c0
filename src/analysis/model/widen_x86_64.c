#include <string.h>

#include "analysis/model/widen.h"
#include "base/memory.h"

typedef enum { HALF_NONE, HALF_SOURCE, HALF_DESTINATION } half_operand;

/* Mnemonics, without their v, that do more than trade a final ss or sd for ps or pd. */
static const struct {
    const char *narrow;
    const char *packed; /* or NULL for the same */
    const char *at_512; /* or NULL for `packed` */
    half_operand half;
} RENAMES[] = {
    {"movss", "movups", NULL, HALF_NONE},
    {"movsd", "movupd", NULL, HALF_NONE},
    {"movd", "movups", NULL, HALF_NONE},
    {"movq", "movups", NULL, HALF_NONE},
    {"movdqa", NULL, "movdqa64", HALF_NONE},
    {"movdqu", NULL, "movdqu64", HALF_NONE},
    {"pand", NULL, "pandq", HALF_NONE},
    {"pandn", NULL, "pandnq", HALF_NONE},
    {"por", NULL, "porq", HALF_NONE},
    {"pxor", NULL, "pxorq", HALF_NONE},
    {"rcpss", "rcpps", "rcp14ps", HALF_NONE},
    {"rcpps", NULL, "rcp14ps", HALF_NONE},
    {"rsqrtss", "rsqrtps", "rsqrt14ps", HALF_NONE},
    {"rsqrtps", NULL, "rsqrt14ps", HALF_NONE},
    {"roundss", "roundps", "rndscaleps", HALF_NONE},
    {"roundps", NULL, "rndscaleps", HALF_NONE},
    {"roundsd", "roundpd", "rndscalepd", HALF_NONE},
    {"roundpd", NULL, "rndscalepd", HALF_NONE},
    {"cvtss2sd", "cvtps2pd", NULL, HALF_SOURCE},
    {"cvtps2pd", NULL, NULL, HALF_SOURCE},
    {"cvtdq2pd", NULL, NULL, HALF_SOURCE},
    {"cvtsd2ss", "cvtpd2ps", NULL, HALF_DESTINATION},
    {"cvtpd2ps", NULL, NULL, HALF_DESTINATION},
    {"cvtpd2dq", NULL, NULL, HALF_DESTINATION},
    {"cvttpd2dq", NULL, NULL, HALF_DESTINATION},
    {"broadcastss", NULL, NULL, HALF_SOURCE},
    {"broadcastsd", NULL, NULL, HALF_SOURCE},
};

static char *packed_mnemonic(const char *narrow, unsigned bits, bool is_vex, half_operand *half)
{
    const char *prefix = is_vex ? "v" : "";
    for (size_t i = 0; i < COUNT_OF(RENAMES); i++) {
        if (text_equal(narrow, RENAMES[i].narrow)) {
            const char *packed = RENAMES[i].packed ? RENAMES[i].packed : narrow;
            *half = RENAMES[i].half;
            return text_format("%s%s", prefix,
                               bits == 512 && RENAMES[i].at_512 ? RENAMES[i].at_512 : packed);
        }
    }
    char *packed = text_format("%s%s", prefix, narrow);
    /* In `pminsd` the s is for signed. */
    if (*narrow != 'p' && (text_ends_with(narrow, "ss") || text_ends_with(narrow, "sd") ||
                           text_ends_with(narrow, "sh"))) {
        packed[strlen(packed) - 2] = 'p';
    }
    return packed;
}

/* 0 for an operand that is no vector register. */
static unsigned register_bits(const char *operand)
{
    if (text_starts_with(operand, "%xmm")) {
        return 128;
    }
    return text_starts_with(operand, "%ymm") ? 256 : text_starts_with(operand, "%zmm") ? 512 : 0;
}

/* False if there is no vector register, or one that is wider already. */
static bool widen_registers(char **operands, size_t count, unsigned bits, half_operand half)
{
    bool has_register = false;
    for (size_t i = 0; i < count; i++) {
        unsigned own_bits = register_bits(operands[i]);
        if (own_bits > bits) {
            return false;
        }
        bool is_half = i + 1 == count ? half == HALF_DESTINATION : half == HALF_SOURCE;
        unsigned wanted = is_half ? bits / 2 : bits;
        if (own_bits) {
            operands[i][1] = "xyz"[wanted / 256];
            has_register = true;
        }
    }
    return has_register;
}

void widen_x86_64(const char *text, unsigned bits, text_list *guesses)
{
    if (bits != 128 && bits != 256 && bits != 512) {
        return;
    }
    text_list words = {0};
    widen_split(text, &words);
    size_t count = words.count - 1;
    bool was_vex = *text == 'v';
    half_operand half = HALF_NONE;
    char *mnemonic = packed_mnemonic(words.items[0] + was_vex, bits, was_vex || bits > 128, &half);
    if (count >= 2 && widen_registers(words.items + 1, count, bits, half)) {
        text_list_take(guesses, widen_join(mnemonic, words.items + 1, count));
        if (was_vex && count > 2 && !text_equal(mnemonic, words.items[0])) {
            /* `vsqrtsd` has a source for the upper lanes, which `vsqrtpd` lacks. */
            char *shorter = widen_join(mnemonic, words.items + 1, count - 2);
            text_append(&shorter, ", %s", words.items[count]);
            text_list_take(guesses, shorter);
        } else if (!was_vex && bits > 128) {
            /* In SSE the destination is a source too. */
            text_list_add(&words, words.items[count]);
            text_list_take(guesses, widen_join(mnemonic, words.items + 1, count + 1));
        }
    }
    free(mnemonic);
    text_list_free(&words);
}
