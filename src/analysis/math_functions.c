#include "analysis/math_functions.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const char *const NAMES[] = {
    "pow",    "powi",    "exp",  "exp2",   "exp10", "expm1", "log",  "log2",      "log10",
    "log1p",  "sin",     "cos",  "sincos", "tan",   "asin",  "acos", "atan",      "atan2",
    "sinh",   "cosh",    "tanh", "asinh",  "acosh", "atanh", "erf",  "erfc",      "tgamma",
    "lgamma", "cbrt",    "sqrt", "hypot",  "fmod",  "floor", "ceil", "trunc",     "round",
    "lround", "llround", "rint", "lrint",  "fmin",  "fmax",  "fma",  "nearbyint", "remainder",
    "ldexp",  "frexp",   "modf", "j0",     "j1",    "jn",    "y0",   "y1",        "yn",
    "cexp",   "clog",    "cpow", "csqrt",  "cabs",  "carg",  "csin", "ccos"};

/* The precision, and the mark of a variant. */
static bool is_ending(const char *rest)
{
    static const char *const ENDINGS[] = {"",     "f",       "l",        "f32", "f64",
                                          "f32x", "_finite", "f_finite", "df2", "sf2"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        if (text_equal(rest, ENDINGS[i])) {
            return true;
        }
    }
    return false;
}

const char *math_function_name(const char *symbol)
{
    if (!symbol) {
        return NULL;
    }
    symbol += text_starts_with(symbol, "__") ? 2 : 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_starts_with(symbol, NAMES[i]) && is_ending(symbol + strlen(NAMES[i]))) {
            return NAMES[i];
        }
    }
    return NULL;
}

bool math_function_is_vector(const char *symbol)
{
    static const char *const PREFIXES[] = {"_ZGV", "__svml_", "amd_vr", "armpl_v", "armpl_sv"};
    for (size_t i = 0; symbol && i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(symbol, PREFIXES[i])) {
            return true;
        }
    }
    return false;
}
