/* The category of every frame, which depends on its callers: memcpy() inside MPI is MPI's time. */
#ifndef LOOPSCOPE_PROFILE_CLASSIFY_H
#define LOOPSCOPE_PROFILE_CLASSIFY_H

#include "profile/categories.h"
#include "profile/profile.h"

typedef struct {
    uint32_t category;
    uint32_t
        entry; /* the outermost frame of the run of frames that has this category by one rule */
} frame_class;

/* A new array, with an item for each frame of the profile. */
frame_class *classify_frames(const profile *loaded, const category_table *categories);

#endif
