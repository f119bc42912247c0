/* The recorded parts of each node, checked and joined: the core, package and NUMA node of a CPU. */
#ifndef LOOPSCOPE_REPORT_MACHINE_NODE_MAP_H
#define LOOPSCOPE_REPORT_MACHINE_NODE_MAP_H

#include "profile/group.h"

/* Twice what Linux can be built for. */
enum { NODE_CPU_LIMIT = 16384 };

typedef struct {
    const char *cpus;
    size_t threads;
    int64_t package; /* the kernel's numbers, or UNKNOWN */
    int64_t numa;
} node_core;

typedef struct {
    const profile_recorder *recorder; /* the one that has the parts, if any has */
    const char *remark;               /* why there are no cores, or a doubt about them. Or NULL */
    ARRAY(node_core) cores;           /* empty when the topology is unknown */
    index_map core_of_cpu;
} node_map;

typedef struct {
    ARRAY(node_map) maps; /* by name */
    index_map by_name;
} node_maps;

/* For the nodes that these threads ran on. */
node_maps node_maps_make(const profile *loaded, const group *threads);
void node_maps_free(node_maps *nodes);

/* The recorder must be that of one of those threads. */
const node_map *node_maps_find(const node_maps *nodes, const profile_recorder *recorder);

typedef struct {
    size_t cores; /* 0 when the topology is unknown, or lacks one of the CPUs */
    number_set packages;
    number_set numa_nodes;
} node_reach;

/* What holds these CPUs. */
node_reach node_map_reach(const node_map *node, const number_set *cpus);
void node_reach_free(node_reach *reach);

#endif
