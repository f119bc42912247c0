/* The packages, NUMA nodes, cores and caches of this node, from hwloc. The library is optional and
 * slow to start, so it is loaded only here. Nobody's binding is changed. */
#ifndef LOOPSCOPE_MACHINE_TOPOLOGY_H
#define LOOPSCOPE_MACHINE_TOPOLOGY_H

#include "base/text_pool.h"
#include "store/record.h"

typedef struct {
    ARRAY(part_record) parts;
    text_pool texts;
} topology;

/* Sets variables that only hwloc reads: call it first, and while no other thread reads ours. */
void topology_prepare(void);

/* The node itself is always the first part. After a failure it is the only one, and its remark
 * gives the cause. */
topology topology_read(void);
void topology_free(topology *found);

#endif
