/* Follows the events of a run, from any engine, and turns them into the records of its stream. */
#ifndef LOOPSCOPE_COLLECT_TRACKER_H
#define LOOPSCOPE_COLLECT_TRACKER_H

#include "collect/event.h"
#include "collect/keeper.h"
#include "collect/reach.h"
#include "collect/sampling.h"
#include "store/stream_writer.h"

typedef struct tracker tracker;

typedef struct {
    stream_writer *stream;
    keeper *copies;     /* or NULL */
    uint64_t origin_ns; /* the launch, on the clock of the events */
    job_place place;    /* the recorder's own, which the program inherits */
    stacks_mode stacks;
    uint64_t period_ns;
    uint64_t delay_ns; /* slices that end by then keep no samples and no CPU time */
    bool may_use_proc;
    bool reads_counters; /* of loops */
    reach *seen;         /* learns of each program and place */
} tracker_options;

tracker *tracker_new(const tracker_options *options);
void tracker_free(tracker *run);

/* An event_handler. Events must come in time order. */
void tracker_handle(void *context, const event *next);

/* Whether a process has started or mapped code since the last call. Its files and environment must
 * be read while it lives, so the caller should come back soon. */
bool tracker_take_stir(tracker *run);

/* Ends a batch of events, which must follow every one before a slice ends. All up to `time_ns` have
 * been handled. Returns how soon the next batch is wanted, or UINT64_MAX. */
uint64_t tracker_end_batch(tracker *run, uint64_t time_ns);

/* Whether the slice should end early, to keep the memory level however long slices grow. */
bool tracker_is_full(const tracker *run);

/* Adds the records of the slice that ends now, after all events up to `time_ns`. */
void tracker_end_slice(tracker *run, uint64_t time_ns);

/* Adds what is still held of the threads that outlive the last slice. */
void tracker_finish(tracker *run);

/* The processes that have not ended, other than `program`. */
size_t tracker_count_running(const tracker *run, pid_t program);

#endif
