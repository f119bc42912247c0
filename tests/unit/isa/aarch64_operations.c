#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "isa/aarch64/aarch64.h"
#include "unit/check.h"

enum { ADDRESS = 0x1010, SVE_BITS = 256 };

/* An answer gives the kind, the properties, lanes x bytes, <reads, >writes, the formulas, the
 * access and the write-back. `m` is the memory. */
static const struct {
    uint32_t word;
    const char *text;
    const char *answer;
} CASES[] = {
    {0xaa0103e0, "mov x0, x1", "move 1x8 <x1 >x0 x0=x1"},
    {0x12800080, "mov w0, #-5", "move 1x4 < >x0 x0=-5"},
    {0xaa1f03e0, "mov x0, xzr", "move 1x8 < >x0 x0=0"},
    {0x910003fd, "mov x29, sp", "move 1x8 <sp >x29 x29=sp"},
    {0xf2a00060, "movk x0, #3, lsl #16", "move 1x8 <x0 >x0"},
    {0x91400420, "add x0, x1, #1, lsl #12", "add 1x8 <x1 >x0 x0=x1+4096"},
    {0xcb22cc20, "sub x0, x1, w2, sxtw #3", "add 1x8 <x1,x2 >x0 x0=x1+x2*-8"},
    {0xf1001000, "subs x0, x0, #4", "add 1x8 <x0 >x0,flags x0=x0-4"},
    {0x8b420420, "add x0, x1, x2, lsr #1", "add 1x8 <x1,x2 >x0"},
    {0xcb010be0, "neg x0, x1, lsl #2", "add 1x8 <x1 >x0 x0=x1*-4"},
    {0xaa2103e0, "mvn x0, x1", "logic 1x8 <x1 >x0 x0=x1*-1-1"},
    {0xd37df020, "lsl x0, x1, #3", "other 1x8 <x1 >x0 x0=x1*8"},
    {0x9ac22020, "lsl x0, x1, x2", "other 1x8 <x1,x2 >x0"},
    {0x937e7c20, "sbfiz x0, x1, #2, #32", "other 1x8 <x1 >x0 x0=x1*4"},
    {0x93407c20, "sxtw x0, w1", "move 1x8 <x1 >x0 x0=x1"},
    {0x92407c20, "and x0, x1, #0xffffffff", "logic 1x8 <x1 >x0 x0=x1"},
    {0x927ef420, "and x0, x1, #0xfffffffffffffffc", "logic 1x8 <x1 >x0"},
    {0xb27c0020, "orr x0, x1, #0x10", "logic 1x8 <x1 >x0 x0=x1+16"},
    {0xb2410020, "orr x0, x1, #0x8000000000000000", "logic 1x8 <x1 >x0"},
    {0x9b027c20, "mul x0, x1, x2", "multiply 1x8 <x1,x2 >x0 x0=x1*x2*1"},
    {0x9b028c20, "msub x0, x1, x2, x3", "multiply-add 1x8 addend=x3 <x1,x2,x3 >x0 x0=x3+x1*x2*-1"},
    {0x9b220c20, "smaddl x0, w1, w2, x3", "multiply-add 1x8 addend=x3 <x1,x2,x3 >x0 x0=x3+x1*x2*1"},
    {0x9ac20820, "udiv x0, x1, x2", "divide 1x8 divisor=x2 <x1,x2 >x0"},
    {0xd0000000, "adrp x0, #8192", "move 1x8 < >x0 x0=12288"},
    {0x10ffffc0, "adr x0, #-8", "move 1x8 < >x0 x0=4104"},
    {0x04e0e3e0, "cntd x0", "move 1x8 < >x0 x0=4"},
    {0x04a0e120, "cntw x0, vl16", "move 1x8 < >x0 x0=0"},
    {0x0460e3c0, "cnth x0, mul3", "move 1x8 < >x0 x0=15"},
    {0x04f1e3e0, "incd x0, all, mul #2", "add 1x8 <x0 >x0 x0=x0+8"},
    {0x04b0e7e0, "decw x0", "add 1x8 <x0 >x0 x0=x0-8"},
    {0x043f57df, "addvl sp, sp, #-2", "add 1x8 <sp >sp sp=sp-64"},
    {0x04615060, "addpl x0, x1, #3", "add 1x8 <x1 >x0 x0=x1+12"},
    {0x04bf5060, "rdvl x0, #3", "move 1x8 < >x0 x0=96"},
    {0xf100101f, "cmp x0, #4", "compare 1x8 <x0 >flags"},
    {0xfa411004, "ccmp x0, x1, #4, ne", "compare 1x8 <x0,x1,flags >flags"},
    {0x9a82b020, "csel x0, x1, x2, lt", "logic 1x8 <x1,x2,flags >x0"},
    {0x54ffff81, "b.ne #-16", "branch 0x0 <flags >"},
    {0x35ffff83, "cbnz w3, #-16", "branch 0x0 <x3 >"},
    {0x94000010, "bl #64", "call 0x0 < >x0,v0,x1,v1"},
    {0xf9802000, "prfm pldl1keep, [x0, #64]", "nothing 0x0 < >"},
    {0xd5033bbf, "dmb ish", "system 0x0 < >"},
    {0xf8408420, "ldr x0, [x1], #8", "move 1x8 <m >x0 x0=m load8[x1] then x1=x1+8"},
    {0x78e27820, "ldrsh w0, [x1, x2, lsl #1]", "move 1x2 <m >x0 x0=m load2[x1+x2*2]"},
    {0xb8a2c820, "ldrsw x0, [x1, w2, sxtw]", "move 1x4 <m >x0 x0=m load4[x1+x2*1]"},
    {0x5c000080, "ldr d0, #16", "move vector 1x8 <m >v0 v0=m load8[4128]"},
    {0x3c9f0041, "stur q1, [x2, #-16]", "move vector packed 0x0 <v1 >m m=v1 store16[x2-16]"},
    {0x38001c1f, "strb wzr, [x0, #1]!", "move 1x1 < >m m=0 store1[x0+1] then x0=x0+1"},
    {0x6d410400, "ldp d0, d1, [x0, #16]", "move vector 1x8 <m >v0,v1 v0=m v1=m2 load16[x0+16]"},
    {0xa9be7bfd, "stp x29, x30, [sp, #-32]!",
     "move 1x8 <x29,x30 >m m=x29 m2=x30 store16[sp-32] then sp=sp-32"},
    {0x69400440, "ldpsw x0, x1, [x2]", "move 1x4 <m >x0,x1 x0=m x1=m2 load8[x2]"},
    {0x4cdf4c1f, "ld3 { v31.2d, v0.2d, v1.2d }, [x0], #48",
     "move vector packed 2x8 <m >v31,v0,v1 load48[x0] then x0=x0+48"},
    {0x4dc2c800, "ld1r { v0.4s }, [x0], x2",
     "move vector packed 4x4 <m >v0 v0=m load4[x0] then x0=x0+x2*1"},
    {0x4d408400, "ld1 { v0.d }[1], [x0]", "move vector 1x8 <v0,m >v0 load8[x0]"},
    {0x4d209000, "st2 { v0.s, v1.s }[3], [x0]", "move vector 1x4 <v0,v1 >m store8[x0]"},
    {0xa5e14400, "ld1d { z0.d }, p1/z, [x0, x1, lsl #3]",
     "move vector packed 4x8 <p1,m >v0 v0=m load32[x0+x1*8]"},
    {0xa48ea000, "ld1sw { z0.d }, p0/z, [x0, #-2, mul vl]",
     "move vector packed 4x4 <p0,m >v0 v0=m load16[x0-32]"},
    {0xe5d1e000, "st3d { z0.d - z2.d }, p0, [x0, #3, mul vl]",
     "move vector packed 4x8 <v0,v1,v2,p0 >m store96[x0+96]"},
    {0x85c1e000, "ld1rd { z0.d }, p0/z, [x0, #8]",
     "move vector packed 4x8 <p0,m >v0 v0=m load8[x0+8]"},
    {0xa5002000, "ld1rqw { z0.s }, p0/z, [x0]", "move vector packed 8x4 <p0,m >v0 v0=m load16[x0]"},
    {0x85614000, "ld1w { z0.s }, p0/z, [x0, z1.s, sxtw #2]",
     "move vector packed 8x4 <p0,m >v0 gather load32[x0+v1*4]"},
    {0xe541a020, "st1w { z0.d }, p0, [z1.d, #4]",
     "move vector packed 4x4 <v0,p0 >m gather store16[v1+4]"},
    {0x85800fe1, "ldr p1, [sp, #3, mul vl]", "move vector 0x0 <m >p1 p1=m load4[sp+12]"},
    {0xe58047e8, "str z8, [sp, #1, mul vl]", "move vector packed 0x0 <v8 >m m=v8 store32[sp+32]"},
    {0xb8e00041, "ldaddal w0, w1, [x2]", "add atomic 1x4 <x0,m >x1,m load4 store4[x2]"},
    {0x3820005f, "staddb w0, [x2]", "add atomic 1x1 <x0,m >m load1 store1[x2]"},
    {0x48207c82, "casp x0, x1, x2, x3, [x4]",
     "move atomic 1x8 <x0,x1,x2,x3,m >x0,x1,m load16 store16[x4]"},
    {0xc800fc41, "stlxr w0, x1, [x2]", "move atomic 1x8 <x1 >x0,m m=x1 store8[x2]"},
    {0x1e622820, "fadd d0, d1, d2", "add float vector 1x8 flops=1 <v1,v2 >v0"},
    {0x1f020c20, "fmadd s0, s1, s2, s3",
     "multiply-add float vector 1x4 flops=2 addend=v3 <v1,v2,v3 >v0"},
    {0x4fa21020, "fmla v0.4s, v1.4s, v2.s[1]",
     "multiply-add float vector packed 4x4 flops=8 addend=v0 <v0,v1,v2 >v0"},
    {0x5fc29820, "fmul d0, d1, v2.d[1]", "multiply float vector 1x8 flops=1 <v1,v2 >v0"},
    {0x0e22c420, "fmaxnm v0.2s, v1.2s, v2.2s",
     "min-max float vector packed 2x4 flops=2 <v1,v2 >v0"},
    {0x7e70d820, "faddp d0, v1.2d", "add float vector 1x8 flops=1 <v1 >v0"},
    {0x6ec2cc20, "fcmla v0.2d, v1.2d, v2.2d, #90",
     "multiply-add float vector packed 2x8 flops=4 addend=v0 <v0,v1,v2 >v0"},
    {0x65e28020, "fmad z0.d, p0/m, z1.d, z2.d",
     "multiply-add float vector packed 4x8 flops=8 addend=v2 <v0,p0,v1,v2 >v0"},
    {0x658c8020, "fdivr z0.s, p0/m, z0.s, z1.s",
     "divide float vector packed 8x4 flops=8 divisor=v0 <v0,p0,v1 >v0"},
    {0x65cda020, "fsqrt z0.d, p0/m, z1.d", "root float vector packed 4x8 flops=4 <v0,p0,v1 >v0"},
    {0x65d82020, "fadda d0, p0, d0, z1.d",
     "add float vector packed ordered 4x8 flops=4 <p0,v0,v1 >v0"},
    {0x65802020, "faddv s0, p0, z1.s", "add float vector packed 8x4 flops=7 <p0,v1 >v0"},
    {0x6ee0f820, "fneg v0.2d, v1.2d", "logic float vector packed 2x8 <v1 >v0"},
    {0x1e602018, "fcmpe d0, #0.0", "compare float vector 1x8 <v0 >flags"},
    {0x65c14011, "fcmgt p1.d, p0/z, z0.d, z1.d", "compare float vector packed 4x8 <p0,v0,v1 >p1"},
    {0x25a21c20, "whilelo p0.s, x1, x2", "compare vector packed 8x4 <x1,x2 >p0,flags"},
    {0x1e22c020, "fcvt d0, s1", "convert float vector precision 1x8 <v1 >v0"},
    {0x4e616820, "fcvtn2 v0.4s, v1.2d", "convert float vector packed precision 2x8 <v0,v1 >v0"},
    {0x4e617820, "fcvtl2 v0.2d, v1.4s", "convert float vector packed precision 2x8 <v1 >v0"},
    {0x9e220020, "scvtf s0, x1", "convert float vector 1x8 <x1 >v0"},
    {0x4ea28020, "smlal2 v0.2d, v1.4s, v2.4s",
     "multiply-add vector packed 2x8 addend=v0 <v0,v1,v2 >v0"},
    {0x25a0c020, "add z0.s, z0.s, #1", "add vector packed 8x4 <v0 >v0 v0=v0+1"},
    {0x4ea11c20, "mov v0.16b, v1.16b", "move vector packed 0x0 <v1 >v0 v0=v1"},
    {0x0420bc20, "movprfx z0, z1", "move vector packed 0x0 <v1 >v0 v0=v1"},
    {0x9e660020, "fmov x0, d1", "move vector 1x8 <v1 >x0 x0=v1"},
    {0x1e6e1000, "fmov d0, #1.00000000", "move vector 1x8 < >v0"},
    {0x6f00e400, "movi v0.2d, #0000000000000000", "move vector packed 0x0 < >v0 v0=0"},
    {0x6e211c20, "eor v0.16b, v1.16b, v1.16b", "logic vector packed 0x0 < >v0"},
    {0x2ea21c20, "bit v0.8b, v1.8b, v2.8b", "logic vector 0x0 <v0,v1,v2 >v0"},
    {0x05e0c020, "mov z0.d, p0/m, z1.d", "logic vector packed 4x8 <v0,p0,v1 >v0"},
    {0x4e0c1c20, "mov v0.s[1], w1", "shuffle vector 1x4 <v0,x1 >v0"},
    {0x05282020, "mov z0.d, d1", "shuffle vector packed 4x8 <v1 >v0"},
    {0x4e080c20, "dup v0.2d, x1", "shuffle vector packed 2x8 <x1 >v0"},
};

static const char *const KINDS[OPERATION_KIND_COUNT] = {
    "unknown", "move",    "add",   "multiply", "multiply-add", "divide",
    "root",    "min-max", "other", "logic",    "compare",      "shuffle",
    "convert", "branch",  "call",  "nothing",  "system",
};

static operation decode(uint32_t word, const char *text)
{
    uint8_t code[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16),
                      (uint8_t)(word >> 24)};
    return aarch64_operation(
        &(operation_source){ISA_AARCH64, code, sizeof code, ADDRESS, text, SVE_BITS});
}

static void put_register(char **text, const char *before, register_id id)
{
    static const char *const LAST[] = {"flags", "x87", "m", "m2"};
    assert_in_range(id, 0, REGISTER_COUNT - 1);
    if (id >= REGISTER_FLAGS) {
        text_append(text, "%s%s", before, LAST[id - REGISTER_FLAGS]);
    } else if (id >= REGISTER_MASK) {
        text_append(text, "%sp%d", before, id - REGISTER_MASK);
    } else if (id >= REGISTER_VECTOR) {
        text_append(text, "%sv%d", before, id - REGISTER_VECTOR);
    } else if (id == REGISTER_STACK) {
        text_append(text, "%ssp", before);
    } else if (id != REGISTER_NONE) {
        text_append(text, "%sx%d", before, id);
    }
}

static void put_list(char **text, const char *mark, const register_list *list)
{
    text_append(text, " %s", mark);
    for (size_t i = 0; i < list->count; i++) {
        put_register(text, i ? "," : "", list->items[i]);
    }
}

static void put_sum(char **text, formula sum)
{
    put_register(text, "", sum.base);
    if (sum.index != REGISTER_NONE) {
        put_register(text, sum.base == REGISTER_NONE ? "" : "+", sum.index);
        put_register(text, "*", sum.factor);
        text_append(text, "*%" PRId64, (int64_t)sum.scale);
    }
    if (sum.base == REGISTER_NONE && sum.index == REGISTER_NONE) {
        text_append(text, "%" PRId64, (int64_t)sum.offset);
    } else if (sum.offset != 0) {
        text_append(text, "%+" PRId64, (int64_t)sum.offset);
    }
}

static void put_formula(char **text, const char *before, formula result)
{
    if (result.destination != REGISTER_NONE) {
        put_register(text, before, result.destination);
        text_append(text, "=");
        put_sum(text, result);
    }
}

static void put_access(char **text, const memory_access *access)
{
    text_append(text, "%s", access->is_gather ? " gather" : "");
    if (access->loads) {
        text_append(text, " load%u", access->bytes);
    }
    if (access->stores) {
        text_append(text, " store%u", access->bytes);
    }
    if (access->loads || access->stores) {
        address_form at = access->address;
        text_append(text, "[");
        put_sum(text, (formula){0, at.base, at.index, REGISTER_NONE, at.scale, at.offset});
        text_append(text, "]");
    }
}

static char *describe(operation work)
{
    char *text =
        text_format("%s%s%s%s%s%s%s %ux%u", KINDS[work.kind], work.is_float ? " float" : "",
                    work.is_vector ? " vector" : "", work.is_packed ? " packed" : "",
                    work.is_ordered ? " ordered" : "", work.is_atomic ? " atomic" : "",
                    work.changes_precision ? " precision" : "", work.lanes, work.element_bytes);
    if (work.flops) {
        text_append(&text, " flops=%u", work.flops);
    }
    put_register(&text, " addend=", work.addend);
    put_register(&text, " divisor=", work.divisor);
    put_list(&text, "<", &work.reads);
    put_list(&text, ">", &work.writes);
    for (size_t i = 0; i < work.formula_count; i++) {
        put_formula(&text, " ", work.formulas[i]);
    }
    put_access(&text, &work.access);
    put_formula(&text, " then ", work.writeback);
    return text;
}

static void known_answers(void **state)
{
    (void)state;
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *found = describe(decode(CASES[i].word, CASES[i].text));
        if (!text_equal(found, CASES[i].answer)) {
            print_error("%s\n  found  %s\n  wanted %s\n", CASES[i].text, found, CASES[i].answer);
            wrong++;
        }
        free(found);
    }
    assert_int_equal(wrong, 0);
}

static void large_constants(void **state)
{
    (void)state;
    bit_rule insert = decode(0xf2a00060, "movk x0, #3, lsl #16").bits;
    assert_int_equal(insert.keep, 0xffffffff0000ffff);
    assert_int_equal(insert.set, 0x30000);
    bit_rule shift = decode(0xd344fc20, "lsr x0, x1, #4").bits;
    assert_int_equal(shift.shift, 4);
    assert_int_equal(shift.keep, UINT64_MAX >> 4);
    assert_int_equal(decode(0x9ac22420, "lsr x0, x1, x2").bits.keep, 0);
}

static void bad_text_is_unknown(void **state)
{
    (void)state;
    const char *const texts[] = {
        NULL,
        "",
        " ",
        "<unknown>",
        "add",
        "add x0,",
        "add x0, x1, #",
        "ldr x0, [x1",
        "ldr [x0]",
        "ldr x0",
        "ld1 { v0.2d",
        "ld2 { v0.2d, v7.2d }, [x0]",
        "fadd v0.99d, v1.2d, v2.2d",
        "add x0, x0, x0, x0, x0, x0, x0, x0, x0",
        "fmopa za0.s, p0/m, p0/m, z0.s, z1.s",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *found = describe(decode(CASES[0].word, texts[i]));
        assert_string_equal(found, "unknown 0x0 < >");
        free(found);
    }
}

/* describe() checks each register's number, and the sanitizers do the rest. */
static void damaged_text_stays_in_range(void **state)
{
    (void)state;
    static const char LETTERS[] = "xwvzpqdsb0139 ,.#-[]{}!/*\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 30000; round++) {
        const char *start = CASES[random_below(&seed, COUNT_OF(CASES))].text;
        const char *end = CASES[random_below(&seed, COUNT_OF(CASES))].text;
        end += random_below(&seed, (uint32_t)strlen(end));
        char *text =
            text_format("%.*s%s", 1 + (int)random_below(&seed, 40), start, round % 2 ? end : "");
        size_t at = random_below(&seed, (uint32_t)strlen(text));
        text[at] = LETTERS[random_below(&seed, sizeof LETTERS)];
        operation work = decode(CASES[random_below(&seed, COUNT_OF(CASES))].word, text);
        assert_in_range(work.kind, 0, OPERATION_KIND_COUNT - 1);
        assert_int_equal(work.lanes == 0, work.element_bytes == 0);
        free(describe(work));
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_answers),
        cmocka_unit_test(large_constants),
        cmocka_unit_test(bad_text_is_unknown),
        cmocka_unit_test(damaged_text_stays_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
