/* One file that needs nothing else. All results are JSON inside it, and its script makes the page
 * from them, so no user's text is ever read as markup. */
#include <string.h>

#include "base/shell.h"
#include "base/unicode.h"
#include "render/html/assets.h"
#include "render/html/table_packer.h"
#include "render/json_values.h"
#include "report/dossier/dossier.h"
#include "report/facts.h"

/* Enough for the longest time that a chart labels, and for all that a table has rounded. */
enum { CHART_DIGITS = 6, TABLE_DIGITS = 12 };

static json_t *text_value(const char *text)
{
    return json_of_text(text, unicode_printable);
}

/* Frees `text`. */
static json_t *take_text(char *text)
{
    json_t *value = text_value(text);
    free(text);
    return value;
}

static json_t *block_value(const page_block *block)
{
    static const char *const KINDS[] = {[BLOCK_GAP] = "gap",
                                        [BLOCK_HEADING] = "heading",
                                        [BLOCK_NOTE] = "note",
                                        [BLOCK_LABELLED] = "labelled",
                                        [BLOCK_TABLE] = "table"};
    return json_pack("{ss,so,so,so*}", "kind", KINDS[block->kind], "label",
                     text_value(block->label), "text", text_value(block->text), "table",
                     block->kind == BLOCK_TABLE ? table_packer_pack(&block->rows, 1, true) : NULL);
}

/* Without its data, which only some charts need, and which may be large. */
static json_t *blocks_value(const page *sheet)
{
    json_t *blocks = json_array();
    for (size_t i = 0; i < sheet->blocks.count; i++) {
        json_array_append_new(blocks, block_value(&sheet->blocks.items[i]));
    }
    return json_pack(
        "{ss,so,so,so}", "view", sheet->view, "title", text_value(sheet->title), "warnings",
        json_of_warnings(sheet->warnings.items, sheet->warnings.count, unicode_printable), "blocks",
        blocks);
}

static json_t *page_value(const page *sheet)
{
    if (!sheet) {
        return json_null();
    }
    json_t *value = blocks_value(sheet);
    json_object_set_new(value, "data", json_of_datum(&sheet->data, unicode_printable));
    return value;
}

static json_t *summary_value(const summary *verdict)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const summary_finding *finding = &verdict->findings.items[i];
        json_array_append_new(findings, json_pack("{ss,so}", "label", finding->label, "text",
                                                  text_value(finding->text)));
    }
    return json_pack("{so,so,so,so}", "findings", findings, "metrics",
                     json_of_row(&verdict->metrics, 0, unicode_printable), "actions",
                     json_of_actions(verdict, unicode_printable), "loops",
                     table_packer_pack(&verdict->hot_loops, 1, false));
}

static json_t *groups_value(const dossier *file)
{
    json_t *levels = json_object();
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        json_t *titles = json_array();
        for (size_t i = 0; i < file->groups[level].count; i++) {
            json_array_append_new(titles,
                                  take_text(facts_describe_group(file->groups[level].items[i])));
        }
        json_object_set_new(
            levels, GROUP_LEVEL_NAMES[level],
            json_pack("{so,sI}", "titles", titles, "idle", (json_int_t)file->idle_groups[level]));
    }
    return levels;
}

static json_t *view_value(const dossier *file, const dossier_view *shown)
{
    json_t *levels = json_object();
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        const table_list *tables = &shown->levels[level];
        bool compares_threads = false;
        for (size_t i = 0; i < tables->count; i++) {
            compares_threads |= file->groups[level].items[i]->working_count > 1;
        }
        if (tables->count) {
            json_object_set_new(levels, GROUP_LEVEL_NAMES[level],
                                table_packer_pack(tables->items, tables->count, compares_threads));
        }
    }
    return json_pack(
        "{so,so}", "levels", levels, "warnings",
        json_of_warnings(shown->warnings.items, shown->warnings.count, unicode_printable));
}

static json_t *run_value(const whole_result *result, const summary *verdict, const dossier *file)
{
    const report *made = result->run;
    const text_list *command = &made->loaded->command;
    json_t *views = json_object();
    for (size_t i = 0; i < file->views.count; i++) {
        json_object_set_new(views, file->views.items[i].name,
                            view_value(file, &file->views.items[i]));
    }
    json_t *loops = json_object();
    for (size_t i = 0; i < file->loops.count; i++) {
        json_object_set_new(loops, file->loops.items[i].id, page_value(file->loops.items[i].sheet));
    }
    const char *shown = made->shown ? made->shown->name : NULL;
    return json_pack("{so,so,so,so,so,so,so,so,so,ss?,ss}", "command",
                     take_text(shell_join(command->items, command->count)), "path",
                     take_text(shell_quote(made->loaded->directory)), "caption",
                     text_value(result->caption), "facts", json_of_run(made, unicode_printable),
                     "summary", summary_value(verdict), "groups", groups_value(file), "views",
                     views, "loops", loops, "machine", blocks_value(file->machine), "first_view",
                     result->opens_at_machine ? "machine" : shown, "first_level",
                     GROUP_LEVEL_NAMES[made->level]);
}

/* Takes over the value. Inside a script element, only "</" and "<!--" mean anything. */
static void write_json(FILE *file, json_t *value, unsigned digits)
{
    json_write(file, value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits), '<');
}

/* Writes the frame up to its next "{{...}}", and returns what follows that. */
static const char *write_frame(FILE *file, const char *frame)
{
    const char *slot = strstr(frame, "{{");
    fwrite(frame, 1, (size_t)(slot - frame), file);
    return strstr(slot, "}}") + 2;
}

/* Takes over both values. */
static void write_document(FILE *file, json_t *results, json_t *charts)
{
    json_object_set_new(results, "version", json_string(LOOPSCOPE_VERSION));
    const char *frame = write_frame(file, (const char *)HTML_FRAME);
    fputs((const char *)HTML_STYLE, file);
    frame = write_frame(file, frame);
    write_json(file, results, TABLE_DIGITS);
    frame = write_frame(file, frame);
    write_json(file, charts, CHART_DIGITS);
    frame = write_frame(file, frame);
    fputs((const char *)HTML_SCRIPT, file);
    fputs(frame, file);
}

static void write_experiment(const whole_result *result, const render_target *target)
{
    summary own = result->verdict ? (summary){0} : summary_make(result->run);
    const summary *verdict = result->verdict ? result->verdict : &own;
    dossier file = dossier_make(result->run, verdict);
    write_document(target->file,
                   json_pack("{so,so}", "lead", page_value(result->lead), "run",
                             run_value(result, verdict, &file)),
                   json_of_datum(&file.charts->data, unicode_printable));
    dossier_free(&file);
    summary_free(&own);
}

static void write_page(const page *sheet, const render_target *target)
{
    json_t *lead = page_value(sheet);
    if (sheet->run) {
        const profile *loaded = sheet->run->loaded;
        json_t *more =
            json_of_warnings(loaded->warnings.items, loaded->warnings.count, unicode_printable);
        json_array_extend(json_object_get(lead, "warnings"), more);
        json_decref(more);
    }
    write_document(target->file, json_pack("{so,sn}", "lead", lead, "run"), json_null());
}

const format HTML_FORMAT = {"html", .shows_warnings = true, .is_for_people = true,
                            .page = write_page, .experiment = write_experiment};
