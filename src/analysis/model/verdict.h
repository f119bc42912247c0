#ifndef LOOPSCOPE_ANALYSIS_MODEL_VERDICT_H
#define LOOPSCOPE_ANALYSIS_MODEL_VERDICT_H

#include "analysis/model/body.h"

typedef struct {
    double cycles;      /* an iteration */
    size_t copies;      /* of the body in the simulated region */
    const char *report; /* of MCA_PRESSURE */
} simulation;

/* Fills the job's cycles, corrected for what the model is known to get wrong, and their cause. */
void verdict_reach(const core_model *core, const model_body *body, const simulation *run,
                   model_job *job);

#endif
