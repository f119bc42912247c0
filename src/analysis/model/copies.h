#ifndef LOOPSCOPE_ANALYSIS_MODEL_COPIES_H
#define LOOPSCOPE_ANALYSIS_MODEL_COPIES_H

#include "analysis/model/body.h"

/* Where an x86-64 CPU copies a register by renaming it, llvm-mca lets the copy follow later writes
 * to the original, which breaks real chains and makes false ones. This replaces each copy that it
 * would get wrong with an instruction that takes a cycle, and marks it `is_forced_copy`. */
void copies_force_outliving(model_body *body, text_pool *texts);

#endif
