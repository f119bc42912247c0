/* Mask tests for scalar floating point, NEON and SVE. The first rule that matches decides. */
#include "base/memory.h"
#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/decoder.h"

/* LONG is an integer operation whose result or source fills 128 bits whatever the Q bit says. */
typedef enum { INTEGER, LONG, FLOAT } element_kind;

typedef struct {
    uint32_t mask;
    uint32_t value;
    arithmetic_kind kind;
    element_kind elements;
} mask_rule;

static const mask_rule SCALAR_RULES[] = {
    {0xff207c00, 0x1e200800, ARITHMETIC_MULTIPLY, FLOAT},     /* fmul, fnmul */
    {0xff20fc00, 0x1e201800, ARITHMETIC_DIVIDE, FLOAT},       /* fdiv */
    {0xff20ec00, 0x1e202800, ARITHMETIC_ADD, FLOAT},          /* fadd, fsub */
    {0xff20cc00, 0x1e204800, ARITHMETIC_OTHER, FLOAT},        /* fmax, fmin */
    {0xff3ffc00, 0x1e21c000, ARITHMETIC_SQUARE_ROOT, FLOAT},  /* fsqrt */
    {0xff3c7c00, 0x1e244000, ARITHMETIC_OTHER, FLOAT},        /* frint */
    {0xff3e7c00, 0x1e284000, ARITHMETIC_OTHER, FLOAT},        /* frint32, frint64 */
    {0xff000000, 0x1f000000, ARITHMETIC_MULTIPLY_ADD, FLOAT}, /* fmadd... */
};

static const mask_rule NEON_RULES[] = {
    /* Three registers of the same shape. */
    {0x9f20fc00, 0x0e20c400, ARITHMETIC_OTHER, FLOAT},          /* fmaxnm, fminnm */
    {0x9f20fc00, 0x0e20cc00, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fmla, fmls */
    {0x9f20fc00, 0x0e20d400, ARITHMETIC_ADD, FLOAT},            /* fadd, fsub, fabd */
    {0x9fa0fc00, 0x0e20dc00, ARITHMETIC_MULTIPLY, FLOAT},       /* fmul, fmulx */
    {0xbf20fc00, 0x0e20ec00, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fmlal */
    {0xbfa0fc00, 0x2e20fc00, ARITHMETIC_DIVIDE, FLOAT},         /* fdiv */
    {0x9f20f400, 0x0e20f400, ARITHMETIC_OTHER, FLOAT},          /* fmax, fmin, frecps */
    {0x9f20fc00, 0x0e201c00, ARITHMETIC_NONE, INTEGER},         /* and, orr, eor, bsl */
    {0x9f20f400, 0x0e203400, ARITHMETIC_NONE, INTEGER},         /* cmgt, cmge */
    {0x9f20c400, 0x0e200400, ARITHMETIC_ADD, INTEGER},          /* halving, saturating */
    {0x9f20c400, 0x0e204400, ARITHMETIC_OTHER, INTEGER},        /* shl, max, min, abd */
    {0x9f20fc00, 0x0e208400, ARITHMETIC_ADD, INTEGER},          /* add, sub */
    {0x9f20fc00, 0x0e209400, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* mla, mls */
    {0x9f20fc00, 0x0e209c00, ARITHMETIC_MULTIPLY, INTEGER},     /* mul */
    {0x9f20f400, 0x0e20a400, ARITHMETIC_OTHER, INTEGER},        /* maxp, minp */
    {0x9f20fc00, 0x0e20b400, ARITHMETIC_MULTIPLY, INTEGER},     /* sqdmulh */
    {0x9f20fc00, 0x0e20bc00, ARITHMETIC_ADD, INTEGER},          /* addp */
    /* Two registers. */
    {0xbfbffc00, 0x2ea1f800, ARITHMETIC_SQUARE_ROOT, FLOAT}, /* fsqrt */
    {0x9f3fec00, 0x0e218800, ARITHMETIC_OTHER, FLOAT},       /* frint */
    {0x9fbffc00, 0x0ea1d800, ARITHMETIC_OTHER, FLOAT},       /* frecpe, frsqrte */
    {0x9f3fec00, 0x0e21e800, ARITHMETIC_OTHER, FLOAT},       /* frint32, frecpx */
    {0x9f3fbc00, 0x0e202800, ARITHMETIC_ADD, INTEGER},       /* addlp, adalp */
    {0x9f3ffc00, 0x0e20b800, ARITHMETIC_OTHER, INTEGER},     /* abs, neg */
    /* Across lanes. The integer ones are left out: a scalar popcount ends in one. */
    {0x9f3ffc00, 0x0e30d800, ARITHMETIC_ADD, FLOAT},   /* faddp */
    {0x9f3fcc00, 0x0e30c800, ARITHMETIC_OTHER, FLOAT}, /* fmaxv, fminv */
    /* Widening and narrowing. */
    {0x9f20dc00, 0x0e205000, ARITHMETIC_OTHER, LONG},        /* abal, abdl */
    {0x9f208c00, 0x0e200000, ARITHMETIC_ADD, LONG},          /* addl, subw, addhn */
    {0x9f20cc00, 0x0e208000, ARITHMETIC_MULTIPLY_ADD, LONG}, /* mlal, mlsl */
    {0x9f20cc00, 0x0e20c000, ARITHMETIC_MULTIPLY, LONG},     /* mull */
    /* Complex numbers, dot products and matrices. */
    {0xbf20ec00, 0x2e00e400, ARITHMETIC_ADD, FLOAT},            /* fcadd */
    {0xbf20c400, 0x2e00c400, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fcmla, bfdot */
    {0x9f20c400, 0x0e008400, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* sdot, smmla */
    /* By one element. */
    {0x9f00f400, 0x0f009000, ARITHMETIC_MULTIPLY, FLOAT},       /* fmul, fmulx */
    {0xbf00a400, 0x0f000000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fmla, fmlal */
    {0xbf009400, 0x2f001000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fcmla */
    {0xbf00b400, 0x2f008000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fmlal2 */
    {0xbf40f400, 0x0f40f000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* bfdot, bfmlal */
    {0x9f00a400, 0x0f002000, ARITHMETIC_MULTIPLY_ADD, LONG},    /* mlal, mlsl */
    {0x9f00e400, 0x0f00a000, ARITHMETIC_MULTIPLY, LONG},        /* mull */
    {0xbf00a400, 0x0f008000, ARITHMETIC_MULTIPLY, INTEGER},     /* mul, sqdmulh */
    {0x9f000400, 0x0f000000, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* mla, sdot */
    /* By an immediate. */
    {0x9ff80400, 0x0f000400, ARITHMETIC_NONE, INTEGER},  /* movi, fmov */
    {0x9f80c400, 0x0f000400, ARITHMETIC_OTHER, INTEGER}, /* shr, sra */
    {0xbf80fc00, 0x0f005400, ARITHMETIC_OTHER, INTEGER}, /* shl */
};

static const mask_rule SVE_RULES[] = {
    {0xff20f800, 0x65000000, ARITHMETIC_ADD, FLOAT},            /* fadd, fsub */
    {0xff20f800, 0x65000800, ARITHMETIC_MULTIPLY, FLOAT},       /* fmul */
    {0xff20f800, 0x65001800, ARITHMETIC_OTHER, FLOAT},          /* frecps, frsqrts */
    {0xff38fc00, 0x65108000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* ftmad */
    {0xff27e000, 0x65028000, ARITHMETIC_MULTIPLY, FLOAT},       /* predicated fmul */
    {0xff3ee000, 0x650c8000, ARITHMETIC_DIVIDE, FLOAT},         /* fdiv, fdivr */
    {0xff3fe000, 0x65098000, ARITHMETIC_OTHER, FLOAT},          /* fscale */
    {0xff24e000, 0x65008000, ARITHMETIC_ADD, FLOAT},            /* predicated fadd, fsub */
    {0xff24e000, 0x65048000, ARITHMETIC_OTHER, FLOAT},          /* fmax, fmin */
    {0xff200000, 0x65200000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fmla, fmad... */
    {0xff3fe000, 0x650da000, ARITHMETIC_SQUARE_ROOT, FLOAT},    /* fsqrt */
    {0xff3fe000, 0x650ca000, ARITHMETIC_OTHER, FLOAT},          /* frecpx */
    {0xff38e000, 0x6500a000, ARITHMETIC_OTHER, FLOAT},          /* frint */
    {0xff3fe000, 0x65002000, ARITHMETIC_ADD, FLOAT},            /* faddv */
    {0xff3fe000, 0x65182000, ARITHMETIC_ADD, FLOAT},            /* fadda */
    {0xff3ce000, 0x65042000, ARITHMETIC_OTHER, FLOAT},          /* fmaxv, fminv */
    {0xff3efc00, 0x650e3000, ARITHMETIC_OTHER, FLOAT},          /* frecpe, frsqrte */
    {0xff208000, 0x64000000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* fcmla */
    {0xff2ee000, 0x64008000, ARITHMETIC_ADD, FLOAT},            /* fcadd, faddp */
    {0xff3ce000, 0x64148000, ARITHMETIC_OTHER, FLOAT},          /* fmaxp, fminp */
    {0xff20fc00, 0x64202400, ARITHMETIC_OTHER, FLOAT},          /* fclamp */
    {0xff20f400, 0x64202000, ARITHMETIC_MULTIPLY, FLOAT},       /* indexed fmul */
    {0xff200000, 0x64200000, ARITHMETIC_MULTIPLY_ADD, FLOAT},   /* indexed fmla, bfdot */
    {0xff38e000, 0x04000000, ARITHMETIC_ADD, INTEGER},          /* predicated add, sub */
    {0xff38e000, 0x04080000, ARITHMETIC_OTHER, INTEGER},        /* max, min, abd */
    {0xff3ce000, 0x04100000, ARITHMETIC_MULTIPLY, INTEGER},     /* predicated mul */
    {0xff3ce000, 0x04140000, ARITHMETIC_DIVIDE, INTEGER},       /* sdiv, udiv */
    {0xff204000, 0x04004000, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* mla, mad */
    {0xff00e000, 0x04008000, ARITHMETIC_OTHER, INTEGER},        /* asr, lsl, lsr */
    {0xff3ee000, 0x0416a000, ARITHMETIC_OTHER, INTEGER},        /* abs, neg */
    {0xff20e000, 0x04200000, ARITHMETIC_ADD, INTEGER},          /* add, sub */
    {0xff20e000, 0x04206000, ARITHMETIC_MULTIPLY, INTEGER},     /* mul */
    {0xff20f000, 0x0420a000, ARITHMETIC_ADD, INTEGER},          /* adr */
    {0xff38c000, 0x2520c000, ARITHMETIC_ADD, INTEGER},          /* add immediate */
    {0xff38c000, 0x2528c000, ARITHMETIC_OTHER, INTEGER},        /* max, min immediate */
    {0xff38c000, 0x2530c000, ARITHMETIC_MULTIPLY, INTEGER},     /* mul immediate */
    {0xff20f800, 0x4400c800, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* two-way sdot */
    {0xff208000, 0x44000000, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* sdot, mlal */
    {0xff30e000, 0x44108000, ARITHMETIC_ADD, INTEGER},          /* halving, saturating */
    {0xff20c000, 0x44008000, ARITHMETIC_OTHER, INTEGER},        /* rshl, maxp */
    {0xff20c000, 0x4420c000, ARITHMETIC_MULTIPLY, INTEGER},     /* indexed mul */
    {0xff200000, 0x44200000, ARITHMETIC_MULTIPLY_ADD, INTEGER}, /* indexed mla, sdot */
    {0xff20e000, 0x45006000, ARITHMETIC_MULTIPLY, INTEGER},     /* mullb, mullt */
    {0xff208000, 0x45000000, ARITHMETIC_ADD, INTEGER},          /* addlb, subwt */
};

static const mask_rule NO_RULE = {.kind = ARITHMETIC_NONE, .elements = INTEGER};

static const mask_rule *rule_for(uint32_t word, const mask_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (matches(word, rules[i].mask, rules[i].value)) {
            return &rules[i];
        }
    }
    return &NO_RULE;
}

/* Scalar and half-precision forms have the opcodes of the plain vector form. */
static uint32_t plain_neon_form(uint32_t word)
{
    word &= ~(1U << 28);
    if (matches(word, 0x9f60c400, 0x0e400400)) {
        return word | 0x0020c000;
    }
    return matches(word, 0x9f7e0c00, 0x0e780800) ? word & ~0x00180000U : word;
}

static arithmetic neon_arithmetic(uint32_t word)
{
    const mask_rule *rule = rule_for(plain_neon_form(word), NEON_RULES, COUNT_OF(NEON_RULES));
    bool is_scalar = field(word, 28, 28);
    if (rule->kind == ARITHMETIC_NONE || (is_scalar && rule->elements != FLOAT)) {
        return (arithmetic){0};
    }
    arithmetic result = {.kind = rule->kind, .is_float = rule->elements == FLOAT};
    if (!is_scalar) {
        result.vector_bits = field(word, 30, 30) || rule->elements == LONG ? 128 : 64;
    }
    return result;
}

arithmetic aarch64_arithmetic(const uint8_t *code, size_t size)
{
    uint32_t word;
    if (!aarch64_decode(code, size, &word)) {
        return (arithmetic){0};
    }
    if (matches(word, 0x9e000000, 0x0e000000) || matches(word, 0xde000000, 0x5e000000)) {
        return neon_arithmetic(word);
    }
    bool is_sve = field(word, 28, 25) == 2;
    const mask_rule *rule = is_sve ? rule_for(word, SVE_RULES, COUNT_OF(SVE_RULES))
                                   : rule_for(word, SCALAR_RULES, COUNT_OF(SCALAR_RULES));
    if (rule->kind == ARITHMETIC_NONE) {
        return (arithmetic){0};
    }
    return (arithmetic){.kind = rule->kind,
                        .is_float = rule->elements == FLOAT,
                        .is_scalable = is_sve,
                        .vector_bits = is_sve ? 128 : 0};
}
