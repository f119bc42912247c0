#include "collect/engines/ptrace/descriptor.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/proc.h"

/* Linux 5.3 and 5.6, whose numbers older headers lack. They are the same on both architectures. */
enum { CALL_PIDFD_OPEN = 434, CALL_PIDFD_GETFD = 438 };
enum { ZERO_MINOR = 5, URANDOM_MINOR = 9, PROTOCOL_NAME_SIZE = 32 };

static descriptor_kind kind_of_socket(const char *path)
{
    char protocol[PROTOCOL_NAME_SIZE + 1] = "";
    getxattr(path, "system.sockprotoname", protocol, PROTOCOL_NAME_SIZE);
    return text_starts_with(protocol, "TCP")     ? DESCRIPTOR_TCP
           : text_equal(protocol, "UNIX-STREAM") ? DESCRIPTOR_UNIX_STREAM
                                                 : DESCRIPTOR_OTHER_SOCKET;
}

static descriptor_kind kind_of_device(dev_t device)
{
    unsigned driver = major(device);
    if (driver == MEM_MAJOR && minor(device) >= ZERO_MINOR && minor(device) <= URANDOM_MINOR) {
        return DESCRIPTOR_ENDLESS;
    }
    bool is_terminal = driver == TTY_MAJOR || driver == TTYAUX_MAJOR ||
                       driver - UNIX98_PTY_SLAVE_MAJOR < UNIX98_PTY_MAJOR_COUNT;
    return is_terminal ? DESCRIPTOR_TERMINAL : DESCRIPTOR_OTHER;
}

/* A file has a mount of its own, whose server could keep us waiting for fresh attributes. */
static descriptor_kind kind_at(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0) {
        return DESCRIPTOR_OTHER;
    }
    switch (status.stx_mode & S_IFMT) {
    case S_IFREG:
        return DESCRIPTOR_FILE;
    case S_IFIFO:
        return DESCRIPTOR_PIPE;
    case S_IFSOCK:
        return kind_of_socket(path);
    case S_IFCHR:
        return kind_of_device(makedev(status.stx_rdev_major, status.stx_rdev_minor));
    default:
        return DESCRIPTOR_OTHER;
    }
}

descriptor_kind descriptor_kind_of(pid_t tid, int fd)
{
    char *path = text_format("/proc/%d/fd/%d", tid, fd);
    char *details = text_format("fdinfo/%d", fd);
    descriptor_kind kind = kind_at(path);
    if (!(kind & (DESCRIPTOR_FILE | DESCRIPTOR_ENDLESS)) &&
        proc_number(tid, details, "flags", 8) & O_NONBLOCK) {
        kind = DESCRIPTOR_OTHER;
    }
    free(details);
    free(path);
    return kind;
}

uint64_t descriptor_timeout_ns(pid_t tid, int fd, int option)
{
    struct timeval timeout = {0};
    int process = (int)syscall(CALL_PIDFD_OPEN, proc_number(tid, "status", "Tgid", 10), 0);
    int copy = process < 0 ? -1 : (int)syscall(CALL_PIDFD_GETFD, process, fd, 0);
    if (copy >= 0) {
        getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout});
        close(copy);
    }
    if (process >= 0) {
        close(process);
    }
    return clock_ns_of((struct timespec){timeout.tv_sec, timeout.tv_usec * 1000});
}
