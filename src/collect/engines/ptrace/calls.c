#include "collect/engines/ptrace/calls.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/engines/ptrace/descriptor.h"
#include "collect/engines/ptrace/request.h"

enum { CALL_EPOLL_PWAIT2 = 441, CALL_CLONE3 = 435 }; /* older headers lack them */

/* No call moves more at once. */
static const uint64_t LARGEST_TRANSFER = 0x7fff0000;
static const int64_t LONGEST_TIMEOUT_S = INT32_MAX;

typedef enum { NO_TIMEOUT, MILLISECONDS, TIMESPEC, OF_RECEIVING, OF_SENDING } timeout_form;

/* Where the data is. A buffer, or a vector of them, has its length in the next argument. */
typedef enum { NO_DATA, BUFFER, VECTOR, MESSAGE, LENGTH_ONLY } data_form;

typedef struct {
    long number;
    call_habit habit;
    struct {
        timeout_form form;
        unsigned argument;
        int64_t result;
    } timeout;
    struct {
        data_form form;
        unsigned argument;
        unsigned whole_on; /* the descriptors on which it moves all; 0 if it needs none */
        unsigned flags;    /* the argument with MSG_*, or 0 */
        long by_piece;     /* the call that moves one buffer of a vector */
    } data;
} call_rule;

enum {
    STREAMS = DESCRIPTOR_TCP | DESCRIPTOR_UNIX_STREAM,
    /* A datagram is sent whole or not at all, so any socket that took a part is a stream. */
    SINKS = STREAMS | DESCRIPTOR_OTHER_SOCKET | DESCRIPTOR_PIPE | DESCRIPTOR_TERMINAL |
            DESCRIPTOR_ENDLESS,
};

#define RECEIVES .timeout = {OF_RECEIVING, 0, -EAGAIN}
#define SENDS .timeout = {OF_SENDING, 0, -EAGAIN}

static const call_rule RULES[] = {
    {SYS_futex, .habit = CALL_YIELDS},
    {SYS_sched_yield, .habit = CALL_YIELDS},
    {SYS_clock_gettime, .habit = CALL_YIELDS},
    {SYS_getrusage, .habit = CALL_YIELDS},
    {SYS_times, .habit = CALL_YIELDS},
    {SYS_nanosleep, .habit = CALL_YIELDS},
    {SYS_clock_nanosleep, .habit = CALL_YIELDS},
    {SYS_restart_syscall, .habit = CALL_YIELDS},
    {SYS_ppoll, .habit = CALL_YIELDS},
    {SYS_pselect6, .habit = CALL_YIELDS},
    {SYS_wait4, .habit = CALL_YIELDS},
    {SYS_waitid, .habit = CALL_YIELDS},
    {SYS_clone, .habit = CALL_YIELDS},
    {CALL_CLONE3, .habit = CALL_YIELDS},
    {SYS_semop, .habit = CALL_YIELDS},
#ifdef SYS_poll
    {SYS_poll, .habit = CALL_YIELDS},
    {SYS_select, .habit = CALL_YIELDS},
    {SYS_epoll_wait, CALL_YIELDS, .timeout = {MILLISECONDS, 3, 0}},
#endif
    {SYS_epoll_pwait, CALL_YIELDS, .timeout = {MILLISECONDS, 3, 0}},
    {CALL_EPOLL_PWAIT2, CALL_YIELDS, .timeout = {TIMESPEC, 3, 0}},
    {SYS_io_getevents, CALL_YIELDS, .timeout = {TIMESPEC, 4, 0}},
    {SYS_rt_sigtimedwait, CALL_YIELDS, .timeout = {TIMESPEC, 2, -EAGAIN}},
    {SYS_semtimedop, CALL_YIELDS, .timeout = {TIMESPEC, 3, -EAGAIN}},
    {SYS_accept, CALL_MAY_SLEEP, RECEIVES},
    {SYS_accept4, CALL_MAY_SLEEP, RECEIVES},
    {SYS_recvmmsg, CALL_MAY_SLEEP, RECEIVES},
    {SYS_sendmmsg, CALL_MAY_SLEEP, SENDS},
    {SYS_connect, CALL_MAY_SLEEP, .timeout = {OF_SENDING, 0, -EINPROGRESS}},
    {SYS_read, CALL_MAY_SLEEP, RECEIVES, {BUFFER, 1, DESCRIPTOR_ENDLESS, 0, 0}},
    {SYS_readv, CALL_MAY_SLEEP, RECEIVES, {VECTOR, 1, DESCRIPTOR_ENDLESS, 0, SYS_read}},
    {SYS_pread64, .data = {BUFFER, 1, DESCRIPTOR_ENDLESS, 0, 0}},
    {SYS_recvfrom, CALL_MAY_SLEEP, RECEIVES, {BUFFER, 1, STREAMS, 3, 0}},
    {SYS_recvmsg, CALL_MAY_SLEEP, RECEIVES, {MESSAGE, 1, STREAMS, 2, SYS_recvfrom}},
    {SYS_write, CALL_MAY_SLEEP, SENDS, {BUFFER, 1, SINKS, 0, 0}},
    {SYS_writev, CALL_MAY_SLEEP, SENDS, {VECTOR, 1, SINKS, 0, SYS_write}},
    {SYS_sendto, CALL_MAY_SLEEP, SENDS, {BUFFER, 1, SINKS, 3, 0}},
    {SYS_sendmsg, CALL_MAY_SLEEP, SENDS, {MESSAGE, 1, SINKS, 2, SYS_sendto}},
    {SYS_sendfile, CALL_MAY_SLEEP, SENDS, {LENGTH_ONLY, 3, STREAMS | DESCRIPTOR_FILE, 0, 0}},
    {SYS_copy_file_range, .data = {LENGTH_ONLY, 4, DESCRIPTOR_FILE, 0, 0}},
    {SYS_getrandom, .data = {BUFFER, 0, 0, 0, 0}},
};

static call_rule rule_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        if (RULES[i].number == number) {
            return RULES[i];
        }
    }
    return (call_rule){.number = number};
}

call_habit calls_habit(long number)
{
    return rule_of(number).habit;
}

bool calls_may_be_cut(const system_call *call)
{
    /* close() has closed the descriptor even so, and the result of sigreturn() is another's. */
    if (call->result == -EINTR) {
        return call->number >= 0 && call->number != SYS_close && call->number != SYS_rt_sigreturn;
    }
    return call->result > 0 && rule_of(call->number).data.form != NO_DATA;
}

/* Sets the buffer and the length of `rest` to what is left of the buffer that holds byte `done`. */
static bool find_piece(pid_t tid, process_address vector, uint64_t count, uint64_t done,
                       system_call *rest)
{
    struct iovec pieces[IOV_MAX];
    size_t size = (count < IOV_MAX ? count : IOV_MAX) * sizeof *pieces;
    count = request_read(tid, vector, pieces, size) / sizeof *pieces;
    for (size_t i = 0; i < count; done -= pieces[i++].iov_len) {
        if (done < pieces[i].iov_len) {
            rest->arguments[1] = (uintptr_t)pieces[i].iov_base + done;
            rest->arguments[2] = pieces[i].iov_len - done;
            return true;
        }
    }
    return false;
}

static bool skip_data(pid_t tid, const call_rule *rule, const system_call *call, uint64_t done,
                      system_call *rest)
{
    const uint64_t *data = &call->arguments[rule->data.argument];
    if (rule->data.form == BUFFER || rule->data.form == LENGTH_ONLY) {
        unsigned length = rule->data.argument + (rule->data.form == BUFFER);
        *rest = *call;
        rest->arguments[rule->data.argument] += rule->data.form == BUFFER ? done : 0;
        rest->arguments[length] -= done;
        return done < call->arguments[length];
    }
    *rest = (system_call){.number = rule->data.by_piece, .arguments = {call->arguments[0]}};
    if (rule->data.form == VECTOR) {
        return find_piece(tid, data[0], data[1], done, rest);
    }
    struct msghdr message = {0};
    request_read(tid, data[0], &message, sizeof message);
    rest->arguments[3] = call->arguments[rule->data.flags];
    /* Receiving stops by itself where descriptors were passed. */
    return !(rule->timeout.form == OF_RECEIVING && message.msg_controllen) &&
           find_piece(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done, rest);
}

static bool asks_for_all(const call_rule *rule, const system_call *call)
{
    uint64_t flags = call->arguments[rule->data.flags];
    return !rule->data.flags || (!(flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) &&
                                 (rule->timeout.form == OF_SENDING || flags & MSG_WAITALL));
}

bool calls_find_rest(pid_t tid, const system_call *call, uint64_t done, system_call *rest)
{
    call_rule rule = rule_of(call->number);
    if (done == 0) {
        *rest = *call;
        return true;
    }
    return done < LARGEST_TRANSFER && asks_for_all(&rule, call) &&
           skip_data(tid, &rule, call, done, rest) &&
           (!rule.data.whole_on ||
            descriptor_kind_of(tid, (int)call->arguments[0]) & rule.data.whole_on);
}

call_timeout calls_timeout(pid_t tid, const system_call *call)
{
    call_rule rule = rule_of(call->number);
    uint64_t value = call->arguments[rule.timeout.argument];
    call_timeout timeout = {.result = rule.timeout.result};
    if (rule.timeout.form == MILLISECONDS) {
        timeout.length_ns = (int)value > 0 ? (uint32_t)value * NS_PER_MS : 0;
    } else if (rule.timeout.form == TIMESPEC) {
        struct timespec length = {0};
        request_read(tid, value, &length, sizeof length);
        timeout.length_ns = length.tv_sec < LONGEST_TIMEOUT_S ? clock_ns_of(length) : 0;
    } else if (rule.timeout.form != NO_TIMEOUT) {
        descriptor_kind kind = descriptor_kind_of(tid, (int)value);
        int option = rule.timeout.form == OF_SENDING ? SO_SNDTIMEO : SO_RCVTIMEO;
        if (kind & (STREAMS | DESCRIPTOR_OTHER_SOCKET)) {
            timeout.length_ns = descriptor_timeout_ns(tid, (int)value, option);
        }
        timeout.result = kind == DESCRIPTOR_TCP ? timeout.result : -EAGAIN;
    }
    return timeout;
}
