/* Prints all that a process inherits, each line after the rank if it has one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

extern char **environ;

int main(int count, char **words)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK") ? getenv("PMI_RANK") : "-";
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < count; i++) {
        printf("%s argument %d <%s>\n", rank, i, words[i]);
    }
    for (int fd = 0; fd < 256; fd++) {
        if (fcntl(fd, F_GETFD) >= 0) {
            printf("%s descriptor %d %x\n", rank, fd, fcntl(fd, F_GETFL));
        }
    }
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
        struct rlimit limit;
        getrlimit(resource, &limit);
        printf("%s limit %d %lu %lu\n", rank, resource, limit.rlim_cur, limit.rlim_max);
    }
    for (char **variable = environ; *variable; variable++) {
        printf("%s variable %s\n", rank, *variable);
    }
    const char *keys[] = {"Name",   "Umask",        "SigBlk",     "SigIgn",
                          "SigCgt", "Cpus_allowed", "NoNewPrivs", "TracerPid"};
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[4096]; fgets(line, sizeof line, status);) {
        for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
            if (strncmp(line, keys[i], strlen(keys[i])) == 0) {
                printf("%s status %s", rank, line);
            }
        }
    }
    return fclose(status);
}
