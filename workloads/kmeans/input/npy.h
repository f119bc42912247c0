/* Reads points from the rows of a NumPy array. */
#ifndef WORKLOADS_KMEANS_INPUT_NPY_H
#define WORKLOADS_KMEANS_INPUT_NPY_H

#include "common/input_file.h"
#include "kmeans/point_set.h"

/* The contract is that of point_file_read(). */
bool npy_read(input_file *input, point_set *points);

#endif
