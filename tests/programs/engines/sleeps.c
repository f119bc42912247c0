/* Usage: sleeps often COUNT | long | transfers COUNT
 * Makes the calls that a tracer's stops can cut short, and never tries one again.
 * often:     COUNT short waits of all kinds, each after a little work.
 * long:      one long wait of each kind at once, and halfway a signal that the program ignores.
 * transfers: large writes and reads that must move everything in one call.
 * Each line is a kind, its number of wrong results, and the least and most seconds overdue. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { LONG_MS = 1600, TRANSFER = 4 << 20 };

static int wait_ms;
static struct timespec length;
static int epoll, semaphores, listener, quiet[2], full[2];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool ran_out(long result)
{
    return result == -1 && errno == EAGAIN;
}

static bool by_nanosleep(void)
{
    return nanosleep(&length, NULL) == 0;
}

static bool by_poll(void)
{
    return poll(NULL, 0, wait_ms) == 0;
}

static bool by_select(void)
{
    return select(0, NULL, NULL, NULL, &(struct timeval){length.tv_sec, length.tv_nsec / 1000}) ==
           0;
}

static bool by_futex(void)
{
    sem_t empty;
    sem_init(&empty, 0, 0);
    double end = now() + wait_ms * 1e-3;
    struct timespec until = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    return sem_clockwait(&empty, CLOCK_MONOTONIC, &until) == -1 && errno == ETIMEDOUT;
}

static bool by_epoll_wait(void)
{
    return epoll_wait(epoll, &(struct epoll_event){0}, 1, wait_ms) == 0;
}

static bool by_sigtimedwait(void)
{
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    return ran_out(sigtimedwait(&never, NULL, &length));
}

static bool by_semtimedop(void)
{
    return ran_out(semtimedop(semaphores, &(struct sembuf){.sem_op = -1}, 1, &length));
}

static bool by_recv(void)
{
    return ran_out(recv(quiet[0], &(char){0}, 1, 0));
}

static bool by_write(void)
{
    return ran_out(write(full[0], "", 1));
}

static bool by_accept(void)
{
    return ran_out(accept(listener, NULL, NULL));
}

typedef struct {
    const char *name;
    bool (*wait)(void);
    int wrong;
    double least, most;
} kind;

static kind kinds[] = {
    {"nanosleep", by_nanosleep},   {"poll", by_poll},
    {"select", by_select},         {"futex", by_futex},
    {"epoll_wait", by_epoll_wait}, {"sigtimedwait", by_sigtimedwait},
    {"semtimedop", by_semtimedop}, {"recv", by_recv},
    {"write", by_write},           {"accept", by_accept},
};
enum { KINDS = sizeof kinds / sizeof kinds[0] };

static void prepare(int milliseconds)
{
    wait_ms = milliseconds;
    length = (struct timespec){wait_ms / 1000, wait_ms % 1000 * 1000000L};
    struct timeval timeout = {length.tv_sec, length.tv_nsec / 1000};
    epoll = epoll_create1(0);
    semaphores = semget(IPC_PRIVATE, 1, 0600);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in here = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(listener, (struct sockaddr *)&here, sizeof here) || listen(listener, 1) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) || socketpair(AF_UNIX, SOCK_STREAM, 0, full)) {
        exit(1);
    }
    while (send(full[0], "", 1, MSG_DONTWAIT) == 1) {
    }
    setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(full[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

static int rounds;

static void *keep_waiting(void *argument)
{
    kind *self = argument;
    unsigned seed = (unsigned)(self - kinds);
    self->least = 1e9;
    self->most = -1e9;
    for (int round = 0; round < rounds; round++) {
        for (double end = now() + rand_r(&seed) % 100 * 1e-6; now() < end;) {
        }
        double start = now();
        self->wrong += !self->wait();
        double overdue = now() - start - wait_ms * 1e-3;
        self->least = overdue < self->least ? overdue : self->least;
        self->most = overdue > self->most ? overdue : self->most;
    }
    return NULL;
}

static void wait_in_all_ways(void)
{
    pthread_t threads[KINDS];
    for (int i = 0; i < KINDS; i++) {
        pthread_create(&threads[i], NULL, keep_waiting, &kinds[i]);
    }
    int ignored[] = {SIGCHLD, SIGPIPE, SIGWINCH};
    signal(SIGPIPE, SIG_IGN);
    for (int turn = 0; wait_ms == LONG_MS && turn < 3; turn++) {
        usleep(turn ? 50000 : LONG_MS * 500);
        for (int i = 0; i < KINDS; i++) {
            pthread_kill(threads[i], ignored[turn]);
        }
    }
    for (int i = 0; i < KINDS; i++) {
        pthread_join(threads[i], NULL);
        printf("%s %d %f %f\n", kinds[i].name, kinds[i].wrong, kinds[i].least, kinds[i].most);
    }
    semctl(semaphores, 0, IPC_RMID);
}

static char sent[TRANSFER], received[TRANSFER];
static int ends[2], piped[2], wrong_receipts;

static void *receive(void *argument)
{
    for (int i = 0; i < rounds; i++) {
        wrong_receipts += recv(ends[1], received, TRANSFER, MSG_WAITALL) != TRANSFER ||
                          memcmp(sent, received, TRANSFER) != 0;
        for (ssize_t done = 0; done < TRANSFER;) {
            done += read(piped[0], received + done, TRANSFER - done);
        }
        wrong_receipts += memcmp(sent, received, TRANSFER) != 0;
    }
    return argument;
}

static int transfer(void)
{
    pthread_t reader;
    int zeros = open("/dev/zero", O_RDONLY);
    int wrong = getrandom(sent, TRANSFER, 0) != TRANSFER;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || pipe(piped)) {
        return 1;
    }
    pthread_create(&reader, NULL, receive, NULL);
    for (int i = 0; i < rounds; i++) {
        static char scratch[TRANSFER];
        struct iovec parts[] = {{sent, 1000}, {sent + 1000, TRANSFER - 1000}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        ssize_t counts[4] = {read(zeros, scratch, TRANSFER)};
        counts[1] = getrandom(scratch, TRANSFER, 0);
        counts[2] = i % 2 ? sendmsg(ends[0], &message, 0) : send(ends[0], sent, TRANSFER, 0);
        counts[3] = i % 2 ? writev(piped[1], parts, 2) : write(piped[1], sent, TRANSFER);
        for (int j = 0; j < 4; j++) {
            if (counts[j] != TRANSFER) {
                printf("short 1 %d %zd\n", j, counts[j]);
                return 0;
            }
        }
    }
    pthread_join(reader, NULL);
    printf("transfers %d 0 0\n", wrong + wrong_receipts);
    return 0;
}

int main(int count, char **words)
{
    rounds = count > 2 ? (int)strtol(words[2], NULL, 10) : KINDS;
    if (strcmp(words[1], "transfers") == 0) {
        return transfer();
    }
    rounds /= KINDS;
    prepare(count > 2 ? 1 : LONG_MS);
    wait_in_all_ways();
    return 0;
}
