#include "collect/survey.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/memory.h"
#include "machine/topology.h"

static const uint64_t START_NS = 50 * NS_PER_MS;

struct survey {
    stream_writer *stream;
    enum { SURVEY_DUE, SURVEY_RUNNING, SURVEY_OVER } stage;
    pthread_t thread;
    topology found; /* the thread's, until it is joined */
};

survey *survey_new(stream_writer *stream, const job_place *place)
{
    survey *self = memory_new(1, sizeof *self);
    self->stream = stream;
    self->stage = place->local_rank > 0 ? SURVEY_OVER : SURVEY_DUE;
    return self;
}

static void *read_topology(void *found)
{
    *(topology *)found = topology_read();
    return NULL;
}

static void add_result(survey *self)
{
    for (size_t i = 0; i < self->found.parts.count; i++) {
        stream_writer_add(self->stream, &(record){RECORD_PART, .part = self->found.parts.items[i]});
    }
    topology_free(&self->found);
    self->stage = SURVEY_OVER;
}

void survey_tend(survey *self, uint64_t now_ns)
{
    if (self->stage == SURVEY_DUE && now_ns >= START_NS) {
        topology_prepare();
        self->stage = SURVEY_RUNNING;
        if (pthread_create(&self->thread, NULL, read_topology, &self->found) != 0) {
            read_topology(&self->found);
            add_result(self);
        }
    } else if (self->stage == SURVEY_RUNNING && pthread_tryjoin_np(self->thread, NULL) == 0) {
        add_result(self);
    }
}

void survey_finish(survey *self, uint64_t end_ns)
{
    survey_tend(self, end_ns);
    if (self->stage == SURVEY_RUNNING) {
        pthread_join(self->thread, NULL);
        add_result(self);
    }
}

void survey_free(survey *self)
{
    if (self->stage == SURVEY_RUNNING) {
        pthread_join(self->thread, NULL);
        topology_free(&self->found);
    }
    free(self);
}
