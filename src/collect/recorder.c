#include "collect/recorder.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "collect/outlet.h"
#include "collect/shrunk_files.h"
#include "collect/slice_clock.h"
#include "collect/survey.h"
#include "collect/tracker.h"
#include "machine/cpu.h"
#include "machine/proc.h"

enum {
    SHORTEST_WAIT_MS = 2,
    LONGEST_WAIT_MS = 64,
};

typedef struct {
    const recorder_options *options;
    const engine *type;
    void *state;
    stream_writer *stream;
    outlet out;
    keeper *copies;
    survey *hardware;
    tracker *run;
    reach seen;
    text_list counted;  /* the events that the engine accepted */
    uint64_t origin_ns; /* the launch. All other times count from it */
    uint64_t slice_start_ns;
    uint64_t wanted_pause_ns; /* the most that the tracker would wait for its next batch */
    uint64_t helper_cpu_ns;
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
    char *cpu_identity = cpu_identity_of_host();
    start_record start = {
        .version = LOOPSCOPE_VERSION,
        .unix_time_ns = clock_now_ns(CLOCK_REALTIME),
        .command = texts_of(options->command),
        .directory = directory,
        .environment = texts_of(&environment),
        .place = options->place,
        .engine = self->type->name,
        .period_ns = options->period_ns,
        .stacks = STACKS_MODE_NAMES[options->wanted->stacks],
        .host = node->names.nodename,
        .kernel = node->names.release,
        .architecture = node->names.machine,
        .cpu_model = node->cpu_model,
        .online_cpus = online,
        .allowed_cpus = allowed,
        .sve_bits = node->sve_bits,
        .keeps_binaries = options->keeps_binaries,
        .samples_kernel = self->type->samples_kernel(self->state),
        .events = texts_of(&self->counted),
        .cpu_identity = cpu_identity,
        .reads_counters = sampling_reads_counters(options->wanted),
    };
    stream_writer_add(self->stream, &(record){RECORD_START, .start = start});
    free(cpu_identity);
    free(allowed);
    free(online);
    free(directory);
    text_list_free(&environment);
}

/* Tells every report. Frees `message`. */
static void note(recorder *self, const char *code, bool is_spoken, char *message)
{
    if (is_spoken) {
        log_line("warning: %s", message);
    }
    stream_writer_add(self->stream, &(record){RECORD_NOTE, .note = {code, message}});
    free(message);
}

static void note_unseen_ranks(recorder *self)
{
    char *unseen = reach_take_warning(&self->seen, self->options->command);
    if (unseen) {
        note(self, NOTE_RANKS_NOT_SEEN, true, unseen);
    }
}

static void add_counters(recorder *self)
{
    const text_list *names = &self->options->wanted->events;
    for (size_t i = 0; i < names->count; i++) {
        error err = {0};
        if (self->type->add_counter(self->state, names->items[i], &err)) {
            text_list_add(&self->counted, names->items[i]);
        } else {
            note(self, "unsupported-event", self->options->speaks_for_job,
                 text_format(
                     "the event '%s' cannot be counted: %s. Time comes from cpu-clock as always",
                     names->items[i], err.message));
        }
        error_clear(&err);
    }
}

static bool flush(recorder *self)
{
    return outlet_flush(&self->out, self->stream, self->options->directory);
}

static uint64_t elapsed_ns(const recorder *self)
{
    return clock_now_ns(CLOCK_MONOTONIC) - self->origin_ns;
}

static void drain(recorder *self, uint64_t until_ns)
{
    self->type->drain(self->state, self->origin_ns + until_ns, tracker_handle, self->run);
    self->wanted_pause_ns = tracker_end_batch(self->run, self->origin_ns + until_ns);
}

static void end_slice(recorder *self, uint64_t end_ns)
{
    if (self->type->read_coverage) {
        self->type->read_coverage(self->state, tracker_handle, self->run);
    }
    tracker_end_slice(self->run, self->origin_ns + end_ns);
    self->slice_start_ns = end_ns;
    if (self->type->helper_cpu_ns) {
        self->helper_cpu_ns = self->type->helper_cpu_ns(self->state);
    }
}

/* The start or the end of the phase, whichever comes next. A slice ends exactly there. */
static uint64_t next_edge_ns(const recorder *self)
{
    const sampling *wanted = self->options->wanted;
    if (self->slice_start_ns < wanted->delay_ns) {
        return wanted->delay_ns;
    }
    return wanted->duration_ns ? wanted->delay_ns + wanted->duration_ns : UINT64_MAX;
}

static bool is_phase_over(const recorder *self)
{
    return self->slice_start_ns >= next_edge_ns(self);
}

static uint64_t slice_due_ns(const recorder *self)
{
    uint64_t due_ns = slice_clock_end_ns(self->slice_start_ns);
    return due_ns < next_edge_ns(self) ? due_ns : next_edge_ns(self);
}

/* Takes in all events up to a time that is past. False when the stream can take no more. */
static bool catch_up(recorder *self, uint64_t now_ns)
{
    while (!is_phase_over(self) && now_ns > self->slice_start_ns) {
        uint64_t until_ns = now_ns < next_edge_ns(self) ? now_ns : next_edge_ns(self);
        drain(self, until_ns);
        if (until_ns < slice_due_ns(self) && !tracker_is_full(self->run)) {
            break;
        }
        end_slice(self, until_ns);
        if (!flush(self)) {
            return false;
        }
    }
    return true;
}

/* Returns true when the program or the phase has ended, and false when the stream has failed. */
static bool follow(recorder *self, int channel)
{
    uint64_t pause_ms = SHORTEST_WAIT_MS;
    while (!is_phase_over(self)) {
        uint64_t now_ns = elapsed_ns(self);
        uint64_t due_ms =
            slice_due_ns(self) > now_ns ? (slice_due_ns(self) - now_ns) / NS_PER_MS + 1 : 0;
        if (self->type->wait(self->state, channel, (int)(due_ms < pause_ms ? due_ms : pause_ms))) {
            break;
        }
        survey_tend(self->hardware, elapsed_ns(self));
        if (!catch_up(self, elapsed_ns(self))) {
            return false;
        }
        if (tracker_take_stir(self->run)) {
            pause_ms = SHORTEST_WAIT_MS;
        } else {
            pause_ms = 2 * pause_ms < LONGEST_WAIT_MS ? 2 * pause_ms : LONGEST_WAIT_MS;
        }
        if (pause_ms > self->wanted_pause_ns / NS_PER_MS) {
            pause_ms = self->wanted_pause_ns / NS_PER_MS;
        }
    }
    return true;
}

/* After the phase the program runs on with no sampling at all. */
static void stop_engine(recorder *self)
{
    if (self->state) {
        self->type->close(self->state);
        self->state = NULL;
    }
}

static void count_last_losses(recorder *self)
{
    event losses = {.kind = EVENT_LOST, .lost = self->type->untold_losses(self->state)};
    if (losses.lost) {
        tracker_handle(self->run, &losses);
    }
}

static void end_last_slice(recorder *self, const program_end *end)
{
    uint64_t end_ns = end->time_ns - self->origin_ns;
    if (self->state && catch_up(self, end_ns) && !is_phase_over(self)) {
        count_last_losses(self);
        end_slice(self, end_ns > self->slice_start_ns ? end_ns : self->slice_start_ns);
    }
    tracker_finish(self->run);
}

static void note_what_is_missing(recorder *self, pid_t program, const program_end *end)
{
    uint64_t end_ns = end->time_ns - self->origin_ns;
    uint64_t delay_ns = self->options->wanted->delay_ns;
    if (end_ns <= delay_ns) {
        note(self, NOTE_PHASE_MISSED, self->options->speaks_for_job,
             text_format("the program ended after %.2f s, before --delay %g had passed, so nothing "
                         "was recorded. Choose a shorter delay",
                         clock_seconds(end_ns), clock_seconds(delay_ns)));
    }
    note_unseen_ranks(self);
    size_t running = tracker_count_running(self->run, program);
    if (running && end->is_known && end->status == 0) {
        note(self, "still-running", true,
             text_format("the program ended before %zu of the processes that it started. What they "
                         "did afterwards is not recorded; make it wait for them",
                         running));
    }
}

static void finish_copies(recorder *self)
{
    error err = {0};
    if (self->copies && !keeper_finish(self->copies, &err)) {
        note(self, "binary-not-kept", true,
             text_format("%s. Reports need the original to stay as it is", err.message));
    }
    self->copies = NULL;
    error_clear(&err);
}

static void finish(recorder *self, pid_t program, const program_end *end)
{
    end_last_slice(self, end);
    note_what_is_missing(self, program, end);
    bool is_whole_run = !self->options->wanted->delay_ns && !is_phase_over(self);
    end_record last = {
        .exit_code = WIFEXITED(end->status) ? WEXITSTATUS(end->status) : UNKNOWN,
        .signal = WIFSIGNALED(end->status) ? WTERMSIG(end->status) : UNKNOWN,
        .waited_cpu_ns = is_whole_run ? (int64_t)end->cpu_ns : UNKNOWN,
        .recorder_cpu_ns = clock_now_ns(CLOCK_PROCESS_CPUTIME_ID) + self->helper_cpu_ns,
    };
    /* The samples go first: a launcher may kill us while the copies are made. */
    if (end->is_known) {
        stream_writer_add(self->stream, &(record){RECORD_END, .end = last});
    }
    if (flush(self)) {
        finish_copies(self);
        survey_finish(self->hardware, end->time_ns - self->origin_ns);
        flush(self);
    }
}

static void record_program(recorder *self, pid_t program, int channel)
{
    const recorder_options *options = self->options;
    self->copies = options->keeps_binaries ? keeper_new(options->directory, options->job) : NULL;
    self->hardware = survey_new(self->stream, &options->place);
    self->origin_ns = clock_now_ns(CLOCK_MONOTONIC);
    self->run =
        tracker_new(&(tracker_options){.stream = self->stream,
                                       .reads_counters = sampling_reads_counters(options->wanted),
                                       .copies = self->copies,
                                       .origin_ns = self->origin_ns,
                                       .place = options->place,
                                       .stacks = options->wanted->stacks,
                                       .period_ns = options->period_ns,
                                       .delay_ns = options->wanted->delay_ns,
                                       .may_use_proc = proc_is_usable(),
                                       .seen = &self->seen});
    companion_say_ready(channel, NULL);
    if (follow(self, channel)) {
        if (is_phase_over(self)) {
            stop_engine(self);
        }
        program_end end = companion_await_end(channel);
        if (end.has_started) {
            finish(self, program, &end);
        }
    }
    finish_copies(self);
    survey_free(self->hardware);
    tracker_free(self->run);
    reach_free(&self->seen);
}

void recorder_run(void *context, pid_t program, int channel)
{
    const recorder_options *options = context;
    shrunk_files_tolerate();
    raise_own_limit(RLIMIT_NOFILE);
    raise_own_limit(RLIMIT_MEMLOCK);
    recorder self = {.options = options, .type = options->type, .wanted_pause_ns = UINT64_MAX};
    error err = {0};
    self.state = self.type->open(&(engine_options){.program = program,
                                                   .period_ns = options->period_ns,
                                                   .stacks = options->wanted->stacks,
                                                   .node = options->node,
                                                   .local_ranks = options->place.local_ranks},
                                 &err);
    if (self.state) {
        self.stream = stream_writer_new(options->stream_fd);
        add_counters(&self);
        write_start(&self);
        note_unseen_ranks(&self);
        flush(&self);
        record_program(&self, program, channel);
        outlet_close(&self.out, options->directory);
        stream_writer_free(self.stream);
        stop_engine(&self);
        text_list_free(&self.counted);
    }
    if (err.message) {
        companion_say_ready(channel, err.message);
    }
    error_clear(&err);
}
