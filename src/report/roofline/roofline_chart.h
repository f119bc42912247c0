/* The figures of a run's roofline. */
#ifndef LOOPSCOPE_REPORT_ROOFLINE_ROOFLINE_CHART_H
#define LOOPSCOPE_REPORT_ROOFLINE_ROOFLINE_CHART_H

#include "report/explain/selection.h"
#include "report/page.h"

/* Adds to the page's data `roofline`, which has `limits` and `limits_note` as `explain` has them,
 * `shared_memory {threads gbytes_per_s}` if the run's threads get less than one core alone, and an
 * empty list, which it returns. */
datum *roofline_chart_start(page *sheet, const selection *chosen);

/* Adds to that list {id function place self_pct gflops gflops_low gflops_high gbytes_per_s
 * intensity is_single bound headroom note}. A loop with no `gflops` cannot be drawn. `note`
 * says why there is no `bound`, or what it assumes. */
void roofline_chart_add(page *sheet, const selection *chosen, const chosen_loop *loop, datum *list);

#endif
