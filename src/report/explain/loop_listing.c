/* A loop's source lines and its instructions, each with its samples. */
#include <inttypes.h>
#include <string.h>

#include "flow/source_text.h"
#include "report/explain/parts.h"

/* Of a longer loop, only the lines with instructions are listed. */
enum { MOST_LINES_IN_FULL = 60 };

typedef struct {
    source_position position;
    bool is_elsewhere; /* outside the loop's own lines, as inlined code is */
    bool has_code;
    double samples;
    const char *text;
    source_standing standing; /* of its file */
} listed_line;

typedef struct {
    elf_address address;
    const char *text;
    source_position position;
    double samples;
    bool is_on_path;
    bool follows_gap;
} listed_instruction;

typedef struct {
    ARRAY(listed_line) lines;
    ARRAY(listed_instruction) instructions;
} loop_listing;

static listed_line *line_at(loop_listing *listed, source_position position)
{
    for (size_t i = 0; i < listed->lines.count; i++) {
        const source_position *own = &listed->lines.items[i].position;
        if (own->line == position.line && text_equal(own->file, position.file)) {
            return &listed->lines.items[i];
        }
    }
    ARRAY_PUSH(&listed->lines, (listed_line){.position = position, .is_elsewhere = true});
    return ARRAY_LAST(&listed->lines);
}

static int compare_lines(const void *left, const void *right)
{
    const listed_line *a = left;
    const listed_line *b = right;
    int order = a->is_elsewhere != b->is_elsewhere
                    ? COMPARE(a->is_elsewhere, b->is_elsewhere)
                    : text_compare(a->position.file, b->position.file);
    return order ? order : COMPARE(a->position.line, b->position.line);
}

static char *text_of(const function_code *code, uint32_t index)
{
    operation_source source = function_code_source(code, index);
    const instruction *item = function_code_at(code, index);
    char *text = operation_text(&source);
    for (size_t i = source.size; !source.text && source.isa == ISA_AARCH64 && i-- > 0;) {
        text_append(&text, "%s%02x", text ? "" : ".inst 0x", source.code[i]);
    }
    const char *callee = instruction_is_call(item) ? function_code_callee(code, index) : NULL;
    if (callee) {
        text_append(&text, " <%s>", callee);
    } else if (source.isa == ISA_AARCH64 && item->target) {
        text_append(&text, " <0x%" PRIx64 ">", item->target);
    }
    return text;
}

static void list_instructions(page *sheet, const loop_body *body, loop_listing *listed)
{
    index_map on_path = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        index_map_put(&on_path, body->steps.items[i].index, 0, 0);
    }
    index_list own = {0};
    function_code_list_own(body->code, body->loop, &own);
    for (size_t i = 0; i < own.count; i++) {
        uint32_t index = own.items[i];
        listed_instruction item = {.address = function_code_at(body->code, index)->address,
                                   .text = page_take(sheet, text_of(body->code, index)),
                                   .position = function_code_place(body->code, index).position,
                                   .samples = body->code->times[index].samples,
                                   .is_on_path = index_map_get(&on_path, index, 0) != NO_INDEX,
                                   .follows_gap = i > 0 && own.items[i - 1] + 1 != index};
        ARRAY_PUSH(&listed->instructions, item);
        if (item.position.file) {
            listed_line *line = line_at(listed, item.position);
            line->samples += item.samples;
            line->has_code = true;
        }
    }
    ARRAY_FREE(&own);
    index_map_free(&on_path);
}

void loop_listing_warn(page *sheet, const chosen_loop *loop, const char *file, bool is_listed)
{
    const char *code = NULL;
    char *message = file ? source_finder_explain(loop->sources, file, loop->module, &code) : NULL;
    bool is_due = message && (is_listed || text_equal(code, "source-changed"));
    const profile *loaded = is_due && sheet->run ? sheet->run->loaded : NULL;
    for (size_t i = 0; loaded && i < loaded->warnings.count; i++) {
        is_due &= !text_equal(loaded->warnings.items[i].message, message);
    }
    if (is_due) {
        page_warn(sheet, code, page_text(sheet, "%s", message));
    }
    free(message);
}

static void read_lines(page *sheet, const chosen_loop *loop, loop_listing *listed)
{
    source_text source = {.finder = loop->sources};
    for (size_t i = 0; i < listed->lines.count; i++) {
        listed_line *line = &listed->lines.items[i];
        if (!text_equal(source.path, line->position.file)) {
            source_text_load(&source, line->position.file);
            loop_listing_warn(sheet, loop, line->position.file, true);
        }
        line->standing = source_finder_standing(loop->sources, line->position.file);
        if (line->standing >= SOURCE_UNVERIFIED && line->position.line &&
            line->position.line <= source.lines.count) {
            const char *whole = source.lines.items[line->position.line - 1];
            char *text = text_copy_span(whole, strcspn(whole, "\r"));
            for (char *tab = text; (tab = strchr(tab, '\t'));) {
                *tab = ' ';
            }
            line->text = page_take(sheet, text);
        }
    }
    source_text_free(&source);
}

static loop_listing list(page *sheet, const chosen_loop *loop)
{
    const function_loop *shape = loop->review->body->shape;
    loop_listing listed = {0};
    bool is_short = shape->line_last - shape->line_first < MOST_LINES_IN_FULL;
    for (uint32_t i = 0; shape->file && is_short && i <= shape->line_last - shape->line_first;
         i++) {
        ARRAY_PUSH(&listed.lines, (listed_line){.position = {shape->file, shape->line_first + i}});
    }
    list_instructions(sheet, loop->review->body, &listed);
    ARRAY_SORT(&listed.lines, compare_lines);
    read_lines(sheet, loop, &listed);
    return listed;
}

static void free_listing(loop_listing *listed)
{
    ARRAY_FREE(&listed->lines);
    ARRAY_FREE(&listed->instructions);
}

static cell samples_cell(const chosen_loop *loop, double samples)
{
    return loop->sums.samples ? cell_integer((int64_t)samples) : UNKNOWN_CELL;
}

/* The evidence that a line's text is the code that ran, by the standing of its file. */
static const struct {
    const char *name;
    const char *note;
} CHECKS[] = {
    [SOURCE_UNVERIFIED] = {"none", "This source is unverified: it may not be the code that ran."},
    [SOURCE_OLDER] = {"time", "Source checked by its time only: the build has no checksum of it."},
    [SOURCE_IDENTICAL] = {"md5", "Source checked against the compiler's MD5 checksum."},
};

/* Of the least certain line that is shown; or NULL. */
static const char *note_of_check(const loop_listing *listed)
{
    source_standing least = SOURCE_MISSING;
    for (size_t i = 0; i < listed->lines.count; i++) {
        const listed_line *line = &listed->lines.items[i];
        least = line->text && (!least || line->standing < least) ? line->standing : least;
    }
    return CHECKS[least].note;
}

static datum *add_entry(const chosen_loop *loop, datum *entries, source_position position,
                        double samples, const char *text)
{
    datum *entry = datum_add_object(entries, NULL);
    datum_add(entry, "file", cell_text(position.file));
    datum_add(entry, "line", position.line ? cell_integer(position.line) : UNKNOWN_CELL);
    datum_add(entry, "samples", samples_cell(loop, samples));
    datum_add(entry, "text", cell_text(text));
    return entry;
}

void loop_listing_add_data(page *sheet, const chosen_loop *loop, datum *object)
{
    loop_listing listed = list(sheet, loop);
    datum *lines = datum_add_list(object, "source");
    for (size_t i = 0; i < listed.lines.count; i++) {
        const listed_line *line = &listed.lines.items[i];
        datum *entry = add_entry(loop, lines, line->position, line->samples, line->text);
        datum_add(entry, "check", cell_text(line->text ? CHECKS[line->standing].name : NULL));
    }
    datum *instructions = datum_add_list(object, "assembly");
    for (size_t i = 0; i < listed.instructions.count; i++) {
        const listed_instruction *item = &listed.instructions.items[i];
        datum *entry = add_entry(loop, instructions, item->position, item->samples, item->text);
        datum_add(entry, "address", cell_text(page_text(sheet, "0x%" PRIx64, item->address)));
        datum_add(entry, "on_path", cell_flag(item->is_on_path));
    }
    free_listing(&listed);
}

static const column SAMPLES = {.title = "Samples", .style = STYLE_COUNT};
static const column LINE = {.title = "Line", .style = STYLE_NAME};
static const column SOURCE = {.title = "Source", .style = STYLE_CODE};
static const column ADDRESS = {.title = "Address", .style = STYLE_LABEL};
static const column INSTRUCTION = {.title = "Instruction", .style = STYLE_CODE};
static const column SOURCE_BESIDE = {.title = "Source", .style = STYLE_CODE, .expendability = 1};
static const column *const LINE_COLUMNS[] = {&SAMPLES, &LINE, &SOURCE, NULL};
static const column *const INSTRUCTION_COLUMNS[] = {&SAMPLES, &ADDRESS,       &INSTRUCTION,
                                                    &LINE,    &SOURCE_BESIDE, NULL};

static cell line_cell(page *sheet, const chosen_loop *loop, source_position position)
{
    if (!position.file) {
        return UNKNOWN_CELL;
    }
    bool is_own_file = text_equal(position.file, loop->review->body->shape->file);
    return cell_text(page_text(sheet, "%s%s%" PRIu32,
                               is_own_file ? "" : text_base_name(position.file),
                               is_own_file ? "" : ":", position.line));
}

static cell shown_samples(double samples)
{
    return samples > 0 ? cell_integer((int64_t)samples) : UNKNOWN_CELL;
}

static const char *unindented(const char *text, size_t most)
{
    size_t indentation = text ? strspn(text, " ") : 0;
    return text ? text + (indentation < most ? indentation : most) : NULL;
}

static table tabulate_lines(page *sheet, const chosen_loop *loop, const loop_listing *listed)
{
    table rows = table_new(LINE_COLUMNS);
    const char *first = listed->lines.items[0].text;
    size_t margin = first ? strspn(first, " ") : 0;
    for (size_t i = 0; i < listed->lines.count; i++) {
        const listed_line *line = &listed->lines.items[i];
        if (line->text || line->has_code) {
            table_add_row(
                &rows,
                (cell[]){
                    shown_samples(line->samples), line_cell(sheet, loop, line->position),
                    cell_text(unindented(line->text, line->is_elsewhere ? SIZE_MAX : margin))});
        }
    }
    return rows;
}

/* Brackets mark the instructions that are off the path. */
static table tabulate_instructions(page *sheet, const chosen_loop *loop, loop_listing *listed)
{
    table rows = table_new(INSTRUCTION_COLUMNS);
    const listed_line *previous = NULL;
    for (size_t i = 0; i < listed->instructions.count; i++) {
        const listed_instruction *item = &listed->instructions.items[i];
        const listed_line *line = item->position.file ? line_at(listed, item->position) : NULL;
        bool is_new = line && (line != previous || item->follows_gap);
        if (item->follows_gap) {
            table_add_row(&rows, (cell[]){UNKNOWN_CELL, cell_text("..."), UNKNOWN_CELL,
                                          UNKNOWN_CELL, UNKNOWN_CELL});
        }
        table_add_row(
            &rows,
            (cell[]){shown_samples(item->samples),
                     cell_text(page_text(sheet, item->is_on_path ? "%" PRIx64 : "(%" PRIx64 ")",
                                         item->address)),
                     cell_text(item->text),
                     is_new ? line_cell(sheet, loop, item->position) : UNKNOWN_CELL,
                     cell_text(is_new ? unindented(line->text, SIZE_MAX) : NULL)});
        previous = line;
    }
    return rows;
}

void loop_listing_add_tables(page *sheet, const chosen_loop *loop)
{
    loop_listing listed = list(sheet, loop);
    if (listed.lines.count) {
        page_add_gap(sheet);
        page_add_table(sheet, tabulate_lines(sheet, loop, &listed));
    }
    if (note_of_check(&listed)) {
        page_add_note(sheet, note_of_check(&listed));
    }
    page_add_gap(sheet);
    page_add_table(sheet, tabulate_instructions(sheet, loop, &listed));
    if (listed.instructions.count > loop->review->body->steps.count) {
        page_add_note(sheet, "An address in brackets is off the path that the facts describe.");
    }
    free_listing(&listed);
}
