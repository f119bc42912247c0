/* Follows a register or a stack slot backwards through a graph, to where its value was made. */
#ifndef LOOPSCOPE_FLOW_TRACER_H
#define LOOPSCOPE_FLOW_TRACER_H

#include "flow/cfg.h"

/* What `place`, a register or memory, holds just before instruction `before`. */
typedef struct {
    operand place;
    uint32_t before;
} trace_point;

/* An instruction that sets a traced place. `work` describes that one assignment. */
typedef struct {
    uint32_t index;
    effect work;
} definition;

typedef ARRAY(definition) definition_list;

enum { TRACER_MAX_STEPS = 20 * 1000 * 1000 };

/* A tracer has a fixed budget of steps. Once that is spent, searches find nothing. */
typedef struct {
    const cfg *graph;
    size_t steps_left;
    uint32_t *cached; /* by instruction: an index into `effects` */
    ARRAY(effect) effects;
} tracer;

/* The graph may be connected anew between calls. */
tracer tracer_new(const cfg *graph);
void tracer_free(tracer *state);

/* False when the budget is spent. */
bool tracer_spend(tracer *state, size_t steps);

effect tracer_effect(tracer *state, uint32_t index);

typedef enum {
    TRACE_UNTOUCHED,
    TRACE_DEFINED, /* `work` now describes the assignment to the place, or is EFFECT_OTHER */
    TRACE_LOST,    /* a register in the place's address was changed */
} trace_step;

/* Carries `place` from after an instruction with this effect to before it. */
trace_step trace_back(operand *place, effect *work);

/* Appends the definitions that reach the point, nearest first. Returns false if on some path the
 * value comes from the caller or is lost. Paths that start in an orphan block do not count. */
bool tracer_definitions(tracer *state, trace_point point, definition_list *found);

#endif
