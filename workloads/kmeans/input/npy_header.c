/* After the magic come two bytes of version, the length of the rest, and a Python dictionary:
 * {'descr': '<f8', 'fortran_order': False, 'shape': (150, 4), } */
#include "kmeans/input/npy_header.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "common/byte_buffer.h"
#include "common/message.h"
#include "common/text_span.h"

enum { LONGEST_HEADER = 1 << 20, LATEST_VERSION = 3 };

typedef struct {
    text_span type;
    bool is_structured, has_order, is_fortran_order, has_shape;
    size_t rank, shape[2];
} dictionary;

static bool take(text_span *text, const char *token)
{
    *text = text_span_trim(*text);
    bool found = text_span_starts_with(*text, token);
    text->start += found ? strlen(token) : 0;
    return found;
}

static bool take_string(text_span *text, text_span *string)
{
    if (!take(text, "'") && !take(text, "\"")) {
        return false;
    }
    const char *end = memchr(text->start, text->start[-1], text_span_length(*text));
    if (end) {
        *string = (text_span){text->start, end};
        text->start = end + 1;
    }
    return end != NULL;
}

/* A number that is too large becomes SIZE_MAX. */
static bool take_size(text_span *text, size_t *size)
{
    *text = text_span_trim(*text);
    const char *first = text->start;
    for (*size = 0; text->start < text->end && *text->start >= '0' && *text->start <= '9';) {
        size_t digit = (size_t)(*text->start++ - '0');
        *size = *size < SIZE_MAX / 10 ? 10 * *size + digit : SIZE_MAX;
    }
    bool found = text->start > first;
    take(text, "L"); /* as Python 2 wrote it */
    return found;
}

static bool take_shape(text_span *text, dictionary *found)
{
    if (found->has_shape || !take(text, "(")) {
        return false;
    }
    found->has_shape = true;
    for (size_t size = 0; take_size(text, &size);) {
        if (found->rank < 2) {
            found->shape[found->rank] = size;
        }
        found->rank++;
        if (!take(text, ",")) {
            break;
        }
    }
    return take(text, ")");
}

static bool take_item(text_span *text, dictionary *found)
{
    text_span key;
    if (!take_string(text, &key) || !take(text, ":")) {
        return false;
    }
    if (text_span_is(key, "descr")) {
        found->is_structured = take(text, "[");
        return !found->is_structured && take_string(text, &found->type);
    }
    if (text_span_is(key, "fortran_order")) {
        found->has_order = true;
        found->is_fortran_order = take(text, "True");
        return found->is_fortran_order || take(text, "False");
    }
    return text_span_is(key, "shape") && take_shape(text, found);
}

static bool parse_dictionary(text_span text, dictionary *found)
{
    if (!take(&text, "{")) {
        return false;
    }
    for (bool may_go_on = true; !take(&text, "}"); may_go_on = take(&text, ",")) {
        if (!may_go_on || !take_item(&text, found)) {
            return false;
        }
    }
    /* Anything but padding here means that the length is wrong, and the values would be shifted. */
    take(&text, "\n");
    return text.start == text.end && found->type.start && found->has_order && found->has_shape;
}

static const char *describe_foreign_type(text_span code)
{
    if (take(&code, "O")) {
        return "Python objects";
    }
    if (take(&code, "c")) {
        return "complex numbers";
    }
    return take(&code, "U") || take(&code, "S") ? "strings" : "values of an unsupported type";
}

static bool choose_type(const char *path, text_span type, npy_header *header)
{
    static const struct {
        const char *code;
        npy_kind kind;
    } known[] = {
        {"f8", NPY_FLOAT},    {"f4", NPY_FLOAT},    {"f2", NPY_FLOAT},    {"i8", NPY_SIGNED},
        {"i4", NPY_SIGNED},   {"i2", NPY_SIGNED},   {"i1", NPY_SIGNED},   {"u8", NPY_UNSIGNED},
        {"u4", NPY_UNSIGNED}, {"u2", NPY_UNSIGNED}, {"u1", NPY_UNSIGNED}, {"b1", NPY_UNSIGNED},
    };
    text_span code = type;
    header->is_big_endian = take(&code, ">");
    if (!header->is_big_endian && !take(&code, "<")) {
        /* The machine's own order, or none. */
        (void)(take(&code, "|") || take(&code, "="));
        header->is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    }
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (text_span_length(code) == 2 && text_span_starts_with(code, known[i].code)) {
            header->kind = known[i].kind;
            header->item_size = (size_t)(known[i].code[1] - '0');
            return true;
        }
    }
    return message_fail("%s: the array holds %s ('%s'); save real numbers, as float64 for example",
                        path, describe_foreign_type(code), text_span_excerpt(type).text);
}

static bool choose_shape(const char *path, const dictionary *found, npy_header *header)
{
    if (found->rank != 1 && found->rank != 2) {
        return message_fail("%s: the array is %zu-D; reshape it to 2-D, with a point in each row",
                            path, found->rank);
    }
    header->rows = found->shape[0];
    header->columns = found->rank == 2 ? found->shape[1] : 1;
    header->is_fortran_order = found->is_fortran_order;
    if (header->rows == 0 || header->columns == 0) {
        return message_fail("%s: the array is empty", path);
    }
    if (header->rows > PTRDIFF_MAX / header->columns / header->item_size) {
        return message_fail("%s: the header promises more values than any file holds", path);
    }
    return true;
}

static bool interpret(const char *path, text_span text, npy_header *header)
{
    dictionary found = {0};
    if (parse_dictionary(text, &found)) {
        return choose_type(path, found.type, header) && choose_shape(path, &found, header);
    }
    if (found.is_structured) {
        return message_fail("%s: the array is structured, with named fields; "
                            "save a plain 2-D array of numbers",
                            path);
    }
    return message_fail("%s: the .npy header is damaged: '%s'", path, text_span_excerpt(text).text);
}

static bool read_exactly(input_file *input, void *into, size_t size)
{
    input_claim done = input_file_read(input, into, size);
    if (done.error) {
        return input_file_fail(input, done.error);
    }
    return done.size == size ||
           message_fail("%s: this binary data ends inside its .npy header", input->path);
}

static bool read_length(input_file *input, size_t *length)
{
    unsigned char start[sizeof NPY_MAGIC + 1];
    if (!read_exactly(input, start, sizeof start)) {
        return false;
    }
    unsigned major = start[sizeof start - 2];
    if (major < 1 || major > LATEST_VERSION) {
        return message_fail("%s: this is .npy version %u; versions 1 to %d are supported",
                            input->path, major, LATEST_VERSION);
    }
    unsigned char bytes[4] = {0};
    if (!read_exactly(input, bytes, major == 1 ? 2 : 4)) {
        return false;
    }
    *length = bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
    return *length <= LONGEST_HEADER ||
           message_fail("%s: the .npy header is damaged: it claims %zu bytes", input->path,
                        *length);
}

bool npy_header_read(input_file *input, npy_header *header)
{
    size_t length = 0;
    if (!read_length(input, &length)) {
        return false;
    }
    byte_buffer buffer = {0};
    char *text = byte_buffer_reserve(&buffer, length);
    if (!text) {
        return input_file_fail(input, ENOMEM);
    }
    bool ok = read_exactly(input, text, length) &&
              interpret(input->path, (text_span){text, text + length}, header);
    byte_buffer_free(&buffer);
    return ok;
}
