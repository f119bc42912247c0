#include "base/allowance.h"

enum { FREE_BYTES = 16 << 20 };

/* Keeps the products from wrapping. */
#define STORED_LIMIT ((uint64_t)1 << 48)

void allowance_add_status(allowance *room, const struct stat *status)
{
    uint32_t fresh = (uint32_t)room->files.count;
    /* Some file systems give all files one number, so the size and the time tell them apart too. */
    uint64_t rest =
        status->st_dev + (uint64_t)status->st_size + ((uint64_t)status->st_mtim.tv_nsec << 32);
    if (index_map_intern(&room->files, status->st_ino, rest, fresh) == fresh) {
        room->stored += (uint64_t)status->st_size;
        room->stored = room->stored < STORED_LIMIT ? room->stored : STORED_LIMIT;
    }
}

void allowance_add_file(allowance *room, int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0) {
        allowance_add_status(room, &status);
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
