#include "kmeans/input/point_file.h"

#include "kmeans/input/npy.h"
#include "kmeans/input/npy_header.h"
#include "kmeans/input/table.h"

bool point_file_read(const char *path, point_set *points)
{
    input_file input;
    bool ok = input_file_open(&input, path) &&
              (input_file_starts_with(&input, NPY_MAGIC) ? npy_read(&input, points)
                                                         : table_read(&input, points));
    input_file_close(&input);
    return ok;
}
