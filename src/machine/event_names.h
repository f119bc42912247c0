/* Turns the names that `--event` takes into perf_event's numbers. */
#ifndef LOOPSCOPE_MACHINE_EVENT_NAMES_H
#define LOOPSCOPE_MACHINE_EVENT_NAMES_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint32_t type;
    uint64_t config[3];
} event_code;

/* Knows perf's generic names and, where libpfm4 is installed, all of that library's. */
bool event_name_encode(const char *name, event_code *code, error *err);

#endif
