/* Makes up for the time in which a hardware event had no counter. Private to profile. */
#ifndef LOOPSCOPE_PROFILE_COUNTING_H
#define LOOPSCOPE_PROFILE_COUNTING_H

#include "profile/profile.h"

/* What the counts of one event on one type of core mean, in one slice. All zeros is as recorded. */
typedef struct {
    double missed_per_counted;
    uint32_t core; /* the profile's index of the type */
} count_scale;

/* By the stream's own numbers. Counts that follow a reading closely fall into a slice that may have
 * no coverage of its own, so each entry stays until it is replaced. */
typedef struct {
    count_scale of[EVENT_LIMIT][CORE_TYPE_LIMIT];
} count_scales;

/* Takes in a slice of the latest recorder. `events` has the profile's index for each of
 * the stream's `event_count` events. False if the slice refers to what does not exist. */
bool counting_start_slice(profile *loaded, const slice_record *slice, bool is_selected,
                          const uint32_t *events, size_t event_count, count_scales *scales);

uint64_t counting_scale(count_scale scale, uint64_t count);

/* After the last stream: finds cycles and instructions, drops the events that cannot be made up
 * for, and warns of the rest. */
void counting_finish(profile *loaded);

#endif
