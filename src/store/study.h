/* A study: a directory of ordinary experiments, and the file that says what each one was.
 * docs/format.md specifies it. The file is untrusted, and no path is ever taken from it. */
#ifndef LOOPSCOPE_STORE_STUDY_H
#define LOOPSCOPE_STORE_STUDY_H

#include "base/error.h"
#include "base/index_map.h"
#include "base/text_pool.h"

#define STUDY_FILE "study.json"

enum { STUDY_FORMAT = 1, STUDY_MOST_RUNS = 10000 };

typedef enum { STUDY_REPEAT, STUDY_SCALE, STUDY_TUNE, STUDY_KIND_COUNT } study_kind;

typedef enum {
    OUTCOME_OK,
    OUTCOME_BUILD_FAILED,
    OUTCOME_RUN_FAILED,
    OUTCOME_WRONG_RESULT,
    OUTCOME_SKIPPED,
    OUTCOME_COUNT,
} outcome;

extern const char *const STUDY_KIND_NAMES[STUDY_KIND_COUNT];
extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

/* One way to run the program. Any text but the name may be NULL. */
typedef struct {
    const char *name;
    const char *variant;
    uint32_t threads; /* 0 when the study does not set them */
    uint32_t ranks;
    /* The rest is for tuning. */
    const char *compiler;
    const char *flags;
    const char *code; /* a hash of what was built; NULL until then */
    double build_s;   /* how long that took; 0 until then */
    outcome status;
    const char *note;
} study_configuration;

typedef struct {
    uint32_t configuration;
    bool confirms; /* it was made after the search, to confirm its winner */
    outcome status;
    const char *note;
    int exit_status;
    double wall_s; /* these two are NAN when unknown */
    double metric;
} study_run;

typedef struct {
    const char *directory;
    study_kind kind;
    uint64_t created_unix_ns;
    const char *birthmark; /* of the directory in which its builds were made; or NULL */
    const char *plan;      /* a hash of the options, by which the same command resumes it */
    text_list command;
    bool is_weak;
    bool is_checked;
    bool has_metric;
    bool higher_is_better;
    bool is_warm;
    bool is_finished;
    double spent_s;
    uint32_t best; /* the configuration that won a search, or NO_INDEX */
    ARRAY(study_configuration) configurations;
    ARRAY(study_run) runs; /* the finished ones, in their order */
    text_pool texts;
} study;

bool study_exists(const char *directory);

study *study_new(const char *directory, study_kind kind);
/* Returns NULL and fills `err` on failure. */
study *study_read(const char *directory, error *err);
/* Atomic. */
bool study_write(const study *saved, error *err);
void study_free(study *saved);

/* A new string: the experiment of a run, followed by `suffix`, such as ".stdout". */
char *study_run_path(const study *saved, size_t run, const char *suffix);

/* Likewise the directory of a configuration's build. All have one length, which keeps the path from
 * moving the code. */
char *study_build_path(const study *saved, size_t configuration, const char *suffix);

/* The configuration of that name or, failing that, the first of that variant; or NO_INDEX. */
uint32_t study_find(const study *saved, const char *name);

typedef ARRAY(uint32_t) run_list;
typedef enum { RUNS_ALL, RUNS_OF_SEARCH, RUNS_CONFIRMING } run_choice;

/* The numbers of a configuration's successful runs. The caller frees the list. */
run_list study_good_runs(const study *saved, uint32_t configuration, run_choice choice);

/* What a search minimises: the wall time, the metric, or the inverse of a metric that should be
 * high. */
double study_cost(const study *saved, const study_run *run);

#endif
