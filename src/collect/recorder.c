#include "collect/recorder.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "collect/engine.h"
#include "collect/tracker.h"
#include "machine/proc.h"

enum {
    /* A slice lasts this part of the run so far, so a kill loses under 2% and the number of slices
     * grows with the logarithm of the run's length. */
    SLICE_DIVISOR = 64,
    SHORTEST_WAIT_MS = 2,
    LONGEST_WAIT_MS = 64,
};

static const uint64_t SHORTEST_SLICE_NS = 250 * NS_PER_MS;

typedef struct {
    const recorder_options *options;
    const engine *type;
    void *state;
    stream_writer *stream;
    keeper *copies;
    tracker *run;
    reach seen;
    uint64_t origin_ns;
} recorder;

/* This process needs a descriptor and locked memory for each CPU. The program's limits stay. */
static void raise_own_limit(unsigned resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resource, &limit);
    }
}

static record_texts texts_of(const text_list *list)
{
    return (record_texts){(const char *const *)list->items, list->count};
}

static void write_start(recorder *self)
{
    const recorder_options *options = self->options;
    const host *node = options->node;
    text_list environment = {0};
    host_performance_environment(&environment);
    char *directory = getcwd(NULL, 0);
    char *online = number_set_format(&node->online_cpus);
    char *allowed = number_set_format(&node->allowed_cpus);
    start_record start = {
        .version = LOOPSCOPE_VERSION,
        .unix_time_ns = clock_now_ns(CLOCK_REALTIME),
        .command = texts_of(options->command),
        .directory = directory,
        .environment = texts_of(&environment),
        .place = options->place,
        .engine = self->type->name,
        .period_ns = options->period_ns,
        .stacks = "off",
        .host = node->names.nodename,
        .kernel = node->names.release,
        .architecture = node->names.machine,
        .cpu_model = node->cpu_model,
        .online_cpus = online,
        .allowed_cpus = allowed,
        .sve_bits = node->sve_bits,
        .keeps_binaries = options->keeps_binaries,
    };
    stream_writer_add(self->stream, &(record){RECORD_START, .start = start});
    free(allowed);
    free(online);
    free(directory);
    text_list_free(&environment);
}

/* Tells the user now, and every report later. Frees `message`. */
static void warn(recorder *self, const char *code, char *message)
{
    log_line("warning: %s", message);
    stream_writer_add(self->stream, &(record){RECORD_NOTE, .note = {code, message}});
    free(message);
}

static bool flush(recorder *self)
{
    if (stream_writer_flush(self->stream)) {
        return true;
    }
    log_line("warning: cannot write to %s: %s. The recording stops here; the program is unaffected",
             self->options->directory, strerror(errno));
    return false;
}

static uint64_t drain(recorder *self)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    self->type->drain(self->state, now_ns, tracker_handle, self->run);
    return now_ns;
}

/* Returns true when the program has ended, and false when the stream can take no more. */
static bool follow(recorder *self, int channel)
{
    uint64_t slice_end_ns = self->origin_ns + SHORTEST_SLICE_NS;
    int wait_ms = SHORTEST_WAIT_MS;
    while (!self->type->wait(self->state, channel, wait_ms)) {
        uint64_t now_ns = drain(self);
        if (now_ns >= slice_end_ns) {
            tracker_end_slice(self->run, now_ns);
            if (!flush(self)) {
                return false;
            }
            uint64_t length_ns = (now_ns - self->origin_ns) / SLICE_DIVISOR;
            slice_end_ns = now_ns + (length_ns > SHORTEST_SLICE_NS ? length_ns : SHORTEST_SLICE_NS);
        }
        if (tracker_take_stir(self->run)) {
            wait_ms = SHORTEST_WAIT_MS;
        } else if (wait_ms < LONGEST_WAIT_MS) {
            wait_ms *= 2;
        }
    }
    return true;
}

static void end_last_slice(recorder *self, pid_t program, const program_end *end)
{
    uint64_t end_ns = end->time_ns;
    self->type->drain(self->state, end_ns, tracker_handle, self->run);
    event losses = {.kind = EVENT_LOST, .time_ns = end_ns};
    losses.lost = self->type->untold_losses(self->state);
    if (losses.lost) {
        tracker_handle(self->run, &losses);
    }
    tracker_end_slice(self->run, end_ns);
    char *unseen = reach_warning(&self->seen, self->options->command);
    if (unseen) {
        warn(self, NOTE_RANKS_NOT_SEEN, unseen);
    }
    size_t running = tracker_count_running(self->run, program);
    if (running && end->is_known && end->status == 0) {
        warn(self, "still-running",
             text_format("the program ended before %zu of the processes that it started. What they "
                         "did afterwards is not recorded; make it wait for them",
                         running));
    }
}

static void finish_copies(recorder *self)
{
    error err = {0};
    if (self->copies && !keeper_finish(self->copies, &err)) {
        warn(self, "binary-not-kept",
             text_format("%s. Reports need the original to stay as it is", err.message));
    }
    self->copies = NULL;
    error_clear(&err);
}

static void finish(recorder *self, pid_t program, const program_end *end)
{
    end_last_slice(self, program, end);
    end_record last = {
        .exit_code = WIFEXITED(end->status) ? WEXITSTATUS(end->status) : UNKNOWN,
        .signal = WIFSIGNALED(end->status) ? WTERMSIG(end->status) : UNKNOWN,
        .waited_cpu_ns = (int64_t)end->cpu_ns,
        .recorder_cpu_ns = clock_now_ns(CLOCK_PROCESS_CPUTIME_ID),
    };
    /* The samples go first: a launcher may kill us while the copies are made. */
    if (end->is_known) {
        stream_writer_add(self->stream, &(record){RECORD_END, .end = last});
    }
    if (flush(self)) {
        finish_copies(self);
        flush(self);
    }
}

static void record_program(recorder *self, pid_t program, int channel)
{
    const recorder_options *options = self->options;
    self->copies = options->keeps_binaries ? keeper_new(options->directory, options->job) : NULL;
    self->origin_ns = clock_now_ns(CLOCK_MONOTONIC);
    self->run = tracker_new(&(tracker_options){.stream = self->stream,
                                               .copies = self->copies,
                                               .origin_ns = self->origin_ns,
                                               .place = options->place,
                                               .may_use_proc = proc_is_usable(),
                                               .seen = &self->seen});
    companion_say_ready(channel, NULL);
    if (follow(self, channel)) {
        program_end end = companion_await_end(channel);
        if (end.has_started) {
            finish(self, program, &end);
        }
    }
    finish_copies(self);
    tracker_free(self->run);
    reach_free(&self->seen);
}

void recorder_run(void *context, pid_t program, int channel)
{
    const recorder_options *options = context;
    raise_own_limit(RLIMIT_NOFILE);
    raise_own_limit(RLIMIT_MEMLOCK);
    recorder self = {.options = options, .type = &PERF_ENGINE};
    error err = {0};
    self.state = self.type->open(&(engine_options){.program = program,
                                                   .period_ns = options->period_ns,
                                                   .node = options->node,
                                                   .local_ranks = options->place.local_ranks},
                                 &err);
    if (self.state) {
        self.stream = stream_writer_new(options->stream_fd);
        write_start(&self);
        if (stream_writer_flush(self.stream)) {
            record_program(&self, program, channel);
        } else {
            error_set(&err, "cannot write to %s: %s. Choose another directory with -o",
                      options->directory, strerror(errno));
        }
        stream_writer_free(self.stream);
        self.type->close(self.state);
    }
    if (err.message) {
        companion_say_ready(channel, err.message);
    }
    error_clear(&err);
}
