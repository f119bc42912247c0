#include "unwind/function_uses.h"

#include <string.h>

#include "binary/code_walk.h"

/* Samples pile up while we search. */
enum { SEARCHED_LIMIT = 24 << 20 };

typedef struct {
    const elf_file *file;
    elf_range code; /* from the first byte of it to the last */
    index_map *uses;
} use_search;

static void add_use(use_search *search, elf_address target, bool is_call)
{
    if (target < search->code.start || target >= search->code.end) {
        return;
    }
    uint32_t uses = index_map_get(search->uses, target, 0);
    if (uses != NO_INDEX) {
        index_map_put(search->uses, target, 0, uses | (is_call ? USES_SEVERAL_CALLS : USES_OTHER));
    } else if (is_call) {
        index_map_put(search->uses, target, 0, USES_ONE_CALL);
    }
}

/* An x86-64 instruction that ends in a distance, and is known by one byte. Looking for that byte is
 * some fifty times as fast as decoding. */
typedef struct {
    uint8_t opcode;
    uint8_t next_mask; /* if another byte comes before the distance: the bits that must match */
    uint8_t next;
    uint8_t distance_size;
} relative_form;

static const relative_form CALL = {0xe8, 0, 0, 4};
static const relative_form OTHER_FORMS[] = {
    {0xe9, 0, 0, 4},       /* jmp */
    {0xeb, 0, 0, 1},       /* jmp, short */
    {0x8d, 0xc7, 0x05, 4}, /* lea ADDRESS(%rip) */
};

static void search_form(use_search *search, elf_range range, const relative_form *form)
{
    byte_reader code = elf_file_bytes_in(search->file, range);
    size_t skipped = form->next_mask ? 2 : 1;
    size_t length = skipped + form->distance_size;
    for (size_t at = 0; at + length <= code.left; at++) {
        const uint8_t *found = memchr(code.next + at, form->opcode, code.left - length + 1 - at);
        if (!found) {
            return;
        }
        at = (size_t)(found - code.next);
        if ((found[1] & form->next_mask) == form->next) {
            byte_reader operand = bytes_reader(found + skipped, form->distance_size);
            uint64_t distance = (uint64_t)bytes_read_fixed_signed(&operand, form->distance_size);
            add_use(search, range.start + at + length + distance, form == &CALL);
        }
    }
}

static void search_aarch64(use_search *search, elf_range range, bool wants_calls)
{
    code_walk walk = code_walk_start(search->file, range);
    for (instruction next; code_walk_next(&walk, &next);) {
        if ((next.control == CONTROL_CALL) == wants_calls) {
            add_use(search, next.target ? next.target : next.reference, wants_calls);
        }
    }
}

static void search_code(use_search *search, elf_range range, bool wants_calls)
{
    if (code_isa(search->file) == ISA_AARCH64) {
        search_aarch64(search, range, wants_calls);
    } else if (wants_calls) {
        search_form(search, range, &CALL);
    } else {
        for (size_t i = 0; i < sizeof OTHER_FORMS / sizeof *OTHER_FORMS; i++) {
            search_form(search, range, &OTHER_FORMS[i]);
        }
    }
}

/* Finds pointers, relocations and exported symbols alike. At a fixed address, x86-64 instructions
 * hold addresses too, in 32 bits and at any alignment. */
static void search_words(use_search *search, const elf_segment *segment)
{
    byte_reader bytes = elf_file_bytes_at(search->file, segment->address);
    size_t first = -segment->address % sizeof(uint64_t);
    for (size_t at = first; at + sizeof(uint64_t) <= bytes.left; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes.next + at, sizeof word);
        add_use(search, word, false);
    }
    bool has_immediates = search->file->type == ET_EXEC && code_isa(search->file) == ISA_X86_64 &&
                          segment->flags & PF_X;
    for (size_t at = 0; has_immediates && at + sizeof(uint32_t) <= bytes.left; at++) {
        uint32_t word = 0;
        memcpy(&word, bytes.next + at, sizeof word);
        add_use(search, word, false);
    }
}

void function_uses_search(const elf_file *file, index_map *uses)
{
    uint64_t size = 0;
    for (size_t i = 0; i < file->segments.count; i++) {
        size += file->segments.items[i].type == PT_LOAD ? file->segments.items[i].size : 0;
    }
    if (size > SEARCHED_LIMIT || file->code.count == 0) {
        return;
    }
    use_search search = {file, {file->code.items[0].start, ARRAY_LAST(&file->code)->end}, uses};
    /* Calls come first, since only their targets are of interest. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < file->code.count; i++) {
            search_code(&search, file->code.items[i], pass == 0);
        }
    }
    for (size_t i = 0; i < file->segments.count; i++) {
        if (file->segments.items[i].type == PT_LOAD) {
            search_words(&search, &file->segments.items[i]);
        }
    }
}
