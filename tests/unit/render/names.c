#include "unit/check.h"

#include <stdlib.h>

#include "render/short_name.h"

static void what_tells_least_goes_first(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t width;
        const char *expected;
    } cases[] = {
        {"NS::Pair::compute(int, int)", 27, "NS::Pair::compute(int, int)"},
        {"NS::Pair::compute(int, int) const", 26, "NS::Pair::compute"},
        {"LAMMPS_NS::PairLJCut::compute(int, int)", 20, "PairLJCut::compute"},
        {"sim::Csr<double, std::less<int> >::mul(int) [OpenMP region 0]", 22,
         "Csr<..>::mul [omp 0]"},
        {"(anonymous namespace)::F::operator()(long)", 14, "F::operator()"},
        {"viscosity_kernel_module::viscosity_kernel", 20, "viscosity_kernel"},
        {"libmpich.so.12.2.2+0x2ff960", 20, "libmpich+0x2ff960"},
        {"  a_very_long_function_name", 14, "  a_ve..n_name"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        char *name = short_name(cases[i].name, cases[i].width);
        assert_string_equal(name, cases[i].expected);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_tells_least_goes_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
