/* Keeps reading the live stacks of the threads whose samples have lately gone beyond the copy. */
#ifndef LOOPSCOPE_COLLECT_STACKS_STACK_WATCH_H
#define LOOPSCOPE_COLLECT_STACKS_STACK_WATCH_H

#include "collect/stacks/caller_graph.h"
#include "collect/task_table.h"

typedef struct stack_watch stack_watch;

stack_watch *stack_watch_new(caller_graph *graph, call_paths *paths, module_table *modules,
                             uint64_t period_ns);
void stack_watch_free(stack_watch *watch);

/* Tells of every sample. `node` is where it left the copy, or NO_INDEX if it needs no reads.
 * Returns whether the thread is being watched. */
bool stack_watch_add_sample(stack_watch *watch, live_thread *thread, uint32_t node);

/* Reads each watched stack once, and lets go of the threads that have ended. All events up to
 * `since_launch_ns` have been handled. Returns the pause until the next round, or UINT64_MAX. */
uint64_t stack_watch_read(stack_watch *watch, uint64_t since_launch_ns);

/* Lets go of all nodes, so that the graph can be emptied. */
void stack_watch_forget(stack_watch *watch);

#endif
