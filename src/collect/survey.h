/* Puts the node's topology in the stream. Reading it is slow on a large node, so that waits until
 * the run has lasted a while, and happens on a thread of its own. Times count from the launch. */
#ifndef LOOPSCOPE_COLLECT_SURVEY_H
#define LOOPSCOPE_COLLECT_SURVEY_H

#include "store/stream_writer.h"

typedef struct survey survey;

/* It does nothing in a recorder whose place is known not to be the first on its node. */
survey *survey_new(stream_writer *stream, const job_place *place);
void survey_free(survey *self);

/* Call it now and then: it starts the work, or adds the result. It does not wait. */
void survey_tend(survey *self, uint64_t now_ns);

/* Waits for the result and adds it, unless the run was too short to be worth the wait. */
void survey_finish(survey *self, uint64_t end_ns);

#endif
