/* Turns the frames of each stream into the profile's. That waits for the stream's end, since a link
 * may change the callers of frames that came before it. Private to profile. */
#ifndef LOOPSCOPE_PROFILE_STACK_MERGER_H
#define LOOPSCOPE_PROFILE_STACK_MERGER_H

#include "profile/profile.h"

typedef struct stack_merger stack_merger;

stack_merger *stack_merger_new(profile *loaded);
void stack_merger_free(stack_merger *stacks);

/* Forgets the numbers of the stream before. */
void stack_merger_start_stream(stack_merger *stacks);

/* These return false for a record that refers to what does not exist. */
bool stack_merger_add_module(stack_merger *stacks, const module_record *module, uint32_t sve_bits);
bool stack_merger_add_frame(stack_merger *stacks, const frame_record *frame);
bool stack_merger_add_link(stack_merger *stacks, const link_record *link);
bool stack_merger_has_frame(const stack_merger *stacks, uint64_t frame);

/* The profile's module for one of the stream's; NO_INDEX if there is none, or it holds no code. */
uint32_t stack_merger_module(const stack_merger *stacks, uint64_t module);

/* The profile's frame for one of the stream's, once all of the stream is read. */
uint32_t stack_merger_resolve(stack_merger *stacks, uint32_t frame);

/* Of the stream at hand. */
size_t stack_merger_frame_count(const stack_merger *stacks);

/* The sum of the depths of the stacks that were resolved, over all calls. */
uint64_t stack_merger_depths(const stack_merger *stacks);

#endif
