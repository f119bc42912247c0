#include "machine/launcher.h"

#include <fnmatch.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/number_set.h"
#include "base/shell.h"
#include "machine/proc.h"

enum {
    ANCESTOR_LIMIT = 16,
    /* Slurm numbers the steps that run a batch script or an interactive shell from the top. */
    FIRST_SPECIAL_SLURM_STEP = 0x7ffffff0,
};

#define SHELLS "sh|bash|dash|ash|ksh|mksh|zsh|csh|tcsh|fish"

/* Each field names variables, separated by spaces. */
typedef struct {
    const char *name;
    const char *sign; /* holds a number or text only under this launcher */
    const char *rank;
    const char *ranks; /* the first that is set counts */
    const char *local_rank;
    const char *local_ranks;
    const char *local_list; /* lists the node's ranks, where nothing counts them */
    const char *job;        /* all that are set go into the token */
    bool has_hydra_proxy;   /* an ancestor whose arguments identify the job */
} launcher_entry;

/* The first entry that matches wins. Those that start jobs inside another's allocation come first,
 * because their ranks inherit the outer one's variables. */
static const launcher_entry LAUNCHERS[] = {
    {.name = "Open MPI",
     .sign = "OMPI_COMM_WORLD_RANK",
     .rank = "OMPI_COMM_WORLD_RANK",
     .ranks = "OMPI_COMM_WORLD_SIZE",
     .local_rank = "OMPI_COMM_WORLD_LOCAL_RANK",
     .local_ranks = "OMPI_COMM_WORLD_LOCAL_SIZE",
     /* Up to version 4 the namespace has only 16 bits of its own; the transport key is random. */
     .job = "PMIX_NAMESPACE OMPI_MCA_ess_base_jobid OMPI_MCA_orte_precondition_transports"},
    {.name = "Intel MPI",
     .sign = "I_MPI_HYDRA_UUID",
     .rank = "PMI_RANK",
     .ranks = "PMI_SIZE",
     .local_rank = "MPI_LOCALRANKID",
     .local_ranks = "MPI_LOCALNRANKS",
     .job = "I_MPI_HYDRA_UUID"},
    {.name = "MPICH",
     .sign = "MPI_LOCALNRANKS",
     .rank = "PMI_RANK PMI_ID PMIX_RANK",
     .ranks = "PMI_SIZE",
     .local_rank = "MPI_LOCALRANKID",
     .local_ranks = "MPI_LOCALNRANKS",
     .has_hydra_proxy = true},
    {.name = "PALS",
     .sign = "PALS_RANKID",
     .rank = "PALS_RANKID",
     .ranks = "PMI_SIZE",
     .local_rank = "PALS_LOCAL_RANKID",
     .local_ranks = "PALS_LOCAL_SIZE PMI_LOCAL_SIZE",
     .job = "PALS_APID"},
    {.name = "Flux",
     .sign = "FLUX_JOB_ID",
     .rank = "FLUX_TASK_RANK",
     .ranks = "FLUX_JOB_SIZE",
     .local_rank = "FLUX_TASK_LOCAL_ID",
     .job = "FLUX_JOB_ID"},
    {.name = "Slurm",
     .sign = "SLURM_STEP_ID",
     .rank = "SLURM_PROCID",
     .ranks = "SLURM_STEP_NUM_TASKS SLURM_NTASKS",
     .local_rank = "SLURM_LOCALID",
     .local_list = "SLURM_GTIDS",
     .job = "SLURM_CLUSTER_NAME SLURM_JOB_ID SLURM_STEP_ID SLURM_RESTART_COUNT"},
    {.name = "PMI",
     .sign = "PMI_RANK PMIX_RANK",
     .rank = "PMI_RANK PMIX_RANK",
     .ranks = "PMI_SIZE",
     .job = "PMI_JOBID PMIX_NAMESPACE",
     .has_hydra_proxy = true},
};

/* The value of the first name in `*names`, which moves on to the next name. */
static const char *take_value(char *const *variables, const char **names)
{
    const char *name = *names;
    size_t length = strcspn(name, " ");
    *names += length + (name[length] == ' ');
    for (; variables && *variables; variables++) {
        if (strncmp(*variables, name, length) == 0 && (*variables)[length] == '=') {
            return *variables + length + 1;
        }
    }
    return NULL;
}

static const char *first_value(char *const *variables, const char *names)
{
    const char *value = NULL;
    while (names && *names && !value) {
        value = take_value(variables, &names);
    }
    return value;
}

static int64_t first_number(char *const *variables, const char *names)
{
    uint64_t number = 0;
    bool valid = text_to_unsigned(first_value(variables, names), &number);
    return valid && number < NUMBER_SET_LIMIT ? (int64_t)number : UNKNOWN;
}

static int64_t count_listed(const char *list)
{
    number_set members = {0};
    bool valid = list && number_set_parse(&members, list);
    int64_t count = valid ? (int64_t)number_set_size(&members) : UNKNOWN;
    ARRAY_FREE(&members);
    return count;
}

static uint64_t mix_text(uint64_t token, const char *text)
{
    return text ? XXH64(text, strlen(text) + 1, token) : token;
}

/* Hydra gives its ranks no job id, but every proxy of a job is told the same host and port. */
static uint64_t mix_hydra_proxy(uint64_t token, pid_t pid)
{
    bool found = !proc_is_usable();
    for (int depth = 0; !found && depth < ANCESTOR_LIMIT && (pid = proc_parent(pid)) > 0; depth++) {
        text_list words = {0};
        proc_read_strings(pid, "cmdline", &words);
        found = words.count && text_starts_with(text_base_name(words.items[0]), "hydra_") &&
                text_list_contains(&words, "--control-port");
        for (size_t i = 1; found && i + 1 < words.count; i++) {
            if (text_equal(words.items[i], "--control-port") ||
                text_equal(words.items[i], "--pgid")) {
                token = mix_text(token, words.items[i + 1]);
            }
        }
        text_list_free(&words);
    }
    return token;
}

static bool matches_any(const char *name, const char *patterns)
{
    return fnmatch(patterns, name, FNM_EXTMATCH) == 0;
}

static bool is_interactive_shell(pid_t pid)
{
    text_list words = {0};
    proc_read_strings(pid, "cmdline", &words);
    bool is_shell = words.count && matches_any(text_base_name(words.items[0]), "?(-)@(" SHELLS ")");
    for (size_t i = 1; i < words.count; i++) {
        is_shell &= words.items[i][0] == '-';
    }
    text_list_free(&words);
    return is_shell;
}

static bool runs_batch_script(pid_t daemon)
{
    text_list words = {0};
    proc_read_strings(daemon, "cmdline", &words);
    bool is_batch =
        words.count && matches_any(words.items[0], "slurmstepd: *.@(batch|interactive)]*");
    text_list_free(&words);
    return is_batch;
}

/* A step's variables also reach commands that run once, not once for each task: those typed after
 * `srun -n 4 --pty bash`, and the script of a job that was submitted from inside a step. */
static bool is_outside_slurm_tasks(char *const *variables)
{
    uint64_t task = 0;
    if (!text_to_unsigned(first_value(variables, "SLURM_TASK_PID"), &task) || !proc_is_usable()) {
        return false;
    }
    return (first_value(variables, "SLURM_PTY_PORT") && is_interactive_shell((pid_t)task)) ||
           runs_batch_script(proc_parent((pid_t)task));
}

static bool matches(const launcher_entry *entry, char *const *variables)
{
    const char *sign = first_value(variables, entry->sign);
    uint64_t step = 0;
    bool is_batch_step = text_equal(entry->sign, "SLURM_STEP_ID") &&
                         (!text_to_unsigned(sign, &step) || step >= FIRST_SPECIAL_SLURM_STEP);
    return sign && !is_batch_step && first_number(variables, entry->rank) != UNKNOWN;
}

static job_place place_from(const launcher_entry *entry, char *const *variables, pid_t pid)
{
    job_place place = {
        .launcher = entry->name,
        .rank = first_number(variables, entry->rank),
        .ranks = first_number(variables, entry->ranks),
        .local_rank = first_number(variables, entry->local_rank),
        .local_ranks = entry->local_list ? count_listed(first_value(variables, entry->local_list))
                                         : first_number(variables, entry->local_ranks),
    };
    if (place.ranks <= place.rank) {
        place.ranks = UNKNOWN;
    }
    place.job = mix_text((uint64_t)place.ranks, entry->name);
    for (const char *names = entry->job; names && *names;) {
        place.job = mix_text(place.job, take_value(variables, &names));
    }
    if (entry->has_hydra_proxy) {
        place.job = mix_hydra_proxy(place.job, pid);
    }
    return place;
}

job_place launcher_find_place(char *const *variables, pid_t pid)
{
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++) {
        if (matches(&LAUNCHERS[i], variables)) {
            bool is_stale =
                text_equal(LAUNCHERS[i].name, "Slurm") && is_outside_slurm_tasks(variables);
            return is_stale ? NO_JOB_PLACE : place_from(&LAUNCHERS[i], variables, pid);
        }
    }
    return NO_JOB_PLACE;
}

static bool names_us(const char *variable, const char *us)
{
    const char *value = getenv(variable);
    return value && text_equal(text_base_name(value), text_base_name(us));
}

void launcher_hide_us(const char *us, const text_list *command)
{
    char *path = names_us("_", us) ? shell_find_program(command->items[0]) : NULL;
    if (path) {
        setenv("_", path, 1);
    }
    free(path);
    if (!names_us("OMPI_COMMAND", us)) {
        return;
    }
    setenv("OMPI_COMMAND", text_base_name(command->items[0]), 1);
    char *arguments = NULL;
    for (size_t i = 1; i < command->count; i++) {
        text_append(&arguments, "%s%s", i > 1 ? " " : "", command->items[i]);
    }
    if (arguments) {
        setenv("OMPI_ARGV", arguments, 1);
    } else {
        unsetenv("OMPI_ARGV");
    }
    free(arguments);
}

int launcher_lifeline_fd(void)
{
    uint64_t fd = 0;
    return text_to_unsigned(getenv("PMI_FD"), &fd) && fd <= INT32_MAX ? (int)fd : -1;
}

program_role launcher_role_of(const char *program_path)
{
    const char *name = text_base_name(program_path);
    if (matches_any(name, "@(srun|aprun|jsrun|flux)")) {
        return PROGRAM_REMOTE_LAUNCHER;
    }
    if (matches_any(name, "@(mpirun|mpiexec|orterun|prterun|prun|oshrun|prte)?(.*)")) {
        return PROGRAM_LAUNCHER;
    }
    bool is_wrapper =
        matches_any(name, "@(" SHELLS "|busybox|env|time|timeout|nice|nohup|"
                          "stdbuf|taskset|numactl|xargs|hwloc-bind|ssh|orted|prted|hydra_*_proxy)");
    return is_wrapper ? PROGRAM_WRAPPER : PROGRAM_ORDINARY;
}

bool launcher_may_take_value(const char *program_path, const char *word)
{
    if (word[0] != '-' || strchr(word, '=') || matches_any(word, "-[nNc]+([0-9])")) {
        return false;
    }
    /* srun's short options are single letters, so more letters are a value or more flags. */
    static const char srun_flags[] =
        "@(-[!-]?*|-[EHIKOQXZklsuv]|--@(contiguous|disable-status|exact|exclusive|immediate|"
        "kill-on-bad-exit|label|no-kill|overcommit|overlap|oversubscribe|preserve-env|pty|quiet|"
        "spread-job|unbuffered|verbose))";
    return !text_equal(text_base_name(program_path), "srun") || !matches_any(word, srun_flags);
}

bool launcher_is_mpi_library(const char *path)
{
    return matches_any(text_base_name(path), "libmpi?(ch)?(_*).so*");
}
