/* Puts a replica into a process that has just mapped its module. No thread can be running that code
 * yet, so the others need not stop. */
#ifndef LOOPSCOPE_COUNT_INSTALL_H
#define LOOPSCOPE_COUNT_INSTALL_H

#include "base/error.h"
#include "collect/event.h"
#include "count/remote.h"
#include "count/replica.h"

/* Whether this executable mapping of the module is the one with the replica's functions. */
bool install_is_due(const replica *copy, const map_event *map);

/* `fd` is the mapped file. After a failure the program still works. */
bool install_replica(const replica *copy, const registers *state, const map_event *map, int fd,
                     error *err);

#endif
