/* Usage: sve_frame SECONDS [BYTES]
 * Runs an SVE loop under a frame whose size depends on the vector length, which it may choose. */
#include <stdlib.h>
#include <sys/prctl.h>

#include "apart.h"
#include "spin.h"

enum { LENGTH = 4096 };

static float x[LENGTH], y[LENGTH];

APART void scale_and_add(float *restrict sums, const float *restrict terms, int count)
{
    for (int i = 0; i < count; i++) { /* loop sve */
        sums[i] += 0.5F * terms[i];
    }
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

APART void holds_vectors(void)
{
    svfloat32x4_t held = svld4_f32(svptrue_b32(), x);
    KEEP(&held);
    for (int turn = 0; turn < 20; turn++) {
        scale_and_add(y, x, LENGTH);
    }
    KEEP(&held);
}
#else
void holds_vectors(void);
#endif

int main(int count, char **words)
{
    if (count < 2 || (count > 2 && prctl(PR_SVE_SET_VL, strtol(words[2], NULL, 10), 0, 0, 0) < 0)) {
        return 2;
    }
    REPEAT_FOR("main", strtod(words[1], NULL), holds_vectors());
    return 0;
}
