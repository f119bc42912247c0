#include "collect/engines/ptrace/request.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "machine/proc.h"

long request_make(int request, pid_t tid, uint64_t address, uint64_t data)
{
    return syscall(SYS_ptrace, request, tid, address, data);
}

size_t request_read(pid_t tid, process_address address, void *bytes, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process */
    struct iovec theirs = {(void *)address, size};
    ssize_t count = process_vm_readv(tid, &(struct iovec){bytes, size}, 1, &theirs, 1, 0);
    /* Some filters allow ptrace and refuse this call. */
    int memory = count < 0 && errno != EFAULT ? proc_open_thread_file(tid, "mem") : -1;
    if (memory >= 0) {
        count = pread(memory, bytes, size, (off_t)address);
        close(memory);
    }
    return count > 0 ? (size_t)count : 0;
}
