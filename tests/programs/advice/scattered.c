/* Updates a table of 64 MB at computed places, for a fixed CPU time. */
#include <stdint.h>
#include <time.h>

static uint64_t table[1U << 23];

int main(void)
{
    uint64_t state = 1;
    for (uint64_t i = 0; i < sizeof table / sizeof *table; i += 512) {
        table[i] = i;
    }
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 3;) {
        for (int i = 0; i < 100000; i++) {
            state = state * 6364136223846793005U + 1;
            table[state >> 41] ^= state;
        }
    }
    return table[1] == 1;
}
