#include "analysis/sampling_error.h"

#include <math.h>

static const double Z_95 = 1.959964;

double sampling_error_of_share(double share, double trials)
{
    double z2 = Z_95 * Z_95;
    share = fmin(fmax(share, 0), 1);
    return Z_95 * sqrt(trials * share * (1 - share) + z2 / 4) / (trials + z2);
}

double sampling_error_of_count(double count)
{
    return Z_95 * sqrt(count + Z_95 * Z_95 / 4);
}

/* Bernstein's bound for one Poisson count, with the chance shared out among the threads. */
double sampling_error_of_maximum(double mean, double threads)
{
    double surprise = log(100 * threads);
    return sqrt(2 * mean * surprise) + surprise / 3;
}
