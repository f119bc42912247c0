/* Loads and unloads the kernels many times in a second thread, under a hail of signals. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

enum { LOADS = 30, SIZE = 20, TIMER_US = 1000 };

static void on_alarm(int number)
{
    (void)number;
}

static void *load(void *alarm)
{
    pthread_sigmask(SIG_UNBLOCK, alarm, NULL);
    for (int i = 0; i < LOADS; i++) {
        void *library = dlopen("./libkernels.so", RTLD_NOW);
        ((void (*)(long))dlsym(library, "run_kernels"))(SIZE);
        dlclose(library);
    }
    return NULL;
}

int main(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TIMER_US}, {0, TIMER_US}}, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, load, &alarm);
    return pthread_join(thread, NULL);
}
