/* A text file as a series of pieces, each of whole lines. Only its head stays in memory. */
#ifndef WORKLOADS_COMMON_TEXT_FILE_H
#define WORKLOADS_COMMON_TEXT_FILE_H

#include "common/byte_buffer.h"
#include "common/input_file.h"
#include "common/text_span.h"

typedef enum { TEXT_BYTES, TEXT_UTF16_LE, TEXT_UTF16_BE } text_encoding;

typedef struct {
    input_file *input;
    text_encoding encoding;
    byte_buffer head;  /* the first pieces, decoded */
    byte_buffer carry; /* bytes that were read past the end of the last piece */
    bool ended;        /* every piece is claimed */
} text_file;

/* Takes UTF-8 or any superset of ASCII, and UTF-16 with a byte-order mark. Loads the first piece as
 * the head. Returns false after a message, also for binary data. Call text_file_free() in either
 * case; `input` stays the caller's. */
bool text_file_open(text_file *file, input_file *input);
void text_file_free(text_file *file);

/* The lines of the head, without the byte-order mark. */
line_cursor text_file_head(const text_file *file);

/* Doubles the head or ends the file, and so voids the spans into the head. Returns false after a
 * message. */
bool text_file_extend_head(text_file *file);

typedef enum {
    TEXT_SOUND,
    TEXT_UNREADABLE,
    TEXT_BINARY,
    TEXT_UNDECODABLE,
    TEXT_ENDLESS_LINE,
} text_fault;

/* Start with `{0}`. It can be used again and again. */
typedef struct {
    text_span text; /* after the fetch; up to the fault if there is one */
    text_fault fault;
    int error; /* the errno value of TEXT_UNREADABLE */
    byte_buffer raw, decoded;
    input_claim claim; /* the bulk of `raw`, from `claim_at` on */
    size_t claim_at;
} text_piece;

/* Claims the next piece of a file that has not ended. One thread at a time. */
void text_file_claim(text_file *file, text_piece *piece);

/* Reads and decodes a claimed piece, on any thread. */
void text_file_fetch(const text_file *file, text_piece *piece);

/* Prints the message for the piece's fault, and returns false. */
bool text_file_fail(const text_file *file, const text_piece *piece, size_t lines_before);
void text_piece_free(text_piece *piece);

#endif
