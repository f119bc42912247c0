/* The bytes of a file or a pipe, handed out in order. Threads take turns to claim bytes, and can
 * then fetch them at the same time. Nothing is mapped, so a file that shrinks raises no signal. */
#ifndef WORKLOADS_COMMON_INPUT_FILE_H
#define WORKLOADS_COMMON_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>

enum { INPUT_PEEK_BYTES = 16 };

typedef struct {
    const char *path;
    int descriptor;
    size_t size;     /* 0 if unknown, as for a pipe */
    size_t position; /* of the first byte that is not claimed */
    char first[INPUT_PEEK_BYTES];
    size_t first_size;
} input_file;

/* Returns false after a message, also for a directory, an archive or a compressed file. Call
 * input_file_close() in either case. */
bool input_file_open(input_file *file, const char *path);
void input_file_close(input_file *file);

/* Looks at up to INPUT_PEEK_BYTES, and claims none. */
bool input_file_starts_with(const input_file *file, const char *prefix);

typedef struct {
    size_t offset;
    size_t size; /* less than was asked for only at the end of the file */
    int error;   /* an errno value, or 0 */
} input_claim;

/* Claims the next bytes. Those of a pipe arrive in `into` at once; those of a file on the fetch. */
input_claim input_file_claim(input_file *file, char *into, size_t size);

/* Completes a claim, on any thread. Returns an errno value, or 0. */
int input_file_fetch(const input_file *file, input_claim claim, char *into);

/* Both steps at once. */
input_claim input_file_read(input_file *file, char *into, size_t size);

/* Prints the message for an errno value of the functions above, and returns false. */
bool input_file_fail(const input_file *file, int error);

#endif
