/* Reads the records of an untrusted stream, up to its last whole chunk. */
#ifndef LOOPSCOPE_STORE_STREAM_READER_H
#define LOOPSCOPE_STORE_STREAM_READER_H

#include "base/allowance.h"
#include "base/error.h"
#include "store/record.h"

typedef enum {
    STREAM_READ,    /* to the end of the file, or to a cut */
    STREAM_DAMAGED, /* up to a chunk that is wrong; `err` says where */
    STREAM_REFUSED, /* it cannot be opened, is too new or unpacks to too much; see `err` */
} stream_outcome;

/* Returns false for a record that makes no sense, which counts as damage. */
typedef bool record_handler(void *context, const record *next);

stream_outcome stream_read(const char *path, record_handler *handle, void *context, error *err);

/* A short, sound stream in memory, checked and unpacked. */
typedef struct stream_ahead stream_ahead;

/* May run on any thread. NULL if the stream is long, or if anything is wrong with it. */
stream_ahead *stream_read_ahead(const char *path);
void stream_ahead_free(stream_ahead *ahead);

/* As stream_read(), with an allowance that it shares with other streams. With no `ahead`, it reads
 * the file. */
stream_outcome stream_read_within(const char *path, const stream_ahead *ahead, allowance *room,
                                  record_handler *handle, void *context, error *err);

#endif
