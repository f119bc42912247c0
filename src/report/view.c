#include "report/view.h"

const view *const VIEWS[] = {&FUNCTIONS_VIEW, &LOOPS_VIEW, &LINES_VIEW, NULL};
