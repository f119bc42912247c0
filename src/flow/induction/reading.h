/* How far a loop had come at one moment. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_READING_H
#define LOOPSCOPE_FLOW_INDUCTION_READING_H

#include <stdbool.h>
#include <stdint.h>

/* Three ways to number a loop's iterations, which all grow by one in each. */
typedef enum {
    MARK_DONE,  /* those before this one */
    MARK_LEFT,  /* those after it, negated */
    MARK_COUNT, /* a counter that starts at an unknown value */
    MARK_KIND_COUNT,
} mark_kind;

typedef struct {
    uint8_t known; /* a bit for each mark */
    int64_t marks[MARK_KIND_COUNT];
    int64_t trips; /* the iterations of this entry in all; 0 when unknown */
} loop_reading;

static inline bool loop_reading_has(const loop_reading *reading, mark_kind kind)
{
    return reading->known >> kind & 1;
}

#endif
