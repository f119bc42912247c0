/* Passes signals on to the program, once each.
 * A signal to the process group reaches the program by itself, and one to us alone does not, yet
 * they look the same. A witness in the same group tells them apart: it gets only the first kind. */
#ifndef LOOPSCOPE_COLLECT_RELAY_H
#define LOOPSCOPE_COLLECT_RELAY_H

#include <sys/resource.h>
#include <sys/types.h>

/* Runs the witness on a thread of the calling process, in which all signals must be blocked.
 * From the return on that thread holds no lock, so the caller may fork. */
void relay_start_witness(int socket, pid_t program);

/* Relays until `program` has ended, and returns its wait status. Both processes are our children.
 * All signals must be blocked. */
int relay_until_end(pid_t program, pid_t witness_process, int witness_socket, struct rusage *usage);

#endif
