/* Gives each distinct stack a number, and writes it to the stream once. */
#ifndef LOOPSCOPE_COLLECT_FRAME_TABLE_H
#define LOOPSCOPE_COLLECT_FRAME_TABLE_H

#include "base/index_map.h"
#include "store/stream_writer.h"

typedef struct {
    stream_writer *stream;
    index_map known;
    uint32_t count;
} frame_table;

/* The frame at `offset` in the stream's module `module`, called from the frame `caller`, which is
 * NO_INDEX for the outermost. */
uint32_t frame_table_intern(frame_table *frames, uint32_t caller, uint64_t module,
                            file_offset offset);

void frame_table_free(frame_table *frames);

#endif
