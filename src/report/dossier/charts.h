/* The figures behind a dossier's charts, which have a lane for each working thread. */
#ifndef LOOPSCOPE_REPORT_DOSSIER_CHARTS_H
#define LOOPSCOPE_REPORT_DOSSIER_CHARTS_H

#include "report/page.h"

typedef ARRAY(uint32_t) loop_keys;

/* The page's data has:
 *   processes[] {name node}   those with a working thread
 *   lanes {process[] thread[]}   each working thread's index among those, and its ordinal
 *   timeline {from_s step_s steps threads[] processes[]}   for each, a text by category with a
 *       letter for each step: A to Z, then a to y, for 0 to 100% of the step
 *   loads[] {kind name mean_s max_s noise_s seconds[]}   by lane: all work, the waiting
 *       categories, and the given loops */
page *charts_make(const report *made, const loop_keys *loops);

/* Its parts. */
typedef ARRAY(const grouped_thread *) lane_list;
void charts_add_timeline(page *sheet, const report *made, const lane_list *lanes);

#endif
