/* The threads whose work decides how long a run takes. Private to report.
 * MPI and OpenMP wait by spinning, so it goes by work: CPU time outside the runtimes. */
#ifndef LOOPSCOPE_REPORT_CRITICAL_PATH_H
#define LOOPSCOPE_REPORT_CRITICAL_PATH_H

#include "report/view.h"

typedef struct {
    size_t width; /* the most threads that worked side by side */
    /* Threads whose lives overlap are a team. This has the busiest of each, and of the main threads
     * that only start and join teams. */
    ARRAY(grouped_thread) threads;
    const grouped_thread *slowest; /* the one of them that holds the others up the most */
    double work_s;                 /* along the path */
    double runtime_s;
    double mean_work_s; /* of all working threads, over the width */
    double mean_runtime_s;
} critical_path;

critical_path critical_path_find(const view_inputs *inputs, const group *whole);
void critical_path_free(critical_path *path);

/* Time with no samples is taken to divide as the sampled time does. */
double critical_path_work_s(const view_inputs *inputs, const profile_thread *thread);

#endif
