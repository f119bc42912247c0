/* Opens two libraries in turn, and hops between CPUs so that events spread over the rings. */
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>

static void hop(const cpu_set_t *allowed, int turn)
{
    int skipped = turn % CPU_COUNT(allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, allowed) && skipped-- == 0) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            sched_setaffinity(0, sizeof one, &one);
        }
    }
}

int main(void)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int turn = 0; turn < 80; turn++) {
        int is_b = turn % 2;
        hop(&allowed, turn / 3);
        void *library = dlopen(is_b ? "./libb.so" : "./liba.so", RTLD_NOW);
        void (*spin)(double) = (void (*)(double))dlsym(library, is_b ? "in_b" : "in_a");
        printf("address %p\n", (void *)spin);
        hop(&allowed, turn / 3 + 1);
        spin(is_b ? 0.012 : 0.004);
        dlclose(library);
    }
    return 0;
}
