#include "flow/induction/recipe.h"

enum { LARGEST_FACTOR = 1 << 24, MOST_TRIES = 4000 };

typedef struct {
    const function_values *values;
    const uint32_t *state;
    unsigned tries;
    recipe found;
} solver;

static bool is_small(int64_t number)
{
    return number > -LARGEST_FACTOR && number < LARGEST_FACTOR;
}

/* A slot is found through the stack or frame pointer. */
static bool locate(const solver *self, uint32_t place, recipe_term *term)
{
    *term = (recipe_term){.base = (register_id)place};
    if (place < VALUE_FIRST_SLOT) {
        return true;
    }
    const value_slot *slot = &self->values->slots.items[place - VALUE_FIRST_SLOT];
    static const register_id BASES[] = {REGISTER_STACK, REGISTER_FRAME};
    for (size_t i = 0; i < sizeof BASES; i++) {
        linear base = function_values_form(self->values, self->state[BASES[i]]);
        int64_t offset = (int64_t)(slot->offset - base.constant);
        if (base.count == 1 && linear_factor(&base, slot->base) == 1 && is_small(offset)) {
            *term = (recipe_term){0, (int32_t)offset, BASES[i], slot->size};
            /* A sample has no copy of the red zone. */
            return offset >= 0 || BASES[i] != REGISTER_STACK;
        }
    }
    return false;
}

static bool scale(recipe *plan, int64_t factor)
{
    bool fits = is_small(plan->divisor * factor);
    for (unsigned i = 0; i < plan->count; i++) {
        fits &= is_small(plan->terms[i].factor * factor);
        plan->terms[i].factor = (int32_t)(plan->terms[i].factor * factor);
    }
    plan->divisor = (int32_t)(plan->divisor * factor);
    return fits;
}

/* divisor * wanted = the terms of `plan` + `rest`. Each place that is taken clears the first atom
 * of the rest. */
static bool solve(solver *self, recipe plan, linear rest, unsigned room)
{
    if (rest.count == 0) {
        self->found = plan;
        self->found.constant = rest.constant;
        return true;
    }
    const function_values *values = self->values;
    for (uint32_t place = 0; room && place < VALUE_FIRST_SLOT + values->slots.count; place++) {
        const linear *form = &values->table.forms.items[self->state[place]];
        int64_t offered = (int64_t)linear_factor(form, rest.atoms[0]);
        int64_t needed = (int64_t)rest.factors[0];
        recipe_term term;
        if (!offered || !is_small(offered) || !is_small(needed) || !locate(self, place, &term) ||
            ++self->tries > MOST_TRIES) {
            continue;
        }
        int64_t factor = needed % offered ? offered : 1;
        term.factor = (int32_t)(needed % offered ? needed : needed / offered);
        linear left = linear_add(linear_add(linear_constant(0), (uint64_t)factor, rest),
                                 (uint64_t)(-(int64_t)term.factor), *form);
        recipe longer = plan;
        if (!left.is_lost && scale(&longer, factor)) {
            longer.terms[longer.count++] = term;
            if (solve(self, longer, left, room - 1)) {
                return true;
            }
        }
    }
    return false;
}

recipe recipe_find(const function_values *values, const uint32_t *state, linear wanted)
{
    solver self = {.values = values, .state = state};
    for (unsigned room = 0; !wanted.is_lost && room <= RECIPE_TERMS; room++) {
        if (solve(&self, (recipe){.divisor = 1}, wanted, room)) {
            break;
        }
    }
    return self.found;
}

/* A small negative `int` fills only half of its register. */
static uint64_t widen(uint64_t value, uint8_t size)
{
    bool is_narrow = size == 4 || value >> 24 == 0xff;
    return is_narrow ? (uint64_t)(int64_t)(int32_t)value : value;
}

bool recipe_follow(const recipe *plan, const recipe_source *source, int64_t *result)
{
    uint64_t sum = plan->constant;
    for (unsigned i = 0; i < plan->count; i++) {
        uint64_t value = 0;
        if (!source->read(source->context, &plan->terms[i], &value)) {
            return false;
        }
        sum += (uint64_t)(int64_t)plan->terms[i].factor * widen(value, plan->terms[i].size);
    }
    if (!plan->divisor || (int64_t)sum == INT64_MIN || (int64_t)sum % plan->divisor) {
        return false;
    }
    *result = (int64_t)sum / plan->divisor;
    return true;
}
