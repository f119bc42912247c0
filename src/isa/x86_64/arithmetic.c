/* Mnemonics are regular enough to classify by stem and suffix, from SSE to AVX-512. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "isa/x86_64/decoder.h"
#include "isa/x86_64/x86_64.h"

/* The first stem that starts the mnemonic, less its `v`, decides. */
typedef struct {
    const char *stem;
    arithmetic_kind kind;
} stem_rule;

static const stem_rule FLOAT_STEMS[] = {
    {"add", ARITHMETIC_ADD},
    {"sub", ARITHMETIC_ADD},
    {"hadd", ARITHMETIC_ADD},
    {"hsub", ARITHMETIC_ADD},
    {"mul", ARITHMETIC_MULTIPLY},
    {"fmulc", ARITHMETIC_MULTIPLY},
    {"fcmulc", ARITHMETIC_MULTIPLY},
    {"fmadd", ARITHMETIC_MULTIPLY_ADD},
    {"fmsub", ARITHMETIC_MULTIPLY_ADD},
    {"fnm", ARITHMETIC_MULTIPLY_ADD},
    {"fcmadd", ARITHMETIC_MULTIPLY_ADD},
    {"4f", ARITHMETIC_MULTIPLY_ADD},
    {"dp", ARITHMETIC_MULTIPLY_ADD},
    {"div", ARITHMETIC_DIVIDE},
    {"sqrt", ARITHMETIC_SQUARE_ROOT},
    {"min", ARITHMETIC_OTHER},
    {"max", ARITHMETIC_OTHER},
    {"rcp", ARITHMETIC_OTHER},
    {"rsqrt", ARITHMETIC_OTHER},
    {"round", ARITHMETIC_OTHER},
    {"rndscale", ARITHMETIC_OTHER},
    {"scalef", ARITHMETIC_OTHER},
    {"getexp", ARITHMETIC_OTHER},
    {"getmant", ARITHMETIC_OTHER},
    {"range", ARITHMETIC_OTHER},
    {"reduce", ARITHMETIC_OTHER},
    {"exp2", ARITHMETIC_OTHER},
    {"frcz", ARITHMETIC_OTHER},
};

static const stem_rule INTEGER_STEMS[] = {
    {"pslldq", ARITHMETIC_NONE},        {"psrldq", ARITHMETIC_NONE},
    {"pmultishift", ARITHMETIC_NONE},   {"padd", ARITHMETIC_ADD},
    {"psub", ARITHMETIC_ADD},           {"phadd", ARITHMETIC_ADD},
    {"phsub", ARITHMETIC_ADD},          {"pmul", ARITHMETIC_MULTIPLY},
    {"pmadd", ARITHMETIC_MULTIPLY_ADD}, {"pdp", ARITHMETIC_MULTIPLY_ADD},
    {"pmin", ARITHMETIC_OTHER},         {"pmax", ARITHMETIC_OTHER},
    {"pabs", ARITHMETIC_OTHER},         {"pavg", ARITHMETIC_OTHER},
    {"psad", ARITHMETIC_OTHER},         {"psign", ARITHMETIC_OTHER},
    {"psll", ARITHMETIC_OTHER},         {"psrl", ARITHMETIC_OTHER},
    {"psra", ARITHMETIC_OTHER},
};

static const stem_rule X87_STEMS[] = {
    {"fadd", ARITHMETIC_ADD},     {"fiadd", ARITHMETIC_ADD},     {"fsub", ARITHMETIC_ADD},
    {"fisub", ARITHMETIC_ADD},    {"fmul", ARITHMETIC_MULTIPLY}, {"fimul", ARITHMETIC_MULTIPLY},
    {"fdiv", ARITHMETIC_DIVIDE},  {"fidiv", ARITHMETIC_DIVIDE},  {"fsqrt", ARITHMETIC_SQUARE_ROOT},
    {"fprem", ARITHMETIC_OTHER},  {"frndint", ARITHMETIC_OTHER}, {"fscale", ARITHMETIC_OTHER},
    {"fsin", ARITHMETIC_OTHER},   {"fcos", ARITHMETIC_OTHER},    {"fptan", ARITHMETIC_OTHER},
    {"fpatan", ARITHMETIC_OTHER}, {"f2xm1", ARITHMETIC_OTHER},   {"fyl2x", ARITHMETIC_OTHER},
};

static arithmetic_kind kind_of(const char *name, const stem_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (name[0] == rules[i].stem[0] && text_starts_with(name, rules[i].stem)) {
            return rules[i].kind;
        }
    }
    return ARITHMETIC_NONE;
}

/* 'p' for packed or 's' for scalar, from a suffix such as `pd` or `ss`; otherwise 0. */
static char float_shape(const char *name)
{
    size_t length = strlen(name);
    if (length > 2 && strchr("ps", name[length - 2]) && strchr("sdh", name[length - 1])) {
        return name[length - 2];
    }
    return 0;
}

/* The width of the destination register; 0 if that is no vector register. */
static uint16_t vector_bits_of(const ZydisDecodedOperand *destination)
{
    if (destination->type != ZYDIS_OPERAND_TYPE_REGISTER) {
        return 0;
    }
    switch (ZydisRegisterGetClass(destination->reg.value)) {
    case ZYDIS_REGCLASS_MMX:
        return 64;
    case ZYDIS_REGCLASS_XMM:
        return 128;
    case ZYDIS_REGCLASS_YMM:
        return 256;
    case ZYDIS_REGCLASS_ZMM:
        return 512;
    default:
        return 0;
    }
}

static bool has_equal_sources(const ZydisDecodedInstruction *raw,
                              const ZydisDecodedOperand *operands)
{
    if (raw->operand_count_visible < 2) {
        return false;
    }
    const ZydisDecodedOperand *pair = &operands[raw->operand_count_visible - 2];
    return pair[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           pair[1].type == ZYDIS_OPERAND_TYPE_REGISTER && pair[0].reg.value == pair[1].reg.value;
}

arithmetic x86_64_arithmetic(const uint8_t *code, size_t size)
{
    ZydisDecodedInstruction raw;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!x86_64_decode(code, size, &raw, operands) || raw.operand_count == 0) {
        return (arithmetic){0};
    }
    const char *name = ZydisMnemonicGetString(raw.mnemonic);
    if (raw.meta.category == ZYDIS_CATEGORY_X87_ALU) {
        arithmetic_kind kind = kind_of(name, X87_STEMS, COUNT_OF(X87_STEMS));
        return (arithmetic){.kind = kind, .is_float = kind != ARITHMETIC_NONE};
    }
    uint16_t bits = vector_bits_of(&operands[0]);
    name += name[0] == 'v';
    /* A register less itself is a way to write zero. */
    if (bits == 0 || (text_starts_with(name, "psub") && has_equal_sources(&raw, operands))) {
        return (arithmetic){0};
    }
    char shape = float_shape(name);
    arithmetic_kind kind =
        shape ? kind_of(name, FLOAT_STEMS, COUNT_OF(FLOAT_STEMS)) : ARITHMETIC_NONE;
    if (kind != ARITHMETIC_NONE) {
        return (arithmetic){.kind = kind,
                            .is_float = true,
                            .vector_bits = shape == 'p' ? bits : 0,
                            .may_end_conversion = bits == 128 && text_equal(name, "subpd")};
    }
    kind = kind_of(name, INTEGER_STEMS, COUNT_OF(INTEGER_STEMS));
    if (kind != ARITHMETIC_NONE) {
        return (arithmetic){.kind = kind, .vector_bits = bits};
    }
    bool interleaves = text_equal(name, "punpckldq") || text_equal(name, "unpcklps");
    return (arithmetic){.may_start_conversion = interleaves && bits == 128};
}
