#include "collect/slice_clock.h"

#include "base/clock.h"

/* A slice lasts this part of the run so far, so a kill loses under 2% and the number of slices
 * grows with the logarithm of the run's length. */
enum { SLICE_DIVISOR = 64 };

static const uint64_t SHORTEST_SLICE_NS = 100 * NS_PER_MS;

uint64_t slice_clock_end_ns(uint64_t start_ns)
{
    uint64_t length_ns = start_ns / SLICE_DIVISOR;
    return start_ns + (length_ns > SHORTEST_SLICE_NS ? length_ns : SHORTEST_SLICE_NS);
}
