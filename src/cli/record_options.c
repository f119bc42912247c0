#include "cli/record_options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/shell.h"
#include "machine/proc.h"
#include "store/record.h"

enum { DEFAULT_RATE_HZ = 250, HIGHEST_RATE_HZ = 50000 };

static bool set_directory(void *settings, const char *value, error *err)
{
    (void)err;
    ((recording_options *)settings)->directory = value;
    return true;
}

static bool set_replace(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((recording_options *)settings)->replace = true;
    return true;
}

static bool set_rate(void *settings, const char *value, error *err)
{
    return options_number(value, 1, HIGHEST_RATE_HZ,
                          &((recording_options *)settings)->wanted.rate_hz, err);
}

static bool set_launcher(void *settings, const char *value, error *err)
{
    text_list *launcher = &((recording_options *)settings)->launcher;
    text_list_free(launcher);
    if (!shell_split(value, launcher)) {
        return error_set(err, "a quote is left open");
    }
    return launcher->count > 0 || error_set(err, "expected a command such as 'mpirun -n 4'");
}

static bool set_engine(void *settings, const char *value, error *err)
{
    size_t index = 0;
    bool is_known = options_choose_among(value, ENGINE_WISH_NAMES, ENGINE_WISH_COUNT, &index, err);
    ((recording_options *)settings)->wanted.engine = (engine_wish)index;
    return is_known;
}

static bool set_stacks(void *settings, const char *value, error *err)
{
    size_t index = 0;
    bool is_known = options_choose_among(value, STACKS_MODE_NAMES, STACKS_MODE_COUNT, &index, err);
    ((recording_options *)settings)->wanted.stacks = (stacks_mode)index;
    return is_known;
}

static bool add_events(void *settings, const char *value, error *err)
{
    text_list *events = &((recording_options *)settings)->wanted.events;
    for (const char *next = value; *(next += strspn(next, ", "));) {
        char *name = text_copy_span(next, strcspn(next, ", "));
        next += strlen(name);
        /* The clock is always there. */
        if (!text_list_contains(events, name) && !text_equal(name, "cpu-clock") &&
            !text_equal(name, "task-clock")) {
            text_list_add(events, name);
        }
        free(name);
    }
    return events->count <= EVENT_LIMIT ||
           error_set(err, "expected at most %d events", EVENT_LIMIT);
}

static bool set_delay(void *settings, const char *value, error *err)
{
    return options_seconds(value, &((recording_options *)settings)->wanted.delay_ns, err);
}

static bool set_duration(void *settings, const char *value, error *err)
{
    uint64_t *duration_ns = &((recording_options *)settings)->wanted.duration_ns;
    return options_seconds(value, duration_ns, err) &&
           (*duration_ns || error_set(err, "expected more than 0 seconds"));
}

static bool set_no_copies(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((recording_options *)settings)->keeps_binaries = false;
    return true;
}

static bool set_no_registers(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((recording_options *)settings)->wanted.skips_counters = true;
    return true;
}

static bool set_quiet(void *settings, const char *value, error *err)
{
    (void)value, (void)err;
    ((recording_options *)settings)->is_quiet = true;
    return true;
}

static bool set_job(void *settings, const char *value, error *err)
{
    return text_to_unsigned(value, &((recording_options *)settings)->job) ||
           error_set(err, "expected the number that --launcher passes on");
}

const option RECORD_OPTIONS[] = {
    {"--output", "-o", "DIR", "The directory to write; default: a dated name", set_directory},
    {"--replace", NULL, NULL, "Replace the experiment or study that is there", set_replace},
    {"--rate", NULL, "HZ", "Samples a second per thread; default about 250", set_rate},
    {"--launcher", NULL, "'COMMAND'", "Start one recorder per rank under this launcher",
     set_launcher},
    {"--stacks", NULL, "MODE", "dwarf (default), fp for frame pointers, or off", set_stacks},
    {"--event", NULL, "NAME[,NAME]",
     "More columns: page-faults, cycles, instructions,\nor any libpfm4 name", add_events},
    {"--delay", NULL, "SECONDS", "Start recording this long after the launch", set_delay},
    {"--duration", NULL, "SECONDS", "Record for this long; the program runs on", set_duration},
    {"--engine", NULL, "ENGINE", "perf, ptrace, or auto (default) for the first allowed",
     set_engine},
    {"--no-keep-binaries", NULL, NULL, "Do not copy the sampled binaries and their sources",
     set_no_copies},
    {"--no-registers", NULL, NULL, "Read no loop counters: no trip counts and no GFLOP/s",
     set_no_registers},
    {"--quiet", "-q", NULL, "Print only warnings and errors", set_quiet},
    {"--job", NULL, "TOKEN", NULL, set_job},
    {0},
};

recording_options record_options_default(void)
{
    return (recording_options){.wanted.rate_hz = DEFAULT_RATE_HZ, .keeps_binaries = true};
}

void record_options_pass_on(recording_options *options)
{
    text_list *words = &options->rank_command;
    const sampling *wanted = &options->wanted;
    char *self = proc_is_usable() ? proc_program(getpid()) : NULL;
    text_list_take(words, self ? self : text_copy(program_invocation_name));
    text_list_add(words, "record");
    text_list_take(words, text_format("--rate=%.17g", wanted->rate_hz));
    text_list_take(words, text_format("--engine=%s", ENGINE_WISH_NAMES[wanted->engine]));
    text_list_take(words, text_format("--stacks=%s", STACKS_MODE_NAMES[wanted->stacks]));
    for (size_t i = 0; i < wanted->events.count; i++) {
        text_list_take(words, text_format("--event=%s", wanted->events.items[i]));
    }
    text_list_take(words, text_format("--delay=%.9f", clock_seconds(wanted->delay_ns)));
    if (wanted->duration_ns) {
        text_list_take(words, text_format("--duration=%.9f", clock_seconds(wanted->duration_ns)));
    }
    if (options->replace) {
        text_list_add(words, "--replace");
    }
    if (!options->keeps_binaries) {
        text_list_add(words, "--no-keep-binaries");
    }
    if (wanted->skips_counters) {
        text_list_add(words, "--no-registers");
    }
    if (options->is_quiet) {
        text_list_add(words, "--quiet");
    }
}

void record_options_free(recording_options *options)
{
    text_list_free(&options->command);
    text_list_free(&options->wanted.events);
    text_list_free(&options->launcher);
    text_list_free(&options->rank_command);
}
