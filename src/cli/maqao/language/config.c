#include "cli/maqao/language/config.h"

#include <errno.h>

#include "cli/maqao/language/json_text.h"
#include "cli/maqao/language/lua_table.h"

enum { LARGEST_CONFIG_MIB = 1 };

typedef struct {
    maqao_request *request;
    bool is_from_file;
    error *err;
} reader;

static bool is_comment(const char *key)
{
    return key[0] == '#';
}

/* A template has such a value for each key that is not in use. */
static bool is_blank(const json_t *value)
{
    return json_is_null(value) || text_equal(json_string_value(value), "") ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

/* A new string; NULL for what is not a plain value. */
static char *text_of(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_INTEGER:
        return text_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    case JSON_REAL:
        return text_format("%.15g", json_real_value(value));
    case JSON_TRUE:
        return text_copy("true");
    case JSON_FALSE:
        return text_copy("false");
    default:
        return text_copy(json_string_value(value));
    }
}

static bool set_plain(const reader *self, bool of_run, const char *key, const json_t *value)
{
    char *text = text_of(value);
    bool is_set =
        request_set(self->request, of_run, key, text ? text : "", self->is_from_file, self->err) &&
        text;
    if (!text && key_find(key, ~0U) != KEY_COUNT) {
        error_set(self->err, "'%s' takes a string or a number", key);
    }
    free(text);
    return is_set;
}

static bool read_variables(const reader *self, bool of_run, const char *key, const json_t *list)
{
    bool is_sound = true;
    for (size_t i = 0; is_sound && (i == 0 || i < json_array_size(list)); i++) {
        const json_t *pair = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(pair, "name"));
        const json_t *value = json_object_get(pair, "value");
        if (!name || !value || json_object_size(pair) != 2) {
            return error_set(self->err, "'%s' takes a list of pairs of 'name' and 'value'", key);
        }
        char *spelling = text_format("envv_%s", name);
        is_sound = set_plain(self, of_run, spelling, value);
        free(spelling);
    }
    return is_sound;
}

static bool read_members(const reader *self, bool of_run, json_t *object);

static bool read_runs(const reader *self, const char *key, const json_t *list)
{
    if (json_array_size(list) > MOST_LISTED_RUNS) {
        return error_set(self->err, "'%s' lists more than %d runs", key, MOST_LISTED_RUNS);
    }
    for (size_t i = 0; i == 0 || i < json_array_size(list); i++) {
        json_t *run = json_array_get(list, i);
        if (!json_is_object(run)) {
            return error_set(self->err, "'%s' takes a list of runs, as in %s", key,
                             self->is_from_file ? "[{\"number_processes\": 2}]"
                                                : "'{{number_processes=2},{number_processes=4}}'");
        }
        ARRAY_PUSH(&self->request->runs, (setting_list){0});
        if (!read_members(self, true, run)) {
            return error_set(self->err, "entry %zu of %s: %s", i + 1, key, self->err->message);
        }
    }
    return true;
}

static bool read_member(const reader *self, bool of_run, const char *key, const json_t *value)
{
    key_id id = key_find(key, of_run ? FORM_LISTED_RUN : self->request->forms);
    if (is_comment(key) || (is_blank(value) && !(id == KEY_VARIABLE && json_is_string(value)))) {
        return true;
    }
    if (id == KEY_CONFIG) {
        return error_set(self->err, "'%s': one configuration cannot name another", key);
    }
    if (id == KEY_VARIABLE_LIST) {
        return read_variables(self, of_run, key, value);
    }
    if (id == KEY_RUNS) {
        return request_value(self->request, KEY_RUNS) ||
               (request_set(self->request, false, key, "listed", true, self->err) &&
                read_runs(self, key, value));
    }
    if (id == KEY_COUNT || KEYS[id].kind != TAKES_LIST || !json_is_array(value)) {
        return set_plain(self, of_run, key, value);
    }
    bool is_sound = json_array_size(value) <= MOST_SETTINGS ||
                    error_set(self->err, "'%s' has more than %d items", key, MOST_SETTINGS);
    for (size_t i = 0; is_sound && i < json_array_size(value); i++) {
        is_sound = set_plain(self, of_run, key, json_array_get(value, i));
    }
    return is_sound;
}

static bool read_members(const reader *self, bool of_run, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        if (!read_member(self, of_run, key, value)) {
            return false;
        }
    }
    return true;
}

static bool read_root(const reader *self, json_t *root)
{
    json_t *config = json_object_get(root, "config");
    if (!json_is_object(config)) {
        return error_set(self->err, "expected the keys under \"config\", as in "
                                    "{\"config\": {\"executable\": \"./app\"}}");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(root, key, value)
    {
        if (value != config && !is_comment(key) && !is_blank(value)) {
            return error_set(self->err, "'%s' is not translated outside \"config\"", key);
        }
    }
    return read_members(self, false, config);
}

static bool read_file(maqao_request *request, const surroundings *world, const char *path,
                      error *err)
{
    size_t size = 0;
    char *content = world->read_file(path, LARGEST_CONFIG_MIB << 20, &size);
    if (!content) {
        return errno == EFBIG ? error_set(err, "%s is larger than the limit of %d MiB", path,
                                          LARGEST_CONFIG_MIB)
                              : error_set_errno(err, "cannot read %s", path);
    }
    json_t *root = json_text_read(content, size, err);
    bool is_sound = root && read_root(&(reader){request, true, err}, root);
    json_decref(root);
    free(content);
    return is_sound || error_set(err, "%s: %s", path, err->message);
}

static bool read_table(const reader *self, key_id id)
{
    const setting *found = settings_find(&self->request->settings, id);
    if (!found) {
        return true;
    }
    const char *key = found->spelling;
    json_t *table =
        found->value[0] == '[' ? json_loads(found->value, JSON_REJECT_DUPLICATES, NULL) : NULL;
    table = table ? table : lua_table_read(found->value, self->err);
    bool is_sound = !table           ? error_set(self->err, "%s: %s", key, self->err->message)
                    : id == KEY_RUNS ? read_runs(self, key, table)
                                     : read_variables(self, false, key, table);
    json_decref(table);
    return is_sound;
}

bool config_read(maqao_request *request, const surroundings *world, error *err)
{
    const reader self = {request, false, err};
    const char *path = request_value(request, KEY_CONFIG);
    return read_table(&self, KEY_RUNS) && read_table(&self, KEY_VARIABLE_LIST) &&
           (!path || read_file(request, world, path, err));
}
