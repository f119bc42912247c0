/* A small YAML file, whose faults are reported with their line. */
#ifndef LOOPSCOPE_CLI_YAML_FILE_H
#define LOOPSCOPE_CLI_YAML_FILE_H

#include <yaml.h>

#include "base/error.h"

typedef struct {
    const char *path;
    yaml_document_t document;
    error *err;
} yaml_file;

/* On success, call yaml_file_close(). */
bool yaml_file_open(yaml_file *file, const char *path, error *err);
void yaml_file_close(yaml_file *file);

/* Fills the error with the path, the node's line and the message. Returns false. */
__attribute__((format(printf, 3, 4))) bool
yaml_file_fail(const yaml_file *file, const yaml_node_t *node, const char *pattern, ...);

/* NULL for any node but a scalar. */
const char *yaml_text(const yaml_node_t *node);

/* Nothing, `~` or `null`, without quotes. */
bool yaml_is_null(const yaml_node_t *node);

/* The members of a mapping or a list. Null has none, and any other node is a list of itself. */
size_t yaml_count(const yaml_node_t *node);
yaml_node_t *yaml_value(yaml_file *file, yaml_node_t *node, size_t index);
/* Of a mapping. */
yaml_node_t *yaml_key(yaml_file *file, const yaml_node_t *node, size_t index);

#endif
