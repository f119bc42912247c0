/* Bounds what untrusted files may unpack to by their size, so that small ones stay cheap while
 * large ones have no fixed limit. All zeros is a new allowance. */
#ifndef LOOPSCOPE_BASE_ALLOWANCE_H
#define LOOPSCOPE_BASE_ALLOWANCE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/index_map.h"

enum { ALLOWANCE_RATIO = 200 };

/* For messages, before the name of the files. */
#define ALLOWANCE_RULE "16 MiB plus 200 times the size of"

typedef struct {
    index_map files;
    uint64_t stored; /* the size of the files */
    uint64_t spent;
} allowance;

/* A file counts once, whatever the number of its names. */
void allowance_add_file(allowance *room, int fd);
void allowance_add_status(allowance *room, const struct stat *status);

/* False, with nothing spent, when that is more than is left. */
bool allowance_spend(allowance *room, uint64_t bytes);

void allowance_free(allowance *room);

#endif
