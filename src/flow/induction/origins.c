#include "flow/induction/origins.h"

#include "base/memory.h"

void origin_include(value_origin *whole, value_origin part)
{
    whole->varies |= part.varies;
    whole->is_data |= part.is_data;
    whole->cyclic |= part.cyclic;
    whole->external |= part.external;
}

value_origin origins_of(const value_origin *origins, linear form)
{
    value_origin whole = {0};
    for (unsigned i = 0; i < form.count; i++) {
        origin_include(&whole, origins[form.atoms[i]]);
    }
    return whole;
}

/* What the atom makes of an input. */
static value_origin pass_through(const function_values *values, uint32_t number, value_origin input)
{
    const value_atom *atom = &values->atoms.items[number];
    bool is_in_loop = values->flow->forest.innermost[atom->block] != NO_INDEX;
    uint64_t bit = UINT64_C(1) << number % 64;
    input.varies |= atom->kind == ATOM_CYCLE || (atom->is_returned && is_in_loop);
    input.is_data |=
        atom->is_from_vector || ((atom->is_loaded || atom->is_returned) && input.varies);
    input.cyclic |= atom->drops_bits && input.varies ? bit : 0;
    input.external |= atom->is_loaded || atom->is_returned || atom->drops_bits ? bit : 0;
    return input;
}

static bool feed(const function_values *values, value_origin *origins, value_feed link)
{
    value_origin before = origins[link.atom];
    value_origin *after = &origins[link.atom];
    value_origin input = origins_of(origins, function_values_form(values, link.value));
    origin_include(after, pass_through(values, link.atom, input));
    return after->varies != before.varies || after->is_data != before.is_data ||
           after->cyclic != before.cyclic || after->external != before.external;
}

value_origin *origins_find(const function_values *values, const dominators *tree)
{
    value_origin *origins = memory_new(values->atoms.count, sizeof *origins);
    for (uint32_t i = 0; i < values->atoms.count; i++) {
        origins[i] = pass_through(values, i, (value_origin){0});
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
