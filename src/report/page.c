#include "report/page.h"

#include <string.h>

#include "base/memory.h"

static datum *add_member(datum *parent, datum member)
{
    datum *copy = memory_copy(&member, 1, sizeof member);
    ARRAY_PUSH(&parent->members, copy);
    return copy;
}

datum *datum_add_object(datum *parent, const char *key)
{
    return add_member(parent, (datum){.kind = DATUM_OBJECT, .key = key});
}

datum *datum_add_list(datum *parent, const char *key)
{
    return add_member(parent, (datum){.kind = DATUM_LIST, .key = key});
}

void datum_add(datum *parent, const char *key, cell value)
{
    add_member(parent, (datum){.kind = DATUM_CELL, .key = key, .value = value});
}

cell datum_find(const datum *object, const char *path)
{
    size_t length = strcspn(path, ".");
    for (size_t i = 0; i < object->members.count; i++) {
        const datum *member = object->members.items[i];
        if (member->key && strncmp(member->key, path, length) == 0 && !member->key[length]) {
            return path[length] ? datum_find(member, path + length + 1) : member->value;
        }
    }
    return UNKNOWN_CELL;
}

static void free_members(datum *parent)
{
    for (size_t i = 0; i < parent->members.count; i++) {
        free_members(parent->members.items[i]);
        free(parent->members.items[i]);
    }
    ARRAY_FREE(&parent->members);
}

page *page_new(const char *view_name)
{
    return memory_copy(&(page){.view = view_name, .data.kind = DATUM_OBJECT}, 1, sizeof(page));
}

void page_free(page *sheet)
{
    if (!sheet) {
        return;
    }
    for (size_t i = 0; i < sheet->blocks.count; i++) {
        table_free(&sheet->blocks.items[i].rows);
    }
    ARRAY_FREE(&sheet->blocks);
    ARRAY_FREE(&sheet->warnings);
    free_members(&sheet->data);
    text_pool_free(&sheet->texts);
    free(sheet);
}

/* To three digits, which also hides the few pages by which alike nodes differ. */
const char *page_size(page *sheet, uint64_t bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++) {
        size /= 1024;
    }
    return page_text(sheet, size < 100 ? "%.3g %s" : "%.0f %s", size, UNITS[unit]);
}

const char *page_take(page *sheet, char *text)
{
    return text_pool_take(&sheet->texts, text);
}

const char *page_text(page *sheet, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = text_vformat(pattern, arguments);
    va_end(arguments);
    return page_take(sheet, text);
}

cell page_cell(page *sheet, const char *text)
{
    return cell_text(text_pool_add(&sheet->texts, text));
}

void page_warn(page *sheet, const char *code, const char *message)
{
    message = text_pool_add(&sheet->texts, message);
    for (size_t i = 0; i < sheet->warnings.count; i++) {
        if (sheet->warnings.items[i].message == message) {
            return;
        }
    }
    ARRAY_PUSH(&sheet->warnings, (profile_warning){code, message});
}

void page_add_gap(page *sheet)
{
    ARRAY_PUSH(&sheet->blocks, (page_block){.kind = BLOCK_GAP});
}

void page_add_heading(page *sheet, const char *text)
{
    ARRAY_PUSH(&sheet->blocks, (page_block){.kind = BLOCK_HEADING, .text = text});
}

void page_add_note(page *sheet, const char *text)
{
    ARRAY_PUSH(&sheet->blocks, (page_block){.kind = BLOCK_NOTE, .text = text});
}

void page_add_labelled(page *sheet, const char *label, const char *text)
{
    if (text) {
        ARRAY_PUSH(&sheet->blocks,
                   (page_block){.kind = BLOCK_LABELLED, .label = label, .text = text});
    }
}

void page_add_table(page *sheet, table rows)
{
    ARRAY_PUSH(&sheet->blocks, (page_block){.kind = BLOCK_TABLE, .rows = rows});
}
