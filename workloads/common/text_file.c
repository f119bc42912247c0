#include "common/text_file.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "common/message.h"
#include "common/read_sizes.h"

#define UTF8_MARK "\xEF\xBB\xBF"

/* How much is read at first in search of a line's end. */
#define STEP_BYTES READ_SIZE(512, 6)
#define LONGEST_LINE_BYTES ((size_t)1 << 30)
#define LONGEST_HEAD_BYTES ((size_t)1 << 31)

static size_t unit_bytes(const text_file *file)
{
    return file->encoding == TEXT_BYTES ? 1 : 2;
}

static unsigned unit_at(const text_file *file, const char *at)
{
    const unsigned char *bytes = (const unsigned char *)at;
    if (file->encoding == TEXT_BYTES) {
        return bytes[0];
    }
    unsigned high = file->encoding == TEXT_UTF16_LE;
    return (unsigned)bytes[high] << 8 | bytes[1 - high];
}

/* Moves `at` past the next line ending or, failing that, as far as it can tell. A zero also ends
 * the search, since binary data may have no lines. */
static bool find_cut(const text_file *file, const byte_buffer *raw, size_t *at)
{
    size_t unit = unit_bytes(file);
    while (*at + 2 * unit <= raw->size) {
        unsigned character = unit_at(file, raw->bytes + *at);
        *at += unit;
        if (character == '\n' || character == 0 ||
            (character == '\r' && unit_at(file, raw->bytes + *at) != '\n')) {
            return true;
        }
    }
    return false;
}

static text_fault unreadable(text_piece *piece, int error)
{
    piece->error = error;
    return error ? TEXT_UNREADABLE : TEXT_SOUND;
}

static text_fault finish_line(text_file *file, text_piece *piece)
{
    byte_buffer *raw = &piece->raw;
    size_t cut = raw->size;
    for (size_t wanted = STEP_BYTES; !find_cut(file, raw, &cut);
         wanted *= wanted < READ_CHUNK_BYTES / 4 ? 2 : 1) {
        if (raw->size > LONGEST_LINE_BYTES) {
            return TEXT_ENDLESS_LINE;
        }
        char *room = byte_buffer_reserve(raw, wanted);
        if (!room) {
            return unreadable(piece, ENOMEM);
        }
        input_claim step = input_file_read(file->input, room, wanted);
        raw->size += step.size;
        if (step.error || step.size < wanted) {
            file->ended = true;
            return unreadable(piece, step.error);
        }
    }
    bool carried = byte_buffer_append(&file->carry, raw->bytes + cut, raw->size - cut);
    raw->size = cut;
    return unreadable(piece, carried ? 0 : ENOMEM);
}

static text_fault claim_lines(text_file *file, text_piece *piece)
{
    byte_buffer *raw = &piece->raw;
    raw->size = 0;
    if (!byte_buffer_append(raw, file->carry.bytes, file->carry.size) ||
        !byte_buffer_reserve(raw, READ_CHUNK_BYTES)) {
        return unreadable(piece, ENOMEM);
    }
    file->carry.size = 0;
    piece->claim_at = raw->size;
    piece->claim = input_file_claim(file->input, raw->bytes + raw->size, READ_CHUNK_BYTES);
    raw->size += piece->claim.size;
    if (piece->claim.error || piece->claim.size < READ_CHUNK_BYTES) {
        file->ended = true;
        return unreadable(piece, piece->claim.error);
    }
    return finish_line(file, piece);
}

void text_file_claim(text_file *file, text_piece *piece)
{
    piece->fault = claim_lines(file, piece);
    file->ended |= piece->fault != TEXT_SOUND;
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t LEADS[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(LEADS[more] | code >> (6 * more));
    while (more-- > 0) {
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    }
    return out;
}

static bool is_surrogate(uint32_t unit, uint32_t first_of_kind)
{
    return (unit & 0xFC00) == first_of_kind;
}

/* Not through iconv, whose modules the tarball's libc would not find on another distribution. */
static text_fault decode_utf16(const text_file *file, text_piece *piece)
{
    enum { LEADING = 0xD800, TRAILING = 0xDC00 };
    const char *in = piece->raw.bytes;
    size_t left = piece->raw.size;
    char *out = byte_buffer_reserve(&piece->decoded, 2 * left);
    if (!out) {
        return unreadable(piece, ENOMEM);
    }
    while (left >= 2) {
        uint32_t code = unit_at(file, in);
        size_t size = 2;
        if (is_surrogate(code, LEADING) && left >= 4 &&
            is_surrogate(unit_at(file, in + 2), TRAILING)) {
            code = 0x10000 + ((code - LEADING) << 10) + (unit_at(file, in + 2) - TRAILING);
            size = 4;
        } else if (is_surrogate(code, LEADING) || is_surrogate(code, TRAILING)) {
            break;
        }
        out = put_utf8(out, code);
        in += size;
        left -= size;
    }
    piece->text = (text_span){piece->decoded.bytes, out};
    return left == 0 ? TEXT_SOUND : TEXT_UNDECODABLE;
}

static text_fault fetch_text(const text_file *file, text_piece *piece)
{
    byte_buffer *raw = &piece->raw;
    int error = input_file_fetch(file->input, piece->claim, raw->bytes + piece->claim_at);
    if (error) {
        return unreadable(piece, error);
    }
    piece->text = (text_span){raw->bytes, raw->bytes + raw->size};
    text_fault fault = file->encoding == TEXT_BYTES ? TEXT_SOUND : decode_utf16(file, piece);
    const char *zero = memchr(piece->text.start, 0, text_span_length(piece->text));
    if (zero && fault != TEXT_UNREADABLE) {
        piece->text.end = zero;
        return file->encoding == TEXT_BYTES ? TEXT_BINARY : TEXT_UNDECODABLE;
    }
    return fault;
}

void text_file_fetch(const text_file *file, text_piece *piece)
{
    piece->text = (text_span){0};
    if (piece->fault == TEXT_SOUND) {
        piece->fault = fetch_text(file, piece);
    }
}

/* The number of the line that holds the first character after the cursor's text. */
static size_t line_after(line_cursor cursor)
{
    text_span line = {0};
    while (line_cursor_next(&cursor, &line)) {
    }
    return cursor.number + (!line.end || line.end != cursor.rest.end);
}

bool text_file_fail(const text_file *file, const text_piece *piece, size_t lines_before)
{
    const char *path = file->input->path;
    size_t line = line_after((line_cursor){piece->text, lines_before});
    switch (piece->fault) {
    case TEXT_BINARY:
        return message_fail("%s: this is binary data, with a zero byte on line %zu; "
                            "save it as text in UTF-8",
                            path, line);
    case TEXT_UNDECODABLE:
        return message_fail("%s: cannot decode this as UTF-16 on line %zu; save it as UTF-8", path,
                            line);
    case TEXT_ENDLESS_LINE:
        return message_fail("%s: line %zu or one soon after it is longer than the limit of 1 GiB",
                            path, line);
    default:
        return input_file_fail(file->input, piece->error);
    }
}

void text_piece_free(text_piece *piece)
{
    byte_buffer_free(&piece->raw);
    byte_buffer_free(&piece->decoded);
}

static bool add_to_head(text_file *file, text_piece *piece)
{
    text_file_claim(file, piece);
    text_file_fetch(file, piece);
    if (piece->fault != TEXT_SOUND) {
        return text_file_fail(file, piece, line_after(text_file_head(file)) - 1);
    }
    return byte_buffer_append(&file->head, piece->text.start, text_span_length(piece->text)) ||
           input_file_fail(file->input, ENOMEM);
}

bool text_file_extend_head(text_file *file)
{
    size_t wanted = 2 * file->head.size;
    if (wanted > LONGEST_HEAD_BYTES) {
        return message_fail("%s: no row of numbers found in the first GiB", file->input->path);
    }
    text_piece piece = {0};
    bool ok = true;
    while (ok && !file->ended && file->head.size <= wanted) {
        ok = add_to_head(file, &piece);
    }
    text_piece_free(&piece);
    return ok;
}

bool text_file_open(text_file *file, input_file *input)
{
    *file = (text_file){.input = input};
    if (input_file_starts_with(input, "\xFF\xFE")) {
        file->encoding = TEXT_UTF16_LE;
    } else if (input_file_starts_with(input, "\xFE\xFF")) {
        file->encoding = TEXT_UTF16_BE;
    }
    return byte_buffer_reserve(&file->head, 0) ? text_file_extend_head(file)
                                               : input_file_fail(input, ENOMEM);
}

void text_file_free(text_file *file)
{
    byte_buffer_free(&file->head);
    byte_buffer_free(&file->carry);
}

line_cursor text_file_head(const text_file *file)
{
    text_span text = {file->head.bytes, file->head.bytes + file->head.size};
    if (text_span_starts_with(text, UTF8_MARK)) {
        text.start += strlen(UTF8_MARK);
    }
    return (line_cursor){.rest = text};
}
