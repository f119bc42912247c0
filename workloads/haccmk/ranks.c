#include "haccmk/ranks.h"

#include <stdlib.h>

#include "common/message.h"

#ifdef HAVE_MPI
#include <mpi.h>
#endif

/* How many processes the launcher says that it started: 0 if there is none or it does not say. */
static long launched_size(void)
{
    /* Slurm comes last, because another launcher's ranks may inherit its variables. */
    static const char *const NAMES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                        "MV2_COMM_WORLD_SIZE",  "MPI_LOCALNRANKS",
                                        "FLUX_JOB_SIZE",        "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        const char *value = getenv(NAMES[i]);
        if (value) {
            return strtol(value, NULL, 10);
        }
    }
    return 0;
}

static void warn_if_alone(const ranks *team, const char *advice)
{
    if (team->size == 1 && launched_size() > 1) {
        message_fail("warning: %ld processes were started, but each does all the work alone; %s",
                     launched_size(), advice);
    }
}

#ifdef HAVE_MPI

/* Started alone, MPI_Init() may spawn a daemon, probe the network and fail for want of one. */
static bool may_have_company(void)
{
    long size = launched_size();
    return size > 1 || (size == 0 && (getenv("PMIX_RANK") || getenv("PMI_RANK") ||
                                      getenv("PALS_RANKID") || getenv("ALPS_APP_PE")));
}

ranks ranks_join(void)
{
    if (!may_have_company()) {
        return (ranks){0, 1, false};
    }
    int provided = 0;
    int rank = 0;
    int size = 1;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    ranks team = {(size_t)rank, (size_t)size, true};
    warn_if_alone(&team, "use the launcher of the MPI that this program was built with");
    return team;
}

void ranks_leave(const ranks *team)
{
    if (team->uses_mpi) {
        MPI_Finalize();
    }
}

double ranks_combine(const ranks *team, combination how, double value)
{
    double result = value;
    if (team->uses_mpi) {
        MPI_Op operation = how == COMBINE_SUM ? MPI_SUM : MPI_MAX;
        MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    }
    return result;
}

#else

ranks ranks_join(void)
{
    ranks team = {0, 1, false};
    warn_if_alone(&team, "this build has no MPI: install an MPI's headers and build again");
    return team;
}

void ranks_leave(const ranks *team)
{
    (void)team;
}

double ranks_combine(const ranks *team, combination how, double value)
{
    (void)team;
    (void)how;
    return value;
}

#endif

bool ranks_all(const ranks *team, bool ok)
{
    bool any_failed = ranks_combine(team, COMBINE_MAX, !ok) > 0;
    return ok && !any_failed;
}
