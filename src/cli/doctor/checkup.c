#include "cli/doctor/checkup.h"

#include <unistd.h>

#include "base/memory.h"
#include "cli/doctor/probes.h"

static const struct {
    const char *group;
    const char *name;
    probe *run;
} CHECKS[] = {
    {"Engines", "perf", probe_perf},
    {"Engines", "ptrace", probe_ptrace},
    {"Engines", "stack-reads", probe_stack_reads},
    {"Events", "page-faults", probe_faults},
    {"Events", "counters", probe_counters},
    {"Limits", "locked-memory", probe_locked_memory},
    {"Limits", "descriptors", probe_descriptors},
    {"Limits", "sample-rate", probe_sample_rate},
    {"Limits", "paranoid", probe_paranoia},
    {"Limits", "yama", probe_yama},
    {"Limits", "seccomp", probe_seccomp},
    {"Tools", "llvm-mca", probe_llvm_mca},
    {"Tools", "llvm-mc", probe_llvm_mc},
    {"Tools", "libpfm4", probe_libpfm},
    {"Tools", "hwloc", probe_hwloc},
    {"Tools", "debug-files", probe_debug_files},
    {"Tools", "calibration", probe_calibration},
    {"Launchers", "launchers", probe_launchers},
    {"Launchers", "ranks", probe_ranks},
};

static const char *const STATUS_NAMES[] = {"ok", "limited", "failed", "untested"};
static const char *const OWNER_NAMES[] = {"you", "administrator"};
static const char *const OWNER_LABELS[] = {"  You", "  Admin"};
static const char *const CSV_PATHS[] = {"group", "name",   "status", "value", "finding",
                                        "code",  "remedy", "who",    NULL};

static engine_state try_engine(const char *name, barrier (*find_barrier)(void))
{
    engine_state tried = {.tried = trial_run((const char *const[]){"--engine", name, NULL}, false)};
    tried.found = tried.tried.failure ? find_barrier() : (barrier){0};
    return tried;
}

static void free_engine(engine_state *tried)
{
    trial_free(&tried->tried);
    barrier_free(&tried->found);
}

/* NULL if none works. */
static const char *working_engine(const checkup *state)
{
    return state->usual.engine        ? state->usual.engine
           : state->perf.tried.engine ? state->perf.tried.engine
                                      : state->ptrace.tried.engine;
}

static char *word_verdict(const checkup *state, bool can_record)
{
    const char *name = working_engine(state);
    if (!name) {
        return state->usual.has_started
                   ? text_copy("Nothing can be recorded here.")
                   : text_format("Recording could not be tried: %s.", state->usual.failure);
    }
    if (!can_record) {
        return text_copy("Recording works here, but not under this launcher.");
    }
    return state->usual.failure ? text_format("Recording works here only with --engine %s.", name)
                                : text_format("Recording works here, with the %s engine.", name);
}

static char *list_checks(const finding *findings, check_status status)
{
    char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        if (findings[i].status == status) {
            text_append(&names, "%s%s", names ? ", " : "", CHECKS[i].name);
        }
    }
    return names;
}

static void add_verdict(page *sheet, const checkup *state, const finding *findings, bool can_record)
{
    const char *name = working_engine(state);
    const char *verdict = page_take(sheet, word_verdict(state, can_record));
    const struct utsname *names = &state->node.names;
    sheet->title = page_text(sheet, "Doctor: %s, Linux %s, %s", names->nodename, names->release,
                             names->machine);
    page_add_labelled(sheet, "Verdict", verdict);
    page_add_labelled(sheet, "Failed", page_take(sheet, list_checks(findings, CHECK_FAILED)));
    page_add_labelled(sheet, "Limited", page_take(sheet, list_checks(findings, CHECK_LIMITED)));
    if (geteuid() == 0) {
        page_warn(sheet, "privileged",
                  "this is what root may do. Run it again as the user who will record");
    }
    datum_add(&sheet->data, "host", page_cell(sheet, names->nodename));
    datum_add(&sheet->data, "kernel", page_cell(sheet, names->release));
    datum_add(&sheet->data, "can_record",
              name || state->usual.has_started ? cell_flag(can_record) : UNKNOWN_CELL);
    datum_add(&sheet->data, "engine", page_cell(sheet, name));
    datum_add(&sheet->data, "verdict", cell_text(verdict));
}

/* Takes over the finding's texts. People see a remedy that several checks share only once. */
static void add_check(page *sheet, datum *rows, size_t index, finding found, text_list *told)
{
    const char *text = page_take(sheet, found.text);
    const char *remedy = page_take(sheet, found.remedy);
    datum *row = datum_add_object(rows, NULL);
    datum_add(row, "group", cell_text(CHECKS[index].group));
    datum_add(row, "name", cell_text(CHECKS[index].name));
    datum_add(row, "status", cell_text(STATUS_NAMES[found.status]));
    datum_add(row, "value", cell_text(page_take(sheet, found.value)));
    datum_add(row, "finding", cell_text(text));
    datum_add(row, "code", cell_text(found.code));
    datum_add(row, "remedy", cell_text(remedy));
    datum_add(row, "who", cell_text(remedy ? OWNER_NAMES[found.owner] : NULL));

    if (index == 0 || !text_equal(CHECKS[index - 1].group, CHECKS[index].group)) {
        page_add_gap(sheet);
        page_add_heading(sheet, CHECKS[index].group);
    }
    page_add_labelled(sheet, STATUS_NAMES[found.status],
                      page_text(sheet, "%s: %s", CHECKS[index].name, text));
    if (remedy) {
        page_add_labelled(sheet, OWNER_LABELS[found.owner],
                          text_list_contains(told, remedy) ? "As above" : remedy);
        text_list_add(told, remedy);
    }
}

page *checkup_run(const char *launcher, bool *can_record)
{
    checkup state = {.perf = try_engine("perf", barrier_probe_perf),
                     .ptrace = try_engine("ptrace", barrier_probe_ptrace),
                     .usual = trial_run((const char *const[]){NULL}, false),
                     .launcher = launcher};
    host_read(&state.node);
    *can_record = working_engine(&state);
    finding findings[COUNT_OF(CHECKS)];
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        findings[i] = CHECKS[i].run(&state);
        *can_record &= CHECKS[i].run != probe_ranks || findings[i].status != CHECK_FAILED;
    }
    page *sheet = page_new("doctor");
    add_verdict(sheet, &state, findings, *can_record);
    datum *rows = datum_add_list(&sheet->data, "checks");
    text_list told = {0};
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        add_check(sheet, rows, i, findings[i], &told);
    }
    sheet->csv_rows = rows;
    sheet->csv_paths = CSV_PATHS;
    text_list_free(&told);
    free_engine(&state.perf);
    free_engine(&state.ptrace);
    trial_free(&state.usual);
    host_free(&state.node);
    return sheet;
}
