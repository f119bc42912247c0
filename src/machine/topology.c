#include "machine/topology.h"

#ifdef HAVE_HWLOC
#include <dlfcn.h>
#include <hwloc.h>
#endif

#include "base/memory.h"
#include "base/number_set.h"

void topology_prepare(void)
{
    /* Plugins start GPU drivers and the like. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    setenv("HWLOC_HIDE_ERRORS", "2", 1);
}

#if defined HAVE_HWLOC && HWLOC_API_VERSION >= 0x20100 && HWLOC_API_VERSION < 0x30000

#define HWLOC_FUNCTIONS(EACH)                                                                      \
    EACH(topology_init)                                                                            \
    EACH(topology_set_components)                                                                  \
    EACH(topology_set_flags)                                                                       \
    EACH(topology_set_icache_types_filter)                                                         \
    EACH(topology_load)                                                                            \
    EACH(topology_is_thissystem)                                                                   \
    EACH(topology_destroy)                                                                         \
    EACH(get_type_depth)                                                                           \
    EACH(get_obj_by_depth)                                                                         \
    EACH(bitmap_next)

typedef struct {
#define MEMBER(name) __typeof__(hwloc_##name) *(name);
    HWLOC_FUNCTIONS(MEMBER)
#undef MEMBER
} hwloc_library;

static const hwloc_obj_type_t TYPES[PART_KIND_COUNT] = {
    [PART_NODE] = HWLOC_OBJ_MACHINE,  [PART_PACKAGE] = HWLOC_OBJ_PACKAGE,
    [PART_NUMA] = HWLOC_OBJ_NUMANODE, [PART_CORE] = HWLOC_OBJ_CORE,
    [PART_L1D] = HWLOC_OBJ_L1CACHE,   [PART_L1I] = HWLOC_OBJ_L1ICACHE,
    [PART_L2] = HWLOC_OBJ_L2CACHE,    [PART_L3] = HWLOC_OBJ_L3CACHE,
    [PART_L4] = HWLOC_OBJ_L4CACHE,
};

static bool load_library(hwloc_library *library)
{
    void *handle = dlopen("libhwloc.so.15", RTLD_NOW);
    bool is_whole = handle;
#define FIND(name)                                                                                 \
    is_whole = is_whole && (*(void **)&library->name = dlsym(handle, "hwloc_" #name));
    HWLOC_FUNCTIONS(FIND)
#undef FIND
    return is_whole;
}

static char *list_cpus(const hwloc_library *library, hwloc_const_cpuset_t cpus)
{
    number_set set = {0};
    for (int cpu = -1; (cpu = library->bitmap_next(cpus, cpu)) >= 0 && cpu < NUMBER_SET_LIMIT;) {
        number_set_add(&set, (uint64_t)cpu);
    }
    char *list = number_set_format(&set);
    ARRAY_FREE(&set);
    return list;
}

static uint64_t bytes_of(part_kind kind, const struct hwloc_obj *object)
{
    if (kind >= PART_L1D) {
        return object->attr->cache.size;
    }
    return kind == PART_NODE || kind == PART_NUMA ? object->total_memory : 0;
}

static void add_parts(topology *found, const hwloc_library *library, hwloc_topology_t tree)
{
    for (part_kind kind = 0; kind < PART_KIND_COUNT; kind++) {
        int depth = library->get_type_depth(tree, TYPES[kind]);
        for (hwloc_obj_t object = library->get_obj_by_depth(tree, depth, 0); object;
             object = object->next_cousin) {
            bool has_number = object->os_index != HWLOC_UNKNOWN_INDEX;
            const char *cpus = text_pool_take(&found->texts, list_cpus(library, object->cpuset));
            ARRAY_PUSH(&found->parts,
                       (part_record){kind, has_number ? (int64_t)object->os_index : UNKNOWN,
                                     bytes_of(kind, object), cpus, ""});
        }
    }
    if (!library->topology_is_thissystem(tree)) {
        found->parts.items[0].remark =
            "hwloc took this from a description that an HWLOC_ variable named, not from the node";
    }
}

/* Returns NULL, or why it failed. */
static const char *ask_hwloc(topology *found)
{
    hwloc_library library;
    hwloc_topology_t tree = NULL;
    if (!load_library(&library)) {
        return "hwloc 2.1 or later (libhwloc.so.15) could not be loaded on the node";
    }
    if (library.topology_init(&tree) != 0) {
        return "hwloc could not start";
    }
    /* That component binds its caller to each CPU in turn. Builds for other CPUs lack it. */
    library.topology_set_components(tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    bool is_loaded =
        library.topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        library.topology_set_icache_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
        library.topology_load(tree) == 0 && library.get_type_depth(tree, HWLOC_OBJ_CORE) >= 0;
    if (is_loaded) {
        add_parts(found, &library, tree);
    }
    library.topology_destroy(tree);
    return is_loaded ? NULL : "hwloc found no cores; it needs /sys to be readable";
}
#else
static const char *ask_hwloc(topology *found)
{
    (void)found;
    return "loopscope was built without hwloc";
}
#endif

topology topology_read(void)
{
    topology found = {0};
    const char *failure = ask_hwloc(&found);
    if (failure) {
        ARRAY_PUSH(&found.parts, (part_record){PART_NODE, UNKNOWN, 0, "", failure});
    }
    return found;
}

void topology_free(topology *found)
{
    ARRAY_FREE(&found->parts);
    text_pool_free(&found->texts);
}
