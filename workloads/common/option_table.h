/* A program's options as one table, which makes both its parser and its help. */
#ifndef WORKLOADS_COMMON_OPTION_TABLE_H
#define WORKLOADS_COMMON_OPTION_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct {
    const char *name;  /* with its two dashes */
    const char *value; /* what help calls the value; NULL for a flag */
    const char *help;
    char letter; /* of the short form, or 0 */
} option_entry;

/* Sets given[i] to the text after option i, or to "" for a flag, and leaves the rest alone.
 * The other arguments then start at argv[optind]. Returns false after a message. */
bool option_table_parse(const option_entry *table, size_t count, int argc, char **argv,
                        const char **given);

void option_table_print(const option_entry *table, size_t count, FILE *out);

#endif
