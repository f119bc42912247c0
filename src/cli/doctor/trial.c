#include "cli/doctor/trial.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "machine/proc.h"
#include "profile/profile.h"

enum { SPIN_MS = 80, SPIN_STEPS = 100000, TIMEOUT_S = 60, OUTPUT_LIMIT = 64 << 10 };

static const char SHELL_SPIN[] = "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done";
static const char SPEAKER[] = "loopscope: ";

void trial_spin(void)
{
    uint64_t end_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_MS * NS_PER_MS;
    while (clock_now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        for (volatile int step = 0; step < SPIN_STEPS; step++) {
        }
    }
    _exit(0);
}

static char *make_folder(bool is_shared)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm", "."};
    for (size_t i = is_shared ? COUNT_OF(places) - 1 : 0; i < COUNT_OF(places); i++) {
        char *path =
            places[i] && *places[i] ? text_format("%s/.loopscope-doctor-XXXXXX", places[i]) : NULL;
        if (path && mkdtemp(path)) {
            return path;
        }
        free(path);
    }
    return NULL;
}

/* Our own first complaint or, under a launcher that failed by itself, its first line of words. */
static char *find_complaint(const char *errors)
{
    const char *ours = strstr(errors, SPEAKER);
    const char *line = ours ? ours + strlen(SPEAKER) : NULL;
    if (!line || text_starts_with(line, "warning: no rank")) {
        const char *first = errors + strspn(errors, "-= \t\r\n");
        line = first != ours ? first : line;
    }
    line += text_starts_with(line, "warning: ") ? strlen("warning: ") : 0;
    size_t length = strcspn(line, "\n");
    length -= length > 0 && line[length - 1] == '.';
    return length ? text_copy_span(line, length) : NULL;
}

static char *explain_failure(const subprocess_result *ended)
{
    if (ended->timed_out) {
        return text_format("it did not end within %d s", TIMEOUT_S);
    }
    char *complaint = find_complaint(ended->errors.text);
    return complaint          ? complaint
           : ended->signal    ? text_format("it died of '%s'", strsignal(ended->signal))
           : ended->exit_code ? text_format("it ended with status %d", ended->exit_code)
                              : text_copy("it took no samples");
}

static void take_facts(trial *done, const profile *loaded)
{
    done->engine = text_copy(loaded->recorders.items[0].engine);
    done->samples_kernel = loaded->recorders.items[0].samples_kernel;
    done->lacks_ranks = loaded->lacks_ranks;
    for (size_t i = 0; i < loaded->events.count; i++) {
        text_list_add(&done->events, loaded->events.items[i]);
    }
    for (size_t i = 0; i < loaded->warnings.count && !done->event_refusal; i++) {
        const profile_warning *warning = &loaded->warnings.items[i];
        const char *cause = strstr(warning->message, ": ");
        if (cause && text_equal(warning->code, "unsupported-event")) {
            done->event_refusal = text_copy_span(cause + 2, strcspn(cause + 2, "."));
        }
    }
    text_pool nodes = {0};
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        text_pool_add(&nodes, loaded->recorders.items[i].node);
        done->ranks += loaded->recorders.items[i].place.rank != UNKNOWN;
    }
    done->nodes = nodes.texts.count;
    text_pool_free(&nodes);
}

static void read_result(trial *done, const char *experiment, const subprocess_result *ended)
{
    profile *loaded = ended->exit_code == 0
                          ? profile_load(&(profile_options){.directory = experiment}, NULL)
                          : NULL;
    bool has_ended = loaded;
    for (size_t i = 0; loaded && i < loaded->threads.count; i++) {
        done->samples += loaded->threads.items[i].sample_count;
        has_ended &= profile_recorder_of(loaded, &loaded->threads.items[i])->has_ended;
    }
    if (has_ended && done->samples) {
        take_facts(done, loaded);
    } else {
        done->failure = explain_failure(ended);
    }
    profile_free(loaded);
}

static text_list make_command(const char *const *options, const char *experiment)
{
    char *found = proc_is_usable() ? proc_program(getpid()) : NULL;
    const char *self = found ? found : program_invocation_name;
    const char *by_shell[] = {"--", TRIAL_SHELL, "-c", SHELL_SPIN, NULL};
    const char *by_self[] = {"--", self, "doctor", TRIAL_SPIN_OPTION, NULL};
    const char *const *parts[] = {
        (const char *const[]){self, "record", "-q", "--no-keep-binaries", "-o", experiment, NULL},
        options, shell_can_run(TRIAL_SHELL) ? by_shell : by_self};
    text_list command = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (const char *const *word = parts[i]; *word; word++) {
            text_list_add(&command, *word);
        }
    }
    free(found);
    return command;
}

trial trial_run(const char *const *options, bool is_shared)
{
    char *folder = make_folder(is_shared);
    if (!folder) {
        return (trial){.lacks_folder = true,
                       .failure = text_format("no folder could be made for it in %s: %s",
                                              is_shared ? "this directory" : "TMPDIR, /tmp or here",
                                              strerror(errno))};
    }
    char *experiment = text_format("%s/trial", folder);
    text_list command = make_command(options, experiment);
    trial done = {0};
    subprocess_result ended;
    error err = {0};
    if (subprocess_run(&(subprocess_options){.arguments = (const char *const *)command.items,
                                             .output_limit = OUTPUT_LIMIT,
                                             .timeout_ns = TIMEOUT_S * NS_PER_S},
                       &ended, &err)) {
        done.has_started = true;
        read_result(&done, experiment, &ended);
    } else {
        done.failure = text_copy(err.message);
    }
    subprocess_result_free(&ended);
    error_clear(&err);
    file_remove_tree(folder);
    text_list_free(&command);
    free(experiment);
    free(folder);
    return done;
}

void trial_free(trial *done)
{
    text_list_free(&done->events);
    free(done->event_refusal);
    free(done->engine);
    free(done->failure);
    *done = (trial){0};
}
