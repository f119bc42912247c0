#include "unit/check.h"

#include "profile/mpi_calls.h"

static void every_binding_gives_the_c_name(void **state)
{
    (void)state;
    const char *const symbols[] = {
        "MPI_Comm_split", "PMPI_Comm_split",   "mpi_comm_split_",     "pmpi_comm_split__",
        "MPI_COMM_SPLIT", "ompi_comm_split_f", "mpi_comm_split_f08_", "PMPI_Comm_split_f08ts"};
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; i++) {
        char *name = mpi_call_of_symbol(symbols[i]);
        assert_string_equal(name, "MPI_Comm_split");
        free(name);
    }
    assert_null(mpi_call_of_symbol("ompi_mpi_init"));
    assert_null(mpi_call_of_symbol("MPIR_Wait"));
    assert_null(mpi_call_of_symbol("MPI_Send@plt"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_binding_gives_the_c_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
