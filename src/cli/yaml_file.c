#include "cli/yaml_file.h"

#include <errno.h>

#include "base/file.h"

enum { FILE_LIMIT = 1 << 20, DEPTH_LIMIT = 16 };

static size_t line_of_offset(const char *content, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += content[i] == '\n';
    }
    return line;
}

static bool explain_fault(const yaml_file *file, const yaml_parser_t *parser, const char *content)
{
    bool is_encoding = parser->error == YAML_READER_ERROR;
    size_t line = is_encoding ? line_of_offset(content, parser->problem_offset)
                              : parser->problem_mark.line + 1;
    return error_set(
        file->err, "%s line %zu: %s. %s", file->path, line,
        parser->problem ? parser->problem : "it cannot be read",
        is_encoding ? "Save the file as UTF-8"
                    : "Indent with spaces, and put quotes around a value that has ': ', ' #' or "
                      "braces");
}

/* The parser's time grows with the square of the depth, so that is checked as it goes. */
static bool check_shape(const yaml_file *file, yaml_parser_t *parser, const char *content)
{
    int depth = 0;
    int documents = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            return explain_fault(file, parser, content);
        }
        type = event.type;
        size_t line = event.start_mark.line + 1;
        bool is_merge = type == YAML_SCALAR_EVENT && event.data.scalar.plain_implicit &&
                        text_equal((const char *)event.data.scalar.value, "<<");
        yaml_event_delete(&event);
        if (is_merge) {
            return error_set(file->err,
                             "%s line %zu: merging with << is not supported; what variants share "
                             "goes at the top level",
                             file->path, line);
        }
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > DEPTH_LIMIT) {
            return error_set(file->err, "%s line %zu: it nests more than %d deep", file->path, line,
                             DEPTH_LIMIT);
        }
        if (documents > 1) {
            return error_set(file->err, "%s line %zu: a second document begins; keep one",
                             file->path, line);
        }
    }
    return true;
}

bool yaml_file_open(yaml_file *file, const char *path, error *err)
{
    *file = (yaml_file){.path = path, .err = err};
    size_t size = 0;
    char *content = file_read(path, FILE_LIMIT, &size);
    if (!content) {
        return errno == EFBIG ? error_set(err, "%s is larger than the limit of 1 MiB", path)
                              : error_set_errno(err, "cannot read %s", path);
    }
    bool is_read = true;
    for (int pass = 0; is_read && pass < 2; pass++) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, (const unsigned char *)content, size);
        is_read = pass == 0 ? check_shape(file, &parser, content)
                            : yaml_parser_load(&parser, &file->document) ||
                                  explain_fault(file, &parser, content);
        yaml_parser_delete(&parser);
    }
    free(content);
    return is_read;
}

void yaml_file_close(yaml_file *file)
{
    yaml_document_delete(&file->document);
}

bool yaml_file_fail(const yaml_file *file, const yaml_node_t *node, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *message = text_vformat(pattern, arguments);
    va_end(arguments);
    error_set(file->err, "%s line %zu: %s", file->path, node->start_mark.line + 1, message);
    free(message);
    return false;
}

const char *yaml_text(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

bool yaml_is_null(const yaml_node_t *node)
{
    const char *text = yaml_text(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || text_equal(text, "~") || text_equal(text, "null"));
}

size_t yaml_count(const yaml_node_t *node)
{
    switch (node->type) {
    case YAML_SEQUENCE_NODE:
        return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    case YAML_MAPPING_NODE:
        return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    default:
        return !yaml_is_null(node);
    }
}

yaml_node_t *yaml_value(yaml_file *file, yaml_node_t *node, size_t index)
{
    switch (node->type) {
    case YAML_SEQUENCE_NODE:
        return yaml_document_get_node(&file->document, node->data.sequence.items.start[index]);
    case YAML_MAPPING_NODE:
        return yaml_document_get_node(&file->document, node->data.mapping.pairs.start[index].value);
    default:
        return node;
    }
}

yaml_node_t *yaml_key(yaml_file *file, const yaml_node_t *node, size_t index)
{
    return yaml_document_get_node(&file->document, node->data.mapping.pairs.start[index].key);
}
