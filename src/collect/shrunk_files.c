#include "collect/shrunk_files.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static void map_zeros(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code <= 0) {
        return; /* sent by a process, to the group */
    }
    size_t page = (size_t)getpagesize();
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
    }
}

void shrunk_files_tolerate(void)
{
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = map_zeros, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}
