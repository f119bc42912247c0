/* An input is a header's dictionary, a newline and the values. The magic and the length are put in
 * front, so that a mutation may change the header's size. */
#include <string.h>

#include "fuzz/workloads/points.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    size_t length = newline ? (size_t)(newline + 1 - data) : 0;
    uint8_t start[] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (uint8_t)length, (uint8_t)(length >> 8)};
    /* With no newline, the input gives the version and the length too. */
    size_t added = newline ? sizeof start : strlen("\x93NUMPY");
    uint8_t *file = malloc(added + size);
    REQUIRE(file);
    memcpy(file, start, added);
    memcpy(file + added, data, size);
    check_point_file(file, added + size);
    free(file);
    return 0;
}
