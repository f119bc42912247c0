/* What each thread did when. The streams are read a second time for it, since the categories of
 * their frames are known only once all of them are merged. */
#ifndef LOOPSCOPE_PROFILE_TIMELINE_H
#define LOOPSCOPE_PROFILE_TIMELINE_H

#include "profile/classify.h"

typedef struct {
    double from_s; /* since each recorder's launch, as --from counts */
    double step_s;
    size_t steps;
    size_t categories;
    size_t lanes;
    const uint32_t *lane_of_thread; /* for each thread of the profile; NO_INDEX leaves it out */
} timeline_shape;

/* A new array of CPU seconds, by lane, then category, then step. A slice that spans several steps
 * is spread evenly over them. The profile must have been loaded with `wants_timeline`. */
float *timeline_read(const profile *loaded, const frame_class *classes,
                     const timeline_shape *shape);

#endif
