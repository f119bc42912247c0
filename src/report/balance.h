/* Who the other threads wait for, and why. Private to report. */
#ifndef LOOPSCOPE_REPORT_BALANCE_H
#define LOOPSCOPE_REPORT_BALANCE_H

#include "report/view.h"

enum { BALANCE_CAUSES = 2 };

typedef struct {
    uint32_t loop;
    const grouped_thread *slowest;
    double excess_s; /* of its time on that thread over the mean */
    bool is_serial;  /* no other thread runs it */
} uneven_loop;

typedef enum { BALANCE_SINGLE, BALANCE_UNCLEAR, BALANCE_EVEN, BALANCE_UNEVEN } balance_verdict;

typedef struct {
    balance_verdict verdict;
    const grouped_thread *slowest;
    double imbalance; /* the work on the critical path over the mean, less 1 */
    double speedup_balanced;
    double speedup_no_runtime;
    /* The largest first. Even totals can hide loops that are uneven in turn. */
    uneven_loop causes[BALANCE_CAUSES];
    size_t cause_count;
    /* A rank that sleeps, as in I/O, while the others spin in MPI. Or NULL. */
    const grouped_thread *sleeper;
    double asleep_s;
} balance;

balance balance_measure(const view_inputs *inputs, const group *whole);

#endif
