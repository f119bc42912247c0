/* The call tree as people want to read it. Private to report. */
#ifndef LOOPSCOPE_REPORT_PLAIN_TREE_H
#define LOOPSCOPE_REPORT_PLAIN_TREE_H

#include "profile/call_tree.h"
#include "report/view.h"

/* Leaves out the frames above main() and above a thread's function, which are always the same, and
 * folds the insides of MPI and OpenMP into the call that entered them. */
call_tree plain_tree_make(const view_inputs *inputs, const call_tree *tree);

/* The category of each node of a tree from the top down, as a new array. */
uint32_t *plain_tree_classify(const view_inputs *inputs, const call_tree *tree);

#endif
