/* The processes that share the work. Without MPI, or without a launcher, there is one. */
#ifndef WORKLOADS_HACCMK_RANKS_H
#define WORKLOADS_HACCMK_RANKS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t rank, size;
    bool uses_mpi;
} ranks;

typedef enum { COMBINE_SUM, COMBINE_MAX } combination;

/* Warns if a launcher started several processes and they cannot reach each other. */
ranks ranks_join(void);
void ranks_leave(const ranks *team);

/* Every rank must call these, and every rank gets the result. */
double ranks_combine(const ranks *team, combination how, double value);
bool ranks_all(const ranks *team, bool ok);

#endif
