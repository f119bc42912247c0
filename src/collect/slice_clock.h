/* When slices end. A slice reaches the disk at its end, so its length is what a kill can lose. */
#ifndef LOOPSCOPE_COLLECT_SLICE_CLOCK_H
#define LOOPSCOPE_COLLECT_SLICE_CLOCK_H

#include <stdint.h>

/* The end of the slice that starts at `start_ns`. Both count from the launch. */
uint64_t slice_clock_end_ns(uint64_t start_ns);

#endif
