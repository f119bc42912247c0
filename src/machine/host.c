#include "machine/host.h"

#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { CPU_LIMIT = 8192, CPU_LIST_LIMIT = 64 << 10 };

/* Only the first CPU's entry is read, since the whole file is slow to make on a large node.
 * Arm kernels give no name, but the numbers that stand for one. */
char *host_cpu_model(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *model = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 1) {
        const char *value = strstr(line, ": ");
        if (value &&
            (text_starts_with(line, "model name") || text_starts_with(line, "CPU implementer") ||
             text_starts_with(line, "CPU part"))) {
            text_append(&model, "%s%.*s", model ? " " : "", (int)strcspn(value + 2, "\n"),
                        value + 2);
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
    return model;
}

static void read_online_cpus(number_set *cpus)
{
    char *list = file_read("/sys/devices/system/cpu/online", CPU_LIST_LIMIT, NULL);
    if (!list || !number_set_parse(cpus, list)) {
        for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu > 0; cpu--) {
            number_set_add(cpus, (uint64_t)cpu - 1);
        }
    }
    free(list);
}

void host_allowed_cpus(pid_t tid, number_set *cpus)
{
    size_t size = CPU_ALLOC_SIZE(CPU_LIMIT);
    cpu_set_t *mask = memory_new(size, 1);
    if (sched_getaffinity(tid, size, mask) == 0) {
        int left = CPU_COUNT_S(size, mask);
        for (size_t cpu = 0; left > 0; cpu++) {
            if (CPU_ISSET_S(cpu, size, mask)) {
                number_set_add(cpus, cpu);
                left--;
            }
        }
    }
    free(mask);
}

uint32_t host_sve_bits(void)
{
    int sve = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    return sve < 0 ? 0 : (uint32_t)(sve & PR_SVE_VL_LEN_MASK) * 8;
}

void host_read(host *node)
{
    *node = (host){.cpu_model = host_cpu_model(), .sve_bits = host_sve_bits()};
    uname(&node->names);
    read_online_cpus(&node->online_cpus);
    host_allowed_cpus(0, &node->allowed_cpus);
    /* A container may show fewer CPUs in /sys than it runs on. */
    number_set_add_all(&node->online_cpus, &node->allowed_cpus);
}

void host_free(host *node)
{
    free(node->cpu_model);
    ARRAY_FREE(&node->online_cpus);
    ARRAY_FREE(&node->allowed_cpus);
}

void host_performance_environment(text_list *variables)
{
    static const char *const patterns[] = {
        "OMP_*",
        "GOMP_*",
        "KMP_*",
        "*_NUM_THREADS",
        "I_MPI_PIN*",
        "SLURM_CPU_BIND*",
        "HYDRA_BINDING",
        "SLURM_CPUS_PER_TASK",
        "OMPI_MCA_hwloc_*",
        "OMPI_MCA_rmaps_*",
        "OPENBLAS_CORETYPE",
    };
    for (char **variable = environ; variable && *variable; variable++) {
        char *name = text_copy_span(*variable, strcspn(*variable, "="));
        for (size_t i = 0; i < COUNT_OF(patterns); i++) {
            if (fnmatch(patterns[i], name, 0) == 0) {
                text_list_add(variables, *variable);
                break;
            }
        }
        free(name);
    }
}
