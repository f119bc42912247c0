/* Reports for people. */
#include <string.h>

#include "base/shell.h"
#include "base/unicode.h"
#include "render/text_table.h"
#include "report/facts.h"

enum {
    /* In a file or a pipe, tables keep their columns and the summary still fits a screen. */
    UNKNOWN_TABLE_WIDTH = 200,
    UNKNOWN_PROSE_WIDTH = 80,
    LEAST_WIDTH = 40,
    LABEL_WIDTH = 9,
    SUMMARY_WARNINGS = 1,
};

#define BOLD "\033[1m"
#define YELLOW "\033[33m"

static size_t width_of(const render_target *target, size_t fallback)
{
    return !target->width ? fallback : target->width < LEAST_WIDTH ? LEAST_WIDTH : target->width;
}

static void write_styled(const render_target *target, const char *style, const char *text)
{
    fprintf(target->file, "%s%s%s", target->has_colour ? style : "", text,
            target->has_colour ? "\033[0m" : "");
}

/* Wraps at spaces. A command after ": loopscope " stays on one line, so that it can be pasted. */
static void write_wrapped(const render_target *target, const char *text, size_t indent,
                          size_t width)
{
    char *printable = unicode_printable(text);
    const char *command = strstr(printable, ": loopscope ");
    size_t position = indent;
    for (const char *next = printable; *next;) {
        size_t length = command && next > command ? strlen(next) : strcspn(next, " ");
        char *word = text_copy_span(next, length);
        if (position > indent && position + 1 + unicode_width(word) > width) {
            fprintf(target->file, "\n%*s", (int)indent, "");
            position = indent;
        }
        fprintf(target->file, "%s%s", position > indent ? " " : "", word);
        position += (position > indent) + unicode_width(word);
        next += length + (next[length] == ' ');
        free(word);
    }
    fputc('\n', target->file);
    free(printable);
}

static void write_labelled(const render_target *target, const char *style, const char *label,
                           const char *text)
{
    write_styled(target, style, label);
    fprintf(target->file, "%*s", (int)(LABEL_WIDTH - strlen(label)), "");
    write_wrapped(target, text, LABEL_WIDTH, width_of(target, UNKNOWN_PROSE_WIDTH));
}

/* Frees `text`. */
static void write_heading(const render_target *target, char *text, size_t width)
{
    char *printable = unicode_printable(text);
    char *fitted = unicode_shorten(printable, width);
    write_styled(target, BOLD, fitted);
    fputc('\n', target->file);
    free(fitted);
    free(printable);
    free(text);
}

/* Frees `text`. */
static void write_note(const render_target *target, char *text)
{
    write_wrapped(target, text, 0, width_of(target, UNKNOWN_TABLE_WIDTH));
    free(text);
}

static void write_title(const render_target *target, const report *made, const char *title,
                        size_t width)
{
    char *command = shell_join(made->loaded->command.items, made->loaded->command.count);
    write_heading(target, text_format("%s: %s", title, command), width);
    free(command);
}

static void write_rows(const render_target *target, const text_layout *layout, const table *rows,
                       const char *noun, const char *hint)
{
    if (rows->row_count == 0) {
        write_note(target, text_format("No samples fell in %s.", noun));
        return;
    }
    text_layout_write(layout, rows, target);
    if (rows->omitted_rows) {
        char *note =
            text_format("... %zu more row%s", rows->omitted_rows, text_plural(rows->omitted_rows));
        if (rows->omitted_pct.kind == CELL_REAL) {
            text_append(&note, " with %.1f%% of the time", rows->omitted_pct.real);
        }
        text_append(&note, "; see %s", hint);
        write_note(target, note);
    }
}

static bool is_worth_showing(const report *made, const group *threads)
{
    return threads->samples > 0 || made->shown == &THREADS_VIEW || made->group_count == 1;
}

static void write_tables(const report *made, const render_target *target, size_t width)
{
    ARRAY(table) tables = {0};
    bool compares_threads = false;
    for (size_t i = 0; i < made->group_count; i++) {
        if (is_worth_showing(made, &made->groups[i])) {
            ARRAY_PUSH(&tables, report_text_table(made, &made->groups[i], target->top));
            compares_threads |= made->groups[i].working_count > 1;
        }
    }
    text_layout *layout = text_layout_new(tables.items, tables.count, width, compares_threads);
    for (size_t i = 0, shown = 0; shown < tables.count; i++) {
        if (is_worth_showing(made, &made->groups[i])) {
            fputc('\n', target->file);
            if (made->level != LEVEL_CLUSTER) {
                write_heading(target, facts_describe_group(&made->groups[i]), width);
            }
            write_rows(target, layout, &tables.items[shown],
                       made->shown == &MPI_VIEW                 ? "MPI"
                       : text_equal(made->shown->name, "loops") ? "loops"
                                                                : "this view",
                       "--top N");
            table_free(&tables.items[shown++]);
        }
    }
    size_t idle = made->group_count - tables.count;
    if (idle) {
        fputc('\n', target->file);
        write_note(
            target,
            text_format("%zu more %s%s had no samples.", idle, GROUP_LEVEL_NAMES[made->level],
                        made->level == LEVEL_PROCESS && idle > 1 ? "es" : text_plural(idle)));
    }
    if (text_layout_dropped(layout)) {
        write_note(target, text_format("A wider window adds: %s", text_layout_dropped(layout)));
    }
    text_layout_free(layout);
    ARRAY_FREE(&tables);
}

static void write_warnings(const render_target *target, const profile_warning *warnings,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_labelled(target, YELLOW, "Warning", warnings[i].message);
    }
}

static void write_groups(const report *made, const render_target *target)
{
    size_t width = width_of(target, UNKNOWN_TABLE_WIDTH);
    char *title = made->level == LEVEL_CLUSTER
                      ? text_copy(made->shown->title)
                      : text_format("%s by %s", made->shown->title, GROUP_LEVEL_NAMES[made->level]);
    write_title(target, made, title, width);
    free(title);
    write_note(target, facts_describe_group(made->whole));
    write_warnings(target, made->loaded->warnings.items, made->loaded->warnings.count);
    write_tables(made, target, width);
}

/* The summary has its own words for too few samples. */
static void write_leading_warnings(const report *made, const render_target *target)
{
    size_t count = 0;
    for (size_t i = 0; i < made->loaded->warnings.count; i++) {
        const profile_warning *warning = &made->loaded->warnings.items[i];
        if (!text_equal(warning->code, "few-samples") && count++ < SUMMARY_WARNINGS) {
            write_labelled(target, YELLOW, "Warning", warning->message);
        }
    }
    if (count > SUMMARY_WARNINGS) {
        char *rest = text_format("%zu more; every other view lists them", count - SUMMARY_WARNINGS);
        write_labelled(target, YELLOW, "Warning", rest);
        free(rest);
    }
}

static void write_summary(const report *made, const summary *verdict, const render_target *target)
{
    size_t width = width_of(target, UNKNOWN_PROSE_WIDTH);
    write_title(target, made, "Summary", width);
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const summary_finding *finding = &verdict->findings.items[i];
        write_labelled(target, BOLD, finding->label, finding->text);
    }
    write_leading_warnings(made, target);
    fputc('\n', target->file);
    text_layout *layout = text_layout_new(&verdict->hot_loops, 1, width, false);
    write_rows(target, layout, &verdict->hot_loops, "loops", "--view loops, and explain");
    text_layout_free(layout);
    for (size_t i = 0; i < verdict->actions.count; i++) {
        fputs(i ? "" : "\n", target->file);
        write_labelled(target, BOLD, i ? "" : "Next", verdict->actions.items[i].message);
    }
}

static void write_block(const page_block *block, const render_target *target)
{
    size_t width = width_of(target, UNKNOWN_TABLE_WIDTH);
    switch (block->kind) {
    case BLOCK_GAP:
        fputc('\n', target->file);
        break;
    case BLOCK_HEADING:
        write_heading(target, text_copy(block->text), width);
        break;
    case BLOCK_NOTE:
        write_wrapped(target, block->text, 0, width_of(target, UNKNOWN_PROSE_WIDTH));
        break;
    case BLOCK_LABELLED:
        write_labelled(target, BOLD, block->label, block->text);
        break;
    case BLOCK_TABLE: {
        text_layout *layout = text_layout_new(&block->rows, 1, width, true);
        text_layout_write(layout, &block->rows, target);
        text_layout_free(layout);
        break;
    }
    }
}

static void write_page(const page *sheet, const render_target *target)
{
    write_heading(target, text_copy(sheet->title), width_of(target, UNKNOWN_TABLE_WIDTH));
    if (sheet->run) {
        write_warnings(target, sheet->run->loaded->warnings.items,
                       sheet->run->loaded->warnings.count);
    }
    write_warnings(target, sheet->warnings.items, sheet->warnings.count);
    for (size_t i = 0; i < sheet->blocks.count; i++) {
        write_block(&sheet->blocks.items[i], target);
    }
}

const format TEXT_FORMAT = {"text",
                            .shows_warnings = true,
                            .is_for_people = true,
                            .groups = write_groups,
                            .summary = write_summary,
                            .page = write_page};
