#include "base/allowance.h"

#include <sys/stat.h>

enum { FREE_BYTES = 16 << 20 };

/* Keeps the products from wrapping. */
#define STORED_LIMIT ((uint64_t)1 << 48)

void allowance_add_file(allowance *room, int fd)
{
    struct stat status;
    uint32_t fresh = (uint32_t)room->files.count;
    /* Some file systems give all files one number, so the size and the time tell them apart too. */
    if (fstat(fd, &status) == 0 && index_map_intern(&room->files, status.st_ino,
                                                    status.st_dev + (uint64_t)status.st_size +
                                                        ((uint64_t)status.st_mtim.tv_nsec << 32),
                                                    fresh) == fresh) {
        room->stored += (uint64_t)status.st_size;
        room->stored = room->stored < STORED_LIMIT ? room->stored : STORED_LIMIT;
    }
}

bool allowance_spend(allowance *room, uint64_t bytes)
{
    bool fits = bytes <= FREE_BYTES + ALLOWANCE_RATIO * room->stored - room->spent;
    room->spent += fits ? bytes : 0;
    return fits;
}

void allowance_free(allowance *room)
{
    index_map_free(&room->files);
}
