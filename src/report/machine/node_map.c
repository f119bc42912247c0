#include "report/machine/node_map.h"

#include <string.h>

/* Which core a CPU is in is checked as the cores come, so no CPU is counted twice. */
static bool add_core(node_map *node, const char *list, const number_set *cpus)
{
    uint32_t index = (uint32_t)node->cores.count;
    for (int64_t cpu = -1; (cpu = number_set_next(cpus, cpu + 1)) >= 0;) {
        if (index_map_intern(&node->core_of_cpu, (uint64_t)cpu, 0, index) != index) {
            return false;
        }
    }
    ARRAY_PUSH(&node->cores, (node_core){list, number_set_size(cpus), UNKNOWN, UNKNOWN});
    return true;
}

/* Several NUMA nodes can be next to one core, as with high-bandwidth memory. hwloc lists the
 * nearest, and of those the ordinary memory, first. */
static bool claim_cores(node_map *node, const part_record *part, const number_set *cpus)
{
    for (int64_t cpu = -1; (cpu = number_set_next(cpus, cpu + 1)) >= 0;) {
        uint32_t index = index_map_get(&node->core_of_cpu, (uint64_t)cpu, 0);
        if (index == NO_INDEX) {
            return false;
        }
        node_core *core = &node->cores.items[index];
        int64_t *number = part->kind == PART_PACKAGE ? &core->package : &core->numa;
        *number = *number == UNKNOWN ? part->number : *number;
    }
    return true;
}

static bool join_parts(node_map *node, part_kind kind)
{
    enum { HOLDER_LIMIT = 1024 }; /* Linux's for NUMA nodes */
    bool is_sound = true;
    size_t seen = 0;
    for (size_t i = 0; is_sound && i < node->recorder->parts.count; i++) {
        const part_record *part = &node->recorder->parts.items[i];
        /* Memory may have no CPUs of its own. */
        if (part->kind != kind || (kind == PART_NUMA && !*part->cpus)) {
            continue;
        }
        number_set cpus = {0};
        is_sound = number_set_parse_below(&cpus, part->cpus, NODE_CPU_LIMIT) &&
                   (kind == PART_CORE ? add_core(node, part->cpus, &cpus)
                                      : ++seen <= HOLDER_LIMIT && claim_cores(node, part, &cpus));
        ARRAY_FREE(&cpus);
    }
    return is_sound;
}

static void forget_cores(node_map *node)
{
    ARRAY_FREE(&node->cores);
    index_map_free(&node->core_of_cpu);
}

static void read_parts(node_map *node)
{
    if (node->recorder->parts.count == 0) {
        node->remark = "the run was too short, or was recorded by an earlier release";
        return;
    }
    const part_record *whole = &node->recorder->parts.items[0];
    node->remark = *whole->remark ? whole->remark : NULL;
    if (whole->kind != PART_NODE || !join_parts(node, PART_CORE) ||
        !join_parts(node, PART_PACKAGE) || !join_parts(node, PART_NUMA) ||
        (node->cores.count == 0 && !node->remark)) {
        forget_cores(node);
        node->remark = "its record contradicts itself";
    }
}

static int compare_by_name(const void *left, const void *right)
{
    return strverscmp(((const node_map *)left)->recorder->node,
                      ((const node_map *)right)->recorder->node);
}

/* The profile keeps one copy of each text, so a name's address stands for it. */
static uint32_t index_of(const node_maps *nodes, const profile_recorder *recorder)
{
    return index_map_get(&nodes->by_name, (uintptr_t)recorder->node, 0);
}

node_maps node_maps_make(const profile *loaded, const group *threads)
{
    node_maps nodes = {0};
    ARRAY_RESERVE(&nodes.maps, 1);
    for (size_t i = 0; i < threads->member_count; i++) {
        const profile_recorder *recorder = threads->members[i].recorder;
        uint32_t fresh = (uint32_t)nodes.maps.count;
        if (index_map_intern(&nodes.by_name, (uintptr_t)recorder->node, 0, fresh) == fresh) {
            ARRAY_PUSH(&nodes.maps, (node_map){.recorder = recorder});
        }
    }
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        const profile_recorder *recorder = &loaded->recorders.items[i];
        uint32_t index = index_of(&nodes, recorder);
        if (index != NO_INDEX &&
            recorder->parts.count > nodes.maps.items[index].recorder->parts.count) {
            nodes.maps.items[index].recorder = recorder;
        }
    }
    ARRAY_SORT(&nodes.maps, compare_by_name);
    for (uint32_t i = 0; i < nodes.maps.count; i++) {
        index_map_put(&nodes.by_name, (uintptr_t)nodes.maps.items[i].recorder->node, 0, i);
        read_parts(&nodes.maps.items[i]);
    }
    return nodes;
}

void node_maps_free(node_maps *nodes)
{
    for (size_t i = 0; i < nodes->maps.count; i++) {
        forget_cores(&nodes->maps.items[i]);
    }
    ARRAY_FREE(&nodes->maps);
    index_map_free(&nodes->by_name);
}

const node_map *node_maps_find(const node_maps *nodes, const profile_recorder *recorder)
{
    return &nodes->maps.items[index_of(nodes, recorder)];
}

static void add_number(number_set *set, int64_t number)
{
    if (number != UNKNOWN && number < NODE_CPU_LIMIT) {
        number_set_add(set, (uint64_t)number);
    }
}

node_reach node_map_reach(const node_map *node, const number_set *cpus)
{
    node_reach reach = {0};
    number_set cores = {0};
    bool is_known = true;
    for (int64_t cpu = -1; is_known && (cpu = number_set_next(cpus, cpu + 1)) >= 0;) {
        uint32_t index = index_map_get(&node->core_of_cpu, (uint64_t)cpu, 0);
        is_known = index != NO_INDEX;
        if (is_known) {
            number_set_add(&cores, index);
            add_number(&reach.packages, node->cores.items[index].package);
            add_number(&reach.numa_nodes, node->cores.items[index].numa);
        }
    }
    reach.cores = number_set_size(&cores);
    ARRAY_FREE(&cores);
    if (!is_known) {
        node_reach_free(&reach);
    }
    return reach;
}

void node_reach_free(node_reach *reach)
{
    reach->cores = 0;
    ARRAY_FREE(&reach->packages);
    ARRAY_FREE(&reach->numa_nodes);
}
