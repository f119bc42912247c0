/* The hardware of each node. People see nodes that read the same only once. */
#include <inttypes.h>

#include "base/memory.h"
#include "report/machine/sections.h"

enum { KINDS_SHOWN = 8, HOSTS_SHOWN = 8, CACHE_KIND_LIMIT = 32 };

static const char *const CACHE_NAMES[PART_KIND_COUNT] = {
    [PART_L1D] = "L1d", [PART_L1I] = "L1i", [PART_L2] = "L2", [PART_L3] = "L3", [PART_L4] = "L4"};

typedef struct {
    const char *name;
    uint64_t bytes;
    size_t count;
} cache_kind;

/* All zeros when the topology is unknown. */
typedef struct {
    size_t counts[PART_KIND_COUNT];
    uint64_t memory_bytes;
    size_t cpus;
    size_t fewest_threads; /* of a core */
    size_t most_threads;
    ARRAY(cache_kind) caches;
} node_census;

enum { LINE_CPU, LINE_CORES, LINE_CACHES, LINE_MEMORY, LINE_KERNEL, LINE_TOPOLOGY, LINE_COUNT };

static const char *const LABELS[LINE_COUNT] = {"CPU",    "Cores",  "Caches",
                                               "Memory", "Kernel", "Topology"};

typedef struct {
    const char *lines[LINE_COUNT];
    ARRAY(const char *) hosts;
} node_kind;

static void count_cache(node_census *census, const part_record *part)
{
    const char *name = CACHE_NAMES[part->kind];
    for (size_t i = 0; i < census->caches.count; i++) {
        if (census->caches.items[i].name == name && census->caches.items[i].bytes == part->bytes) {
            census->caches.items[i].count++;
            return;
        }
    }
    if (census->caches.count < CACHE_KIND_LIMIT) {
        ARRAY_PUSH(&census->caches, (cache_kind){name, part->bytes, 1});
    }
}

static node_census take_census(const node_map *node)
{
    node_census census = {0};
    for (size_t i = 0; node->cores.count && i < node->recorder->parts.count; i++) {
        const part_record *part = &node->recorder->parts.items[i];
        if (part->kind >= PART_KIND_COUNT) {
            continue;
        }
        census.counts[part->kind]++;
        if (part->kind == PART_NODE) {
            census.memory_bytes = part->bytes;
        } else if (CACHE_NAMES[part->kind] && part->bytes) {
            count_cache(&census, part);
        }
    }
    for (size_t i = 0; i < node->cores.count; i++) {
        size_t threads = node->cores.items[i].threads;
        census.cpus += threads;
        census.most_threads = threads > census.most_threads ? threads : census.most_threads;
        census.fewest_threads =
            i == 0 || threads < census.fewest_threads ? threads : census.fewest_threads;
    }
    return census;
}

static char *describe_cores(const node_map *node, const node_census *census)
{
    size_t packages = census->counts[PART_PACKAGE];
    size_t cores = node->cores.count;
    if (cores == 0) {
        return text_format("unknown; CPUs %s were online", node->recorder->online_cpus);
    }
    char *text = text_format("%zu", cores);
    if (packages) {
        text_append(&text, " in %zu package%s", packages, text_plural(packages));
    }
    text_append(&text, ", with ");
    if (census->fewest_threads < census->most_threads) {
        text_append(&text, "%zu to ", census->fewest_threads);
    }
    text_append(&text, "%zu thread%s each: %zu CPU%s", census->most_threads,
                text_plural(census->most_threads), census->cpus, text_plural(census->cpus));
    return text;
}

static char *describe_caches(page *sheet, const node_census *census)
{
    char *text = NULL;
    for (size_t i = 0; i < census->caches.count; i++) {
        const cache_kind *cache = &census->caches.items[i];
        text_append(&text, "%s%s %zu x %s", i ? ", " : "", cache->name, cache->count,
                    page_size(sheet, cache->bytes));
    }
    return text;
}

static node_kind describe(page *sheet, const node_map *node, const node_census *census)
{
    const profile_recorder *recorder = node->recorder;
    size_t numa_nodes = census->counts[PART_NUMA];
    node_kind kind = {0};
    kind.lines[LINE_CPU] =
        page_text(sheet, "%s (%s%s%s)", *recorder->cpu_model ? recorder->cpu_model : "unnamed",
                  recorder->architecture, recorder->cpu.name ? ", modelled as " : "",
                  recorder->cpu.name ? recorder->cpu.name : "");
    kind.lines[LINE_CORES] = page_take(sheet, describe_cores(node, census));
    kind.lines[LINE_CACHES] = page_take(sheet, describe_caches(sheet, census));
    if (census->memory_bytes) {
        kind.lines[LINE_MEMORY] =
            page_text(sheet, "%s in %zu NUMA node%s", page_size(sheet, census->memory_bytes),
                      numa_nodes, text_plural(numa_nodes));
    }
    kind.lines[LINE_KERNEL] = page_text(sheet, "Linux %s", recorder->kernel);
    if (node->remark) {
        kind.lines[LINE_TOPOLOGY] =
            page_text(sheet, "%s%s", node->cores.count ? "" : "unknown: ", node->remark);
    }
    return kind;
}

static void add_parts_data(datum *entry, const node_map *node, const node_census *census)
{
    datum *caches = datum_add_list(entry, "caches");
    for (size_t i = 0; i < census->caches.count; i++) {
        datum *cache = datum_add_object(caches, NULL);
        datum_add(cache, "name", cell_text(census->caches.items[i].name));
        datum_add(cache, "bytes", cell_unless_zero(census->caches.items[i].bytes));
        datum_add(cache, "count", cell_unless_zero(census->caches.items[i].count));
    }
    datum *cores = datum_add_list(entry, "cores");
    for (size_t i = 0; i < node->cores.count; i++) {
        datum *core = datum_add_object(cores, NULL);
        datum_add(core, "package", cell_integer(node->cores.items[i].package));
        datum_add(core, "numa", cell_integer(node->cores.items[i].numa));
        datum_add(core, "cpus", cell_text(node->cores.items[i].cpus));
    }
}

static void add_data(datum *entry, const node_map *node, const node_census *census, uint32_t kind)
{
    const profile_recorder *recorder = node->recorder;
    datum_add(entry, "host", cell_text(recorder->node));
    datum_add(entry, "kind", cell_integer(kind));
    datum_add(entry, "cpu_model", cell_unless_empty(recorder->cpu_model));
    datum_add(entry, "architecture", cell_unless_empty(recorder->architecture));
    datum_add(entry, "kernel", cell_unless_empty(recorder->kernel));
    datum_add(entry, "online_cpus", cell_unless_empty(recorder->online_cpus));
    datum_add(entry, "packages", cell_unless_zero(census->counts[PART_PACKAGE]));
    datum_add(entry, "numa_nodes", cell_unless_zero(census->counts[PART_NUMA]));
    datum_add(entry, "threads_per_core", cell_unless_zero(census->most_threads));
    datum_add(entry, "memory_bytes", cell_unless_zero(census->memory_bytes));
    datum_add(entry, "remark", cell_text(node->remark));
    add_parts_data(entry, node, census);
}

static void add_blocks(page *sheet, const node_kind *kind)
{
    size_t count = kind->hosts.count;
    char *hosts = NULL;
    for (size_t i = 0; i < count && i < HOSTS_SHOWN; i++) {
        text_append(&hosts, "%s%s", i ? ", " : "", kind->hosts.items[i]);
    }
    if (count > HOSTS_SHOWN) {
        text_append(&hosts, " and %zu more", count - HOSTS_SHOWN);
    }
    const char *listed = page_take(sheet, hosts);
    page_add_gap(sheet);
    page_add_heading(sheet, count == 1 ? page_text(sheet, "Node %s", listed)
                                       : page_text(sheet, "%zu nodes alike", count));
    page_add_labelled(sheet, "Hosts", count == 1 ? NULL : listed);
    for (size_t i = 0; i < LINE_COUNT; i++) {
        page_add_labelled(sheet, LABELS[i], kind->lines[i]);
    }
}

/* The page keeps one copy of each text, so nodes that read the same get the same address. */
static uintptr_t key_of(page *sheet, const node_kind *kind)
{
    char *all = NULL;
    for (size_t i = 0; i < LINE_COUNT; i++) {
        text_append(&all, "%s\n", kind->lines[i] ? kind->lines[i] : "");
    }
    return (uintptr_t)page_take(sheet, all);
}

void machine_add_nodes(page *sheet, const node_maps *nodes)
{
    ARRAY(node_kind) kinds = {0};
    ARRAY_RESERVE(&kinds, 1);
    index_map known = {0};
    datum *list = datum_add_list(&sheet->data, "nodes");
    for (size_t i = 0; i < nodes->maps.count; i++) {
        const node_map *node = &nodes->maps.items[i];
        node_census census = take_census(node);
        node_kind kind = describe(sheet, node, &census);
        uint32_t index = index_map_intern(&known, key_of(sheet, &kind), 0, (uint32_t)kinds.count);
        if (index == kinds.count) {
            ARRAY_PUSH(&kinds, kind);
        }
        ARRAY_PUSH(&kinds.items[index].hosts, node->recorder->node);
        add_data(datum_add_object(list, NULL), node, &census, index);
        ARRAY_FREE(&census.caches);
    }
    for (size_t i = 0; i < kinds.count; i++) {
        if (i < KINDS_SHOWN) {
            add_blocks(sheet, &kinds.items[i]);
        }
        ARRAY_FREE(&kinds.items[i].hosts);
    }
    if (kinds.count > KINDS_SHOWN) {
        page_add_note(sheet, page_text(sheet, "%zu more kinds of node are in --format json.",
                                       kinds.count - KINDS_SHOWN));
    }
    ARRAY_FREE(&kinds);
    index_map_free(&known);
}
