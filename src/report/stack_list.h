/* Whole stacks with their times, thread by thread, for other tools. Loops and inlined calls are
 * frames in them, as in the tree view. */
#ifndef LOOPSCOPE_REPORT_STACK_LIST_H
#define LOOPSCOPE_REPORT_STACK_LIST_H

#include "profile/call_tree.h"
#include "report/report.h"

typedef struct {
    const char *name;
    source_position position;
    uint32_t module; /* or NO_INDEX */
} listed_frame;

typedef struct {
    uint32_t node; /* its innermost frame in the list's tree */
    uint64_t samples;
    double seconds;
    double periods; /* the same time in samples, which differs only where there were none */
} listed_stack;

typedef ARRAY(listed_stack) listed_stacks;

typedef struct {
    call_tree tree;
    ARRAY(listed_frame) frames; /* one for each entity of the tree */
    /* Private. */
    uint32_t unsampled_node;
    double unsampled_scale;
    text_pool texts;
} stack_list;

stack_list stack_list_make(const report *made);
void stack_list_free(stack_list *list);

/* Each stack once, over some of the report's threads. The time with no samples is a stack too, so
 * that the seconds of all threads add up to what the tables' shares are shares of. */
listed_stacks stack_list_sum(const stack_list *list, const grouped_thread *members, size_t count);

#endif
