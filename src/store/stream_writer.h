/* Appends records to a stream. Nothing reaches the file between flushes. */
#ifndef LOOPSCOPE_STORE_STREAM_WRITER_H
#define LOOPSCOPE_STORE_STREAM_WRITER_H

#include "store/record.h"

typedef struct stream_writer stream_writer;

/* `fd` is an empty file, which stays the caller's. */
stream_writer *stream_writer_new(int fd);
void stream_writer_free(stream_writer *writer);

void stream_writer_add(stream_writer *writer, const record *added);

/* Writes the records added since the last flush, kind by kind in the order of record_kind, which
 * puts each after those it refers to. So a flush may hold one slice only.
 * False, with the cause in errno, unless all has reached the file. What a full disk refuses, up to
 * 16 MiB, waits for the next flush. After any other failure the file is left alone for good. */
bool stream_writer_flush(stream_writer *writer);

bool stream_writer_has_given_up(const stream_writer *writer);

#endif
