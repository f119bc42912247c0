#ifndef LOOPSCOPE_CLI_TERMINAL_H
#define LOOPSCOPE_CLI_TERMINAL_H

#include "render/render.h"

/* Finds the width and whether to use colour, from the terminal, COLUMNS, TERM and NO_COLOR. */
render_target terminal_target(FILE *file);

#endif
