/* A recorder's right to write in an experiment directory.
 * All ranks of a job make their claims at once, with no lock and no waiting: every step is either
 * atomic or the same whoever takes it. */
#ifndef LOOPSCOPE_STORE_CLAIM_H
#define LOOPSCOPE_STORE_CLAIM_H

#include "base/error.h"
#include "store/record.h"

typedef struct claim claim;

typedef struct {
    const char *directory; /* NULL for a new dated name */
    bool replace;
    uint64_t job;     /* the same for all recorders of the run, and for no others */
    int64_t rank;     /* or UNKNOWN */
    const char *host; /* NULL only reserves the directory, for ranks that will claim it later */
} claim_options;

/* Creates or joins the directory and creates an empty stream. An earlier experiment stays
 * untouched until claim_commit(). Returns NULL and fills `err` on failure; `lacks_room`, which may
 * be NULL, then tells a full disk or a file-size limit from a mistake. */
claim *claim_new(const claim_options *options, bool *lacks_room, error *err);
void claim_free(claim *held);

const char *claim_directory(const claim *held);
int claim_stream_fd(const claim *held);

/* The program has started: from now on the directory shows this run. */
bool claim_commit(claim *held, error *err);

/* The program did not start: undoes claim_new(). */
void claim_withdraw(claim *held);

/* Whether the directory shows this run, and holds a stream of it. */
bool claim_has_streams(const claim *held);

/* After the run: false, with the reason in `err`, if the directory no longer shows this recorder's
 * work. It first makes up for a claim_commit() that failed. */
bool claim_verify(claim *held, error *err);

/* Notes that this recorder has finished. True for exactly one of the `ranks`: the last. Where the
 * directory takes no more entries, it is true for rank 0. */
bool claim_finish(claim *held, int64_t ranks);

/* Once every recorder has finished, removes the experiment that this run replaced. */
void claim_tidy(claim *held);

#endif
