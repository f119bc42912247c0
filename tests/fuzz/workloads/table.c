#include "fuzz/workloads/points.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_point_file(data, size);
    return 0;
}
