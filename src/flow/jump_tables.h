/* Gives the indirect jumps of a graph their edges. */
#ifndef LOOPSCOPE_FLOW_JUMP_TABLES_H
#define LOOPSCOPE_FLOW_JUMP_TABLES_H

#include "flow/cfg.h"

/* A jump leads to the entries of its table. Failing that, it is a tail call if the frame is gone;
 * or it leads to every label whose address the function takes; or it is counted as unresolved. */
void jump_tables_resolve(cfg *graph);

#endif
