#include "kmeans/input/point_file.h"

#include "kmeans/input/table.h"

bool point_file_read(const char *path, point_set *points)
{
    return table_read(path, points);
}
