/* Reads points from a text, CSV or .npy file. docs/workload-files.md lists the accepted forms. */
#ifndef WORKLOADS_KMEANS_INPUT_POINT_FILE_H
#define WORKLOADS_KMEANS_INPUT_POINT_FILE_H

#include "kmeans/point_set.h"

/* On entry `points` has a precision, the number of leading rows to read (0 for all) and the
 * number of columns to insist on (0 for any). Returns false after a message with the place and the
 * cause. Call point_set_free() in either case. */
bool point_file_read(const char *path, point_set *points);

#endif
