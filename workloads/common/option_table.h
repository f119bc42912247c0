/* A program's options as one table, which makes both its parser and its help. */
#ifndef WORKLOADS_COMMON_OPTION_TABLE_H
#define WORKLOADS_COMMON_OPTION_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "common/vector_path.h"

typedef struct {
    const char *name;  /* with its two dashes */
    const char *value; /* what help calls the value; NULL for a flag */
    const char *help;
    char letter; /* of the short form, or 0 */
} option_entry;

enum { MOST_OPTIONS = 64 };

/* A command line, sorted by the options' positions in a table. */
typedef struct {
    const option_entry *table;
    const char *text[MOST_OPTIONS]; /* after the option: NULL if it is absent, "" for a flag */
    char **words;                   /* the other arguments */
    int word_count;
} given_options;

/* These return false after a message. */
bool option_table_parse(const option_entry *table, size_t count, int argc, char **argv,
                        given_options *given);

/* An absent option leaves the value alone. The choices are the `value` of the option's entry. */
bool option_count(const given_options *given, size_t id, size_t least, size_t most, size_t *value);
bool option_choice(const given_options *given, size_t id, size_t *index);

/* Applies --threads, and reads --simd, which is "auto" if absent. */
bool option_threads(const given_options *given, size_t id);
bool option_vector_path(const given_options *given, size_t id, vector_path *path);

void option_table_print(const option_entry *table, size_t count, FILE *out);

#endif
