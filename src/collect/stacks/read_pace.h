/* How often to read live stacks: soon after they have shown something new, ever more rarely while
 * they stay the same, and never so often that the recorder's CPU time matters. */
#ifndef LOOPSCOPE_COLLECT_STACKS_READ_PACE_H
#define LOOPSCOPE_COLLECT_STACKS_READ_PACE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t pause_ns; /* until the next round of reads */
    uint64_t shortest_ns;
    uint64_t news_ns; /* when the stacks last showed something new */
    int64_t credit_ns;
} read_pace;

read_pace read_pace_start(uint64_t period_ns);

/* Each sample, deep or not, pays for some of the recorder's time. */
void read_pace_add_sample(read_pace *pace);

/* `cost_ns` is all that the recorder has used since the round before. */
void read_pace_end_round(read_pace *pace, uint64_t time_ns, uint64_t cost_ns, bool had_news);

#endif
