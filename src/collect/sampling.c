#include "collect/sampling.h"

const char *const STACKS_MODE_NAMES[STACKS_MODE_COUNT] = {"dwarf", "fp", "off"};
const char *const ENGINE_WISH_NAMES[ENGINE_WISH_COUNT] = {"auto", "perf", "ptrace"};
