#include "collect/period.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"

enum { CANDIDATES = 64, LONGEST_PATTERN = 24 };

static const double SPREAD = 0.04;

/* How far the period is from repeating the same few phases of any round rhythm. */
static double distance_from_resonance(double period_ms)
{
    static const double rhythms_ms[] = {0.1, 0.25, 0.5, 1, 2, 4, 5, 10};
    double distance = INFINITY;
    for (size_t i = 0; i < COUNT_OF(rhythms_ms); i++) {
        for (int samples = 1; samples <= LONGEST_PATTERN; samples++) {
            double cycles = samples * period_ms / rhythms_ms[i];
            if (cycles > 0.5) {
                distance = fmin(distance, samples * fabs(cycles - round(cycles)));
            }
        }
    }
    return distance;
}

uint64_t period_draw_ns(double rate_hz, uint64_t seed)
{
    double best_ms = 0;
    double best_distance = -1;
    for (int i = 0; i < CANDIDATES; i++) {
        double period_ms = 1000 / rate_hz * (1 + SPREAD * (2 * random_fraction(&seed) - 1));
        double distance = distance_from_resonance(period_ms);
        if (distance > best_distance) {
            best_distance = distance;
            best_ms = period_ms;
        }
    }
    return (uint64_t)(best_ms * (double)NS_PER_MS) | 1;
}
