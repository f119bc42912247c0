#include "machine/core_types.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/file.h"

enum {
    ATTRIBUTE_LIMIT = 64 << 10,
    PMU_TYPE_SHIFT = 32, /* PERF_PMU_TYPE_SHIFT, which headers before Linux 5.13 lack */
    /* Below this, the architecture fixes the meaning of an Arm event's number. */
    ARM_COMMON_EVENTS = 0x40,
};

static char *read_attribute(const char *folder, const char *source, const char *name)
{
    char *path = text_format("%s/%s/%s", folder, source, name);
    char *value = file_read(path, ATTRIBUTE_LIMIT, NULL);
    free(path);
    if (value) {
        value[strcspn(value, "\n")] = '\0';
    }
    return value;
}

/* Only the counters of cores have a `cpus`. Those of caches and memory have a `cpumask`. */
static void add_if_core(core_types *types, const char *folder, const char *source)
{
    char *cpus = read_attribute(folder, source, "cpus");
    char *number = cpus ? read_attribute(folder, source, "type") : NULL;
    core_type type = {0};
    uint64_t pmu_type = 0;
    if (text_to_unsigned(number, &pmu_type) && pmu_type <= UINT32_MAX &&
        number_set_parse(&type.cpus, cpus)) {
        type.name = text_copy(source);
        type.pmu_type = (uint32_t)pmu_type;
        ARRAY_PUSH(types, type);
    } else {
        ARRAY_FREE(&type.cpus);
    }
    free(number);
    free(cpus);
}

core_types core_types_read(const char *folder)
{
    core_types types = {0};
    text_list sources = {0};
    file_list_directory(folder, &sources);
    for (size_t i = 0; i < sources.count; i++) {
        add_if_core(&types, folder, sources.items[i]);
    }
    text_list_free(&sources);
    if (types.count == 1) {
        core_types_free(&types);
    }
    return types;
}

void core_types_free(core_types *types)
{
    for (size_t i = 0; i < types->count; i++) {
        free(types->items[i].name);
        ARRAY_FREE(&types->items[i].cpus);
    }
    ARRAY_FREE(types);
}

size_t core_types_find(const core_types *types, uint32_t cpu)
{
    size_t index = 0;
    while (index < types->count && !number_set_contains(&types->items[index].cpus, cpu)) {
        index++;
    }
    return index;
}

bool core_type_aim(const core_type *type, event_code *code)
{
    if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE) {
        code->config[0] |= (uint64_t)type->pmu_type << PMU_TYPE_SHIFT;
        return true;
    }
    if (code->type == PERF_TYPE_RAW && text_starts_with(type->name, "armv") &&
        code->config[0] < ARM_COMMON_EVENTS) {
        code->type = type->pmu_type;
    }
    return code->type == type->pmu_type || code->type == PERF_TYPE_SOFTWARE;
}
