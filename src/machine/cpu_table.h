/* CPU facts as data. Private to machine. */
#ifndef LOOPSCOPE_MACHINE_CPU_TABLE_H
#define LOOPSCOPE_MACHINE_CPU_TABLE_H

#include "base/text.h"
#include "machine/cpu.h"

/* What the hardware says of itself. On Arm the maker is the implementer in hexadecimal, the
 * family is 0 and the model is the part number. */
typedef struct {
    const char *maker;
    uint64_t family;
    uint64_t model;
    const text_list *features;
} cpu_numbers;

/* LLVM's name for it, or NULL. */
const char *cpu_table_name(const cpu_numbers *numbers);

/* The facts for a name or an alias in any letter case, or NULL. */
const cpu_kind *cpu_table_find(const char *name);

#endif
