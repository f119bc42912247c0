/* What a file descriptor of a traced thread leads to. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_DESCRIPTOR_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    DESCRIPTOR_OTHER = 1 << 0, /* or unknown, or one that never blocks and so may stop short */
    DESCRIPTOR_FILE = 1 << 1,
    DESCRIPTOR_PIPE = 1 << 2,
    DESCRIPTOR_TERMINAL = 1 << 3,
    DESCRIPTOR_ENDLESS = 1 << 4, /* /dev/zero, /dev/urandom and the like */
    DESCRIPTOR_TCP = 1 << 5,
    DESCRIPTOR_UNIX_STREAM = 1 << 6,
    DESCRIPTOR_OTHER_SOCKET = 1 << 7, /* and any local one before Linux 5.15 */
} descriptor_kind;

descriptor_kind descriptor_kind_of(pid_t tid, int fd);

/* SO_RCVTIMEO or SO_SNDTIMEO. 0 if there is none, or the kernel does not lend us the socket. */
uint64_t descriptor_timeout_ns(pid_t tid, int fd, int option);

#endif
