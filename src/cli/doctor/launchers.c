/* Launchers. Starting ranks may queue a job or use an allocation, so it waits for --launcher. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "cli/doctor/probes.h"
#include "machine/launcher.h"

enum { VERSION_TIMEOUT_S = 10, VERSION_LIMIT = 4096, LINE_LIMIT = 200 };

static const char *const LAUNCHERS[] = {"mpirun", "mpiexec", "srun", "aprun", "jsrun", "flux"};

/* Why the launcher cannot even start, as after a module was unloaded; or NULL. */
static char *find_fault(const char *path)
{
    subprocess_result ended;
    error err = {0};
    char *fault = NULL;
    if (!subprocess_run(
            &(subprocess_options){.arguments = (const char *const[]){path, "--version", NULL},
                                  .output_limit = VERSION_LIMIT,
                                  .timeout_ns = VERSION_TIMEOUT_S * NS_PER_S},
            &ended, &err)) {
        fault = text_copy(err.message);
    } else if (ended.exit_code >= 126 || (ended.signal && !ended.timed_out)) {
        size_t length = strcspn(ended.errors.text, "\n");
        fault = text_format("%s does not start%s%.*s", path, length ? ": " : "",
                            (int)(length < LINE_LIMIT ? length : LINE_LIMIT), ended.errors.text);
    }
    subprocess_result_free(&ended);
    error_clear(&err);
    return fault;
}

finding probe_launchers(const checkup *state)
{
    (void)state;
    finding found = {0};
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        char *path = shell_find_program(LAUNCHERS[i]);
        if (path) {
            text_append(&found.value, "%s%s", found.value ? ", " : "", LAUNCHERS[i]);
            found.text = found.text ? found.text : find_fault(path);
        }
        free(path);
    }
    if (found.value && !found.text) {
        found.text = text_format("%s on PATH", found.value);
        return found;
    }
    found.status = CHECK_LIMITED;
    found.code = found.text ? "broken-launcher" : "no-launcher";
    found.text = found.text ? found.text : text_copy("none on PATH; only MPI programs need one");
    if (!limits_add_remedy(&found, found.text)) {
        found.remedy = text_copy("Load the module of the MPI that your program was built with, or "
                                 "put its bin folder on PATH");
    }
    return found;
}

static finding describe_own_place(void)
{
    job_place place = launcher_find_place(environ, getpid());
    if (place.rank == UNKNOWN) {
        return (finding){.status = CHECK_UNTESTED,
                         .text =
                             text_copy("to try them: loopscope doctor --launcher 'mpirun -n 2'")};
    }
    return (finding){
        .text = text_format("this is rank %" PRId64 " under %s", place.rank, place.launcher)};
}

static finding judge_ranks(const trial *result)
{
    size_t ranks = result->ranks;
    size_t nodes = result->nodes;
    if (ranks == 0) {
        return (finding){.status = CHECK_LIMITED,
                         .text = text_copy("its processes were recorded, but it gives them no rank "
                                           "that loopscope knows"),
                         .code = "no-ranks",
                         .remedy = text_copy("Use the launcher of your MPI, or have this one set "
                                             "PMI_RANK and PMI_SIZE")};
    }
    finding found = {.text = text_format("%zu rank%s on %zu node%s recorded", ranks,
                                         text_plural(ranks), nodes, text_plural(nodes)),
                     .value = text_format("%zu", ranks)};
    if (result->lacks_ranks) {
        found.status = CHECK_FAILED;
        found.code = "missing-ranks";
        text_append(&found.text, ", but the files of the others did not arrive");
        found.remedy = text_copy("Work in a directory that all nodes share");
    }
    return found;
}

finding probe_ranks(const checkup *state)
{
    if (!state->launcher) {
        return describe_own_place();
    }
    trial tried = trial_run((const char *const[]){"--launcher", state->launcher, NULL}, true);
    finding found = tried.failure ? finding_of_trial(&tried) : judge_ranks(&tried);
    if (text_equal(found.code, "trial")) {
        free(found.remedy);
        found.remedy = text_format("See that '%s loopscope doctor' works, in a directory that all "
                                   "nodes share and with loopscope at the same path on each",
                                   state->launcher);
    }
    trial_free(&tried);
    return found;
}
