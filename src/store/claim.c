#include "store/claim.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "store/experiment.h"

enum { ATTEMPT_LIMIT = 10000, START_SPREAD_S = 3600 };

struct claim {
    claim_options options;
    char *directory;
    marker run;
    bool made_directory;
    bool replaces; /* the marker is still that of the earlier experiment */
    uint64_t replaced_job;
    bool lacks_room;
    char *stream_path;
    int stream_fd;
};

typedef enum {
    CLAIM_DONE,
    CLAIM_RETRY,    /* another rank changed the directory meanwhile */
    CLAIM_OCCUPIED, /* by another run or by other files; `err` says which */
    CLAIM_FAILED,
} claim_outcome;

static claim_outcome fail_to_write(claim *held, error *err)
{
    held->lacks_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    error_set(err, "cannot write to %s: %s. %s", held->directory, strerror(errno),
              errno == EFBIG    ? "Raise the limit with 'ulimit -f'"
              : errno == EMFILE ? "Raise the limit with 'ulimit -n'"
                                : "Choose another directory with -o");
    return CLAIM_FAILED;
}

static claim_outcome refuse_existing(const claim *held, error *err)
{
    error_set(err,
              "%s already holds an experiment. Add --replace to replace it, or choose another "
              "directory with -o",
              held->directory);
    return CLAIM_OCCUPIED;
}

static char *path_in(const claim *held, const char *name)
{
    return text_format("%s/%s", held->directory, name);
}

/* Whether a marker_read() failed for a cause that says nothing of what the directory holds. */
static bool is_unreadable(int cause)
{
    return cause == EACCES || cause == EMFILE || cause == ENFILE || cause == EIO;
}

static claim_outcome mark_new_directory(claim *held, error *err)
{
    marker found;
    if (!experiment_is_unstarted(held->directory)) {
        if (marker_read(held->directory, &found)) {
            return CLAIM_RETRY;
        }
        if (is_unreadable(errno)) {
            return fail_to_write(held, err);
        }
        error_set(err,
                  "%s is not empty and is not a loopscope experiment, so it is left alone. "
                  "Choose a new or empty directory with -o",
                  held->directory);
        return CLAIM_OCCUPIED;
    }
    if (marker_write(held->directory, &held->run, false)) {
        return CLAIM_DONE;
    }
    return errno == EEXIST || errno == ENOENT ? CLAIM_RETRY : fail_to_write(held, err);
}

/* Settles which run this recorder belongs to. */
static claim_outcome choose_run(claim *held, error *err)
{
    held->made_directory |= access(held->directory, F_OK) != 0;
    struct stat status;
    if (!file_make_directories(held->directory) || stat(held->directory, &status) != 0) {
        return fail_to_write(held, err);
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(err, "%s is a file, so it is left alone. Choose a directory with -o",
                  held->directory);
        return CLAIM_OCCUPIED;
    }
    held->replaces = false;
    held->run = (marker){FORMAT_VERSION, held->options.job, 1, clock_now_ns(CLOCK_REALTIME)};
    marker found;
    if (!marker_read(held->directory, &found)) {
        return mark_new_directory(held, err);
    }
    if (found.job == held->run.job) {
        held->run.generation = found.generation;
        return CLAIM_DONE;
    }
    if (!held->options.replace) {
        return refuse_existing(held, err);
    }
    held->replaces = true;
    held->replaced_job = found.job;
    return access(held->directory, W_OK) == 0 ? CLAIM_DONE : fail_to_write(held, err);
}

static char *node_directory(const claim *held)
{
    char *name = text_copy(held->options.host);
    for (char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && *c != '-' && (*c != '.' || c == name)) {
            *c = '_';
        }
    }
    char *path = text_format("%s/nodes/%s", held->directory, *name ? name : "_");
    free(name);
    return path;
}

static bool create_stream(claim *held)
{
    char *node = node_directory(held);
    char *prefix = marker_stream_prefix(&held->run);
    bool is_rank = held->options.rank != UNKNOWN;
    free(held->stream_path);
    held->stream_path =
        text_format("%s/%s%s-%" PRId64 ".stream", node, prefix, is_rank ? "rank" : "pid",
                    is_rank ? held->options.rank : (int64_t)getpid());
    if (file_make_directories(node)) {
        held->stream_fd = open(held->stream_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    int cause = errno;
    free(prefix);
    free(node);
    errno = cause;
    return held->stream_fd >= 0;
}

static void remove_stream(claim *held)
{
    if (held->stream_fd >= 0) {
        close(held->stream_fd);
        held->stream_fd = -1;
        unlink(held->stream_path);
    }
}

static bool is_later_generation(const marker *found, const claim *held)
{
    return found->job == held->run.job && found->generation > held->run.generation;
}

/* A rank that finds its own stream is a rerun under the same token, as in an interactive Slurm
 * step. Every rank of the rerun finds the same, so all move on to the same generation. */
static claim_outcome join_run(claim *held, error *err)
{
    while (!create_stream(held)) {
        if (errno != EEXIST) {
            return errno == ENOENT ? CLAIM_RETRY : fail_to_write(held, err);
        }
        if (!held->options.replace) {
            return refuse_existing(held, err);
        }
        held->run.generation++;
        held->replaces = true;
    }
    marker found;
    bool has_marker = marker_read(held->directory, &found);
    if (!has_marker && is_unreadable(errno)) {
        claim_outcome outcome = fail_to_write(held, err);
        remove_stream(held);
        return outcome;
    }
    if (!has_marker || is_later_generation(&found, held)) {
        remove_stream(held);
        return CLAIM_RETRY;
    }
    return CLAIM_DONE;
}

static bool has_plain_folders(const claim *held, error *err)
{
    char *node = held->options.host ? node_directory(held) : NULL;
    bool is_plain = experiment_check_folders(held->directory, node, err);
    free(node);
    return is_plain;
}

static claim_outcome claim_directory_named(claim *held, char *directory, error *err)
{
    free(held->directory);
    held->directory = directory;
    held->made_directory = false;
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        claim_outcome outcome = choose_run(held, err);
        if (outcome == CLAIM_DONE && !has_plain_folders(held, err)) {
            return CLAIM_OCCUPIED;
        }
        if (outcome == CLAIM_DONE && held->options.host) {
            outcome = join_run(held, err);
        }
        if (outcome != CLAIM_RETRY) {
            return outcome;
        }
    }
    errno = ENOENT;
    return fail_to_write(held, err);
}

/* Ranks start at different moments, so they put the job where others put the time of day. */
static char *dated_name(const claim_options *options, time_t when)
{
    struct tm date = {0};
    localtime_r(&when, &date);
    char *name =
        text_format("loopscope-%04d%02d%02d-", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
    if (options->rank == UNKNOWN) {
        text_append(&name, "%02d%02d%02d", date.tm_hour, date.tm_min, date.tm_sec);
    } else {
        text_append(&name, "%08" PRIx64, options->job >> 32);
    }
    return name;
}

static char *default_name(const claim_options *options)
{
    /* The first ranks may have started before midnight. */
    char *earlier = dated_name(options, time(NULL) - START_SPREAD_S);
    marker found;
    if (marker_read(earlier, &found) && found.job == options->job) {
        return earlier;
    }
    free(earlier);
    return dated_name(options, time(NULL));
}

static claim_outcome claim_new_name(claim *held, error *err)
{
    held->options.replace = false;
    char *stem = default_name(&held->options);
    claim_outcome outcome = claim_directory_named(held, text_copy(stem), err);
    for (int number = 2; outcome == CLAIM_OCCUPIED && number < ATTEMPT_LIMIT; number++) {
        outcome = claim_directory_named(held, text_format("%s-%d", stem, number), err);
    }
    free(stem);
    return outcome;
}

claim *claim_new(const claim_options *options, bool *lacks_room, error *err)
{
    /* The program will inherit this disposition, so it is changed only for now. */
    struct sigaction on_size_limit;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &on_size_limit);
    claim *held = memory_new(1, sizeof *held);
    held->options = *options;
    held->stream_fd = -1;
    claim_outcome outcome = options->directory
                                ? claim_directory_named(held, text_copy(options->directory), err)
                                : claim_new_name(held, err);
    sigaction(SIGXFSZ, &on_size_limit, NULL);
    if (lacks_room) {
        *lacks_room = held->lacks_room;
    }
    if (outcome != CLAIM_DONE) {
        if (outcome == CLAIM_FAILED && held->made_directory) {
            claim_withdraw(held);
        }
        claim_free(held);
        return NULL;
    }
    error_clear(err);
    return held;
}

void claim_free(claim *held)
{
    if (held) {
        if (held->stream_fd >= 0) {
            close(held->stream_fd);
        }
        free(held->stream_path);
        free(held->directory);
        free(held);
    }
}

const char *claim_directory(const claim *held)
{
    return held->directory;
}

int claim_stream_fd(const claim *held)
{
    return held->stream_fd;
}

bool claim_commit(claim *held, error *err)
{
    marker found;
    bool is_overtaken = marker_read(held->directory, &found) && is_later_generation(&found, held);
    if (held->replaces && !is_overtaken) {
        /* First, or a kill could leave the old page beside the new run. */
        experiment_drop_report(held->directory);
        if (!marker_write(held->directory, &held->run, true)) {
            return error_set_errno(err, "cannot replace the experiment in %s", held->directory);
        }
    }
    held->replaces = false;
    /* `--no-keep-binaries` promises an empty directory, not a missing one. */
    char *modules = path_in(held, "modules");
    mkdir(modules, 0777);
    free(modules);
    return true;
}

void claim_withdraw(claim *held)
{
    remove_stream(held);
    if (held->options.host) {
        char *node = node_directory(held);
        rmdir(node);
        free(node);
    }
    char *nodes = path_in(held, "nodes");
    marker found;
    bool is_ours = marker_read(held->directory, &found) && marker_same_run(&found, &held->run);
    if (is_ours && (rmdir(nodes) == 0 || errno == ENOENT)) {
        marker_remove(held->directory);
    }
    if (held->made_directory) {
        rmdir(held->directory);
    }
    free(nodes);
}

bool claim_has_streams(const claim *held)
{
    marker found;
    text_list streams = {0};
    bool has_streams = marker_read(held->directory, &found) && found.job == held->run.job &&
                       experiment_list_streams(held->directory, &streams, NULL) && streams.count;
    text_list_free(&streams);
    return has_streams;
}

bool claim_verify(claim *held, error *err)
{
    if (held->replaces && held->stream_path && !claim_commit(held, err)) {
        return false;
    }
    marker found;
    if (marker_read(held->directory, &found) && found.job != held->run.job &&
        !(held->replaces && found.job == held->replaced_job)) {
        return error_set(err,
                         "another run replaced %s while this one ran, so this recording is lost. "
                         "Give each run its own -o",
                         held->directory);
    }
    if (access(held->stream_path ? held->stream_path : held->directory, F_OK) != 0) {
        return error_set_errno(err, "the recording in %s was removed, moved or locked meanwhile",
                               held->directory);
    }
    return true;
}

/* A knockout in pairs: of two halves, the first to finish makes a directory and leaves, and the
 * second goes on for both. That takes log2(ranks) steps, and no listing that NFS could cache. */
bool claim_finish(claim *held, int64_t ranks)
{
    if (held->options.rank == UNKNOWN || ranks <= 1) {
        return true;
    }
    char *finishing = path_in(held, "finishing");
    char *prefix = marker_stream_prefix(&held->run);
    bool goes_on = true;
    int64_t position = held->options.rank;
    for (int64_t players = ranks; goes_on && players > 1; players = (players + 1) / 2) {
        if ((position ^ 1) < players) {
            char *match =
                text_format("%s/%s%" PRId64 ".%" PRId64, finishing, prefix, players, position / 2);
            mkdir(finishing, 0777);
            goes_on = mkdir(match, 0777) != 0 && (errno == EEXIST || held->options.rank == 0);
            if (goes_on) {
                rmdir(match);
            }
            free(match);
        }
        position /= 2;
    }
    free(prefix);
    free(finishing);
    return goes_on;
}

/* Those of a run that was killed. Those of this job's next run stay. */
static void remove_foreign_matches(const claim *held, const char *finishing)
{
    char *job = text_format("%016" PRIx64, held->run.job);
    text_list matches = {0};
    file_list_directory(finishing, &matches);
    for (size_t i = 0; i < matches.count; i++) {
        char *match = text_format("%s/%s", finishing, matches.items[i]);
        if (!text_starts_with(matches.items[i], job)) {
            rmdir(match);
        }
        free(match);
    }
    rmdir(finishing);
    text_list_free(&matches);
    free(job);
}

void claim_tidy(claim *held)
{
    marker found;
    if (!marker_read(held->directory, &found) || !marker_same_run(&found, &held->run)) {
        return;
    }
    char *finishing = path_in(held, "finishing");
    if (rmdir(finishing) != 0 && errno == ENOTEMPTY) {
        remove_foreign_matches(held, finishing);
    }
    free(finishing);
    if (held->options.replace) {
        experiment_sweep(held->directory, &held->run);
    }
}
