/* Reads points from text or CSV, one to a line. */
#ifndef WORKLOADS_KMEANS_INPUT_TABLE_H
#define WORKLOADS_KMEANS_INPUT_TABLE_H

#include "common/input_file.h"
#include "kmeans/point_set.h"

/* The contract is that of point_file_read(). */
bool table_read(input_file *input, point_set *points);

#endif
