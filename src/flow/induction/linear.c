#include "flow/induction/linear.h"

linear linear_add(linear sum, uint64_t factor, linear addend)
{
    linear result = {.constant = sum.constant + factor * addend.constant,
                     .is_lost = sum.is_lost || addend.is_lost};
    for (unsigned i = 0, j = 0; i < sum.count || j < addend.count;) {
        uint32_t left = i < sum.count ? sum.atoms[i] : NO_INDEX;
        uint32_t right = j < addend.count ? addend.atoms[j] : NO_INDEX;
        uint64_t joined = left <= right ? sum.factors[i++] : 0;
        joined += right <= left ? factor * addend.factors[j++] : 0;
        if (joined && result.count == LINEAR_TERMS) {
            result.is_lost = true;
        } else if (joined) {
            result.atoms[result.count] = left < right ? left : right;
            result.factors[result.count++] = joined;
        }
    }
    return result;
}

uint64_t linear_factor(const linear *form, uint32_t atom)
{
    for (unsigned i = 0; i < form->count; i++) {
        if (form->atoms[i] == atom) {
            return form->factors[i];
        }
    }
    return 0;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint32_t linear_table_intern(linear_table *table, linear form)
{
    uint64_t hash = form.is_lost ? LINEAR_TERMS + 1 : form.count;
    for (unsigned i = 0; i < form.count; i++) {
        hash = mix(mix(mix(hash, 1), form.atoms[i]), form.factors[i]);
    }
    uint32_t fresh = (uint32_t)table->forms.count;
    uint32_t number = index_map_intern(&table->by_hash, hash, form.constant, fresh);
    if (number == fresh) {
        ARRAY_PUSH(&table->forms, form);
    }
    return number;
}

void linear_table_free(linear_table *table)
{
    ARRAY_FREE(&table->forms);
    index_map_free(&table->by_hash);
}
