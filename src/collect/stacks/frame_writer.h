/* Writes places in code, and the marks between them, as frames of the stream. */
#ifndef LOOPSCOPE_COLLECT_STACKS_FRAME_WRITER_H
#define LOOPSCOPE_COLLECT_STACKS_FRAME_WRITER_H

#include "collect/frame_table.h"
#include "collect/stacks/code_map.h"

typedef struct {
    module_table *modules;
    frame_table *frames;
} frame_writer;

/* Each returns the number of the frame. `caller` is another's, or NO_INDEX. */
uint32_t frame_writer_place(const frame_writer *writer, uint32_t caller, code_place place);
uint32_t frame_writer_mark(const frame_writer *writer, uint32_t caller, module_kind kind,
                           uint64_t value);

/* What the outermost known frame hangs from: NO_INDEX for TRUNCATED_NOT. */
uint32_t frame_writer_end(const frame_writer *writer, truncation end);

#endif
