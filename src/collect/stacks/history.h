/* What one place on a live stack has shown over time, and whether that settles what it held when a
 * sample was taken. A value is an index that means something to the caller. */
#ifndef LOOPSCOPE_COLLECT_STACKS_HISTORY_H
#define LOOPSCOPE_COLLECT_STACKS_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t value;
    uint64_t time_ns;      /* on the clock of the samples */
    uint64_t cpu_ns;       /* of the thread. A stack changes only while that advances */
    uint64_t usual_gap_ns; /* between reads */
    bool follows_sample;   /* the thread's latest sample needs this place */
    bool names_callee;     /* the value cannot have been left by a call to another function */
} sighting;

/* All reads from one time to the other that found a value agree, with no long gap between them. */
typedef struct {
    uint32_t value;
    bool is_first_run;
    uint64_t from_ns;
    uint64_t to_ns;
} stretch;

/* All zeros has shown nothing. A run is a series of reads with the same value. */
typedef struct {
    stretch latest;
    stretch earlier;
    bool has_value;
    bool has_several;
    bool has_flickered;     /* a run was so short that others must have gone unseen */
    bool began_calm;        /* there was ample support before that */
    bool was_missed;        /* the latest read found no value */
    uint64_t support;       /* reads that had a fair chance to show another value */
    uint64_t first_support; /* that of the first run */
    uint64_t calm;          /* the support since the last flicker */
    uint64_t proofs;        /* exact stacks that agreed */
    uint64_t run_reads;
    uint64_t last_cpu_ns;
    uint64_t counted_cpu_ns;
    uint64_t run_start_cpu_ns;
    uint64_t shortest_run_ns; /* of those seen from start to end; 0 for none */
} history;

/* Returns whether more reads are needed soon. */
bool history_add(history *past, const sighting *seen);

/* A read found no value: the frame was gone. */
void history_add_miss(history *past);

/* An exact stack has shown the latest value, or another. */
void history_add_proof(history *past, bool agrees);

/* Why a sample may be given a value. */
typedef enum {
    BASIS_NONE,
    BASIS_ONLY_VALUE, /* no other has been seen */
    BASIS_BRACKETED,  /* the reads before and after the sample agree */
    BASIS_FIRST_RUN,  /* likewise, but we came in during that run, which may have been a flicker */
    BASIS_CALM_AGAIN, /* likewise, and the last flicker is long past */
} basis;

/* The value at the time of a recent sample, unless the result is BASIS_NONE. */
basis history_value_at(const history *past, uint64_t time_ns, uint32_t *value);

/* Whether the next read that finds a value may give that sample a better basis. */
bool history_awaits_read(const history *past, uint64_t time_ns);

/* Whether a basis found earlier is good by all that is known now. The answer can change both ways.
 */
bool history_upholds(const history *past, basis claimed, uint64_t needed_support);

#endif
