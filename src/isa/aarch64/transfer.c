/* Loads, stores and atomic updates. */
#include "isa/aarch64/operation_parts.h"

static const char UPDATES[] = "ldadd* ldclr* ldeor* ldset* ldsmax* ldsmin* ldumax* ldumin* "
                              "stadd* stclr* steor* stset* stsmax* stsmin* stumax* stumin* "
                              "cas* swp*";
static const char EXCLUSIVE[] = "ldx* ldax* stx* stlx*";

/* The bytes in memory of one element, if the name gives them; else those in the register. */
static uint8_t stored_element_bytes(const statement *line, const argument *data)
{
    bool is_named = data->kind == ARGUMENT_SVE
                        ? data->element_bytes > 0
                        : data->kind == ARGUMENT_GENERAL && statement_is(line, "*b *h *sw") &&
                              !statement_is(line, "ldrab");
    return is_named ? size_of_letter(statement_last_letter(line)) : data->element_bytes;
}

/* The bytes in memory of one register. */
static uint16_t stored_bytes(const statement *line, const argument *data)
{
    uint8_t element_bytes = stored_element_bytes(line, data);
    if (data->kind == ARGUMENT_PREDICATE) {
        return data->bytes / 8;
    }
    if (statement_is(line, "ld1rq* ld1ro*")) {
        return statement_is(line, "ld1rq*") ? 16 : 32;
    }
    if (statement_is(line, "ld1r* ld2r ld3r ld4r")) {
        return element_bytes;
    }
    return element_bytes ? (uint16_t)(element_bytes * argument_lanes(data)) : data->bytes;
}

static void describe_address(const statement *line, uint16_t register_bytes, operation *work)
{
    const argument *base = &line->arguments[line->address_start];
    const argument *after = &line->arguments[line->address_end];
    const argument *second = base + 1 < after ? base + 1 : NULL;
    address_form *address = &work->access.address;
    address->base = base->id;
    if (second && argument_is_register(second)) {
        address->index = second->id;
        address->scale = second + 1 < after ? aarch64_modifier_scale(second + 1) : 1;
    } else if (second) {
        bool counts_registers = spelling_is(second[1].word, "mul");
        address->offset = second->value * (counts_registers ? register_bytes : 1);
    }
    const argument *spread = second && second->kind == ARGUMENT_SVE ? second : base;
    work->access.is_gather = spread->kind == ARGUMENT_SVE;
    work->access.index_bytes = work->access.is_gather ? spread->element_bytes : 0;
    if (line->is_pre_indexed || after->kind != ARGUMENT_ABSENT) {
        work->writeback = formula_copy(base->id, base->id);
        work->writeback.index = after->id;
        work->writeback.scale = after->id != REGISTER_NONE;
        work->writeback.offset = line->is_pre_indexed ? address->offset : after->value;
    }
}

/* `cas old, new` gives back the value found in `old`, and `ldadd operand, found` in `found`. */
static void describe_update(const statement *line, size_t count, operation *work)
{
    bool compares = statement_is(line, "cas*");
    size_t half = (count + 1) / 2;
    work->kind = statement_is(line, "ldadd* stadd*") ? OPERATION_ADD
                 : statement_is(line, "cas* swp*")   ? OPERATION_MOVE
                 : statement_is(line, "ldclr* ldeor* ldset* stclr* steor* stset*")
                     ? OPERATION_LOGIC
                     : OPERATION_MIN_MAX;
    work->access.loads = work->access.stores = work->is_atomic = true;
    work->access.bytes = (uint16_t)(work->access.bytes * half);
    for (size_t i = 0; i < count; i++) {
        if (compares || i < half) {
            argument_add_to(&work->reads, &line->arguments[i]);
        }
        if (compares == (i < half)) {
            argument_add_to(&work->writes, &line->arguments[i]);
        }
    }
}

static void describe_move(const statement *line, size_t first, size_t count, operation *work)
{
    bool loads = statement_is(line, "ld*");
    unsigned registers = 0;
    work->kind = OPERATION_MOVE;
    work->is_atomic = statement_is(line, EXCLUSIVE);
    work->access.loads = loads;
    work->access.stores = !loads;
    for (size_t i = first; i < count; i++) {
        const argument *data = &line->arguments[i];
        bool governs = i > first && data->kind == ARGUMENT_PREDICATE;
        if (governs || !loads || data->is_lane) {
            argument_add_to(&work->reads, data);
        }
        if (governs) {
            continue;
        }
        if (loads) {
            argument_add_to(&work->writes, data);
        }
        if (data->count == 1 && !data->is_lane && !work->access.is_gather) {
            register_id memory = registers == 0 ? REGISTER_MEMORY : REGISTER_MEMORY_SECOND;
            operation_add_formula(work, loads ? formula_copy(data->id, memory)
                                              : formula_copy(memory, data->id));
        }
        registers += data->count;
    }
    work->access.registers = (uint8_t)registers;
    work->access.bytes = (uint16_t)(work->access.bytes * registers);
}

void aarch64_describe_transfer(const statement *line, elf_address literal, operation *work)
{
    bool is_literal = line->address_end == 0;
    size_t count = is_literal ? 1 : line->address_start;
    size_t first = statement_is(line, "stx* stlx*") ? 1 : 0; /* after the status */
    const argument *data = &line->arguments[first];
    uint16_t bytes = stored_bytes(line, data);
    if (first >= count || !argument_is_register(data) || bytes == 0 ||
        (is_literal && line->arguments[1].kind != ARGUMENT_NUMBER)) {
        return;
    }
    work->is_vector = argument_is_vector(data);
    work->is_packed = data->bytes >= 16 && data->kind != ARGUMENT_PREDICATE;
    /* Compilers move a whole vector of any type as bytes. */
    bool is_whole =
        work->is_packed && data->element_bytes == 1 && data->count == 1 && bytes == data->bytes;
    work->element_bytes = is_whole ? 0 : stored_element_bytes(line, data);
    work->lanes = work->element_bytes ? argument_lanes(data) : 0;
    work->access.bytes = bytes;
    if (is_literal) {
        work->access.address.offset = literal;
    } else {
        describe_address(line, bytes, work);
    }
    if (statement_is(line, UPDATES)) {
        describe_update(line, count, work);
    } else {
        describe_move(line, first, count, work);
    }
    if (first > 0) {
        argument_add_to(&work->writes, &line->arguments[0]);
    }
    register_list_add(&work->reads, work->access.loads ? REGISTER_MEMORY : REGISTER_NONE);
    register_list_add(&work->writes, work->access.stores ? REGISTER_MEMORY : REGISTER_NONE);
}
