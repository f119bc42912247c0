/* The steps of profile_load(), in their order. Private to profile. */
#ifndef LOOPSCOPE_PROFILE_PASSES_H
#define LOOPSCOPE_PROFILE_PASSES_H

#include "profile/profile.h"

/* Fills recorders, processes, threads, modules, sites and frames. */
bool profile_merge_streams(profile *loaded, const text_list *paths, const profile_options *options,
                           error *err);

/* Decides which processes are ranks, and which are helpers. */
void profile_assign_ranks(profile *loaded);

/* Sets `is_complete`, and warns of what the recording lacks. */
void profile_check_recording(profile *loaded);

/* Gives each module the SVE length at which it was sampled. */
void profile_choose_vector_lengths(profile *loaded);

/* Finds the recorded build of each module. */
void profile_open_modules(profile *loaded, const profile_options *options);

/* Tells each module where its sources may be, and how far to trust them. */
void profile_locate_sources(profile *loaded, const profile_options *options);

/* Does most of the next step's work beforehand, in parallel. */
void profile_prepare_modules(profile *loaded);

/* Fills functions and loops, and points each site at its own. */
void profile_resolve_sites(profile *loaded);

/* Passes on what the binaries could not read, and keeps the debug files that they used. */
void profile_review_modules(profile *loaded);

/* Warns of sources that have changed, and keeps the others. */
void profile_review_sources(profile *loaded);

#endif
