/* Reads and writes a study's file. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "store/study.h"

enum { FILE_LIMIT = 16 << 20, MOST_PARALLEL = 1 << 24 };

static json_t *text_value(const char *text)
{
    char *valid = text ? unicode_valid(text) : NULL;
    json_t *value = valid ? json_string(valid) : json_null();
    free(valid);
    return value;
}

static json_t *real_value(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

static json_t *configuration_value(const study_configuration *own)
{
    return json_pack("{so,so,sI,sI,so,so,so,so,ss,so}", "name", text_value(own->name), "variant",
                     text_value(own->variant), "threads", (json_int_t)own->threads, "ranks",
                     (json_int_t)own->ranks, "compiler", text_value(own->compiler), "flags",
                     text_value(own->flags), "code", text_value(own->code), "build_s",
                     real_value(own->build_s), "status", OUTCOME_NAMES[own->status], "note",
                     text_value(own->note));
}

static json_t *run_value(const study_run *run)
{
    return json_pack("{sI,sb,ss,so,si,so,so}", "configuration", (json_int_t)run->configuration,
                     "confirms", run->confirms, "status", OUTCOME_NAMES[run->status], "note",
                     text_value(run->note), "exit_status", run->exit_status, "wall_s",
                     real_value(run->wall_s), "metric", real_value(run->metric));
}

static json_t *study_value(const study *saved)
{
    json_t *command = json_array();
    json_t *configurations = json_array();
    json_t *runs = json_array();
    for (size_t i = 0; i < saved->command.count; i++) {
        json_array_append_new(command, text_value(saved->command.items[i]));
    }
    for (size_t i = 0; i < saved->configurations.count; i++) {
        json_array_append_new(configurations, configuration_value(&saved->configurations.items[i]));
    }
    for (size_t i = 0; i < saved->runs.count; i++) {
        json_array_append_new(runs, run_value(&saved->runs.items[i]));
    }
    return json_pack("{si,ss,sI,so,so,so,sb,sb,sb,sb,sb,sb,so,so,so,so}", "loopscope_study",
                     STUDY_FORMAT, "kind", STUDY_KIND_NAMES[saved->kind], "created",
                     (json_int_t)saved->created_unix_ns, "plan", text_value(saved->plan),
                     "birthmark", text_value(saved->birthmark), "command", command, "weak",
                     saved->is_weak, "checked", saved->is_checked, "metric", saved->has_metric,
                     "higher_is_better", saved->higher_is_better, "warm", saved->is_warm,
                     "finished", saved->is_finished, "spent_s", real_value(saved->spent_s), "best",
                     saved->best == NO_INDEX ? json_null() : json_integer(saved->best),
                     "configurations", configurations, "runs", runs);
}

bool study_write(const study *saved, error *err)
{
    json_t *value = study_value(saved);
    char *content = json_dumps(value, JSON_INDENT(1));
    char *path = text_format("%s/" STUDY_FILE, saved->directory);
    bool is_written = (content && file_replace(path, content, strlen(content))) ||
                      error_set_errno(err, "cannot write %s", path);
    free(path);
    free(content);
    json_decref(value);
    return is_written;
}

static const char *read_text(study *saved, const json_t *object, const char *key)
{
    return text_pool_add(&saved->texts, json_string_value(json_object_get(object, key)));
}

static bool read_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* NAN unless it is a number above 0. */
static double read_positive(const json_t *object, const char *key)
{
    double value = json_number_value(json_object_get(object, key));
    return value > 0 ? value : NAN;
}

static bool read_below(const json_t *object, const char *key, size_t limit, uint32_t *number)
{
    const json_t *value = json_object_get(object, key);
    *number = (uint32_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           (uint64_t)json_integer_value(value) < limit;
}

static bool read_choice(const json_t *object, const char *key, const char *const *names,
                        uint32_t count, uint32_t *index)
{
    const char *name = json_string_value(json_object_get(object, key));
    for (*index = 0; *index < count && !text_equal(name, names[*index]);) {
        ++*index;
    }
    return *index < count;
}

static bool read_configuration(study *saved, const json_t *object)
{
    study_configuration own = {.name = read_text(saved, object, "name"),
                               .variant = read_text(saved, object, "variant"),
                               .compiler = read_text(saved, object, "compiler"),
                               .flags = read_text(saved, object, "flags"),
                               .code = read_text(saved, object, "code"),
                               .build_s = fmax(read_positive(object, "build_s"), 0),
                               .note = read_text(saved, object, "note")};
    uint32_t status = 0;
    bool is_sound = own.name && read_below(object, "threads", MOST_PARALLEL, &own.threads) &&
                    read_below(object, "ranks", MOST_PARALLEL, &own.ranks) &&
                    read_choice(object, "status", OUTCOME_NAMES, OUTCOME_COUNT, &status);
    own.status = (outcome)status;
    ARRAY_PUSH(&saved->configurations, own);
    return is_sound;
}

static bool read_run(study *saved, const json_t *object)
{
    study_run run = {.confirms = read_flag(object, "confirms"),
                     .note = read_text(saved, object, "note"),
                     .wall_s = read_positive(object, "wall_s"),
                     .metric = read_positive(object, "metric")};
    uint32_t status = 0;
    uint32_t exit_status = 0;
    bool is_sound =
        read_below(object, "configuration", saved->configurations.count, &run.configuration) &&
        read_below(object, "exit_status", UINT8_MAX + 1, &exit_status) &&
        read_choice(object, "status", OUTCOME_NAMES, OUTCOME_COUNT, &status);
    run.status = (outcome)status;
    run.exit_status = (int)exit_status;
    ARRAY_PUSH(&saved->runs, run);
    return is_sound;
}

static bool read_list(study *saved, const json_t *root, const char *key,
                      bool (*read)(study *saved, const json_t *item))
{
    const json_t *list = json_object_get(root, key);
    bool is_sound = json_is_array(list);
    for (size_t i = 0; is_sound && i < json_array_size(list); i++) {
        is_sound = read(saved, json_array_get(list, i));
    }
    return is_sound;
}

static bool read_word(study *saved, const json_t *word)
{
    text_list_add(&saved->command, json_is_string(word) ? json_string_value(word) : "");
    return json_is_string(word);
}

static bool read_root(study *saved, const json_t *root)
{
    uint32_t kind = 0;
    saved->created_unix_ns = (uint64_t)json_integer_value(json_object_get(root, "created"));
    saved->plan = read_text(saved, root, "plan");
    saved->birthmark = read_text(saved, root, "birthmark");
    saved->is_weak = read_flag(root, "weak");
    saved->is_checked = read_flag(root, "checked");
    saved->has_metric = read_flag(root, "metric");
    saved->higher_is_better = read_flag(root, "higher_is_better");
    saved->is_warm = read_flag(root, "warm");
    saved->is_finished = read_flag(root, "finished");
    saved->spent_s = json_number_value(json_object_get(root, "spent_s"));
    bool is_sound = read_choice(root, "kind", STUDY_KIND_NAMES, STUDY_KIND_COUNT, &kind) &&
                    read_list(saved, root, "command", read_word) &&
                    read_list(saved, root, "configurations", read_configuration) &&
                    read_list(saved, root, "runs", read_run);
    saved->kind = (study_kind)kind;
    return is_sound && (json_is_null(json_object_get(root, "best")) ||
                        read_below(root, "best", saved->configurations.count, &saved->best));
}

static bool parse(study *saved, const char *path, const char *content, size_t size, error *err)
{
    json_error_t fault;
    json_t *root = json_loadb(content, size, 0, &fault);
    json_int_t format = json_integer_value(json_object_get(root, "loopscope_study"));
    bool is_read = false;
    if (!root) {
        error_set(err, "%s is damaged at line %d: %s", path, fault.line, fault.text);
    } else if (format > STUDY_FORMAT) {
        error_set(err,
                  "%s has a newer format (%lld) than this loopscope reads (%d). Open it with the "
                  "version that made it, or a later one",
                  path, (long long)format, STUDY_FORMAT);
    } else if (json_array_size(json_object_get(root, "runs")) > STUDY_MOST_RUNS ||
               json_array_size(json_object_get(root, "configurations")) > STUDY_MOST_RUNS) {
        error_set(err, "%s is beyond the limit of %d runs and configurations", path,
                  STUDY_MOST_RUNS);
    } else {
        is_read = (format > 0 && read_root(saved, root)) ||
                  error_set(err,
                            "%s is damaged, or is not loopscope's. Each folder in %s/runs "
                            "can still be opened as an experiment",
                            path, saved->directory);
    }
    json_decref(root);
    return is_read;
}

static bool check_entry(const char *path, error *err)
{
    return !file_is_special(path) ||
           error_set(err,
                     "%s is a link or a special file, which a study may not hold. Put a copy of "
                     "what it stands for in its place",
                     path);
}

/* A link would let a resumed or replaced study write and delete elsewhere. */
static bool check_folders(const char *directory, error *err)
{
    static const char *const FOLDERS[] = {"runs", "builds", "modules", "warm-up"};
    bool is_plain = true;
    for (size_t i = 0; is_plain && i < COUNT_OF(FOLDERS); i++) {
        char *folder = text_format("%s/%s", directory, FOLDERS[i]);
        text_list names = {0};
        is_plain = check_entry(folder, err);
        file_list_directory(folder, &names);
        for (size_t j = 0; is_plain && j < names.count; j++) {
            char *path = text_format("%s/%s", folder, names.items[j]);
            is_plain = check_entry(path, err);
            free(path);
        }
        text_list_free(&names);
        free(folder);
    }
    return is_plain;
}

study *study_read(const char *directory, error *err)
{
    study *saved = study_new(directory, STUDY_REPEAT);
    char *path = text_format("%s/" STUDY_FILE, directory);
    size_t size = 0;
    char *content = file_read_stored(path, FILE_LIMIT, &size);
    if (!content) {
        error_set(err, "cannot read %s: %s", path,
                  errno == EFBIG ? "it is beyond the limit of 16 MiB" : file_explain(errno));
    }
    if (!content || !parse(saved, path, content, size, err) || !check_folders(directory, err)) {
        study_free(saved);
        saved = NULL;
    }
    free(content);
    free(path);
    return saved;
}
