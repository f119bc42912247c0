/* The records of a stream, which docs/format.md specifies. Times are nanoseconds since the launch.
 * Strings and arrays are borrowed: a reader's are valid until it reads the next record. */
#ifndef LOOPSCOPE_STORE_RECORD_H
#define LOOPSCOPE_STORE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/address.h"

enum { FORMAT_VERSION = 1, EVENT_LIMIT = 8, CORE_TYPE_LIMIT = 4 };

/* The value of an optional number (an int64_t below) that is not known. */
enum { UNKNOWN = -1 };

/* The numbers are those of the chunks that hold the records. */
typedef enum {
    RECORD_START = 1,
    RECORD_MODULE = 2,
    RECORD_FRAME = 3,
    RECORD_LINK = 4,
    RECORD_PROCESS = 5,
    RECORD_THREAD = 6,
    RECORD_SLICE = 7,
    RECORD_USAGE = 8,
    RECORD_COUNTS = 9,
    RECORD_NOTE = 10,
    RECORD_END = 11,
    RECORD_PART = 12,
    RECORD_NESTS = 13,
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
    bool samples_kernel;
    record_texts events;      /* the names of those that are counted */
    const char *cpu_identity; /* empty in the streams of the first release */
    bool reads_counters;      /* of loops */
} start_record;

typedef enum {
    MODULE_FILE = 0,
    MODULE_ANONYMOUS = 1, /* executable memory with no file behind it */
    MODULE_UNMAPPED = 2,  /* stands for addresses in no known mapping */
    /* The frames of these hold no code, and say something about the stack. */
    MODULE_TRUNCATED = 3, /* its callers are unknown; the offset is a `truncation` */
    MODULE_KERNEL = 4,    /* the kernel was working for the frame above */
    MODULE_INFERRED = 5,  /* the frames above were read from the live stack, after the sample */
    MODULE_LINK = 6,      /* stands for the frame that the link with this offset names */
} module_kind;

/* Why a stack could not be completed. */
typedef enum {
    TRUNCATED_NOT = 0,
    TRUNCATED_BEYOND_COPY = 1, /* it is larger than the kernel's copy, and was not read in time */
    TRUNCATED_CALLERS_CHANGE = 2, /* likewise, and the live stack does not settle the caller */
    TRUNCATED_NO_ACCESS = 3,      /* likewise, and we may not read the live stack */
    TRUNCATED_NO_RULE = 4,
    TRUNCATED_BAD_RULE = 5,
    TRUNCATED_UNKNOWN_CODE = 6, /* generated, 32-bit or unreadable */
    TRUNCATED_TOO_DEEP = 7,
    TRUNCATED_NO_FRAME_POINTER = 8,
    TRUNCATION_COUNT,
} truncation;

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

/* Supplies callers that were not known when a stack was written, or takes them back. The last
 * record with a number counts, for the whole run. With none, the stack is TRUNCATED_BEYOND_COPY. */
typedef struct {
    uint64_t number;
    uint64_t frame;
} link_record;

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
    const char *allowed_cpus; /* as last seen; "" if never */
    uint64_t sve_bits;        /* likewise; if never, 0 for that of the start record */
} thread_record;

/* For how much of the program's CPU time, on one type of core, a hardware event had a counter. */
typedef struct event_coverage {
    uint64_t event;
    uint64_t core;
    const char *core_name; /* "" where all cores are alike */
    uint64_t counted_ns;
    uint64_t missed_ns;
} event_coverage;

typedef struct {
    const event_coverage *items;
    size_t count;
} event_coverages;

/* Opens a span of time, to which the usage records that follow belong. */
typedef struct {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t lost_records;
    uint64_t throttles;
    event_coverages coverage;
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
    uint64_t preempted_ns; /* ready to run, but pushed off its CPU */
    uint64_t migrations;
    const char *cpus; /* those it ran on, as a list */
    frame_counts samples;
} usage_record;

/* How often one of the start record's events happened in a thread in one slice, by instruction. */
typedef struct {
    uint64_t thread;
    uint64_t event;
    frame_counts counts;
    uint64_t core;        /* the type, as the slice's coverage numbers it */
    frame_counts samples; /* behind each of the counts; none in the streams of the first release */
} counts_record;

/* The code of the one note that makes a run incomplete. */
#define NOTE_RANKS_NOT_SEEN "ranks-not-seen"

/* The code of the note that says why a stream has no slice. */
#define NOTE_PHASE_MISSED "phase-missed"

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

typedef enum {
    PART_NODE = 0, /* comes first */
    PART_PACKAGE = 1,
    PART_NUMA = 2,
    PART_CORE = 3,
    PART_L1D = 4,
    PART_L1I = 5,
    PART_L2 = 6,
    PART_L3 = 7,
    PART_L4 = 8,
    PART_KIND_COUNT,
} part_kind;

/* A piece of the node's hardware. One recorder of each node writes them. */
typedef struct {
    uint64_t kind;
    int64_t number;   /* the kernel's */
    uint64_t bytes;   /* of memory or cache; 0 when unknown */
    const char *cpus; /* those in it or next to it, as a list */
    /* For the node: why there are no other parts, or what they stand for if not for this node. */
    const char *remark;
} part_record;

enum { NEST_LIMIT = 256, NEST_SCALE = 1000, NEST_WINDOWS = 2 };

/* What can keep a loop from running once in each iteration of the loop around it. */
typedef enum {
    ENTRY_ALWAYS = 0,
    ENTRY_FIXED = 1,   /* a test that does not vary in that loop */
    ENTRY_VERSION = 2, /* one that chooses another loop in its place */
    ENTRY_RANGE = 3,   /* one that compares counters */
} nest_entry;

/* How a counter moved between a loop's samples. A run is a series of readings from one entry to the
 * counter's loop. */
typedef struct {
    uint64_t distance; /* up to the counter's loop: 0 for its own, 1 for the parent's */
    uint64_t runs;
    uint64_t steps;   /* samples after the first of each run */
    uint64_t advance; /* the counter's iterations in those steps */
} nest_window;

/* One loop of one thread, under one chain of loops and calls, and what its counter showed in the
 * samples. Means and spreads are in units of 1 / NEST_SCALE, and a spread is the standard deviation
 * over the mean. */
typedef struct {
    uint64_t parent_distance; /* as a frame's to its caller */
    uint64_t module;
    elf_address header;
    uint64_t instructions; /* that every iteration runs */
    uint64_t entry;        /* a nest_entry */
    /* Up to the nearest loop in whose iterations it may run any number of times; or 0. */
    uint64_t unsafe_distance;
    uint64_t is_witnessed;   /* the parent's counter told when a run ended */
    uint64_t is_provisional; /* a caller had yet to be analysed */
    uint64_t samples;        /* with those of nested loops and callees */
    nest_window own;
    uint64_t advance_spread;
    uint64_t rises; /* readings with a later iteration than the one before */
    uint64_t falls; /* readings that ended a run with no sign of that from the parent */
    nest_window outer[NEST_WINDOWS]; /* all zeros where unused */
    /* The samples that showed the trip count. */
    uint64_t trips;
    uint64_t trip_mean;
    uint64_t trip_harmonic_mean;
    uint64_t trip_inverse_spread;
    uint64_t trip_middle; /* in the parent's middle iteration, if it is linear in those; or 0 */
    /* Those that showed the distance from one end of the loop, counting from 1. */
    uint64_t places;
    uint64_t place_most;
    uint64_t place_mean;
    /* The iterations of the parent in which it was seen: their span and the greatest common divisor
     * of their distances. Then the span of its own. */
    uint64_t parent_span;
    uint64_t parent_stride;
    uint64_t span;
    uint64_t trip_shortfall; /* the share by which a bound may be too high, as entries break off */
} nest_loop;

/* Parents come first. It replaces any earlier such record of the thread. */
typedef struct {
    uint64_t thread;
    const nest_loop *loops;
    size_t count;
} nests_record;

typedef struct {
    record_kind kind;
    union {
        start_record start;
        module_record module;
        frame_record frame;
        link_record link;
        process_record process;
        thread_record thread;
        slice_record slice;
        usage_record usage;
        counts_record counts;
        note_record note;
        end_record end;
        part_record part;
        nests_record nests;
    };
} record;

#endif
