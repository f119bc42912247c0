/* The options of MAQAO's commands, which are also the keys of its configurations. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_KEYS_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_KEYS_H

#include "base/error.h"
#include "base/text.h"

/* Of a variable. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* What a command line asks for. A set of forms is their sum. */
typedef enum {
    FORM_RECORD = 1 << 0,
    FORM_TABLES = 1 << 1,
    FORM_LOOPS = 1 << 2,
    FORM_ONE_RUN = 1 << 3,
    FORM_STABILITY = 1 << 4,
    FORM_SCALING = 1 << 5,
    FORM_COMPARISON = 1 << 6,
    FORM_LISTED_RUN = 1 << 7, /* an entry of multiruns_params */

    FORMS_OF_LPROF = FORM_RECORD | FORM_TABLES,
    FORMS_OF_STUDIES = FORM_STABILITY | FORM_SCALING,
    FORMS_OF_REPORTS = FORM_ONE_RUN | FORMS_OF_STUDIES,
    FORMS_OF_ONEVIEW = FORMS_OF_REPORTS | FORM_COMPARISON,
    FORMS_THAT_RUN = FORM_RECORD | FORMS_OF_REPORTS,
} maqao_form;

/* Such as "lprof -df", and the native command that does its work. */
const char *form_name(maqao_form form);
const char *form_native_command(maqao_form form);

/* In the order of the help. */
typedef enum {
    KEY_ONE_REPORT,
    KEY_CREATE_REPORT,
    KEY_SCALABILITY,
    KEY_RUNS,
    KEY_STABILITY,
    KEY_REPETITIONS,
    KEY_COMPARE,
    KEY_INPUTS,
    KEY_CONFIG,
    KEY_EXPERIMENT,
    KEY_REPLACE,
    KEY_EXECUTABLE,
    KEY_RUN_COMMAND,
    KEY_RUN_DIRECTORY,
    KEY_VARIABLE,
    KEY_VARIABLE_LIST,
    KEY_RUN_NAME,
    KEY_PINNING,
    KEY_MPI_COMMAND,
    KEY_PROCESSES,
    KEY_PROCESSES_PER_NODE,
    KEY_NODES,
    KEY_LPROF_OPTIONS,
    KEY_RATE,
    KEY_STACKS,
    KEY_ENGINE,
    KEY_OS_TIMERS,
    KEY_DELAY,
    KEY_EVENTS,
    KEY_LIBRARY_LOOPS,
    KEY_LIBRARIES,
    KEY_MUTE,
    KEY_FUNCTIONS,
    KEY_LOOPS,
    KEY_BY_NODE,
    KEY_BY_PROCESS,
    KEY_BY_THREAD,
    KEY_FUNCTION_LOOPS,
    KEY_FUNCTION_BODY,
    KEY_LOOP_IDS,
    KEY_CONFIDENCE,
    KEY_UARCH,
    KEY_FORMAT,
    KEY_REPORT_FORMAT,
    KEY_OUTPUT,
    KEY_TOP,
    KEY_COUNT,
} key_id;

typedef enum {
    TAKES_NOTHING, /* or true or false, as a configuration says it */
    TAKES_TEXT,
    TAKES_LIST, /* with commas; a second mention adds to it */
    TAKES_COUNT,
    TAKES_SECONDS,
    TAKES_CHOICE,
} key_kind;

typedef struct {
    const char *names; /* with spaces between them: the long one, the short one, then others */
    unsigned forms;
    key_kind kind;
    const char *value_name;
    const char *help; /* NULL hides it */
    /* For a choice, words such as "low=50": MAQAO's value, and the native one if that differs.
     * For an option that takes nothing, its native value, if any. */
    const char *values;
    const char *native;  /* the native option that takes the value as it is; or NULL */
    const char *implied; /* the value when none is given; NULL if one is needed */
} maqao_key;

extern const maqao_key KEYS[KEY_COUNT];

/* In "envv_NAME", the NAME; else NULL. */
const char *key_variable_name(const char *name);

/* Among the keys of those forms, with `_` for `-`; or KEY_COUNT. */
key_id key_find(const char *name, unsigned forms);

/* The name that key_find() was given is probably a slip for this one, a new string. Or NULL. */
char *key_nearest(const char *name, unsigned forms);

/* What loopscope offers in place of a key that is not translated; NULL if it has nothing. */
const char *key_native_way(const char *name);

/* The value in native terms, as a new string. Or NULL, and `err` says what was expected. */
char *key_translate_value(key_id id, const char *value, error *err);

/* The items between commas, without the blanks around them. */
text_list key_split_list(const char *value);

#endif
