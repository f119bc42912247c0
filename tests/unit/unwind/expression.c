#include "unwind/expression.h"

#include <dwarf.h>

#include "unit/check.h"

enum { STACK = 0x1000 };

static bool read_stack(void *context, process_address address, uint64_t *word)
{
    (void)context;
    *word = 0x1122334455667788;
    return address == STACK;
}

static unwind_outcome evaluate(isa_kind isa, const uint8_t *code, size_t size, uint64_t *result)
{
    unwind_frame frame = {.pc = 0x40100b, .known = 1 << 7, .vector_granules = 4};
    frame.values[7] = STACK;
    expression_inputs inputs = {isa, &frame, &(unwind_memory){read_stack, NULL}, NULL};
    return expression_evaluate(bytes_reader(code, size), &inputs, result);
}

static uint64_t value_of(isa_kind isa, const uint8_t *code, size_t size)
{
    uint64_t result = 0;
    assert_int_equal(evaluate(isa, code, size, &result), UNWIND_STEPPED);
    return result;
}

#define CODE(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define GIVES(expected, ...) assert_int_equal(value_of(ISA_X86_64, CODE(__VA_ARGS__)), expected)
#define FAILS(outcome, ...)                                                                        \
    assert_int_equal(evaluate(ISA_X86_64, CODE(__VA_ARGS__), &(uint64_t){0}), outcome)

static void computes(void **state)
{
    (void)state;
    GIVES(-2, DW_OP_const1s, 0xfe);
    GIVES(0xfffe, DW_OP_const2u, 0xfe, 0xff);
    GIVES(3, DW_OP_lit7, DW_OP_lit4, DW_OP_minus);
    GIVES(-3, DW_OP_lit7, DW_OP_neg, DW_OP_lit2, DW_OP_div);
    GIVES(1, DW_OP_lit7, DW_OP_lit2, DW_OP_mod);
    GIVES(-2, DW_OP_consts, 0x78, DW_OP_lit2, DW_OP_shra);
    GIVES(0, DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl);
    GIVES(1, DW_OP_lit0, DW_OP_not, DW_OP_lit0, DW_OP_lt);
    GIVES(8, DW_OP_consts, 0x78, DW_OP_abs);
    GIVES(INT64_MIN, DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_consts, 0x7f, DW_OP_div);
}

static void shuffles_and_branches(void **state)
{
    (void)state;
    GIVES(2, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot);
    GIVES(3, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, 2);
    GIVES(1, DW_OP_lit1, DW_OP_lit2, DW_OP_swap);
    GIVES(1, DW_OP_lit1, DW_OP_lit2, DW_OP_over);
    GIVES(5, DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit6);
    GIVES(6, DW_OP_lit5, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit6);
}

static void reads_the_frame(void **state)
{
    (void)state;
    GIVES(0x7788, DW_OP_breg7, 0, DW_OP_deref_size, 2);
    /* The PLT's, in a stub that has pushed its number. */
    GIVES(STACK + 16, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11,
          DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
    assert_int_equal(value_of(ISA_AARCH64, CODE(DW_OP_bregx, 46, 0, DW_OP_lit8, DW_OP_mul)), 32);
}

static void says_why_it_fails(void **state)
{
    (void)state;
    FAILS(UNWIND_NO_REGISTER, DW_OP_breg6, 0, DW_OP_deref);
    FAILS(UNWIND_NO_MEMORY, DW_OP_breg7, 8, DW_OP_deref);
    FAILS(UNWIND_BAD_RULE, DW_OP_lit1, DW_OP_plus);
    FAILS(UNWIND_BAD_RULE, DW_OP_lit1, DW_OP_lit0, DW_OP_div);
    FAILS(UNWIND_BAD_RULE, DW_OP_const4u, 1);
    FAILS(UNWIND_BAD_RULE, DW_OP_skip, 0xfd, 0xff);
    FAILS(UNWIND_BAD_RULE, DW_OP_skip, 0xf0, 0xff);
    FAILS(UNWIND_BAD_RULE, DW_OP_lit1, DW_OP_skip, 0xfc, 0xff);
    FAILS(UNWIND_BAD_RULE, DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa);
}

static void survives_random_code(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t results = 0;
    for (size_t round = 0; round < 200000; round++) {
        uint8_t code[12] = {DW_OP_breg7, 0, DW_OP_lit3, DW_OP_dup};
        for (size_t i = 4; i < sizeof code; i++) {
            code[i] = (uint8_t)random_below(&seed, round % 2 ? 256 : DW_OP_lit8);
        }
        results += evaluate(ISA_X86_64, code, sizeof code, &(uint64_t){0}) == UNWIND_STEPPED;
    }
    assert_in_range(results, 1000, 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes),
        cmocka_unit_test(shuffles_and_branches),
        cmocka_unit_test(reads_the_frame),
        cmocka_unit_test(says_why_it_fails),
        cmocka_unit_test(survives_random_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
