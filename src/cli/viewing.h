/* What the commands that show a result share: the choice of format, file and part of a run. */
#ifndef LOOPSCOPE_CLI_VIEWING_H
#define LOOPSCOPE_CLI_VIEWING_H

#include "cli/options.h"
#include "render/render.h"
#include "report/study/study_views.h"

/* The first member of such a command's settings, which the setters below rely on. */
typedef struct {
    const format *wanted;
    const char *output;
    size_t top;
    report_options report;
    number_set ranks;
    text_list debug_roots;
    text_list source_moves;
    uint64_t from_ns;
    uint64_t to_ns;
    bool has_run; /* these three are for a study */
    uint64_t run;
    const char *variant;
    bool is_for_maqao; /* its columns, and its kind of CSV */
} viewing;

option_setter viewing_set_format, viewing_set_output, viewing_set_top, viewing_set_ranks;
option_setter viewing_set_from, viewing_set_to, viewing_add_debug_root, viewing_add_source_move;
option_setter viewing_set_run, viewing_set_variant, viewing_set_maqao;
/* Also takes the formats that can hold only a run. */
option_setter viewing_set_any_format;

/* clang-format off */
#define FILE_OPTION                                                                                \
    {"--output", "-o", "FILE", "Write there instead of to standard output", viewing_set_output}

#define OUTPUT_OPTIONS                                                                             \
    {"--format", NULL, "FORMAT", "text (default), csv, json or html", viewing_set_format},         \
    FILE_OPTION

#define SPAN_OPTIONS                                                                               \
    {"--run", NULL, "N", "One run of a study, from 0; default: the median", viewing_set_run},      \
    {"--variant", NULL, "NAME", "Of a study; default: the first", viewing_set_variant},            \
    {"--rank", NULL, "LIST", "Only these ranks, as in 0,4-7", viewing_set_ranks},                  \
    {"--from", NULL, "SECONDS", "Only from this long after the launch", viewing_set_from},         \
    {"--to", NULL, "SECONDS", "Only up to this long after the launch", viewing_set_to}

#define SOURCE_OPTIONS                                                                             \
    {"--debug-dir", NULL, "DIR", "Look there for debug files; may be repeated",                    \
     viewing_add_debug_root},                                                                      \
    {"--source-map", NULL, "OLD=NEW", "Sources built in OLD are now in NEW; may be repeated",      \
     viewing_add_source_move}
/* clang-format on */

/* Whether they choose one run of a study, or a part of a run. */
static inline bool viewing_chooses_part(const viewing *settings)
{
    return settings->has_run || settings->report.ranks || settings->from_ns || settings->to_ns;
}

/* Which of these options do not go together, or NULL. */
const char *viewing_conflict(const viewing *settings);

/* `name` may be NULL for the first. */
bool viewing_find_variant(const study *saved, const char *name, uint32_t *configuration,
                          error *err);
study_view_options viewing_study_options(const viewing *settings, uint32_t configuration);

/* An experiment, or the chosen run of a study. */
profile *viewing_load(const viewing *settings, const char *directory, error *err);

/* Each opens the file last, so that a failure before it leaves an earlier result alone. Warnings
 * that the format has no place for go to stderr. */
bool viewing_write_page(const viewing *settings, const page *sheet, error *err);
bool viewing_write_whole(const viewing *settings, const whole_result *result, error *err);

void viewing_free(viewing *settings);

#endif
