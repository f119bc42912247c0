#include "common/text_records.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"
#include "common/slab_list.h"

/* Turns share this many signals, so that passing one wakes the next thread and not all of them. */
enum { TURN_SIGNALS = 256 };

typedef struct {
    const text_parser *parser;
    atomic_bool stopped;

    pthread_mutex_t claim_lock; /* guards the next three */
    text_file *file;
    text_span head_rest; /* the first chunk */
    size_t claimed;

    pthread_mutex_t turn_lock; /* guards `accepted`; the thread whose turn it is owns the rest */
    pthread_cond_t turn_came[TURN_SIGNALS];
    size_t accepted;
    text_records *records;
    slab_list slabs;
    bool failed;
} pipeline;

void *text_chunk_add(text_chunk *chunk)
{
    byte_buffer *records = &chunk->records;
    if (records->capacity - records->size < chunk->record_size &&
        !byte_buffer_reserve(records, chunk->record_size)) {
        text_chunk_fail(chunk, " does not fit in memory");
        return NULL;
    }
    chunk->count++;
    records->size += chunk->record_size;
    return records->bytes + records->size - chunk->record_size;
}

bool text_chunk_fail(const text_chunk *chunk, const char *format, ...)
{
    if (chunk->is_draft) {
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    char *cause = NULL;
    if (vasprintf(&cause, format, arguments) < 0) {
        cause = NULL;
    }
    va_end(arguments);
    message_fail("%s: line %zu%s", chunk->path, chunk->lines.number, cause ? cause : " is wrong");
    free(cause);
    return false;
}

/* Returns false when there is nothing left to do. */
static bool take_piece(pipeline *line, text_piece *piece, size_t *turn)
{
    pthread_mutex_lock(&line->claim_lock);
    *turn = line->claimed;
    bool taken = !line->stopped && (*turn == 0 || !line->file->ended);
    line->claimed += taken;
    if (taken && *turn > 0) {
        text_file_claim(line->file, piece);
    }
    pthread_mutex_unlock(&line->claim_lock);
    if (taken && *turn > 0) {
        text_file_fetch(line->file, piece);
    } else {
        piece->text = line->head_rest;
    }
    return taken;
}

/* `before` is what precedes the text, or NULL for a draft. */
static bool parse(const text_parser *parser, text_span text, const text_records *before,
                  text_chunk *chunk)
{
    chunk->is_draft = !before;
    chunk->lines = (line_cursor){text, before ? before->lines : 0};
    chunk->traits = before ? before->traits : 0;
    chunk->room = before ? parser->most - before->count : SIZE_MAX;
    chunk->count = 0;
    chunk->records.size = 0;
    return parser->parse(parser->context, chunk);
}

/* Runs in the chunk's turn. Returns false after a message. */
static bool accept(pipeline *line, const text_piece *piece, text_chunk *chunk, bool drafted)
{
    const text_parser *parser = line->parser;
    text_records *records = line->records;
    if (piece->fault != TEXT_SOUND) {
        return text_file_fail(line->file, piece, records->lines);
    }
    if (drafted && chunk->count <= parser->most - records->count &&
        (chunk->traits & ~records->traits) == 0) {
        records->lines += chunk->lines.number;
    } else if (parse(parser, piece->text, records, chunk)) {
        records->lines = chunk->lines.number;
        records->traits = chunk->traits;
    } else {
        return false;
    }
    records->count += chunk->count;
    return slab_list_extend(&line->slabs, chunk->records.size);
}

static void await_turn(pipeline *line, size_t turn)
{
    pthread_mutex_lock(&line->turn_lock);
    while (line->accepted != turn) {
        pthread_cond_wait(&line->turn_came[turn % TURN_SIGNALS], &line->turn_lock);
    }
    pthread_mutex_unlock(&line->turn_lock);
}

static void pass_turn(pipeline *line)
{
    pthread_mutex_lock(&line->turn_lock);
    size_t next = ++line->accepted;
    pthread_mutex_unlock(&line->turn_lock);
    pthread_cond_broadcast(&line->turn_came[next % TURN_SIGNALS]);
}

static void work(pipeline *line)
{
    const text_parser *parser = line->parser;
    text_piece piece = {0};
    text_chunk chunk = {.path = line->file->input->path, .record_size = parser->record_size};
    for (size_t turn = 0; take_piece(line, &piece, &turn);) {
        /* Nothing precedes the first chunk, so it needs no draft. */
        bool drafted =
            turn > 0 && piece.fault == TEXT_SOUND && parse(parser, piece.text, NULL, &chunk);
        await_turn(line, turn);
        size_t offset = line->slabs.size;
        bool kept = false;
        if (!line->stopped) {
            kept = accept(line, &piece, &chunk, drafted);
            line->failed = !kept;
            line->stopped =
                !kept || (parser->stops_at_most && line->records->count == parser->most);
        }
        pass_turn(line);
        if (kept) {
            slab_list_put(&line->slabs, offset, chunk.records.bytes, chunk.records.size);
        }
    }
    byte_buffer_free(&chunk.records);
    text_piece_free(&piece);
}

bool text_records_read(text_file *file, line_cursor start, const text_parser *parser,
                       text_records *records)
{
    *records = (text_records){.lines = start.number};
    pipeline line = {
        .parser = parser,
        .claim_lock = PTHREAD_MUTEX_INITIALIZER,
        .file = file,
        .head_rest = start.rest,
        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
        .records = records,
    };
    for (size_t i = 0; i < TURN_SIGNALS; i++) {
        line.turn_came[i] = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    }
    if (slab_list_start(&line.slabs, parser->what)) {
#pragma omp parallel
        work(&line);
        records->array = line.failed ? NULL : slab_list_join(&line.slabs);
    }
    slab_list_free(&line.slabs);
    return records->array != NULL;
}
