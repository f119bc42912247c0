#include "cli/maqao/language/launch.h"

#include <ctype.h>
#include <string.h>

#include "base/bytes.h"
#include "base/shell.h"

#define THREADS "OMP_NUM_THREADS"

enum { MOST_TEXT_MIB = 16, MOST_THREADS = (1 << 24) - 1 };

typedef struct {
    maqao_request *request;
    const surroundings *world;
    const setting_list *own; /* over the request's */
    maqao_launch *made;
    bool is_filled[KEY_COUNT]; /* its placeholder was met */
    size_t text_size;          /* of all runs so far */
    error *err;
} builder;

static const setting *find(const builder *self, key_id id)
{
    const setting *own = settings_find(self->own, id);
    return own ? own : settings_find(&self->request->settings, id);
}

static const setting *find_variable_in(const setting_list *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++) {
        if (text_equal(settings->items[i].variable, name)) {
            return &settings->items[i];
        }
    }
    return NULL;
}

static const char *variable_value(const builder *self, const char *name)
{
    const setting *found = find_variable_in(self->own, name);
    found = found ? found : find_variable_in(&self->request->settings, name);
    return found ? found->value : text_equal(name, THREADS) ? self->world->threads : NULL;
}

static const char *placeholder_value(builder *self, const char *name)
{
    key_id id = key_find(name, FORM_LISTED_RUN);
    if (id == KEY_EXECUTABLE) {
        return self->made->executable;
    }
    if (id == KEY_RUN_DIRECTORY) {
        return self->made->directory ? self->made->directory : self->world->directory;
    }
    if (id == KEY_COUNT || KEYS[id].kind != TAKES_COUNT) {
        return variable_value(self, id == KEY_VARIABLE ? key_variable_name(name) : name);
    }
    self->is_filled[id] = true;
    return find(self, id) ? find(self, id)->value : id == KEY_PROCESSES_PER_NODE ? NULL : "1";
}

/* A new string, or NULL. In a `command`, values are quoted and each placeholder must have one. */
static char *fill(builder *self, const char *text, const setting *command)
{
    byte_buffer filled = {0};
    bool is_sound = true;
    for (const char *next = text; is_sound && *next;) {
        size_t length = *next == '<' ? strspn(next + 1, NAME_CHARACTERS "-") : 0;
        char *name = length && next[length + 1] == '>' ? text_copy_span(next + 1, length) : NULL;
        const char *value = name ? placeholder_value(self, name) : NULL;
        length = value ? length + 2 : 1 + strcspn(next + 1, "<");
        char *part = !value    ? text_copy_span(next, length)
                     : command ? shell_quote(value)
                               : text_copy(value);
        bytes_write_span(&filled, part, strlen(part));
        self->text_size += strlen(part);
        if (name && !value && command) {
            is_sound = error_set(self->err, "<%s> in %s has no value", name, command->spelling);
        } else if (self->text_size > MOST_TEXT_MIB << 20) {
            is_sound = error_set(self->err, "the commands take more than %d MiB", MOST_TEXT_MIB);
        }
        next += length;
        free(part);
        free(name);
    }
    ARRAY_PUSH(&filled, 0);
    if (!is_sound) {
        ARRAY_FREE(&filled);
    }
    return (char *)filled.items;
}

/* Whether it redirects, expands or sets something. */
static bool needs_shell(const char *line)
{
    line += strspn(line, " \t");
    if (line[strspn(line, NAME_CHARACTERS)] == '=') {
        return true;
    }
    for (char quote = 0; *line; line++) {
        if (*line == quote || (!quote && strchr("'\"", *line))) {
            quote = (char)(quote ? 0 : *line);
        } else if (quote != '\'' && strchr(quote ? "$`" : "$`<>|&;(*?[~", *line)) {
            return true;
        } else {
            line += *line == '\\' && quote != '\'' && line[1];
        }
    }
    return false;
}

/* MAQAO hands its commands to a shell. Most need none. A prefix runs the words that follow it. */
static bool add_command(builder *self, const setting *given, bool is_prefix, text_list *words)
{
    char *line = given ? fill(self, given->value, given) : NULL;
    if (!line) {
        return !given;
    }
    text_list split = {0};
    bool is_sound = (shell_split(line, &split) && split.count) ||
                    error_set(self->err, "%s %s", given->spelling,
                              split.count ? "leaves a quote open" : "is empty");
    if (needs_shell(line)) {
        text_list_add(words, "/bin/sh");
        text_list_add(words, "-c");
        text_list_take(words, text_format("%s%s", line, is_prefix ? " \"$@\"" : ""));
        if (is_prefix) {
            text_list_add(words, "sh");
        }
    } else {
        shell_split(line, words);
    }
    text_list_free(&split);
    free(line);
    return is_sound;
}

const char *launch_anchor(maqao_request *request, const surroundings *world, const char *path)
{
    return path[0] == '/'
               ? path
               : text_pool_take(&request->texts,
                                text_format("%s/%s", world->directory,
                                            path + (text_starts_with(path, "./") ? 2 : 0)));
}

/* To MAQAO a program is a file, so one in the current directory or the run's comes before PATH. */
static const char *locate(builder *self, const char *name)
{
    const char *directory = self->made->directory;
    bool is_here = self->world->is_program(name);
    if (is_here && directory) {
        return launch_anchor(self->request, self->world, name);
    }
    char *there = directory ? text_format("%s/%s", directory, name) : NULL;
    bool is_near = !strchr(name, '/') && (is_here || (there && self->world->is_program(there)));
    free(there);
    return is_near ? text_pool_take(&self->request->texts, text_format("./%s", name)) : name;
}

static bool choose_place(builder *self)
{
    const setting *directory = find(self, KEY_RUN_DIRECTORY);
    if (directory && !text_equal(directory->value, ".")) {
        self->made->directory = launch_anchor(self->request, self->world, directory->value);
        if (!self->world->is_directory(self->made->directory)) {
            return error_set(self->err, "%s: there is no directory %s", directory->spelling,
                             self->made->directory);
        }
    }
    const text_list *program = &self->request->program;
    const setting *named =
        program->count ? settings_find(self->own, KEY_EXECUTABLE) : find(self, KEY_EXECUTABLE);
    const char *name = named ? named->value : program->count ? program->items[0] : NULL;
    self->made->executable = name ? locate(self, name) : NULL;
    return true;
}

static bool add_program(builder *self)
{
    const text_list *program = &self->request->program;
    text_list *words = &self->made->command;
    const setting *command = program->count > 1 ? settings_find(self->own, KEY_RUN_COMMAND)
                                                : find(self, KEY_RUN_COMMAND);
    if (command) {
        return add_command(self, command, false, words);
    }
    if (!self->made->executable) {
        return error_set(self->err, "no program is given; put it after '--'%s",
                         self->request->forms & FORM_RECORD
                             ? ", or show an experiment with -df or -dl"
                             : ", or name it with executable=");
    }
    text_list_add(words, self->made->executable);
    for (size_t i = 1; i < program->count; i++) {
        char *word = self->request->forms & FORM_RECORD ? text_copy(program->items[i])
                                                        : fill(self, program->items[i], NULL);
        if (!word) {
            return false;
        }
        text_list_take(words, word);
    }
    return true;
}

static bool add_variables(builder *self, const setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const setting *own = &settings->items[i];
        if (!own->variable ||
            (settings != self->own && find_variable_in(self->own, own->variable))) {
            continue;
        }
        char *value = fill(self, own->value, NULL);
        if (!value) {
            return false;
        }
        text_list_take(&self->made->environment, text_format("%s=%s", own->variable, value));
        free(value);
    }
    return true;
}

static bool holds_number(const char *text, const char *number)
{
    for (const char *at = text; (at = strstr(at, number)); at++) {
        if ((at == text || !isdigit((unsigned char)at[-1])) &&
            !isdigit((unsigned char)at[strlen(number)])) {
            return true;
        }
    }
    return false;
}

/* A count takes effect only through its placeholder. A launcher may have it written out, or take
 * it from the batch system, but then it cannot differ from run to run. */
static bool check_count(builder *self, key_id id, const char *placeholder)
{
    const setting *count = find(self, id);
    const setting *launcher = find(self, KEY_MPI_COMMAND);
    if (!count || self->is_filled[id] ||
        (launcher ? holds_number(launcher->value, count->value) : text_equal(count->value, "1"))) {
        return true;
    }
    if (id == KEY_PROCESSES && (!launcher || settings_find(self->own, id))) {
        return error_set(self->err,
                         "%s=%s needs a launcher that takes it, as in "
                         "--mpi-command='mpirun -n <number_processes>'",
                         count->spelling, count->value);
    }
    request_note(self->request,
                 "%s=%s changes nothing, as no command has <%s>. The launcher "
                 "places the ranks",
                 count->spelling, count->value, placeholder);
    return true;
}

static uint32_t count_in(const char *text)
{
    uint64_t count = 0;
    return text_to_unsigned(text, &count) && count <= MOST_THREADS ? (uint32_t)count : 0;
}

static bool build(builder *self)
{
    maqao_launch *made = self->made;
    memset(self->is_filled, 0, sizeof self->is_filled);
    if (!choose_place(self) ||
        !add_command(self, find(self, KEY_MPI_COMMAND), true, &made->launcher) ||
        !add_command(self, find(self, KEY_PINNING), true, &made->command) || !add_program(self)) {
        return false;
    }
    if (self->is_filled[KEY_PROCESSES]) {
        made->ranks = count_in(placeholder_value(self, "number_processes"));
    }
    made->threads = count_in(variable_value(self, THREADS));
    return add_variables(self, &self->request->settings) && add_variables(self, self->own) &&
           check_count(self, KEY_PROCESSES, "number_processes") &&
           check_count(self, KEY_PROCESSES_PER_NODE, "number_processes_per_node") &&
           check_count(self, KEY_NODES, "number_nodes");
}

static bool name_last(maqao_request *request, const setting_list *own, launch_list *launches,
                      error *err)
{
    const setting *given = settings_find(own, KEY_RUN_NAME);
    const char *name =
        given ? given->value
              : text_pool_take(&request->texts, text_format("run_%zu", launches->count - 1));
    for (size_t i = 0; i + 1 < launches->count; i++) {
        if (text_equal(launches->items[i].name, name)) {
            return error_set(err, "two runs are named '%s'", name);
        }
    }
    ARRAY_LAST(launches)->name = name;
    return true;
}

/* What follows `--` takes the place of a file's keys. */
static bool check_one_program(maqao_request *request, key_id id, size_t words, error *err)
{
    const setting *other = settings_find(&request->settings, id);
    if (other && other->is_from_file && request->program.count >= words) {
        request_note(request, "the command line's program takes the place of '%s'",
                     other->spelling);
    }
    return !other || other->is_from_file || request->program.count < words ||
           error_set(err, "'%s' and the words from '%s' on both say what to run; give one",
                     other->spelling, request->program.items[0]);
}

bool launches_make(maqao_request *request, const surroundings *world, bool with_listed_runs,
                   launch_list *launches, error *err)
{
    static const setting_list NONE = {0};
    builder self = {request, world, .err = err};
    bool is_sound = check_one_program(request, KEY_EXECUTABLE, 1, err) &&
                    check_one_program(request, KEY_RUN_COMMAND, 2, err);
    for (size_t i = 0; is_sound && i <= (with_listed_runs ? request->runs.count : 0); i++) {
        ARRAY_PUSH(launches, (maqao_launch){0});
        self.made = ARRAY_LAST(launches);
        self.own = i ? &request->runs.items[i - 1] : &NONE;
        is_sound =
            build(&self) && name_last(request, i ? self.own : &request->settings, launches, err);
        if (!is_sound && i) {
            error_set(err, "entry %zu of multiruns_params: %s", i, err->message);
        }
    }
    return is_sound;
}

void launches_free(launch_list *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        text_list_free(&launches->items[i].launcher);
        text_list_free(&launches->items[i].command);
        text_list_free(&launches->items[i].environment);
    }
    ARRAY_FREE(launches);
}
