#include "collect/frame_table.h"

/* Beyond this the table forgets all and writes stacks anew, so that its memory stays bounded. */
enum { REMEMBERED_LIMIT = 380000 };

uint32_t frame_table_intern(frame_table *frames, uint32_t caller, uint64_t module,
                            file_offset offset)
{
    if (frames->known.count >= REMEMBERED_LIMIT) {
        index_map_free(&frames->known);
    }
    uint32_t frame = index_map_intern(&frames->known, module << 32 | caller, offset, frames->count);
    if (frame == frames->count) {
        frame_record added = {caller == NO_INDEX ? 0 : frame - caller, module, offset};
        stream_writer_add(frames->stream, &(record){RECORD_FRAME, .frame = added});
        frames->count++;
    }
    return frame;
}

void frame_table_free(frame_table *frames)
{
    index_map_free(&frames->known);
}
