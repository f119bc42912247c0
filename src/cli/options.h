/* Command lines. A command's options are one table, from which its help is made too. */
#ifndef LOOPSCOPE_CLI_OPTIONS_H
#define LOOPSCOPE_CLI_OPTIONS_H

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/* On failure `err` says what was expected; the option and its value are put before that. */
typedef bool option_setter(void *settings, const char *value, error *err);

typedef struct {
    const char *name;  /* with its dashes */
    const char *alias; /* or NULL */
    const char *value; /* its name in the help; NULL when the option takes none */
    const char *help;  /* NULL hides the option */
    option_setter *set;
} option;

typedef struct {
    const char *command;
    const char *usage;
    const char *about;
    const char *examples;
    const option *options;      /* ends with one that has no name */
    const option *inherited[2]; /* more such tables, or NULL */
    bool takes_program;         /* so that the first bare word ends the options */
} syntax;

typedef enum { OPTIONS_READ, OPTIONS_HELP_SHOWN, OPTIONS_WRONG } options_outcome;

/* `words` ends with NULL. The bare words go to `operands`. Prints the help, or what is wrong. */
options_outcome options_parse(const syntax *rules, char *const *words, void *settings,
                              text_list *operands);

/* Likewise, and appends the name of each option that it sets to `given`. */
options_outcome options_parse_noting(const syntax *rules, char *const *words, void *settings,
                                     text_list *operands, text_list *given);

/* By name or alias; or NULL. */
const option *options_find(const syntax *rules, const char *name);
/* Of those that the help shows. */
text_list options_list_names(const syntax *rules);

void options_print_help(const syntax *rules);

/* Prints what is wrong with a command line, and where to find help. */
void options_complain(const syntax *rules, const char *problem);

/* The index of `value` among the choices. Otherwise `err` lists them and names the nearest. */
bool options_choose(const char *value, const text_list *choices, size_t *index, error *err);
bool options_choose_among(const char *value, const char *const *choices, size_t count,
                          size_t *index, error *err);

/* The choice that `word` is probably a slip for, or NULL. */
const char *options_nearest(const char *word, const text_list *choices);

bool options_number(const char *value, double least, double most, double *number, error *err);
bool options_seconds(const char *value, uint64_t *ns, error *err);

#endif
