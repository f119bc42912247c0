/* Functions with the names by which a report knows MPI, OpenMP and the C library. */
#define WAITS(name)                                                                                \
    void name(const volatile int *flag)                                                            \
    {                                                                                              \
        while (*flag) {                                                                            \
        }                                                                                          \
    }

WAITS(MPI_Init)
WAITS(MPI_Allreduce)
WAITS(PMPI_Recv)
WAITS(mpi_barrier_)
WAITS(GOMP_barrier)
WAITS(GOMP_parallel)
WAITS(pthread_cond_wait)
WAITS(_int_malloc)
WAITS(_gfortran_st_write)
