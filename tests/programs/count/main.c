/* Usage: main MODE. Runs the kernels alone, in threads, in forks or around an exec. The variable
 * ENDING makes it end otherwise than it was recorded. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

enum { SIZE = 600, TEAM = 4, WAVES = 3 };

static void *work(void *unused)
{
    run_kernels(SIZE / TEAM);
    return unused;
}

static void run_team(void)
{
    pthread_t team[TEAM];
    for (int i = 0; i < TEAM; i++) {
        pthread_create(&team[i], NULL, work, NULL);
    }
    for (int i = 0; i < TEAM; i++) {
        pthread_join(team[i], NULL);
    }
}

static void run_forks(void)
{
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            run_team();
            kill(getpid(), SIGKILL);
        }
    }
    work(NULL);
    while (wait(NULL) > 0) {
    }
}

static void *work_and_exec(void *program)
{
    work(NULL);
    execl(program, program, "alone", NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "alone";
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (strcmp(mode, "threads") == 0) {
        for (int i = 0; i < WAVES; i++) {
            run_team();
        }
    } else if (strcmp(mode, "forks") == 0) {
        run_forks();
    } else if (strcmp(mode, "exec") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_and_exec, argv[0]);
        pthread_join(thread, NULL);
    } else if (!getenv("IDLE")) {
        run_kernels(rank && *rank == '1' ? 2 * SIZE : SIZE);
    }
    const char *ending = getenv("ENDING");
    if (ending && strcmp(ending, "stop") == 0) {
        raise(SIGSTOP);
        puts("went on");
    } else if (ending && strcmp(ending, "signal") == 0) {
        raise(SIGUSR1);
    }
    return ending && strcmp(ending, "status") == 0 ? 3 : 0;
}
