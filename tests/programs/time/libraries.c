/* Spends equal times in each kind of library. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

#define MANY(statement)                                                                            \
    for (int i = 0; i < 5000; i++) {                                                               \
        statement;                                                                                 \
    }

static char text[1 << 20];
static char *volatile pointer = text;
static volatile double number = 1.5;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

static int compare(const void *a, const void *b)
{
    SPIN("application", 0.2);
    return *(const char *)a - *(const char *)b;
}

__attribute__((noinline)) void solver(void)
{
    REPEAT_FOR("math", 0.2, MANY(number = 1 + tgamma(number) / 4));
}

int main(void)
{
    FILE *nowhere = fopen("/dev/null", "w");
    memset(text, 'a', sizeof text - 1);
    qsort(pointer, 2, 1, compare);
    solver();
    REPEAT_FOR("string", 0.2, number = (double)strcspn(pointer, "xyz"));
    REPEAT_FOR("io", 0.2, MANY(fprintf(nowhere, "%f", number)));
    REPEAT_FOR("pthread", 0.2, MANY(pthread_rwlock_wrlock(&lock); pthread_rwlock_unlock(&lock)));
    REPEAT_FOR("memory", 0.2, MANY(pointer = calloc(1, 8000); free(pointer)));
    return fclose(nowhere);
}
