/* What the user asks of a study. */
#ifndef LOOPSCOPE_STUDY_PLAN_H
#define LOOPSCOPE_STUDY_PLAN_H

#include "store/study.h"

typedef enum { BIND_NONE, BIND_COMPACT, BIND_SPREAD, BINDING_COUNT } binding;

/* A named way to run the program. What it leaves empty is the plan's. */
typedef struct {
    const char *name;
    text_list launcher;
    text_list command;
    text_list arguments;   /* after those of the command */
    text_list environment; /* NAME=VALUE */
    uint32_t threads;
    uint32_t ranks;
    bool is_point; /* of one curve, whatever its counts, which its commands already hold */
    const char *compiler;
    const char *flags;
} study_variant;

typedef ARRAY(uint32_t) count_list;

/* Plain strings are borrowed. */
typedef struct {
    study_kind kind;
    const char *directory; /* NULL for a new dated name */
    bool replace;
    bool resume; /* a finished study is then no error */
    bool is_quiet;
    text_list record_command; /* `loopscope record` with its options, but for -o and --launcher */
    text_list launcher;
    text_list command;
    text_list environment;
    ARRAY(study_variant) variants;
    uint32_t repeat;
    uint32_t warm_ups;
    uint64_t timeout_ns; /* of a run; 0 for none */

    count_list threads;
    count_list ranks;
    bool is_weak;
    binding bind;

    const char *build;
    text_list compilers;
    text_list flag_sets;
    const char *check;
    double tolerance;
    const char *metric;
    bool higher_is_better;
    bool tries_fast_math;
    uint64_t budget_ns; /* 0 for none */
    uint64_t build_timeout_ns;
} study_plan;

void plan_free(study_plan *plan);

/* A new string that changes with every option that bears on the results. */
char *plan_fingerprint(const study_plan *plan);

/* Whether the launcher, a command or a variable holds the placeholder, such as "{ranks}". */
bool plan_mentions(const study_plan *plan, const char *placeholder);

/* Whether the text is a NAME=VALUE. */
bool plan_is_variable(const char *text);

/* How one configuration is run, with its placeholders filled in. */
typedef struct {
    text_list launcher;
    text_list command;
    text_list environment;
} run_setup;

/* `variant` and `build_directory` may be NULL. */
run_setup plan_set_up(const study_plan *plan, const study_variant *variant,
                      const study_configuration *configuration, const char *build_directory);
void run_setup_free(run_setup *setup);

#endif
