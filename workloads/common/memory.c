#include "common/memory.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"

void *memory_array(size_t rows, size_t columns, size_t size, const char *what)
{
    /* Under overcommit a request beyond the machine may succeed, and the program die later. */
    double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double wanted = (double)rows * (double)columns * (double)size;
    void *array = NULL;
    if (wanted > machine ||
        posix_memalign(&array, CACHE_LINE_BYTES, wanted > 0 ? rows * columns * size : 1) != 0) {
        message_fail("not enough memory for %s: %.1f GB wanted, on a machine with %.1f GB; "
                     "choose a smaller problem",
                     what, wanted / 1e9, machine / 1e9);
        return NULL;
    }
    return array;
}
