/* Usage: long_run STREAM OUTPUT MINUTES...
 * Drives the recorder's own ledger, frame table and writer by a simulated clock, with 250 samples a
 * second that are drawn from a real stream. Prints the size of OUTPUT after each of the MINUTES. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/frame_table.h"
#include "collect/ledger.h"
#include "collect/slice_clock.h"
#include "store/stream_reader.h"

static const uint64_t PERIOD_NS = NS_PER_S / 250;

typedef struct {
    ARRAY(frame_record) frames;
    ARRAY(uint32_t) samples;
} recording;

static bool collect(void *context, const record *next)
{
    recording *real = context;
    if (next->kind == RECORD_FRAME) {
        ARRAY_PUSH(&real->frames, next->frame);
    }
    for (size_t i = 0; next->kind == RECORD_USAGE && i < next->usage.samples.count; i++) {
        for (uint64_t j = 0; j < next->usage.samples.items[i].count; j++) {
            ARRAY_PUSH(&real->samples, (uint32_t)next->usage.samples.items[i].frame);
        }
    }
    return true;
}

static uint32_t intern(frame_table *frames, const recording *real, uint32_t number)
{
    const frame_record *frame = &real->frames.items[number];
    uint32_t caller = frame->caller_distance
                          ? intern(frames, real, number - (uint32_t)frame->caller_distance)
                          : NO_INDEX;
    return frame_table_intern(frames, caller, frame->module, frame->offset);
}

int main(int count, char **words)
{
    recording real = {0};
    int fd = count > 3 ? open(words[2], O_WRONLY | O_CREAT | O_TRUNC, 0644) : -1;
    if (fd < 0 || stream_read(words[1], collect, &real, NULL) != STREAM_READ ||
        !real.samples.count) {
        return 2;
    }
    frame_table frames = {.stream = stream_writer_new(fd)};
    ledger thread = {0};
    ledger_running(&thread, 0, 0);
    slice_record slice = {0};
    for (int i = 3; i < count; i++) {
        while (slice.end_ns < strtoull(words[i], NULL, 10) * 60 * NS_PER_S) {
            slice = (slice_record){slice.end_ns, .end_ns = slice_clock_end_ns(slice.end_ns)};
            for (uint64_t at_ns = slice.start_ns; at_ns < slice.end_ns; at_ns += PERIOD_NS) {
                uint32_t drawn = real.samples.items[(size_t)lrand48() % real.samples.count];
                ledger_add_sample(&thread, intern(&frames, &real, drawn));
            }
            ledger_advance(&thread, slice.end_ns);
            stream_writer_add(frames.stream, &(record){RECORD_SLICE, .slice = slice});
            ledger_write(&thread, 0, frames.stream);
            stream_writer_flush(frames.stream);
        }
        printf("%jd\n", (intmax_t)lseek(fd, 0, SEEK_CUR));
    }
    return 0;
}
