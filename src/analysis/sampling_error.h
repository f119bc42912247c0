/* What a count of samples can and cannot tell. */
#ifndef LOOPSCOPE_ANALYSIS_SAMPLING_ERROR_H
#define LOOPSCOPE_ANALYSIS_SAMPLING_ERROR_H

/* Half the width of Wilson's 95% interval for a share (0 to 1) of `trials` samples. Unlike the
 * usual formula, it does not claim certainty at 0 or 1. */
double sampling_error_of_share(double share, double trials);

/* Likewise for a Poisson count, in samples. */
double sampling_error_of_count(double count);

/* By how much the largest of `threads` equal counts, each `mean` on average, may exceed the mean
 * by chance alone, in samples. Chance passes it less than once in a hundred times. */
double sampling_error_of_maximum(double mean, double threads);

#endif
