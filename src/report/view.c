#include "report/view.h"

const view *const VIEWS[] = {&FUNCTIONS_VIEW,  &LOOPS_VIEW, &LINES_VIEW,   &TREE_VIEW,
                             &CATEGORIES_VIEW, &MPI_VIEW,   &THREADS_VIEW, NULL};
