/* What a MAQAO command line and its configuration ask for. Nothing here reads or prints. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_REQUEST_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_REQUEST_H

#include "base/text_pool.h"
#include "cli/maqao/language/keys.h"

enum { MOST_SETTINGS = 500, MOST_LISTED_RUNS = 256, LONGEST_VALUE = 1 << 16 };

typedef struct {
    key_id id;
    const char *spelling; /* as the user wrote the name */
    const char *variable; /* for KEY_VARIABLE, its name */
    const char *value;    /* in native terms; "true" or "false" for a key that takes nothing */
    bool is_from_file;
} setting;

typedef ARRAY(setting) setting_list;

typedef struct {
    unsigned forms; /* those of the command */
    setting_list settings;
    text_list program; /* with its arguments */
    ARRAY(setting_list) runs;
    bool wants_help;
    text_list notes; /* for the user: what has no effect, and why */
    text_pool texts;
} maqao_request;

/* `words` ends with NULL. It reads on after a fault, so that the form is known all the same.
 * Call request_free() in either case. */
bool request_read_words(maqao_request *request, unsigned forms, char *const *words, error *err);
void request_free(maqao_request *request);

/* Adds to the request's own settings, or to those of its last run. `value` may be NULL. What comes
 * from a file gives way to the command line. */
bool request_set(maqao_request *request, bool of_run, const char *spelling, const char *value,
                 bool is_from_file, error *err);

/* NULL when it is not set, or is set to false. */
const setting *settings_find(const setting_list *settings, key_id id);
const char *request_value(const maqao_request *request, key_id id);

maqao_form request_form(const maqao_request *request);

__attribute__((format(printf, 2, 3))) void request_note(maqao_request *request, const char *format,
                                                        ...);

#endif
