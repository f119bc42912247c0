/* Usage: pointers SECONDS
 * For --stacks fp. Only `without_pointer` and the leaf leave the frame pointer alone. */
#include <pthread.h>
#include <stdlib.h>

#include "apart.h"
#include "spin.h"

#ifdef __clang__
#define NO_POINTER
#else
#define NO_POINTER __attribute__((optimize("omit-frame-pointer")))
#endif

static double seconds;

NO_POINTER APART void leaf(void)
{
    for (volatile int step = 0; step < 200000; step = step + 1) {
    }
}

APART void spin(const char *label)
{
    char array[4096];
    KEEP(array);
    REPEAT_FOR(label, seconds, leaf());
}

APART void with_pointer(void)
{
    spin("with_pointer");
    KEEP(0);
}

NO_POINTER APART void without_pointer(void)
{
    spin("without_pointer");
    KEEP(0);
}

APART void *in_thread(void *unused)
{
    spin("in_thread");
    return unused;
}

int main(int count, char **words)
{
    seconds = strtod(words[count - 1], NULL);
    with_pointer();
    without_pointer();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    return pthread_join(thread, NULL);
}
