#include "flow/induction/origins.h"

#include <string.h>

#include "base/memory.h"

void origin_include(value_origin *whole, value_origin part)
{
    whole->varying |= part.varying;
    whole->following |= part.following;
    whole->loading |= part.loading;
    whole->words |= part.words;
    whole->sources |= part.sources;
    whole->masks |= part.masks;
    whole->arguments |= part.arguments;
    whole->deep_arguments |= part.deep_arguments;
}

value_origin origins_of(const value_origin *origins, linear form)
{
    value_origin whole = {0};
    for (unsigned i = 0; i < form.count; i++) {
        origin_include(&whole, origins[form.atoms[i]]);
    }
    return whole;
}

uint8_t origin_depth(const loop_forest *forest, uint32_t inside, uint64_t loops)
{
    uint8_t depth = 0;
    for (uint32_t loop = inside; loop != NO_INDEX; loop = forest->loops[loop].parent) {
        if (depth < UINT8_MAX && (depth || loops & origin_bit(loop))) {
            depth++;
        }
    }
    return depth;
}

uint8_t origin_load_level(const loop_forest *forest, uint32_t inside, value_origin origin)
{
    uint8_t depth = origin_depth(forest, inside, origin.loading);
    return origin.words ? (uint8_t)(depth + (depth < UINT8_MAX)) : 0;
}

static value_origin own_origin(const function_values *values, uint32_t number)
{
    const value_atom *atom = &values->atoms.items[number];
    const loop_forest *forest = &values->flow->forest;
    uint32_t loop = forest->innermost[atom->block];
    bool is_data = atom->is_returned || atom->is_from_vector || atom->kind == ATOM_LEFT;
    loop = atom->kind == ATOM_LEFT && loop != NO_INDEX ? forest->loops[loop].parent : loop;
    value_origin origin = {.sources = is_data || atom->is_loaded ? origin_bit(number) : 0,
                           .masks = atom->drops_bits ? origin_bit(number) : 0};
    if (atom->kind == ATOM_ENTRY && atom->place < REGISTER_FRAME) {
        origin.arguments = origin_bit(atom->place);
    }
    origin.varying = atom->kind == ATOM_CYCLE && loop != NO_INDEX ? origin_bit(loop) : 0;
    origin.words = atom->is_loaded ? origin_bit(atom->word) : 0;
    uint64_t around = 0;
    for (; loop != NO_INDEX; loop = forest->loops[loop].parent) {
        around |= origin_bit(loop);
    }
    origin.loading = atom->is_loaded ? around : 0;
    origin.following = is_data ? around : 0;
    origin.varying |= origin.following;
    return origin;
}

static bool feed(const function_values *values, value_origin *origins, value_feed link)
{
    const value_atom *atom = &values->atoms.items[link.atom];
    value_origin before = origins[link.atom];
    value_origin input = origins_of(origins, function_values_form(values, link.value));
    input.following |= link.value == VALUE_JUNK && atom->kind == ATOM_CYCLE ? before.varying : 0;
    input.following |= atom->is_loaded ? input.varying : 0;
    input.deep_arguments |= atom->is_loaded || atom->drops_bits ? input.arguments : 0;
    origin_include(&origins[link.atom], input);
    return memcmp(&before, &origins[link.atom], sizeof before) != 0;
}

value_origin *origins_find(const function_values *values, const dominators *tree)
{
    value_origin *origins = memory_new(values->atoms.count, sizeof *origins);
    for (uint32_t i = 0; i < values->atoms.count; i++) {
        origins[i] = own_origin(values, i);
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < values->feeds.count; i++) {
            value_feed link = values->feeds.items[i];
            has_grown |= feed(values, origins, link);
            /* A join takes its value by the branch that parted the ways. */
            const value_atom *atom = &values->atoms.items[link.atom];
            uint32_t fork = atom->kind == ATOM_JOIN ? tree->immediate[atom->block] : NO_INDEX;
            if (fork != NO_INDEX && values->blocks[fork].test != NO_INDEX) {
                has_grown |=
                    feed(values, origins, (value_feed){link.atom, values->blocks[fork].test});
            }
        }
    }
    return origins;
}
