/* An experiment in memory: all streams merged, and each distinct address resolved once.
 * Items refer to each other by index, with NO_INDEX for none. Immutable once loaded, apart from the
 * caches inside each module's binary. */
#ifndef LOOPSCOPE_PROFILE_PROFILE_H
#define LOOPSCOPE_PROFILE_PROFILE_H

#include "base/number_set.h"
#include "base/progress.h"
#include "base/text_pool.h"
#include "flow/function_loops.h"
#include "machine/cpu.h"
#include "profile/iterations.h"
#include "store/record.h"

typedef struct {
    module_kind kind;
    const char *name; /* the base name, a label in brackets, or NULL */
    const char *path;
    const char *identity; /* NULL when unknown */
    bool is_program;
    uint32_t sve_bits;
    binary *code; /* NULL when the recorded build is not to be had */
    source_finder sources;
    loop_finder *loops;
} profile_module;

/* A source function with all its clones, or the code of a module that is in no known function. */
typedef struct {
    uint32_t module;
    const char *name;
    source_position position;
    bool is_known;
    size_t unresolved_jumps;
    size_t undecoded_bytes;
} profile_function;

typedef struct {
    const char *id;
    uint32_t function;
    uint32_t parent;
    uint32_t first_version;
    uint32_t versions;
    const function_loop *shape;
} profile_loop;

/* An instruction that was sampled, or a call on the way to one. */
typedef struct {
    uint32_t module;
    file_offset offset;
    elf_address address; /* valid in a known function */
    uint32_t function;
    uint32_t loop; /* the innermost */
} profile_site;

/* Callers come before their callees. */
typedef struct {
    uint32_t caller;
    uint32_t site;
    uint8_t cut;       /* a `truncation`: whether, and why, the stack lacks its outer part */
    bool is_inferred;  /* some of its callers were read from the live stack */
    bool is_in_kernel; /* the kernel was working for the site */
} profile_frame;

/* The CPU time in which a hardware event was to be counted, and the parts in which it was not. */
typedef struct {
    double all_s;
    double scaled_s; /* the counts make up for this */
    double blind_s;  /* and cannot for this */
    double by_core_s[CORE_TYPE_LIMIT];
} event_times;

typedef struct {
    const char *path;
    const char *node;
    const char *engine;
    const char *allowed_cpus;
    const char *online_cpus;
    const char *cpu_model; /* as the kernel names it; empty when it does not */
    const char *cpu_identity;
    const char *kernel;
    const char *architecture;
    ARRAY(const char *) variables; /* NAME=VALUE, for those that explain performance */
    ARRAY(part_record) parts;      /* of its node, if this is the recorder that looked */
    cpu_kind cpu;
    job_place place;
    double period_s;
    bool has_stacks;
    bool samples_kernel;
    bool reads_counters; /* of loops */
    /* The span of the slices that were read. */
    uint64_t from_ns;
    uint64_t wall_ns;
    uint32_t events; /* a bit for each of the profile's events that it counted */
    event_times event_times[EVENT_LIMIT];
    uint64_t lost_records;
    uint64_t throttles;
    bool has_ended;
    end_record end;
    /* For a second reading of its stream. */
    uint64_t records; /* after the start record */
    size_t first_thread;
    ARRAY(uint32_t) frames; /* ours, by the stream's number; set for the sampled ones */
} profile_recorder;

typedef struct {
    uint32_t recorder;
    uint32_t parent;
    int64_t pid;
    const char *program;
    job_place place; /* as recorded: helpers have their rank's */
    bool uses_mpi;
    uint64_t cpu_ns; /* over the whole recording */
    int64_t rank;    /* UNKNOWN unless this very process is the rank */
    bool is_helper;  /* a launcher, a shell or a rank's child: left out of means */
} profile_process;

typedef struct {
    uint32_t frame;
    uint32_t count;
} profile_samples;

typedef struct {
    uint32_t frame;
    uint16_t event;
    uint16_t core;
    uint64_t count; /* scaled up for multiplexing */
    uint64_t samples;
} profile_count;

typedef struct {
    uint32_t process;
    uint32_t ordinal; /* in its process, by start: 0 is the main thread */
    int64_t tid;
    const char *name;
    /* Its life within its recorder's span. */
    uint64_t start_ns;
    uint64_t end_ns;
    const char *allowed_cpus; /* NULL if it was too short-lived to tell */
    uint64_t sve_bits;        /* 0 without SVE */
    uint64_t cpu_ns;
    uint64_t preempted_ns;
    uint64_t migrations;
    number_set cpus;
    uint64_t sample_count;
    ARRAY(profile_samples) samples;
    ARRAY(profile_count) counts;
    ARRAY(loop_count) loop_counts; /* over the whole recording */
} profile_thread;

typedef struct {
    const char *code;
    const char *message;
} profile_warning;

typedef struct {
    const char *directory;
    text_list command;
    text_list events;      /* at most EVENT_LIMIT */
    uint32_t cycles_event; /* these two are indices of those, or NO_INDEX */
    uint32_t instructions_event;
    text_list core_types; /* on which hardware events were counted; "" is a uniform CPU's */
    /* A report may add files to it: it was recorded so, and is no copy from elsewhere. */
    bool keeps_binaries;
    uint64_t stored_bytes; /* of its streams */
    bool is_time_filtered; /* slices were left out */
    bool is_complete;
    bool lacks_ranks;                  /* one of the reasons for not being so */
    ARRAY(profile_recorder) recorders; /* by rank */
    ARRAY(profile_process) processes;
    ARRAY(profile_thread) threads;
    ARRAY(profile_module) modules;
    ARRAY(profile_function) functions;
    ARRAY(profile_loop) loops; /* parents first */
    ARRAY(profile_site) sites;
    ARRAY(profile_frame) frames;
    ARRAY(profile_warning) warnings;
    text_pool texts;
    progress meter; /* started with the loading */
} profile;

typedef struct {
    const char *directory;
    const text_list *debug_roots;  /* or NULL */
    const text_list *source_moves; /* OLD=NEW; or NULL. It must outlive the profile */
    /* Only the slices whose middle is in this span. `to_ns` is 0 for no end. */
    uint64_t from_ns;
    uint64_t to_ns;
    bool wants_timeline;
} profile_options;

/* Returns NULL and fills `err` when there is nothing to show. Lesser faults become warnings. */
profile *profile_load(const profile_options *options, error *err);
void profile_free(profile *loaded);

/* Adds a warning, unless the same one is there or its code has a hundred. */
__attribute__((format(printf, 3, 4))) void profile_warn(profile *loaded, const char *code,
                                                        const char *format, ...);

/* The import that the call at a site leads to, or NULL. It names a function that has left no frame,
 * by a tail call. */
const char *profile_import_called_at(const profile *loaded, const profile_site *site);

/* As binary_frames_at(), and empty for a site in no known function. */
void profile_frames_at(const profile *loaded, const profile_site *site, source_frames *frames);

static inline const profile_process *profile_process_of(const profile *loaded,
                                                        const profile_thread *thread)
{
    return &loaded->processes.items[thread->process];
}

static inline const profile_recorder *profile_recorder_of(const profile *loaded,
                                                          const profile_thread *thread)
{
    return &loaded->recorders.items[profile_process_of(loaded, thread)->recorder];
}

#endif
