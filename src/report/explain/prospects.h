/* What the reviews of a run's loops mean for the whole run. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_PROSPECTS_H
#define LOOPSCOPE_REPORT_EXPLAIN_PROSPECTS_H

#include "report/explain/selection.h"

/* Gains count only this many leading loops, so that every view gives the same. */
enum { PROSPECT_LOOPS = 30, PROSPECT_ACTIONS = 3 };

typedef struct {
    double speedup;        /* 0 when no loop has an estimate */
    size_t loops_for_80;   /* the fewest loops that give 80% of the time saved */
    double unjudged_share; /* of that time: the part in loops whose gain no roof limits */
} run_gain;

typedef struct {
    const chosen_loop *loop;
    const advice *item;
    double stake_s;
} prospect_action;

typedef struct {
    double vectorised_s;
    /* Of the array bytes that innermost loops access, by their time, the share at unit stride; or
     * NAN. */
    double contiguous_share;
    double modelled_s; /* the self time of the loops that the gains cover */
    /* Shares of the run's time, by the verdict on its loops. */
    double bound_shares[BOUND_COUNT];
    run_gain vectorised;
    run_gain without_integers;
    prospect_action actions[PROSPECT_ACTIONS]; /* the most valuable first */
    size_t action_count;
} prospects;

/* The selection must be a run's, and not filtered. */
prospects prospects_weigh(const selection *chosen);

/* How many times faster the run would be if that much of its CPU time went `gain` times faster. */
double prospects_run_speedup(const group *whole, double seconds, double gain);

/* New strings for people, or NULL when there is nothing to say. */
char *prospects_describe_vectors(const prospects *outlook, const group *whole);
char *prospects_describe_bounds(const prospects *outlook);
char *prospects_describe_gains(const prospects *outlook);
char *prospects_describe_action(const prospect_action *action);

/* "file.c:12" as a new string, or NULL. */
char *prospects_describe_position(source_position position);

#endif
