#include "cli/study_config.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/shell.h"
#include "cli/yaml_file.h"

enum { MOST_PARALLEL = (1 << 24) - 1, MOST_WORDS = 100000 };

typedef struct {
    yaml_file file;
    const syntax *rules;
    study_settings *settings;
    size_t words; /* aliases could repeat a long list many times */
} config;

/* The key of a member, with `-` for `_` and without leading dashes, if it is one of `known` and is
 * not there twice. Else NULL. */
static const char *read_key(config *self, const yaml_node_t *mapping, size_t index,
                            const text_list *known, text_list *seen)
{
    const yaml_node_t *node = yaml_key(&self->file, mapping, index);
    const char *text = yaml_text(node) ? yaml_text(node) : "";
    char *key = text_copy(text + strspn(text, "-"));
    for (char *at = key; (at = strchr(at, '_'));) {
        *at = '-';
    }
    error why = {0};
    size_t choice = 0;
    bool is_sound = false;
    if (!options_choose(key, known, &choice, &why)) {
        const char *nearest = options_nearest(key, known);
        yaml_file_fail(&self->file, node,
                       nearest ? "unknown key '%s'; did you mean '%s'?" : "unknown key '%s'; %s",
                       text, nearest ? nearest : why.message);
    } else {
        is_sound = !text_list_contains(seen, key) ||
                   yaml_file_fail(&self->file, node, "'%s' is given twice", text);
    }
    text_list_take(seen, key);
    error_clear(&why);
    return is_sound ? known->items[choice] : NULL;
}

static const char *read_text(config *self, const char *key, const yaml_node_t *node)
{
    const char *text = yaml_text(node);
    if (!text) {
        yaml_file_fail(&self->file, node,
                       "'%s' takes a plain value; put quotes around one with braces", key);
    } else if (++self->words > MOST_WORDS) {
        yaml_file_fail(&self->file, node, "the file holds more than %d values", MOST_WORDS);
        return NULL;
    }
    return text_pool_add(&self->settings->texts, text);
}

/* A list, or one string that is split as a shell would, with nothing expanded. */
static bool read_words(config *self, const char *key, yaml_node_t *node, text_list *words)
{
    if (node->type != YAML_SEQUENCE_NODE && !yaml_is_null(node)) {
        const char *line = read_text(self, key, node);
        return line && (shell_split(line, words) ||
                        yaml_file_fail(&self->file, node, "a quote is left open in '%s'", key));
    }
    for (size_t i = 0; i < yaml_count(node); i++) {
        const char *word = read_text(self, key, yaml_value(&self->file, node, i));
        if (!word) {
            return false;
        }
        text_list_add(words, word);
    }
    return true;
}

/* A mapping of names to values, or a list of NAME=VALUE. */
static bool read_variables(config *self, yaml_node_t *node, text_list *variables)
{
    for (size_t i = 0; i < yaml_count(node); i++) {
        yaml_node_t *member = yaml_value(&self->file, node, i);
        const char *value = read_text(self, "env", member);
        const char *name = node->type == YAML_MAPPING_NODE
                               ? read_text(self, "env", yaml_key(&self->file, node, i))
                               : "";
        if (!value || !name) {
            return false;
        }
        text_list_take(variables, text_format("%s%s%s", name, *name ? "=" : "", value));
        if (!plan_is_variable(*ARRAY_LAST(variables))) {
            return yaml_file_fail(&self->file, member, "'env' takes NAME: VALUE, or NAME=VALUE");
        }
    }
    return true;
}

static bool read_count(config *self, const char *key, const yaml_node_t *node, uint32_t *count)
{
    const char *text = read_text(self, key, node);
    return text &&
           (study_settings_count(text, 1, MOST_PARALLEL, count, self->file.err) ||
            yaml_file_fail(&self->file, node, "%s '%s': %s", key, text, self->file.err->message));
}

static bool read_variant_member(config *self, const char *key, yaml_node_t *node,
                                study_variant *variant)
{
    if (text_equal(key, "command") || text_starts_with(key, "arg")) {
        return read_words(self, key, node, *key == 'c' ? &variant->command : &variant->arguments);
    }
    if (text_starts_with(key, "env")) {
        return read_variables(self, node, &variant->environment);
    }
    if (text_equal(key, "threads") || text_equal(key, "ranks")) {
        return read_count(self, key, node, *key == 't' ? &variant->threads : &variant->ranks);
    }
    const char **text = text_equal(key, "name")       ? &variant->name
                        : text_equal(key, "compiler") ? &variant->compiler
                                                      : &variant->flags;
    *text = read_text(self, key, node);
    return *text;
}

static bool check_name(config *self, const yaml_node_t *node)
{
    const study_plan *plan = &self->settings->plan;
    const char *name = ARRAY_LAST(&plan->variants)->name;
    if (!name || !*name) {
        return yaml_file_fail(&self->file, node, "this variant has no 'name'");
    }
    for (size_t i = 0; i + 1 < plan->variants.count; i++) {
        if (text_equal(plan->variants.items[i].name, name)) {
            return yaml_file_fail(&self->file, node, "two variants are named '%s'", name);
        }
    }
    return plan->variants.count <= STUDY_MOST_RUNS ||
           yaml_file_fail(&self->file, node, "there are more than %d variants", STUDY_MOST_RUNS);
}

static bool read_variant(config *self, const char *name, yaml_node_t *node)
{
    static const char *const KEYS[] = {"name",        "command", "args",  "arguments", "env",
                                       "environment", "threads", "ranks", "compiler",  "flags"};
    study_plan *plan = &self->settings->plan;
    bool is_mapping = node->type == YAML_MAPPING_NODE;
    if (!is_mapping && !(name && yaml_is_null(node))) {
        return yaml_file_fail(&self->file, node,
                              "a variant takes keys such as 'name', 'args' and 'env'");
    }
    ARRAY_PUSH(&plan->variants, (study_variant){.name = name});
    text_list known = {0};
    text_list seen = {0};
    for (size_t i = 0; i < COUNT_OF(KEYS) - (plan->kind == STUDY_TUNE ? 0 : 2); i++) {
        text_list_add(&known, KEYS[i]);
    }
    bool is_sound = true;
    for (size_t i = 0; is_sound && is_mapping && i < yaml_count(node); i++) {
        const char *key = read_key(self, node, i, &known, &seen);
        is_sound = key && read_variant_member(self, key, yaml_value(&self->file, node, i),
                                              ARRAY_LAST(&plan->variants));
    }
    text_list_free(&seen);
    text_list_free(&known);
    return is_sound && check_name(self, node);
}

/* A list of variants with names, or a mapping from names to variants. */
static bool read_variants(config *self, yaml_node_t *node)
{
    for (size_t i = 0; i < yaml_count(node); i++) {
        bool has_name = node->type == YAML_MAPPING_NODE;
        const char *name =
            has_name ? read_text(self, "variants", yaml_key(&self->file, node, i)) : NULL;
        if ((has_name && !name) || !read_variant(self, name, yaml_value(&self->file, node, i))) {
            return false;
        }
    }
    return true;
}

static bool apply(config *self, const option *entry, const yaml_node_t *node, const char *value)
{
    const char *key = entry->name + 2;
    if (entry->value && (!*value || yaml_is_null(node))) {
        return yaml_file_fail(&self->file, node, "'%s' needs a value", key);
    }
    if (!entry->value) {
        char *word = text_format(" %s ", value);
        bool is_on = strcasestr(" true yes on ", word);
        bool is_off = strcasestr(" false no off ", word);
        free(word);
        if (!is_on) {
            return is_off || yaml_file_fail(&self->file, node, "'%s' takes true or false", key);
        }
    }
    text_list_add(&self->settings->given, entry->name);
    return entry->set(self->settings, entry->value ? value : NULL, self->file.err) ||
           yaml_file_fail(&self->file, node, "%s '%s': %s", key, value, self->file.err->message);
}

/* A list is the option given once for each item or, for a command, its words. */
static bool read_option(config *self, const option *entry, yaml_node_t *node)
{
    const char *key = entry->name + 2;
    bool is_command = entry->value && strstr(entry->value, "COMMAND");
    if (node->type == YAML_SEQUENCE_NODE && is_command) {
        text_list words = {0};
        bool is_sound =
            read_words(self, key, node, &words) &&
            apply(self, entry, node,
                  text_pool_take(&self->settings->texts, shell_join(words.items, words.count)));
        text_list_free(&words);
        return is_sound;
    }
    bool takes_list =
        entry->value && (strstr(entry->help, "repeated") || strpbrk(entry->value, "[,") ||
                         text_equal(entry->value, "LIST"));
    size_t count = takes_list && node->type == YAML_SEQUENCE_NODE ? yaml_count(node) : 0;
    for (size_t i = 0; i == 0 || i < count; i++) {
        yaml_node_t *item = count ? yaml_value(&self->file, node, i) : node;
        const char *value = read_text(self, key, item);
        if (!value || !apply(self, entry, item, value)) {
            return false;
        }
    }
    return true;
}

/* Those of the command line come last, and so prevail. */
static bool read_common_variables(config *self, yaml_node_t *node)
{
    text_list *variables = &self->settings->plan.environment;
    text_list given = *variables;
    *variables = (text_list){0};
    bool is_sound = read_variables(self, node, variables);
    for (size_t i = 0; i < given.count; i++) {
        text_list_add(variables, given.items[i]);
    }
    text_list_free(&given);
    return is_sound;
}

static bool read_member(config *self, const char *key, yaml_node_t *node)
{
    study_settings *settings = self->settings;
    if (text_equal(key, "variants")) {
        return read_variants(self, node);
    }
    if (text_equal(key, "env")) {
        return read_common_variables(self, node);
    }
    if (text_equal(key, "command")) {
        return settings->record.command.count ||
               read_words(self, key, node, &settings->record.command);
    }
    char *name = text_format("--%s", key);
    bool is_sound = text_list_contains(&settings->given, name) ||
                    read_option(self, options_find(self->rules, name), node);
    free(name);
    return is_sound;
}

static bool read_root(config *self, yaml_node_t *root)
{
    if (root->type != YAML_MAPPING_NODE) {
        return yaml_file_fail(&self->file, root,
                              "expected lines of 'key: value', such as 'repeat: 5'");
    }
    text_list names = options_list_names(self->rules);
    text_list known = {0};
    text_list seen = {0};
    text_list_add(&known, "command");
    text_list_add(&known, "variants");
    for (size_t i = 0; i < names.count; i++) {
        if (!text_equal(names.items[i], "--config")) {
            text_list_add(&known, names.items[i] + 2);
        }
    }
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < yaml_count(root); i++) {
        const char *key = read_key(self, root, i, &known, &seen);
        is_sound = key && read_member(self, key, yaml_value(&self->file, root, i));
    }
    text_list_free(&seen);
    text_list_free(&known);
    text_list_free(&names);
    return is_sound;
}

bool study_config_read(const syntax *rules, study_settings *settings, error *err)
{
    config self = {.rules = rules, .settings = settings};
    if (!yaml_file_open(&self.file, settings->config_path, err)) {
        return false;
    }
    yaml_node_t *root = yaml_document_get_root_node(&self.file.document);
    bool is_sound = !root || read_root(&self, root);
    yaml_file_close(&self.file);
    return is_sound;
}
