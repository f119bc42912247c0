/* Turns samples into frames of the stream. */
#ifndef LOOPSCOPE_COLLECT_STACK_WALKER_H
#define LOOPSCOPE_COLLECT_STACK_WALKER_H

#include "collect/frame_table.h"
#include "collect/module_table.h"
#include "collect/sampling.h"
#include "collect/task_table.h"

typedef struct stack_walker stack_walker;

stack_walker *stack_walker_new(stacks_mode mode, module_table *modules, frame_table *frames);
void stack_walker_free(stack_walker *walker);

/* The frame of one instruction, with no callers. */
uint32_t stack_walker_leaf(stack_walker *walker, const live_process *process,
                           process_address address);

/* The frame of an EVENT_SAMPLE, with its callers. */
uint32_t stack_walker_walk(stack_walker *walker, live_thread *thread, const event *sampled);

#endif
