#include "collect/sampling.h"

const char *const STACKS_MODE_NAMES[STACKS_MODE_COUNT] = {"dwarf", "fp", "off"};
