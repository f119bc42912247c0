/* The node that a recorder runs on. Cheap to read: it is on the path to the launch. */
#ifndef LOOPSCOPE_MACHINE_HOST_H
#define LOOPSCOPE_MACHINE_HOST_H

#include <sys/types.h>
#include <sys/utsname.h>

#include "base/number_set.h"
#include "base/text.h"

typedef struct {
    struct utsname names;
    char *cpu_model; /* NULL when the kernel does not say */
    number_set online_cpus;
    number_set allowed_cpus;
    uint32_t sve_bits;
} host;

void host_read(host *node);
void host_free(host *node);

/* Two of those fields alone. The model is a new string. */
char *host_cpu_model(void);
uint32_t host_sve_bits(void);

/* Adds the CPUs that a thread may run on. 0 is the calling thread. */
void host_allowed_cpus(pid_t tid, number_set *cpus);

/* Appends those of our variables that explain performance. The others may hold secrets. */
void host_performance_environment(text_list *variables);

#endif
