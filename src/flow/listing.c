#include "flow/listing.h"

#include <string.h>

#include "base/index_map.h"
#include "base/memory.h"
#include "binary/range_map.h"

enum { MAX_SLOT_DISTANCE = 16 }; /* instructions between the steps of a call through a slot */

/* The part of a range that the file holds. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint8_t *taken; /* by byte: whether an instruction covers it */
} stretch;

typedef struct {
    const binary_function *function;
    isa_kind isa;
    stretch *stretches;
    ARRAY(instruction) found;
    ARRAY(elf_address) pending;
} decoder;

static uint32_t range_holding(const binary_function *function, elf_address address)
{
    size_t low = 0;
    size_t high = function->range_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address < function->ranges[middle].start) {
            high = middle;
        } else if (address >= function->ranges[middle].end) {
            low = middle + 1;
        } else {
            return (uint32_t)middle;
        }
    }
    return NO_INDEX;
}

static void decode_run(decoder *state, elf_address start)
{
    uint32_t range = range_holding(state->function, start);
    if (range == NO_INDEX) {
        return;
    }
    const stretch *part = &state->stretches[range];
    elf_address base = state->function->ranges[range].start;
    size_t at = start - base;
    instruction decoded;
    while (at < part->size && !part->taken[at] &&
           instruction_decode(state->isa, part->bytes + at, part->size - at, base + at, &decoded) &&
           !memchr(part->taken + at, 1, decoded.length)) {
        memset(part->taken + at, 1, decoded.length);
        ARRAY_PUSH(&state->found, decoded);
        if (decoded.control == CONTROL_JUMP || decoded.control == CONTROL_BRANCH) {
            ARRAY_PUSH(&state->pending, decoded.target);
        }
        if (!instruction_runs_on(&decoded)) {
            return;
        }
        at += decoded.length;
    }
}

static void decode_from(decoder *state, elf_address start)
{
    decode_run(state, start);
    while (state->pending.count > 0) {
        decode_run(state, state->pending.items[--state->pending.count]);
    }
}

static void decode_all(decoder *state, const binary *module)
{
    const binary_function *function = state->function;
    state->stretches = memory_new(function->range_count, sizeof(stretch));
    for (size_t i = 0; i < function->range_count; i++) {
        stretch *part = &state->stretches[i];
        size_t wanted = function->ranges[i].end - function->ranges[i].start;
        size_t held = 0;
        part->bytes = binary_bytes_at(module, function->ranges[i].start, &held);
        part->size = !part->bytes ? 0 : held < wanted ? held : wanted;
        part->taken = memory_new(part->size, 1);
    }
    decode_from(state, function->entry);
    for (size_t i = 0; i < function->range_count; i++) {
        for (size_t at = 0; at < state->stretches[i].size;
             at += instruction_alignment(state->isa)) {
            if (!state->stretches[i].taken[at]) {
                decode_from(state, function->ranges[i].start + at);
            }
        }
    }
    ADDRESSES_SORT(&state->found);
    for (size_t i = 0; i < function->range_count; i++) {
        free(state->stretches[i].taken);
    }
    free(state->stretches);
    ARRAY_FREE(&state->pending);
}

listing listing_decode(binary *module, const binary_function *function)
{
    size_t size = 0;
    for (size_t i = 0; i < function->range_count; i++) {
        size += function->ranges[i].end - function->ranges[i].start;
    }
    decoder state = {.function = function, .isa = binary_isa(module)};
    if (state.isa != ISA_OTHER && size <= LISTING_MAX_BYTES) {
        decode_all(&state, module);
    }
    for (size_t i = 0; i < state.found.count; i++) {
        size -= state.found.items[i].length;
    }
    return (listing){module, function, state.found.items, (uint32_t)state.found.count, size};
}

void listing_free(listing *code)
{
    free(code->items);
    *code = (listing){0};
}

/* The first instruction that ends after `address`, or `count`. */
static uint32_t first_reaching(const listing *code, elf_address address)
{
    uint32_t low = 0;
    uint32_t high = code->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (instruction_end(&code->items[middle]) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t listing_at(const listing *code, elf_address address)
{
    uint32_t index = first_reaching(code, address);
    return index < code->count && code->items[index].address == address ? index : NO_INDEX;
}

uint32_t listing_landing(const listing *code, elf_address address)
{
    uint32_t range = range_holding(code->function, address);
    uint32_t index = first_reaching(code, address);
    if (range == NO_INDEX || index == code->count ||
        code->items[index].address >= code->function->ranges[range].end) {
        return NO_INDEX;
    }
    return index;
}

uint32_t listing_next(const listing *code, uint32_t index)
{
    elf_address end = instruction_end(&code->items[index]);
    if (index + 1 < code->count && code->items[index + 1].address == end) {
        return index + 1;
    }
    return listing_landing(code, end);
}

/* Overlapping segments in a damaged file can give fewer bytes now than when it was decoded. */
static const uint8_t *bytes_of(const listing *code, uint32_t index, size_t *size)
{
    const uint8_t *bytes = binary_bytes_at(code->module, code->items[index].address, size);
    *size = bytes ? *size : 0;
    return bytes;
}

effect listing_effect(const listing *code, uint32_t index)
{
    size_t size = 0;
    const uint8_t *bytes = bytes_of(code, index, &size);
    return effect_decode(binary_isa(code->module), bytes, size, code->items[index].address);
}

arithmetic listing_arithmetic(const listing *code, uint32_t index)
{
    size_t size = 0;
    const uint8_t *bytes = bytes_of(code, index, &size);
    return arithmetic_decode(binary_isa(code->module), bytes, size);
}

uint32_t listing_branch_target(const listing *code, uint32_t index)
{
    const instruction *item = &code->items[index];
    bool branches = item->control == CONTROL_JUMP || item->control == CONTROL_BRANCH;
    return branches ? listing_landing(code, item->target) : NO_INDEX;
}

/* The assignment that last set `id` in the straight code before `*index`, which moves there. */
static bool find_assignment(const listing *code, register_id id, uint32_t *index, operand *source)
{
    for (unsigned distance = 0; distance<MAX_SLOT_DISTANCE && * index> 0; distance++) {
        if (!instruction_runs_on(&code->items[--*index])) {
            return false;
        }
        effect work = listing_effect(code, *index);
        if (work.written & register_bit(id)) {
            *source = work.source;
            return work.kind == EFFECT_ASSIGN && work.source.form.index == REGISTER_NONE;
        }
    }
    return false;
}

elf_address listing_fixed_slot(const listing *code, uint32_t index)
{
    operand place = listing_effect(code, index).source;
    if (operand_is_register(&place) && !find_assignment(code, place.form.base, &index, &place)) {
        return 0;
    }
    operand page = operand_constant(0);
    if (place.form.base != REGISTER_NONE &&
        !find_assignment(code, place.form.base, &index, &page)) {
        return 0;
    }
    elf_address slot = page.form.offset + place.form.offset;
    bool is_fixed =
        place.is_memory && place.form.index == REGISTER_NONE && operand_is_constant(&page);
    return is_fixed ? slot : 0;
}
