/* The records of a stream, which docs/format.md specifies. Times are nanoseconds since the launch.
 * Strings and arrays are borrowed: a reader's are valid until it reads the next record. */
#ifndef LOOPSCOPE_STORE_RECORD_H
#define LOOPSCOPE_STORE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/address.h"

enum { FORMAT_VERSION = 1 };

/* The value of an optional number (an int64_t below) that is not known. */
enum { UNKNOWN = -1 };

/* The numbers are those of the chunks that hold the records. */
typedef enum {
    RECORD_START = 1,
    RECORD_MODULE = 2,
    RECORD_FRAME = 3,
    RECORD_PROCESS = 4,
    RECORD_THREAD = 5,
    RECORD_SLICE = 6,
    RECORD_USAGE = 7,
    RECORD_NOTE = 8,
    RECORD_END = 9,
    RECORD_KIND_LIMIT,
} record_kind;

/* Where a launcher put a process. With no launcher, `rank` is UNKNOWN. */
typedef struct {
    const char *launcher;
    uint64_t job; /* the same for all ranks of one launch */
    int64_t rank;
    int64_t ranks;
    int64_t local_rank;
    int64_t local_ranks;
} job_place;

#define NO_JOB_PLACE ((job_place){"", 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

typedef struct {
    const char *const *items;
    size_t count;
} record_texts;

/* The first record, and the only one of its kind. */
typedef struct {
    const char *version; /* of loopscope */
    uint64_t unix_time_ns;
    record_texts command;
    const char *directory;
    record_texts environment; /* NAME=VALUE, for the variables that explain performance */
    job_place place;
    const char *engine;
    uint64_t period_ns;
    const char *stacks; /* as `--stacks` */
    const char *host;
    const char *kernel;
    const char *architecture;
    const char *cpu_model;
    const char *online_cpus;
    const char *allowed_cpus;
    uint64_t sve_bits; /* 0 without SVE */
    bool keeps_binaries;
} start_record;

typedef enum {
    MODULE_FILE = 0,
    MODULE_ANONYMOUS = 1, /* executable memory with no file behind it */
    MODULE_UNMAPPED = 2,  /* stands for addresses in no known mapping */
} module_kind;

/* Modules are numbered from 0 in the order of their records. */
typedef struct {
    uint64_t kind;
    const char *path;
    const char *identity;      /* names the copy in modules/; "" if the file could not be read */
    bool is_program;           /* the executable of a process, as opposed to a library */
    uint64_t modified_unix_ns; /* 0 when unknown */
} module_record;

/* A node in the tree of stacks. Frames are numbered from 0 in the order of their records. */
typedef struct {
    uint64_t caller_distance; /* this frame's number less its caller's; 0 for no caller */
    uint64_t module;
    file_offset offset;
} frame_record;

/* A process or thread gets the next number when it first appears. A later record with the same
 * number replaces the earlier one. */
typedef struct {
    uint64_t number;
    int64_t parent;
    uint64_t pid;
    const char *program; /* the path of its latest executable */
    job_place place;     /* as its environment says; helpers inherit that of their rank */
    bool uses_mpi;       /* it has loaded an MPI library */
} process_record;

typedef struct {
    uint64_t number;
    uint64_t process;
    uint64_t tid;
    const char *name;
    uint64_t start_ns;
    int64_t end_ns;
} thread_record;

/* Opens a span of time, to which the usage records that follow belong. */
typedef struct {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t lost_records;
    uint64_t throttles;
} slice_record;

typedef struct {
    uint64_t frame;
    uint64_t count;
} frame_count;

typedef struct {
    const frame_count *items; /* by increasing frame */
    size_t count;
} frame_counts;

/* What one thread did in one slice. */
typedef struct {
    uint64_t thread;
    uint64_t cpu_ns;
    uint64_t migrations;
    const char *new_cpus; /* those it ran on for the first time, as a list */
    frame_counts samples;
} usage_record;

/* The code of the one note that makes a run incomplete. */
#define NOTE_RANKS_NOT_SEEN "ranks-not-seen"

/* A warning for every report of this run. */
typedef struct {
    const char *code;
    const char *message;
} note_record;

/* The last record of a stream whose recorder saw the run to its end. */
typedef struct {
    int64_t exit_code;
    int64_t signal;
    int64_t waited_cpu_ns; /* rusage of the program and the children it waited for */
    uint64_t recorder_cpu_ns;
} end_record;

typedef struct {
    record_kind kind;
    union {
        start_record start;
        module_record module;
        frame_record frame;
        process_record process;
        thread_record thread;
        slice_record slice;
        usage_record usage;
        note_record note;
        end_record end;
    };
} record;

#endif
