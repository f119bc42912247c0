/* Which MPI function a stack is in, with no wrapper library to say so. */
#ifndef LOOPSCOPE_PROFILE_MPI_CALLS_H
#define LOOPSCOPE_PROFILE_MPI_CALLS_H

#include "profile/profile.h"

/* The C name for a symbol of any MPI binding, as a new string; NULL for any other symbol. */
char *mpi_call_of_symbol(const char *symbol);

/* The call that `frame` is in, whose outermost MPI frame is `entry`, as a new string. Or NULL. */
char *mpi_call_of_frame(const profile *loaded, uint32_t entry, uint32_t frame);

#endif
