#include "binary/names.h"

#include <string.h>

#include "base/text.h"
#include "unit/check.h"

static void check(const char *symbol, bool is_fortran, const char *expected)
{
    char *name = name_of_symbol(symbol, is_fortran);
    assert_string_equal(name, expected);
    free(name);
}

static void c_names_stay(void **state)
{
    (void)state;
    const char *names[] = {"a",          "f",      "i",         "Ss",     "dgemm_",
                           "_Z",         "_Zebra", "_Q",        "_QPa_B", ".plt",
                           "main.run",   "",       "_",         "a_mp_",  "GMP_mp_up_",
                           "__A_MOD_up", "f.0",    "f.partial", "__GI_",  NULL};
    for (const char **name = names; *name; name++) {
        check(*name, false, *name);
    }
}

static void internal_prefixes_go(void **state)
{
    (void)state;
    check("PMPI_Send", false, "MPI_Send");
    check("__GI_memcpy", false, "memcpy");
}

static void cxx_keeps_parameters_only(void **state)
{
    (void)state;
    check("_ZN9LAMMPS_NS9PairLJCut7computeEii", false, "LAMMPS_NS::PairLJCut::compute(int, int)");
    check("_Z3maxIdET_S0_S0_", false, "max<double>(double, double)");
    check("_ZNK4Mesh5titleB5cxx11Ev", false, "Mesh::title() const");
    check("_Z4callIiEvPFdT_E", false, "call<int>(double (*)(int))");
    check("_ZZ4mainENKUldE_clEd", false, "main::{lambda(double)#1}::operator()(double) const");
}

static void long_cxx_symbols_are_demangled(void **state)
{
    (void)state;
    char *symbol = text_format("_Z2000%02000dv", 0);
    memset(symbol + strlen("_Z2000"), 'x', 2000);
    char *expected = text_format("%.2000s()", symbol + strlen("_Z2000"));
    check(symbol, false, expected);
    free(symbol);
    free(expected);
}

static void exploding_cxx_symbols_stay_mangled(void **state)
{
    (void)state;
    char *symbol = text_copy("_Z1f1AIiiE");
    for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++) {
        text_append(&symbol, "S_IS%c_S%c_E", *last, *last);
    }
    check(symbol, false, symbol);
    free(symbol);
}

static void clones_take_the_source_name(void **state)
{
    (void)state;
    const char *clones[] = {"f.constprop.0",   "f.isra.0.cold",    "f.part.3", "f.lto_priv.0",
                            "f.llvm.12345678", "f.specialized.1",  "f.avx2",   "f.cold.1",
                            "f.__uniq.123",    "f.arch_haswell.0", NULL};
    for (const char **clone = clones; *clone; clone++) {
        check(*clone, false, "f");
        assert_true(symbol_split(*clone).is_clone);
    }
    check("_Z4stepPdi.constprop.0.isra.0", false, "step(double*, int)");
    assert_false(symbol_split("inner.0").is_clone);
}

static void fortran_shows_its_scopes(void **state)
{
    (void)state;
    check("__physics_MOD_advance", false, "physics::advance");
    check("__physics_MOD_advance.constprop.0", false, "physics::advance");
    check("__physics.impl_MOD_advance", false, "physics.impl::advance");
    check("physics_mp_advance_", false, "physics::advance");
    check("advance_IP_relax_", false, "advance::relax");
    check("physics_mp_advance_IP_relax_", false, "physics::advance::relax");
    check("_QMphysicsPadvance", false, "physics::advance");
    check("_QMphysicsFadvancePrelax", false, "physics::advance::relax");
    check("_QPlegacy", false, "legacy");
    check("_QFPrelax", false, "relax");
    check("dgemm_", true, "dgemm");
    check("MAIN__", true, "MAIN__");
}

static void regions_are_distinct(void **state)
{
    (void)state;
    check("f._omp_fn.0", false, "f [OpenMP region 0]");
    check("f._omp_fn.12.lto_priv.3", false, "f [OpenMP region 12]");
    check("_Z1fi._omp_fn.1", false, "f(int) [OpenMP region 1]");
    check("__m_MOD_p._omp_fn.2", false, "m::p [OpenMP region 2]");
    check(".omp_outlined.", false, "[OpenMP region 0]");
    check(".omp_outlined..4", false, "[OpenMP region 4]");
    check(".omp_outlined._debug__.2", false, "[OpenMP region 2]");
    check(".omp_task_entry..7", false, "[OpenMP task 7]");
    check(".omp.reduction.reduction_func.3", false, "[OpenMP reduction 3]");
    check("f.omp_outlined", false, "f [OpenMP region 0]");
    check("f.omp_outlined.1", false, "f [OpenMP region 1]");
    check("f.omp_outlined.omp_outlined", false, "f [OpenMP region 0.0]");
    check("f.omp_outlined.1.omp_outlined", false, "f [OpenMP region 1.0]");
    check("_QPlegacy..omp_par.1", false, "legacy [OpenMP region 1]");
    check("f.DIR.OMP.PARALLEL.2.split", false, "f [OpenMP region 2]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_names_stay),
        cmocka_unit_test(internal_prefixes_go),
        cmocka_unit_test(cxx_keeps_parameters_only),
        cmocka_unit_test(long_cxx_symbols_are_demangled),
        cmocka_unit_test(exploding_cxx_symbols_stay_mangled),
        cmocka_unit_test(clones_take_the_source_name),
        cmocka_unit_test(fortran_shows_its_scopes),
        cmocka_unit_test(regions_are_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
