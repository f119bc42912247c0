/* Measures the limits of the CPUs that this process may use. */
#ifndef LOOPSCOPE_MACHINE_LIMITS_CALIBRATION_H
#define LOOPSCOPE_MACHINE_LIMITS_CALIBRATION_H

#include "base/error.h"
#include "base/progress.h"
#include "machine/limits/machine_limits.h"

/* It takes a few seconds and all those CPUs, and leaves the calling thread bound to one of them. */
bool calibration_run(progress *meter, machine_limits *limits, error *err);

#endif
