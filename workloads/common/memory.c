#include "common/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/message.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

static void *allocate(size_t bytes)
{
    bool is_large = bytes >= HUGE_PAGE_BYTES;
    void *array = NULL;
    if (posix_memalign(&array, is_large ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, bytes) != 0) {
        return NULL;
    }
    if (is_large) {
        /* Only advice: where the kernel declines, the array has ordinary pages. */
        madvise(array, bytes, MADV_HUGEPAGE);
    }
    return array;
}

void *memory_array(size_t rows, size_t columns, size_t size, const char *what)
{
    /* Under overcommit a request beyond the machine may succeed, and the program die later. */
    double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double wanted = (double)rows * (double)columns * (double)size;
    void *array = wanted > machine ? NULL : allocate(wanted > 0 ? rows * columns * size : 1);
    if (!array) {
        message_fail("not enough memory for %s: %.1f GB wanted, on a machine with %.1f GB; "
                     "choose a smaller problem",
                     what, wanted / 1e9, machine / 1e9);
    }
    return array;
}
