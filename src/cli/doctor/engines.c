/* The engines, their events, and the settings that bar them. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "cli/doctor/probes.h"
#include "machine/proc.h"

enum { UNSET = -1000, KERNEL_PARANOIA = 1, FINAL_PTRACE_SCOPE = 3 };

static long ptrace_scope(void)
{
    return proc_kernel_setting("yama/ptrace_scope", UNSET);
}

static char *word_remedy(const barrier *found)
{
    if (text_equal(found->code, "perf_event_paranoid")) {
        return text_copy("Run 'sysctl kernel.perf_event_paranoid=2', and keep it in /etc/sysctl.d");
    }
    if (text_equal(found->code, "ptrace_scope")) {
        return text_format("Set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and %s",
                           ptrace_scope() == FINAL_PTRACE_SCOPE
                               ? "reboot: the value 3 cannot be lowered"
                               : "run 'sysctl --system'");
    }
    return text_copy(found->remedy);
}

finding finding_of_barrier(const barrier *found)
{
    finding failed = {.status = CHECK_FAILED, .text = text_copy(found->cause), .code = found->code};
    if (!text_equal(found->code, "limits") || !limits_add_remedy(&failed, found->cause)) {
        failed.owner = text_equal(found->code, "traced") ? BY_YOU : BY_ADMINISTRATOR;
        failed.remedy = word_remedy(found);
    }
    return failed;
}

finding finding_of_trial(const trial *failed)
{
    finding found = {.status = CHECK_FAILED,
                     .text = text_format("a trial recording failed: %s", failed->failure),
                     .code = "trial"};
    if (failed->lacks_folder || strstr(failed->failure, strerror(ENOSPC)) ||
        strstr(failed->failure, strerror(EDQUOT))) {
        found.code = "no-folder";
        found.remedy = text_copy("Work in a directory that you may write and that has room, and "
                                 "set TMPDIR to one");
    } else if (!limits_add_remedy(&found, failed->failure)) {
        found.remedy = text_copy("Mend the cause above, then try: loopscope record -- sleep 1");
    }
    return found;
}

static finding judge_engine(const engine_state *tried)
{
    if (!tried->tried.failure) {
        return (finding){.text =
                             text_format("a trial recording took %" PRIu64 " sample%s",
                                         tried->tried.samples, text_plural(tried->tried.samples))};
    }
    return tried->found.code && tried->tried.has_started ? finding_of_barrier(&tried->found)
                                                         : finding_of_trial(&tried->tried);
}

finding probe_perf(const checkup *state)
{
    return judge_engine(&state->perf);
}

finding probe_ptrace(const checkup *state)
{
    if (!state->ptrace.found.code && !shell_can_run(TRIAL_SHELL)) {
        return (finding){.status = CHECK_UNTESTED,
                         .text = text_copy("tracing is allowed, but a trial needs " TRIAL_SHELL)};
    }
    return judge_engine(&state->ptrace);
}

finding probe_stack_reads(const checkup *state)
{
    (void)state;
    barrier found = barrier_probe_memory_reads();
    if (!found.code) {
        return (finding){.text = text_copy("the callers of very large frames can be read")};
    }
    finding limited = finding_of_barrier(&found);
    limited.status = CHECK_LIMITED;
    text_append(&limited.text, ", so stacks with very large frames may be [truncated]");
    barrier_free(&found);
    return limited;
}

/* Asks `record` for these events. The value lists those that it counted. */
static finding try_events(const checkup *state, const char *const *names, size_t count)
{
    if (state->perf.tried.failure) {
        return (finding){.status = CHECK_UNTESTED,
                         .text = text_copy("events need the perf engine")};
    }
    char *wanted = NULL;
    for (size_t i = 0; i < count; i++) {
        text_append(&wanted, "%s%s", i ? "," : "", names[i]);
    }
    trial tried = trial_run((const char *const[]){"--engine=perf", "--event", wanted, NULL}, false);
    finding found = tried.failure ? finding_of_trial(&tried) : (finding){0};
    char *missing = NULL;
    for (size_t i = 0; !tried.failure && i < count; i++) {
        char **list = text_list_contains(&tried.events, names[i]) ? &found.value : &missing;
        text_append(list, "%s%s", *list ? ", " : "", names[i]);
    }
    if (missing) {
        const char *cause = tried.event_refusal ? tried.event_refusal : "the kernel refuses";
        found.code = "unsupported-event";
        found.text = text_format("%s cannot be counted: %s", missing, cause);
        limits_add_remedy(&found, cause);
    }
    found.status = found.text ? CHECK_LIMITED : CHECK_OK;
    found.text = found.text ? found.text : text_format("--event counts %s", found.value);
    free(missing);
    free(wanted);
    trial_free(&tried);
    return found;
}

finding probe_faults(const checkup *state)
{
    finding found = try_events(state, (const char *const[]){"page-faults"}, 1);
    if (found.status == CHECK_LIMITED && !found.remedy) {
        found.owner = BY_ADMINISTRATOR;
        found.remedy = text_copy("Use a Linux kernel with no sandbox in between");
    }
    return found;
}

finding probe_counters(const checkup *state)
{
    static const char *const NAMES[] = {"cycles", "instructions", "branch-misses", "cache-misses"};
    finding found = try_events(state, NAMES, COUNT_OF(NAMES));
    if (found.status == CHECK_LIMITED && !found.remedy) {
        found.owner = found.value ? BY_YOU : BY_ADMINISTRATOR;
        found.remedy =
            found.value
                ? text_format("Give --event only %s, or this CPU's own names", found.value)
                : text_copy("Give the virtual machine the CPU's counters (QEMU: -cpu host), or use "
                            "a physical node. Times, stacks and advice need no counters");
    }
    return found;
}

/* A setting is at fault only if it has stopped an engine. Takes over `text` and `value`. */
static finding blame(const checkup *state, const char *code, char *text, char *value)
{
    const barrier *barriers[] = {&state->perf.found, &state->ptrace.found};
    finding found = {0};
    for (size_t i = 0; i < COUNT_OF(barriers); i++) {
        if (!text_equal(barriers[i]->code, code)) {
            continue;
        }
        if (found.text) {
            text_append(&found.text, "; %s", barriers[i]->cause);
        } else {
            found = finding_of_barrier(barriers[i]);
        }
    }
    found.text = found.text ? found.text : text_copy(text);
    found.value = value;
    free(text);
    return found;
}

finding probe_paranoia(const checkup *state)
{
    long level = proc_kernel_setting("perf_event_paranoid", UNSET);
    if (level == UNSET) {
        return (finding){.status = CHECK_UNTESTED,
                         .text = text_copy("kernel.perf_event_paranoid cannot be read")};
    }
    char *text = text_format("kernel.perf_event_paranoid is %ld", level);
    if (state->perf.tried.samples_kernel) {
        text_append(&text, "; time in the kernel is sampled too");
    } else if (!state->perf.tried.failure) {
        text_append(&text, "; time in the kernel is one row, and at %d it goes to its callers",
                    KERNEL_PARANOIA);
    }
    return blame(state, "perf_event_paranoid", text, text_format("%ld", level));
}

finding probe_yama(const checkup *state)
{
    long scope = ptrace_scope();
    return scope == UNSET
               ? (finding){.text = text_copy("this kernel shows no Yama setting")}
               : blame(state, "ptrace_scope", text_format("kernel.yama.ptrace_scope is %ld", scope),
                       text_format("%ld", scope));
}

finding probe_seccomp(const checkup *state)
{
    bool has_filter = barrier_has_filter();
    return blame(state, "seccomp",
                 text_copy(has_filter ? "there is a filter, and it stops no engine" : "no filter"),
                 text_copy(has_filter ? "filter" : "none"));
}
