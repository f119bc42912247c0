/* What one counter of a counting run found: the file DIR/counts/N, which docs/format.md specifies.
 * N is the place of its recorder among the experiment's, by rank. The file is untrusted. */
#ifndef LOOPSCOPE_STORE_COUNT_FILE_H
#define LOOPSCOPE_STORE_COUNT_FILE_H

#include "base/address.h"
#include "base/error.h"
#include "base/text.h"
#include "store/marker.h"

#define COUNTS_FOLDER "counts"

enum { COUNTED_MODULE_LIMIT = 64, COUNT_POINT_LIMIT = 1 << 16 };

typedef enum {
    POINT_BLOCK = 0,        /* a basic block starts at the address */
    POINT_FALL_THROUGH = 1, /* the conditional branch at the address is not taken */
} point_kind;

typedef struct {
    uint32_t module;
    point_kind kind;
    elf_address address;
} count_point;

typedef ARRAY(count_point) count_points;

/* All zeros is empty. */
typedef struct {
    marker recorded;   /* the run of the experiment; its format is not stored */
    uint64_t token;    /* the same for all files of one counting run */
    text_list modules; /* identities */
    count_points points;
    ARRAY(int64_t) ranks;   /* UNKNOWN stands for the processes of no rank */
    ARRAY(uint64_t) counts; /* for each of the ranks, one for each point */
} count_file;

void count_file_free(count_file *file);

/* The counts of a rank, which start as zeros. They move when another rank is added. */
uint64_t *count_file_row(count_file *file, int64_t rank);

/* Fails unless the folder can then be written. */
bool count_file_make_folder(const char *directory, error *err);

/* Atomic. */
bool count_file_write(const char *directory, size_t number, const count_file *file, error *err);

/* Call count_file_free() even after a failure. */
bool count_file_read(const char *directory, size_t number, count_file *file, error *err);

/* Whether a counting run was ever started on this experiment. */
bool count_file_has_folder(const char *directory);

void count_file_remove_folder(const char *directory);

#endif
