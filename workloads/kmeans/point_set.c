#include "kmeans/point_set.h"

#include <stdlib.h>

#include "common/memory.h"

bool point_set_allocate(point_set *set, const char *what)
{
    size_t size = set->precision == PRECISION_F32 ? sizeof(float) : sizeof(double);
    set->values = memory_array(set->count, set->dims, size, what);
    return set->values != NULL;
}

void point_set_free(point_set *set)
{
    free(set->values);
    set->values = NULL;
}
