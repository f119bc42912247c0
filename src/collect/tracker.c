#include "collect/tracker.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "collect/counters/counter_reader.h"
#include "collect/mapped_file.h"
#include "collect/stacks/stack_walker.h"
#include "machine/host.h"
#include "machine/launcher.h"
#include "machine/proc.h"

struct tracker {
    tracker_options options;
    task_table tasks;
    module_table *modules;
    frame_table frames;
    stack_walker *walker;
    counter_reader *counters; /* or NULL */
    slice_record slice;
    ARRAY(event_coverage) coverage; /* of that slice */
    bool has_gap;                   /* in this slice */
    bool is_stirring;
};

tracker *tracker_new(const tracker_options *options)
{
    tracker *run = memory_new(1, sizeof *run);
    run->options = *options;
    run->modules = module_table_new(options->stream, options->copies);
    run->frames.stream = options->stream;
    run->walker = stack_walker_new(options->stacks, options->period_ns, run->modules, &run->frames);
    run->counters = options->reads_counters ? counter_reader_new(run->modules) : NULL;
    return run;
}

void tracker_free(tracker *run)
{
    counter_reader_free(run->counters);
    stack_walker_free(run->walker);
    task_table_free(&run->tasks);
    module_table_free(run->modules);
    frame_table_free(&run->frames);
    ARRAY_FREE(&run->coverage);
    free(run);
}

static uint64_t since_launch(const tracker *run, uint64_t time_ns)
{
    return time_ns > run->options.origin_ns ? time_ns - run->options.origin_ns : 0;
}

static void set_program(tracker *run, live_process *process, char *path)
{
    free(process->program);
    process->program = path;
    process->awaits_program = false;
    reach_observe(run->options.seen, path, &process->place);
    process->is_written = false;
}

/* A process that is gone, or has cleared its environment, keeps the place that it inherited. */
static void read_place(tracker *run, live_process *process)
{
    text_list variables = {0};
    bool is_there =
        run->options.may_use_proc && proc_read_strings(process->pid, "environ", &variables);
    process->awaits_environment = is_there && variables.count == 0;
    job_place place = launcher_find_place(variables.items, process->pid);
    bool is_inherited =
        place.rank == process->place.rank && text_equal(place.launcher, process->place.launcher);
    if (place.rank != UNKNOWN && !is_inherited) {
        reach_observe(run->options.seen, process->awaits_program ? NULL : process->program, &place);
        process->place = place;
        process->is_written = false;
    }
    text_list_free(&variables);
}

static void add_mapping(void *context, const event *mapped)
{
    tracker *run = context;
    live_process *process = task_table_process(&run->tasks, mapped->pid);
    const map_event *map = &mapped->map;
    /* An executable stack is mapped before the executable itself. */
    if (process->awaits_program && map->path[0] == '/' && map->path[1] != '/') {
        uint32_t program = module_table_add(run->modules, mapped, true);
        set_program(run, process, text_copy(module_table_path(run->modules, program)));
    }
    uint32_t module =
        module_table_add(run->modules, mapped, text_equal(map->path, process->program));
    address_space_map(&process->space,
                      (mapping){map->start, map->start + map->length, map->offset, module});
    if (!process->uses_mpi && launcher_is_mpi_library(map->path)) {
        process->uses_mpi = true;
        process->is_written = false;
    }
}

/* For what no event told us: records were lost, or the program moved code with mremap(). */
static void catch_up(tracker *run, live_process *process)
{
    process->may_scan_maps = false;
    char *program = run->options.may_use_proc ? proc_program(process->pid) : NULL;
    if (!program) {
        return;
    }
    if (text_equal(program, process->program) || text_ends_with(program, " (deleted)")) {
        free(program);
    } else {
        set_program(run, process, program);
        read_place(run, process);
    }
    mapped_file_scan(process->pid, add_mapping, run);
}

/* The thread of an event, which is new to us if it is the first or if its fork was lost. */
static live_thread *thread_of(tracker *run, const event *next)
{
    uint64_t time_ns = since_launch(run, next->time_ns);
    live_thread *thread = task_table_thread(&run->tasks, next->tid);
    if (thread && thread->process->pid == next->pid) {
        return thread;
    }
    if (thread) {
        task_table_end_thread(&run->tasks, thread, time_ns);
    }
    live_process *process = task_table_process(&run->tasks, next->pid);
    if (!process) {
        process = task_table_add_process(&run->tasks, next->pid, NULL);
        process->place = run->options.place;
    }
    return task_table_add_thread(&run->tasks, process, next->tid, "", time_ns);
}

static live_thread *running_thread_of(tracker *run, const event *next)
{
    live_thread *thread = thread_of(run, next);
    ledger_running(&thread->usage, next->cpu, since_launch(run, next->time_ns));
    return thread;
}

static void on_fork(tracker *run, const event *next)
{
    uint64_t time_ns = since_launch(run, next->time_ns);
    /* Whatever still has these ids has ended, and the record of that was lost. */
    live_thread *namesake = task_table_thread(&run->tasks, next->tid);
    if (namesake) {
        task_table_end_thread(&run->tasks, namesake, time_ns);
    }
    live_process *process = task_table_process(&run->tasks, next->pid);
    if (process && next->pid != next->parent.pid) {
        task_table_end_others(&run->tasks, process, NULL, time_ns);
        process = NULL;
    }
    if (!process) {
        process = task_table_add_process(&run->tasks, next->pid,
                                         task_table_process(&run->tasks, next->parent.pid));
        run->is_stirring = true;
    }
    const live_thread *parent = task_table_thread(&run->tasks, next->parent.tid);
    task_table_add_thread(&run->tasks, process, next->tid, parent ? parent->name : "", time_ns);
}

static void rename_thread(live_thread *thread, const char *name)
{
    free(thread->name);
    thread->name = text_copy(name);
    thread->is_written = false;
}

static void on_exec(tracker *run, const event *next)
{
    live_thread *thread = running_thread_of(run, next);
    live_process *process = thread->process;
    rename_thread(thread, next->name);
    /* A thread other than the first takes the process's id as it execs, and its own never exits.
     * The scheduler's figure for that id then includes time that we have written already. */
    uint64_t former_ns =
        task_table_end_others(&run->tasks, process, thread, since_launch(run, next->time_ns));
    thread->usage.cpu_ns += former_ns;
    thread->usage.written_cpu_ns += former_ns;
    process->space.count = 0;
    process->uses_mpi = false;
    process->is_unreadable = false;
    process->awaits_program = true;
    read_place(run, process);
    run->is_stirring = true;
}

static void on_map(tracker *run, const event *next)
{
    live_process *process = running_thread_of(run, next)->process;
    if (process->awaits_environment) {
        read_place(run, process);
    }
    add_mapping(run, next);
    /* A compiler at run time maps anonymous memory all the time, and that needs no haste. */
    run->is_stirring |= next->map.path[0] == '/' && next->map.path[1] != '/';
}

static bool is_before_phase(const tracker *run)
{
    return run->slice.start_ns < run->options.delay_ns;
}

static void on_sample(tracker *run, const event *next)
{
    live_thread *thread = running_thread_of(run, next);
    live_process *process = thread->process;
    const sample_event *sample = &next->sample;
    /* In the middle of an exec the registers are those of code that is gone. */
    if (is_before_phase(run) ||
        (sample->is_in_kernel && !address_space_find(&process->space, sample->frame->pc))) {
        return;
    }
    if (process->awaits_environment) {
        read_place(run, process);
        process->awaits_environment = false;
    }
    if (process->may_scan_maps && !address_space_find(&process->space, sample->frame->pc)) {
        catch_up(run, process);
    }
    const exact_stack *stack = stack_walker_add_sample(run->walker, thread, next);
    if (run->counters && !sample->is_in_kernel) {
        code_map code = {run->modules, &process->space};
        counter_reader_add_sample(run->counters, &code, sample, stack, &thread->loops);
    }
}

static void on_count(tracker *run, const event *next)
{
    live_thread *thread = running_thread_of(run, next);
    if (next->count.sve_bits && next->count.sve_bits != thread->sve_bits) {
        thread->sve_bits = next->count.sve_bits;
        thread->is_written = false;
    }
    if (!is_before_phase(run)) {
        uint32_t frame = stack_walker_leaf(run->walker, thread->process, next->count.address);
        ledger_add_count(&thread->usage, next->count.counter, next->count.core, frame,
                         next->count.amount);
    }
}

static void on_stop(tracker *run, const event *next)
{
    live_thread *thread = task_table_thread(&run->tasks, next->tid);
    uint64_t time_ns = since_launch(run, next->time_ns);
    if (!thread) {
        return;
    }
    /* If we missed its arrival on this CPU, we do not know since when it has run. */
    ledger_running(&thread->usage, next->cpu, time_ns);
    if (next->kind == EVENT_EXIT) {
        task_table_end_thread(&run->tasks, thread, time_ns);
    } else {
        ledger_stopped(&thread->usage, time_ns, next->is_preempted);
    }
}

/* The thread on that CPU may leave it unseen. The scheduler's figures make up for the gap. */
static void on_gap(tracker *run, const event *next)
{
    run->has_gap = true;
    for (size_t i = 0; i < run->tasks.threads.count; i++) {
        ledger *usage = &run->tasks.threads.items[i]->usage;
        if (usage->cpu == next->cpu) {
            ledger_stopped(usage, since_launch(run, next->time_ns), false);
        }
        loop_tree_interrupt(&run->tasks.threads.items[i]->loops);
    }
}

static void on_lost(tracker *run, const event *next)
{
    run->slice.lost_records += next->lost;
    run->has_gap = true;
    for (size_t i = 0; i < run->tasks.processes.count; i++) {
        live_process *process = run->tasks.processes.items[i];
        if (process->live_threads > 0 && process->may_scan_maps) {
            catch_up(run, process);
        }
    }
}

void tracker_handle(void *context, const event *next)
{
    tracker *run = context;
    switch (next->kind) {
    case EVENT_SAMPLE:
        on_sample(run, next);
        break;
    case EVENT_COUNT:
        on_count(run, next);
        break;
    case EVENT_COVERAGE:
        ARRAY_PUSH(&run->coverage, *next->coverage);
        break;
    case EVENT_MAP:
        on_map(run, next);
        break;
    case EVENT_FORK:
        on_fork(run, next);
        break;
    case EVENT_EXEC:
        on_exec(run, next);
        break;
    case EVENT_RENAME:
        rename_thread(thread_of(run, next), next->name);
        break;
    case EVENT_SWITCH_IN:
        running_thread_of(run, next);
        break;
    case EVENT_SWITCH_OUT:
    case EVENT_EXIT:
        on_stop(run, next);
        break;
    case EVENT_GAP:
        on_gap(run, next);
        break;
    case EVENT_LOST:
        on_lost(run, next);
        break;
    case EVENT_THROTTLE:
        run->slice.throttles++;
        break;
    case EVENT_USAGE:
        ledger_polled(&thread_of(run, next)->usage, next->cpu, next->usage.cpu_ns,
                      next->usage.waited_ns);
        break;
    case EVENT_NOTE:
        log_line("warning: %s", next->note.message);
        stream_writer_add(run->options.stream, &(record){RECORD_NOTE, .note = next->note});
        break;
    }
}

bool tracker_take_stir(tracker *run)
{
    bool was_stirring = run->is_stirring;
    run->is_stirring = false;
    return was_stirring;
}

uint64_t tracker_end_batch(tracker *run, uint64_t time_ns)
{
    return stack_walker_settle(run->walker, since_launch(run, time_ns));
}

static void note_affinity(live_thread *thread)
{
    number_set cpus = {0};
    host_allowed_cpus(thread->tid, &cpus);
    char *list = number_set_format(&cpus);
    if (*list && !text_equal(list, thread->allowed_cpus)) {
        free(thread->allowed_cpus);
        thread->allowed_cpus = text_copy(list);
        thread->is_written = false;
    }
    free(list);
    ARRAY_FREE(&cpus);
}

/* A thread that execs takes the first one's id before we hear of it. */
static bool may_have_lost_its_id(const live_thread *thread)
{
    return thread->tid == thread->process->pid && thread->process->live_threads > 1 &&
           proc_number(thread->tid, "status", "Threads", 10) == 1;
}

static void settle_cpu_time(tracker *run, live_thread *thread, uint64_t time_ns)
{
    ledger_advance(&thread->usage, since_launch(run, time_ns));
    if (run->options.may_use_proc && thread->end_ns == UNKNOWN &&
        (run->has_gap || ledger_has_news(&thread->usage))) {
        uint64_t scheduler_ns = proc_thread_cpu_ns(thread->process->pid, thread->tid);
        if (scheduler_ns && !may_have_lost_its_id(thread)) {
            ledger_correct(&thread->usage, scheduler_ns, clock_now_ns(CLOCK_MONOTONIC) - time_ns);
            note_affinity(thread);
        }
    }
}

/* An open file cannot be cleared away on NFS, so hold none longer than the program does. */
static void release_files(tracker *run)
{
    number_set mapped = {0};
    for (size_t i = 0; i < run->tasks.processes.count; i++) {
        const address_space *space = &run->tasks.processes.items[i]->space;
        for (size_t j = 0; j < space->count; j++) {
            number_set_add(&mapped, space->items[j].module);
        }
    }
    if (run->counters) {
        counter_reader_release(run->counters, &mapped);
    }
    module_table_release(run->modules, &mapped);
    ARRAY_FREE(&mapped);
}

bool tracker_is_full(const tracker *run)
{
    return task_table_is_full(&run->tasks);
}

void tracker_end_slice(tracker *run, uint64_t time_ns)
{
    for (size_t i = 0; i < run->tasks.threads.count; i++) {
        settle_cpu_time(run, run->tasks.threads.items[i], time_ns);
    }
    stack_walker_end_slice(run->walker);
    run->slice.coverage = (event_coverages){run->coverage.items, run->coverage.count};
    run->slice.end_ns = since_launch(run, time_ns);
    if (!is_before_phase(run)) {
        stream_writer_add(run->options.stream, &(record){RECORD_SLICE, .slice = run->slice});
    }
    task_table_write(&run->tasks, run->options.stream, !is_before_phase(run));
    release_files(run);
    run->slice = (slice_record){.start_ns = run->slice.end_ns};
    run->coverage.count = 0;
    run->has_gap = false;
}

void tracker_finish(tracker *run)
{
    for (size_t i = 0; i < run->tasks.threads.count; i++) {
        live_thread *thread = run->tasks.threads.items[i];
        loop_tree_write(&thread->loops, thread->number, true, run->options.stream);
    }
}

size_t tracker_count_running(const tracker *run, pid_t program)
{
    size_t count = 0;
    for (size_t i = 0; run->options.may_use_proc && i < run->tasks.processes.count; i++) {
        const live_process *process = run->tasks.processes.items[i];
        char *path = process->pid == program ? NULL : proc_program(process->pid);
        count += process->live_threads > 0 && path;
        free(path);
    }
    return count;
}
