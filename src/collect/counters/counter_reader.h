/* Reads the counters of all the loops that a sample lies in, those of its callers too. */
#ifndef LOOPSCOPE_COLLECT_COUNTERS_COUNTER_READER_H
#define LOOPSCOPE_COLLECT_COUNTERS_COUNTER_READER_H

#include "collect/counters/loop_tree.h"
#include "collect/stacks/exact_stack.h"

typedef struct counter_reader counter_reader;

counter_reader *counter_reader_new(module_table *modules);
void counter_reader_free(counter_reader *reader);

void counter_reader_add_sample(counter_reader *reader, const code_map *code,
                               const sample_event *sample, const exact_stack *stack,
                               loop_tree *tree);

/* Closes the files of all modules but those in `mapped`. */
void counter_reader_release(counter_reader *reader, const number_set *mapped);

#endif
