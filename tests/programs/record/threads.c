/* Usage: threads uneven | exec PROGRAM ARGUMENTS
 * uneven: three threads share a loop 1:2:3, the third has one of its own, and a fourth idles.
 * exec: a thread other than the first spins, then calls exec. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

__attribute__((noinline)) void shared_work(double seconds)
{
    SPIN("shared_work", seconds);
}

__attribute__((noinline)) void own_work(void)
{
    SPIN("own_work", 0.2);
}

static void *work(void *argument)
{
    int number = *(int *)argument;
    if (number <= 3) {
        shared_work(0.2 * number);
    }
    if (number == 3) {
        own_work();
    }
    return NULL;
}

static void *spin_and_exec(void *argument)
{
    char **command = argument;
    own_work();
    execv(command[0], command);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t threads[4];
    int numbers[] = {1, 2, 3, 4};
    if (count > 2 && strcmp(words[1], "exec") == 0) {
        pthread_create(&threads[0], NULL, spin_and_exec, words + 2);
        return pthread_join(threads[0], NULL) + 1;
    }
    for (int i = 0; i < 4; i++) {
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
