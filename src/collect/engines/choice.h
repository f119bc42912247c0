/* Picks the engine before anything is launched. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_CHOICE_H
#define LOOPSCOPE_COLLECT_ENGINES_CHOICE_H

#include "collect/engine.h"

/* NULL, with the barriers and their remedies in `err`, if nothing that was asked for is allowed.
 * When `auto` has to fall back, `*reason` becomes a new string that says why. */
const engine *engine_choose(engine_wish wish, char **reason, error *err);

#endif
