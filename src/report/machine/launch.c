/* The command, its launcher, and the variables that its recorders were started with. */
#include <string.h>

#include "base/shell.h"
#include "report/machine/sections.h"

enum { VARIABLES_SHOWN = 24 };

typedef struct {
    const char *text;
    size_t recorders;
} setting;

typedef struct {
    ARRAY(setting) settings;
    index_map known;
    size_t recorders;
} setting_tally;

static void count_settings(setting_tally *tally, const profile_recorder *recorder)
{
    tally->recorders++;
    for (size_t i = 0; i < recorder->variables.count; i++) {
        const char *text = recorder->variables.items[i];
        uint32_t fresh = (uint32_t)tally->settings.count;
        uint32_t index = index_map_intern(&tally->known, (uintptr_t)text, 0, fresh);
        if (index == fresh) {
            ARRAY_PUSH(&tally->settings, (setting){text, 0});
        }
        tally->settings.items[index].recorders++;
    }
}

static int compare_settings(const void *left, const void *right)
{
    const setting *a = left;
    const setting *b = right;
    return a->recorders != b->recorders ? COMPARE(b->recorders, a->recorders)
                                        : strverscmp(a->text, b->text);
}

static setting_tally tally_settings(const group *threads)
{
    setting_tally tally = {0};
    index_map seen = {0};
    for (uint32_t i = 0; i < threads->member_count; i++) {
        const profile_recorder *recorder = threads->members[i].recorder;
        if (index_map_intern(&seen, (uintptr_t)recorder, 0, i) == i) {
            count_settings(&tally, recorder);
        }
    }
    index_map_free(&seen);
    index_map_free(&tally.known);
    ARRAY_SORT(&tally.settings, compare_settings);
    return tally;
}

static const column VARIABLE = {"name", "Variable", .style = STYLE_NAME};
static const column VALUE = {"value", "Value", .style = STYLE_NAME};
static const column RANKS = {"ranks", "Only in ranks", .style = STYLE_COUNT};
static const column *const COLUMNS[] = {&VARIABLE, &VALUE, &RANKS, NULL};

static void add_variables(page *sheet, const group *threads)
{
    setting_tally tally = tally_settings(threads);
    datum *list = datum_add_list(&sheet->data, "variables");
    table rows = table_new(COLUMNS);
    for (size_t i = 0; i < tally.settings.count; i++) {
        const setting *next = &tally.settings.items[i];
        size_t length = strcspn(next->text, "=");
        cell name = cell_text(page_take(sheet, text_copy_span(next->text, length)));
        cell value = cell_text(next->text + length + (next->text[length] == '='));
        datum *entry = datum_add_object(list, NULL);
        datum_add(entry, "name", name);
        datum_add(entry, "value", value);
        datum_add(entry, "recorders", cell_unless_zero(next->recorders));
        if (i < VARIABLES_SHOWN) {
            size_t some = next->recorders < tally.recorders ? next->recorders : 0;
            table_add_row(&rows, (cell[]){name, value, cell_unless_zero(some)});
        }
    }
    if (rows.row_count) {
        page_add_table(sheet, rows);
    } else {
        page_add_labelled(sheet, "Settings", "none for threads or binding, such as OMP_PROC_BIND");
    }
    if (tally.settings.count > VARIABLES_SHOWN) {
        page_add_note(sheet, page_text(sheet, "%zu more are in --format json.",
                                       tally.settings.count - VARIABLES_SHOWN));
    }
    ARRAY_FREE(&tally.settings);
}

static const char *find_launcher(const group *threads)
{
    for (size_t i = 0; i < threads->member_count; i++) {
        const profile_process *process = threads->members[i].process;
        if (process->rank != UNKNOWN && *process->place.launcher) {
            return process->place.launcher;
        }
    }
    return NULL;
}

void machine_add_launch(page *sheet, const report *made)
{
    const text_list *command = &made->loaded->command;
    const char *launcher = find_launcher(made->whole);
    datum_add(&sheet->data, "launcher", cell_text(launcher));
    page_add_gap(sheet);
    page_add_heading(sheet, "Launch");
    page_add_labelled(sheet, "Command",
                      page_take(sheet, shell_join(command->items, command->count)));
    page_add_labelled(sheet, "Launcher", launcher ? launcher : "none");
    add_variables(sheet, made->whole);
}
