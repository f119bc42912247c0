/* Loads the kernels twice, in a second thread, and unloads them in between. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *load(void *unused)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("./libkernels.so", RTLD_NOW);
        ((void (*)(long))dlsym(library, "run_kernels"))(300);
        dlclose(library);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, load, NULL);
    return pthread_join(thread, NULL);
}
