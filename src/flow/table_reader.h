/* Reads the targets of a jump table, and finds its end when no range check gives it. */
#ifndef LOOPSCOPE_FLOW_TABLE_READER_H
#define LOOPSCOPE_FLOW_TABLE_READER_H

#include "flow/index_bound.h"
#include "flow/jump_target.h"

enum { TABLE_MAX_ENTRIES = 1 << 16 };

typedef struct {
    jump_formula formula;
    index_bound bound;
    elf_address limit; /* where other data is known to start */
} jump_table;

/* Replaces `targets` with the instructions that the entries lead to, in table order.
 * It is left empty if the table belongs to no jump inside this function. */
void table_read(tracer *state, const jump_table *table, index_list *targets);

#endif
