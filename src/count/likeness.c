#include "count/likeness.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/shell.h"
#include "binary/identity.h"
#include "store/stream_reader.h"

bool likeness_find_recorder(const profile *loaded, const job_place *place, size_t *recorder,
                            error *err)
{
    size_t recorded = loaded->recorders.count;
    int64_t ranks = place->rank == UNKNOWN ? 1 : place->ranks;
    *recorder = place->rank == UNKNOWN ? 0 : (size_t)place->rank;
    if (*recorder < recorded && (ranks == UNKNOWN || (size_t)ranks == recorded)) {
        return true;
    }
    return error_set(err,
                     "%s was recorded by %zu loopscope process%s, and this run has %" PRId64
                     ". Start 'loopscope count' under the same launcher, with as many ranks",
                     loaded->directory, recorded, recorded == 1 ? "" : "es",
                     ranks == UNKNOWN ? place->rank + 1 : ranks);
}

static bool take_command(void *command, const record *next)
{
    for (size_t i = 0; next->kind == RECORD_START && i < next->start.command.count; i++) {
        text_list_add(command, next->start.command.items[i]);
    }
    return false;
}

/* The ranks of one job may run different commands. The program may have moved. */
static bool check_arguments(const profile *loaded, size_t recorder, const text_list *command,
                            error *err)
{
    text_list recorded = {0};
    stream_read(loaded->recorders.items[recorder].path, take_command, &recorded, NULL);
    bool is_same = recorded.count == command->count;
    for (size_t i = 1; is_same && i < recorded.count; i++) {
        is_same = text_equal(recorded.items[i], command->items[i]);
    }
    if (!is_same) {
        char *line = shell_join(recorded.items, recorded.count);
        error_set(err,
                  "the arguments are not those of %s, so the work would differ. It recorded: %s",
                  loaded->directory, line);
        free(line);
    }
    text_list_free(&recorded);
    return is_same;
}

/* This only saves a run that is sure to be in vain. */
static bool check_program(const profile *loaded, const count_plan *plan, const char *program,
                          error *err)
{
    char *path = shell_find_program(program);
    int fd = path ? file_open_regular(path) : -1;
    char magic[2] = "";
    bool is_binary = fd >= 0 && pread(fd, magic, sizeof magic, 0) > 0 && magic[0] == '\177';
    char *identity = is_binary ? identity_of_file(fd) : NULL;
    bool has_namesake = false;
    bool is_recorded = false;
    for (size_t i = 0; i < plan->replicas.count; i++) {
        has_namesake |= text_equal(plan->replicas.items[i].name, text_base_name(program));
    }
    for (size_t i = 0; i < loaded->modules.count; i++) {
        is_recorded |= text_equal(loaded->modules.items[i].identity, identity);
    }
    bool is_same = !identity || !has_namesake || is_recorded ||
                   error_set(err, "%s is not the build that %s recorded. Record it again", path,
                             loaded->directory);
    if (fd >= 0) {
        close(fd);
    }
    free(identity);
    free(path);
    return is_same;
}

bool likeness_check_command(const profile *loaded, size_t recorder, const count_plan *plan,
                            const text_list *command, error *err)
{
    return check_arguments(loaded, recorder, command, err) &&
           check_program(loaded, plan, command->items[0], err);
}

bool likeness_check_threads(const profile *loaded, size_t recorder, error *err)
{
    static const char START[] = "OMP_NUM_THREADS=";
    const profile_recorder *then = &loaded->recorders.items[recorder];
    const char *recorded = NULL;
    for (size_t i = 0; i < then->variables.count; i++) {
        const char *variable = then->variables.items[i];
        recorded = text_starts_with(variable, START) ? variable + strlen(START) : recorded;
    }
    const char *now = getenv("OMP_NUM_THREADS");
    return text_equal(now, recorded) ||
           error_set(err,
                     "OMP_NUM_THREADS is %s, and was %s in the recording. Loops that the threads "
                     "share out may get other counts",
                     now ? now : "not set", recorded ? recorded : "not set");
}

static bool check_end(const profile_recorder *then, int status, error *err)
{
    if (WIFSIGNALED(status)) {
        return error_set(err, "the program ended with signal %d (%s)", WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    }
    return WEXITSTATUS(status) == then->end.exit_code ||
           error_set(err, "the program ended with status %d, and the recorded run with %" PRId64,
                     WEXITSTATUS(status), then->end.exit_code);
}

static bool check_modules(const profile *loaded, size_t recorder, const count_plan *plan,
                          const follower_findings *found, error *err)
{
    replica_set missing = count_plan_sampled_by(plan, loaded, recorder) & ~found->installed;
    if (!missing) {
        return true;
    }
    const char *name = plan->replicas.items[__builtin_ctzll(missing)].name;
    return found->released.message
               ? error_set(err, "%s was not seen to run. %s", name, found->released.message)
               : error_set(err,
                           "the program did not load the recorded build of %s. If that was "
                           "rebuilt, record again",
                           name);
}

/* For a launcher that runs under us. */
static bool check_ranks(const profile *loaded, size_t recorder, int64_t ranks, error *err)
{
    int64_t recorded = 1;
    for (size_t i = 0; i < loaded->processes.count; i++) {
        const profile_process *process = &loaded->processes.items[i];
        if (process->recorder == recorder && process->place.ranks > recorded) {
            recorded = process->place.ranks;
        }
    }
    ranks = ranks > 1 ? ranks : 1;
    return loaded->recorders.count > 1 || ranks == recorded ||
           error_set(err, "the run had %" PRId64 " rank%s, and the recorded one %" PRId64, ranks,
                     text_plural((uint64_t)ranks), recorded);
}

bool likeness_check_run(const profile *loaded, size_t recorder, const count_plan *plan,
                        const follower_findings *found, int status, error *err)
{
    return check_end(&loaded->recorders.items[recorder], status, err) &&
           (!found->fault.message || error_set(err, "%s", found->fault.message)) &&
           check_modules(loaded, recorder, plan, found, err) &&
           check_ranks(loaded, recorder, found->most_ranks, err);
}
