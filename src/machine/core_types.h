/* The kinds of core in a node. A hybrid CPU has several, each with counters of its own. */
#ifndef LOOPSCOPE_MACHINE_CORE_TYPES_H
#define LOOPSCOPE_MACHINE_CORE_TYPES_H

#include "base/number_set.h"
#include "machine/event_names.h"

#define EVENT_SOURCES_FOLDER "/sys/bus/event_source/devices"

typedef struct {
    char *name;        /* of its folder, as cpu_atom or armv8_cortex_a53 */
    uint32_t pmu_type; /* perf_event's number for its counters */
    number_set cpus;
} core_type;

typedef ARRAY(core_type) core_types;

/* The types in the order of their names, or none where all cores are alike. */
core_types core_types_read(const char *folder);
void core_types_free(core_types *types);

/* The index of a CPU's type, or the number of types if it has none. */
size_t core_types_find(const core_types *types, uint32_t cpu);

/* Aims an event at one type. False if its number may mean something else there. */
bool core_type_aim(const core_type *type, event_code *code);

#endif
