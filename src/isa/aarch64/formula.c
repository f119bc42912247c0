/* The results that are exact functions of integers. */
#include <stdlib.h>

#include "isa/aarch64/operation_parts.h"

/* Compilers add a small number to an aligned counter with `orr`. */
enum { LARGEST_ADDED_BY_OR = 255 };

static formula no_formula(void)
{
    return formula_copy(REGISTER_NONE, REGISTER_NONE);
}

static formula sum(register_id destination, register_id base, uint64_t offset)
{
    return (formula){destination, base, REGISTER_NONE, REGISTER_NONE, 0, offset};
}

static formula scaled(register_id destination, register_id base, register_id index, uint64_t scale)
{
    return (formula){destination, base, index, REGISTER_NONE, scale, 0};
}

static uint64_t power_of_two(uint64_t exponent)
{
    return exponent < 64 ? 1ULL << exponent : 0;
}

uint64_t aarch64_modifier_scale(const argument *modifier)
{
    return spelling_is(modifier->word, "lsr asr ror") ? 0 : power_of_two(modifier->value);
}

/* base + sign * term, where a modifier may follow the term. */
static formula addition(register_id destination, register_id base, const argument *term,
                        bool subtracts)
{
    uint64_t scale = aarch64_modifier_scale(term + 1);
    if (scale == 0 || spelling_is(term[1].word, "uxtb uxth sxtb sxth")) {
        return no_formula();
    }
    scale = subtracts ? -scale : scale;
    return term->kind == ARGUMENT_NUMBER ? sum(destination, base, term->value * scale)
                                         : scaled(destination, base, term->id, scale);
}

/* How many of `lanes` a pattern such as `vl4` or `pow2` takes. */
static uint64_t pattern_lanes(const argument *pattern, uint64_t lanes)
{
    if (spelling_is(pattern->word, "vl*")) {
        uint64_t wanted = strtoull(pattern->word.start + 2, NULL, 10);
        return wanted <= lanes ? wanted : 0;
    }
    if (spelling_is(pattern->word, "mul3 mul4")) {
        return lanes - lanes % (spelling_is(pattern->word, "mul3") ? 3 : 4);
    }
    if (spelling_is(pattern->word, "pow2")) {
        return power_of_two(63 - (uint64_t)__builtin_clzll(lanes));
    }
    return pattern->kind == ARGUMENT_NUMBER ? 0 : lanes;
}

/* cntd, incw, decb... */
static formula element_count(const statement *line)
{
    const argument *items = line->arguments;
    uint8_t element_bytes = size_of_letter(statement_last_letter(line));
    if (element_bytes == 0) {
        return no_formula();
    }
    uint64_t count = pattern_lanes(&items[1], (uint64_t)line->sve_bytes / element_bytes);
    count *= items[2].has_value ? items[2].value : 1;
    return sum(items[0].id, statement_is(line, "cnt*") ? REGISTER_NONE : items[0].id,
               statement_is(line, "dec*") ? -count : count);
}

static formula product(const statement *line)
{
    const argument *items = line->arguments;
    bool subtracts = statement_is(line, "msub *msubl mneg *mnegl");
    formula result = scaled(items[0].id, items[3].id, items[1].id, subtracts ? UINT64_MAX : 1);
    result.factor = items[2].id;
    /* As a factor, REGISTER_NONE would count as 1. */
    return result.factor == REGISTER_NONE ? sum(items[0].id, items[3].id, 0) : result;
}

/* Shifts and masks that only scale or extend. */
static formula bit_work(const statement *line)
{
    const argument *items = line->arguments;
    register_id destination = items[0].id;
    if (items[2].kind != ARGUMENT_NUMBER) {
        return no_formula();
    }
    if (statement_is(line, "lsl") || (statement_is(line, "sbfiz ubfiz") && items[3].value > 16)) {
        return scaled(destination, REGISTER_NONE, items[1].id, power_of_two(items[2].value));
    }
    if (statement_is(line, "orr") &&
        (items[2].value <= LARGEST_ADDED_BY_OR || items[1].id == REGISTER_NONE)) {
        return sum(destination, items[1].id, items[2].value);
    }
    bool extends = (statement_is(line, "and") && items[2].value == UINT32_MAX) ||
                   (statement_is(line, "sbfx ubfx") && items[2].value == 0 && items[3].value >= 32);
    return extends ? formula_copy(destination, items[1].id) : no_formula();
}

static formula general_formula(const statement *line, elf_address reference)
{
    const argument *items = line->arguments;
    register_id destination = items[0].id;
    if (statement_is(line, "add adds sub subs")) {
        return addition(destination, items[1].id, &items[2], statement_is(line, "sub*"));
    }
    if (statement_is(line, "movz neg negs movn mvn")) {
        formula result =
            addition(destination, REGISTER_NONE, &items[1], !statement_is(line, "movz"));
        result.offset -= statement_is(line, "movn mvn");
        return result;
    }
    if (statement_is(line, "mul madd msub mneg *mull *maddl *msubl *mnegl")) {
        return product(line);
    }
    if (statement_is(line, "sxtw uxtw")) {
        return formula_copy(destination, items[1].id);
    }
    if (statement_is(line, "adr adrp")) {
        return sum(destination, REGISTER_NONE, reference);
    }
    if (statement_is(line, "rdvl addvl addpl")) {
        uint64_t unit = statement_is(line, "addpl") ? line->sve_bytes / 8 : line->sve_bytes;
        return sum(destination, items[1].id, items[line->count - 1].value * unit);
    }
    return statement_is(line, "cnt* inc* dec*") ? element_count(line) : bit_work(line);
}

/* Whether `mov` or `fmov` copies a whole value, and does not insert, extract or broadcast it. */
static bool is_copy(const argument *to, const argument *from)
{
    return argument_is_register(from) && !to->is_lane && !from->is_lane &&
           (to->kind == from->kind || (to->kind != ARGUMENT_SVE && argument_lanes(to) == 1));
}

/* These hold lane by lane, which is what the indexes of a gather need. */
static formula vector_formula(const statement *line)
{
    const argument *items = line->arguments;
    const argument *left = &items[items[1].kind == ARGUMENT_PREDICATE ? 2 : 1];
    if (items[0].kind != ARGUMENT_SVE || left[1].is_lane) {
        return no_formula();
    }
    if (statement_is(line, "add sub")) {
        return addition(items[0].id, left->id, left + 1, statement_is(line, "sub"));
    }
    bool has_constant = left[1].kind == ARGUMENT_NUMBER;
    if (statement_is(line, "mul")) {
        formula result =
            scaled(items[0].id, REGISTER_NONE, left->id, has_constant ? left[1].value : 1);
        result.factor = left[1].id;
        return result;
    }
    return statement_is(line, "lsl") && has_constant
               ? scaled(items[0].id, REGISTER_NONE, left->id, power_of_two(left[1].value))
               : no_formula();
}

formula aarch64_formula(const statement *line, elf_address reference)
{
    const argument *to = &line->arguments[0];
    const argument *from = &line->arguments[1];
    if (statement_is(line, "movprfx") && line->count > 1) {
        return formula_copy(to->id, line->arguments[line->count - 1].id);
    }
    if (!statement_is(line, "mov fmov movi")) {
        return to->kind == ARGUMENT_GENERAL ? general_formula(line, reference)
                                            : vector_formula(line);
    }
    if (line->count == 2 && is_copy(to, from)) {
        return formula_copy(to->id, from->id);
    }
    bool is_constant = from->has_value && (to->kind == ARGUMENT_GENERAL || from->value == 0);
    return is_constant && line->count == 2 ? sum(to->id, REGISTER_NONE, from->value) : no_formula();
}

bit_rule aarch64_bit_rule(const statement *line)
{
    const argument *items = line->arguments;
    if (statement_is(line, "movk")) {
        uint64_t scale = aarch64_modifier_scale(&items[2]);
        return (bit_rule){.keep = ~(UINT16_MAX * scale), .set = items[1].value * scale};
    }
    if (items[0].kind != ARGUMENT_GENERAL || items[2].kind != ARGUMENT_NUMBER ||
        !statement_is(line, "lsr ubfx")) {
        return (bit_rule){0};
    }
    uint64_t width =
        items[3].has_value ? items[3].value : 8 * (uint64_t)items[0].bytes - items[2].value;
    return (bit_rule){.shift = (uint8_t)(items[2].value % 64), .keep = power_of_two(width) - 1};
}
