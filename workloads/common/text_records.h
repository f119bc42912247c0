/* Turns the lines of a text file into an array of records, in parallel.
 *
 * Each thread parses a chunk of lines as a draft, in silence and knowing nothing of the text before
 * it. The chunks are then accepted in file order. A draft that failed, that holds too many records
 * or that shows a new trait is parsed again in its turn, with everything before it known. The
 * records and the message are therefore those of a single pass from the top. */
#ifndef WORKLOADS_COMMON_TEXT_RECORDS_H
#define WORKLOADS_COMMON_TEXT_RECORDS_H

#include "common/text_file.h"

typedef struct {
    const char *path;
    bool is_draft;
    line_cursor lines; /* numbered from the top of the file, except in a draft */
    unsigned traits;   /* bits that the parser sets for what it has met, and never clears */
    size_t count;      /* records so far */
    size_t room;       /* the most that it may hold */
    size_t record_size;
    byte_buffer records;
} text_chunk;

/* Room for one more record, aligned for its size. Returns NULL after a message. */
void *text_chunk_add(text_chunk *chunk);

/* Prints `PATH: line N` and then the format, unless the chunk is a draft. Returns false. */
__attribute__((format(printf, 2, 3))) bool text_chunk_fail(const text_chunk *chunk,
                                                           const char *format, ...);

typedef struct {
    /* Adds the records of the chunk's lines, until it has no more room. A draft must not write to
     * `context`, nor read what the others write there. */
    bool (*parse)(void *context, text_chunk *chunk);
    void *context;
    size_t record_size;
    size_t most;        /* records to read */
    bool stops_at_most; /* otherwise `parse` sees the later lines too, with no room */
    const char *what;   /* names the records in a message */
} text_parser;

typedef struct {
    void *array; /* release it with free() */
    size_t count;
    size_t lines; /* the number of the last line that was read */
    unsigned traits;
} text_records;

/* Reads from `start`, a position in the file's head. Returns false after a message. */
bool text_records_read(text_file *file, line_cursor start, const text_parser *parser,
                       text_records *records);

#endif
