#include "unit/check.h"

#include <unistd.h>

#include "base/shell.h"
#include "machine/launcher.h"

#define IN_SBATCH "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=64 "
#define IN_STEP IN_SBATCH "SLURM_STEP_ID=2 "

static job_place place_of(const char *environment)
{
    text_list variables = {0};
    assert_true(shell_split(environment, &variables));
    job_place place = launcher_find_place(variables.items, getpid());
    text_list_free(&variables);
    return place;
}

static void finds_the_innermost_launcher(void **state)
{
    (void)state;
    static const struct {
        const char *environment;
        const char *launcher;
        int64_t rank, ranks, local_ranks;
    } cases[] = {
        {"HOME=/", "", UNKNOWN, UNKNOWN, UNKNOWN},
        {IN_SBATCH, "", UNKNOWN, UNKNOWN, UNKNOWN},
        {IN_SBATCH "SLURM_STEP_ID=4294967290", "", UNKNOWN, UNKNOWN, UNKNOWN},
        {"OMPI_COMM_WORLD_RANK=x", "", UNKNOWN, UNKNOWN, UNKNOWN},
        {IN_STEP "SLURM_STEP_NUM_TASKS=8 SLURM_GTIDS=0,2,4 PMI_RANK=0", "Slurm", 0, 8, 3},
        {IN_STEP "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_SIZE=2",
         "Open MPI", 5, 6, 2},
        {IN_STEP "PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=2", "MPICH", 3, 4, 2},
        {IN_STEP "PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=2 I_MPI_HYDRA_UUID=a", "Intel MPI", 3, 4,
         2},
        {"PALS_RANKID=7 PALS_APID=b PALS_LOCAL_SIZE=4 PMIX_RANK=7", "PALS", 7, UNKNOWN, 4},
        {IN_STEP "FLUX_JOB_ID=f1 FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 PMI_RANK=1", "Flux", 1, 2,
         UNKNOWN},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        job_place place = place_of(cases[i].environment);
        assert_string_equal(place.launcher, cases[i].launcher);
        assert_int_equal(place.rank, cases[i].rank);
        assert_int_equal(place.ranks, cases[i].ranks);
        assert_int_equal(place.local_ranks, cases[i].local_ranks);
    }
}

static void the_token_is_the_steps(void **state)
{
    (void)state;
    uint64_t job = place_of(IN_STEP).job;
    assert_true(place_of("SLURM_PROCID=5 " IN_STEP).job == job);
    assert_true(place_of("SLURM_STEP_ID=3 " IN_STEP).job != job);
    assert_true(place_of("SLURM_RESTART_COUNT=1 " IN_STEP).job != job);
}

static void knows_programs_and_libraries_by_name(void **state)
{
    (void)state;
    assert_int_equal(launcher_role_of("/usr/bin/mpiexec.hydra"), PROGRAM_LAUNCHER);
    assert_int_equal(launcher_role_of("srun"), PROGRAM_REMOTE_LAUNCHER);
    assert_int_equal(launcher_role_of("/bin/hydra_pmi_proxy"), PROGRAM_WRAPPER);
    assert_int_equal(launcher_role_of("/bin/sh/shallow_water"), PROGRAM_ORDINARY);
    assert_true(launcher_is_mpi_library("/lib/libmpich.so.12"));
    assert_true(launcher_is_mpi_library("/lib/libmpi_cray.so"));
    assert_false(launcher_is_mpi_library("/lib/libmpir.so.23"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_innermost_launcher),
        cmocka_unit_test(the_token_is_the_steps),
        cmocka_unit_test(knows_programs_and_libraries_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
