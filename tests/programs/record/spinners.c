/* Usage: spinners NAME SECONDS [NAME SECONDS]... [exec PROGRAM ARGUMENTS]
 * A name is `first` or `second`, for a spinner, or one of the steps in main(). */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#ifndef FIRST
#define FIRST first
#endif
#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

__attribute__((noinline)) void FIRST(double seconds)
{
    SPIN(NAME_OF(FIRST), seconds);
}

__attribute__((noinline)) void second(double seconds)
{
    SPIN("second", seconds);
}

int main(int count, char **words)
{
    for (int i = 1; i + 1 < count; i += 2) {
        const char *step = words[i];
        double value = strtod(words[i + 1], NULL);
        if (strcmp(step, "first") == 0) {
            FIRST(value);
        } else if (strcmp(step, "second") == 0) {
            second(value);
        } else if (strcmp(step, "fork") == 0) {
            /* The child takes the remaining steps, and the parent spins once it has ended. */
            if (fork() > 0) {
                wait(NULL);
                second(value);
                return 0;
            }
        } else if (strcmp(step, "exec") == 0) {
            return execv(words[i + 1], words + i + 1);
        } else if (strcmp(step, "exit") == 0) {
            return (int)value;
        } else if (strcmp(step, "raise") == 0) {
            raise((int)value);
        }
    }
    return 0;
}
