/* Two OpenMP regions in one function, and a task in another. */
#include "spin.h"

__attribute__((noinline)) void two_regions(void)
{
#pragma omp parallel num_threads(2) /* first directive */
    {
        SPIN("first", 0.05);
    }
#pragma omp parallel num_threads(2) /* second directive */
    {
        SPIN("second", 0.1);
    }
}

static void with_task(void)
{
#pragma omp parallel num_threads(1) /* outer directive */
    {
#pragma omp task /* task directive */
        {
            SPIN("task", 0.05);
        }
    }
}

int main(void)
{
    two_regions();
    with_task();
    return 0;
}
