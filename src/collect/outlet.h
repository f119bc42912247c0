/* Flushes a recorder's stream, and tells the user once of each turn that the disk takes. */
#ifndef LOOPSCOPE_COLLECT_OUTLET_H
#define LOOPSCOPE_COLLECT_OUTLET_H

#include "store/stream_writer.h"

/* All zeros is flowing. */
typedef struct {
    enum { OUTLET_FLOWING, OUTLET_WAITING, OUTLET_STOPPED } state;
    bool has_waited;
} outlet;

/* False when the stream will take no more. `directory` is for the messages. */
bool outlet_flush(outlet *out, stream_writer *stream, const char *directory);

/* Call it after the last flush. */
void outlet_close(const outlet *out, const char *directory);

#endif
