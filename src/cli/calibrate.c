#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/viewing.h"
#include "machine/host.h"
#include "machine/limits/calibration.h"
#include "machine/limits/limits_file.h"
#include "report/roofline/limits_page.h"
#include "store/experiment.h"
#include "store/stream_reader.h"

static const option OPTIONS[] = {
    OUTPUT_OPTIONS,
    {0},
};

static const syntax SYNTAX = {
    .command = "calibrate",
    .usage = "[OPTIONS] [DIR]",
    .about = "Measures this machine's limits for the roofline, in a few seconds: the clock,\n"
             "peak FLOP/s at each vector width, and the bandwidth of each cache and of memory.\n"
             "Run it once for each type of CPU, on an idle node. Later recordings there keep\n"
             "the result, and so does DIR, an earlier experiment or study.",
    .examples = "  loopscope calibrate\n"
                "  srun -N 1 -n 1 --exclusive loopscope calibrate   (on a compute node)\n"
                "  loopscope calibrate exp\n"
                "  loopscope calibrate --format json -o limits.json\n",
    .options = OPTIONS,
};

typedef struct {
    cpu_type type;
    bool is_found;
} type_search;

/* The start record is the first, so the rest is refused unread. */
static bool match_start(void *context, const record *next)
{
    type_search *search = context;
    search->is_found |= next->kind == RECORD_START &&
                        text_equal(next->start.cpu_identity, search->type.identity) &&
                        text_equal(next->start.cpu_model, search->type.model);
    return false;
}

static bool add_if_of_type(const char *directory, cpu_type type, text_list *experiments, error *err)
{
    text_list streams = {0};
    bool is_listed = experiment_list_streams(directory, &streams, err);
    type_search search = {type, false};
    for (size_t i = 0; i < streams.count && !search.is_found; i++) {
        error ignored = {0};
        stream_read(streams.items[i], match_start, &search, &ignored);
        error_clear(&ignored);
    }
    if (search.is_found) {
        text_list_add(experiments, directory);
    }
    text_list_free(&streams);
    return is_listed;
}

static bool add_runs(const char *directory, cpu_type type, text_list *experiments, error *err)
{
    study *saved = study_read(directory, err);
    bool is_plain = saved;
    for (size_t i = 0; is_plain && i < saved->runs.count; i++) {
        char *path = study_run_path(saved, i, "");
        is_plain = experiment_check_output(path, NULL) ||
                   error_set(err, "%s leads through a link, which is not followed", path);
        if (is_plain) {
            add_if_of_type(path, type, experiments, NULL);
        }
        free(path);
    }
    study_free(saved);
    return is_plain;
}

/* The experiment, or the runs of the study, that used this type of CPU. */
static bool find_experiments(const char *directory, cpu_type type, text_list *experiments,
                             error *err)
{
    bool is_read = study_exists(directory) ? add_runs(directory, type, experiments, err)
                                           : add_if_of_type(directory, type, experiments, err);
    return is_read && (experiments->count ||
                       error_set(err,
                                 "%s was not recorded on this type of CPU (%s). Calibrate on a "
                                 "node like those that it ran on",
                                 directory, *type.model ? type.model : type.identity));
}

/* A new string, or NULL after a warning. */
static char *keep_in_cache(page *sheet, cpu_type type, const machine_limits *limits)
{
    char *folder = limits_cache_folder();
    char *path = limits_cache_write(type, limits) ? limits_file_path(folder, type) : NULL;
    if (!path) {
        const char *cause =
            folder ? page_text(sheet, "cannot write to %s: %s", folder, strerror(errno))
                   : "HOME is not set";
        page_warn(sheet, "not-cached",
                  page_text(sheet,
                            "%s, so later recordings will lack these limits. Set XDG_CACHE_HOME to "
                            "a directory of your own",
                            cause));
    }
    free(folder);
    return path;
}

static bool keep_in_experiments(const text_list *experiments, cpu_type type,
                                const machine_limits *limits, error *err)
{
    for (size_t i = 0; i < experiments->count; i++) {
        if (!limits_experiment_write(experiments->items[i], type, limits)) {
            return error_set(
                err, "cannot write to %s/limits: %s. Reports will use the cached limits",
                experiments->items[i], errno == ELOOP ? "it is a link" : strerror(errno));
        }
    }
    return true;
}

static bool calibrate(const viewing *settings, const char *directory, cpu_type type, error *err)
{
    text_list experiments = {0};
    machine_limits limits;
    progress meter;
    progress_start(&meter);
    bool is_done = (!directory || find_experiments(directory, type, &experiments, err)) &&
                   calibration_run(&meter, &limits, err);
    if (is_done) {
        page *sheet = limits_page_make(type, &limits);
        const char *cached = page_take(sheet, keep_in_cache(sheet, type, &limits));
        is_done = keep_in_experiments(&experiments, type, &limits, err);
        datum_add(&sheet->data, "cache_file", cell_text(cached));
        page_add_gap(sheet);
        page_add_labelled(sheet, "Cached", cached);
        page_add_labelled(sheet, "Added to", is_done ? directory : NULL);
        is_done &= viewing_write_page(settings, sheet, err);
        page_free(sheet);
    }
    text_list_free(&experiments);
    return is_done;
}

static int run_calibrate(const viewing *settings, const char *directory)
{
    char *identity = cpu_identity_of_host();
    char *model = host_cpu_model();
    error err = {0};
    bool is_done = calibrate(settings, directory, (cpu_type){identity, model ? model : ""}, &err);
    if (!is_done) {
        log_line("%s", err.message);
    }
    error_clear(&err);
    free(model);
    free(identity);
    return is_done ? 0 : STATUS_FAILURE;
}

int command_calibrate(char *const *words)
{
    viewing settings = {.wanted = &TEXT_FORMAT};
    text_list operands = {0};
    options_outcome parsed = options_parse(&SYNTAX, words, &settings, &operands);
    if (parsed == OPTIONS_READ && operands.count > 1) {
        options_complain(&SYNTAX, "calibrate takes one experiment or study at most");
        parsed = OPTIONS_WRONG;
    }
    int status = parsed == OPTIONS_READ
                     ? run_calibrate(&settings, operands.count ? operands.items[0] : NULL)
                 : parsed == OPTIONS_WRONG ? STATUS_USAGE
                                           : 0;
    text_list_free(&operands);
    return status;
}
