#include "unit/check.h"

#include "base/memory.h"
#include "base/text.h"
#include "machine/cpu.h"

#define AVX2 ",avx,fma,avx2"
#define AVX512 AVX2 ",avx512f"

static void knows_cpus_by_their_numbers(void **state)
{
    (void)state;
    static const struct {
        const char *identity;
        uint32_t sve_bits;
        const char *name;
        uint32_t vector_bits;
        bool is_stand_in;
    } cases[] = {
        {"x86_64,AuthenticAMD,23,49" AVX2, 0, "znver2", 256, false},
        {"x86_64,AuthenticAMD,25,1" AVX2, 0, "znver3", 256, false},
        {"x86_64,AuthenticAMD,25,17" AVX512, 0, "znver4", 512, false},
        {"x86_64,AuthenticAMD,25,17" AVX2, 0, "znver4", 256, false},
        {"x86_64,GenuineIntel,6,85" AVX512, 0, "skylake-avx512", 512, false},
        {"x86_64,GenuineIntel,6,85" AVX512 ",avx512vnni,later", 0, "cascadelake", 512, false},
        {"x86_64,GenuineIntel,6,143" AVX512, 0, "sapphirerapids", 512, false},
        {"x86_64,GenuineIntel,6,60" AVX512, 0, "icelake-server", 512, true},
        {"x86_64,AuthenticAMD,99,1" AVX512, 0, "znver4", 512, true},
        {"x86_64,  Shanghai  ,7,59" AVX2, 0, "skylake", 256, true},
        {"x86_64,GenuineIntel,15,6", 0, "x86-64", 128, true},
        {"x86_64,0x41,0,3340", 0, "x86-64", 128, true},
        {"aarch64,0x41,0,3340", 0, "neoverse-n1", 128, false},
        {"aarch64,0x41,0,3392,sve", 256, "neoverse-v1", 256, false},
        {"aarch64,0x41,0,3392", 0, "neoverse-v1", 128, false},
        {"aarch64,0x46,0,1,sve", 256, "a64fx", 256, false},
        {"aarch64,0x46,0,1,sve", 0, "a64fx", 512, false},
        {"aarch64,0x00,0,81,sve,sve2", 512, "neoverse-v2", 512, true},
        {"aarch64,0x99,0,1,sve", 77777, "neoverse-v2", 128, true},
        {NULL, 0, NULL, 0, false},
        {"", 0, NULL, 0, false},
        {",,,,", 0, NULL, 0, false},
        {"x86_64,GenuineIntel,6", 0, NULL, 0, false},
        {"x86_64,GenuineIntel,six,85", 0, NULL, 0, false},
        {"riscv64,0,0,0", 0, NULL, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cpu_kind kind = cpu_from_identity(cases[i].identity, cases[i].sve_bits);
        if (!text_equal(kind.name, cases[i].name) || kind.vector_bits != cases[i].vector_bits ||
            kind.is_stand_in != cases[i].is_stand_in) {
            fail_msg("case %zu gives %s, %u bits", i, kind.name ? kind.name : "nothing",
                     kind.vector_bits);
        }
    }
}

static void knows_the_names_that_users_give(void **state)
{
    (void)state;
    assert_string_equal(cpu_from_name("SapphireRapids").name, "sapphirerapids");
    assert_string_equal(cpu_from_name("Grace").name, "neoverse-v2");
    assert_true(cpu_from_name("a64fx").has_sve);
    assert_false(cpu_from_name("x86-64-v2").has_fma);
    assert_int_equal(cpu_from_name("x86-64-v3").vector_bits, 256);
    assert_int_equal(cpu_from_name("X86-64-V4").vector_bits, 512);
    cpu_kind unlisted = cpu_from_name("falkor");
    assert_string_equal(unlisted.name, "falkor");
    assert_int_equal(unlisted.isa, ISA_OTHER);
}

static void agrees_with_the_compiler_on_this_cpu(void **state)
{
    (void)state;
    cpu_kind kind = cpu_from_name("Native");
    assert_non_null(kind.name);
#ifdef __x86_64__
    assert_int_equal(kind.isa, ISA_X86_64);
    assert_int_equal(kind.has_fma, !!__builtin_cpu_supports("fma"));
    assert_int_equal(kind.vector_bits >= 256, !!__builtin_cpu_supports("avx"));
    assert_int_equal(kind.vector_bits == 512, !!__builtin_cpu_supports("avx512f"));
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knows_cpus_by_their_numbers),
        cmocka_unit_test(knows_the_names_that_users_give),
        cmocka_unit_test(agrees_with_the_compiler_on_this_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
