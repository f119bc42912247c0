/* Linked into the programs of an emulated guest. Its one CPU is so slow that a recorder which had
 * to share it equally would fall behind. */
#include <sys/resource.h>

__attribute__((constructor)) static void give_way(void)
{
    setpriority(PRIO_PROCESS, 0, 19);
}
