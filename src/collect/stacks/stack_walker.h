/* Turns samples into frames of the stream, and adds them to their threads' ledgers. One that goes
 * beyond the kernel's copy waits for the next read of the live stack. */
#ifndef LOOPSCOPE_COLLECT_STACKS_STACK_WALKER_H
#define LOOPSCOPE_COLLECT_STACKS_STACK_WALKER_H

#include "collect/frame_table.h"
#include "collect/module_table.h"
#include "collect/sampling.h"
#include "collect/stacks/exact_stack.h"
#include "collect/task_table.h"

typedef struct stack_walker stack_walker;

stack_walker *stack_walker_new(stacks_mode mode, uint64_t period_ns, module_table *modules,
                               frame_table *frames);
void stack_walker_free(stack_walker *walker);

/* The frame of one instruction, with no callers. */
uint32_t stack_walker_leaf(stack_walker *walker, const live_process *process,
                           process_address address);

/* Returns what the sample proves by itself, which lasts until the next one. */
const exact_stack *stack_walker_add_sample(stack_walker *walker, live_thread *thread,
                                           const event *sampled);

/* Reads the live stacks, and adds the samples that this settles. Call it after each batch of
 * events, which ended at `since_launch_ns`. Returns how soon to call again, or UINT64_MAX. */
uint64_t stack_walker_settle(stack_walker *walker, uint64_t since_launch_ns);

/* Adds all waiting samples, and brings the stream's links up to date. Threads that had ended by the
 * last batch may be freed afterwards. */
void stack_walker_end_slice(stack_walker *walker);

#endif
