/* Usage: isa-compare < LISTING
 * Reads lines of an A64 word in hexadecimal and its text. Prints each line after `agrees`, or after
 * the respect in which its operation differs from what the word alone decodes to. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/aarch64/aarch64.h"

enum { ADDRESS = 0x123458 };

/* Only 32 bits are compared, since a formula ignores widths and an effect does not. */
static uint32_t value_of(register_id id)
{
    return id == REGISTER_NONE ? 0 : (id + 1U) * (id + 77U) * 2654435761U;
}

static uint32_t form_value(address_form form)
{
    return (uint32_t)(value_of(form.base) + value_of(form.index) * form.scale + form.offset);
}

static uint32_t formula_value(formula sum)
{
    uint64_t factor = sum.factor == REGISTER_NONE ? 1 : value_of(sum.factor);
    return form_value((address_form){sum.base, sum.index, sum.scale * factor, sum.offset});
}

static uint32_t written_by(const operation *work)
{
    uint32_t written = register_bit(work->writeback.destination);
    for (size_t i = 0; i < work->writes.count; i++) {
        written |= register_bit(work->writes.items[i]);
    }
    return written;
}

static const char *compare_access(const operation *work, const effect *change, bool is_sve)
{
    const operand *memory = change->writes_memory ? &change->destination : &change->source;
    if (!memory->is_memory) {
        return NULL;
    }
    if (!(change->writes_memory ? work->access.stores : work->access.loads)) {
        return "direction";
    }
    /* An effect gives only the base of an SVE store. */
    if (!is_sve && form_value(memory->form) != form_value(work->access.address)) {
        return "address";
    }
    return change->kind == EFFECT_ASSIGN && change->source_size != work->element_bytes ? "size"
                                                                                       : NULL;
}

/* sbfm or ubfm of 16 bits or fewer, which has no formula. */
static bool takes_narrow_field(const uint8_t *code)
{
    unsigned top = code[1] >> 2;
    return (code[3] & 0x3f) == 0x13 && code[2] < 0x80 && top < 16 && top < (code[2] & 0x3fU);
}

static const char *compare_effect(const operation *work, const effect *change, const uint8_t *code)
{
    bool is_sve = (code[3] & 0x1e) == 4;
    uint32_t stack = change->stack_change ? register_bit(REGISTER_STACK) : 0;
    if (work->kind != OPERATION_CALL && written_by(work) != (change->written | stack)) {
        return "written";
    }
    if (work->kind != OPERATION_CALL &&
        change->writes_flags != register_list_holds(&work->writes, REGISTER_FLAGS)) {
        return "flags";
    }
    formula first =
        work->writeback.destination == REGISTER_STACK ? work->writeback : work->formulas[0];
    if (stack &&
        formula_value(first) != value_of(REGISTER_STACK) + (uint32_t)change->stack_change) {
        return "stack";
    }
    if (change->kind == EFFECT_ASSIGN && !change->source.is_memory &&
        (work->formula_count == 0
             ? !takes_narrow_field(code) && change->source_size > 2
             : formula_value(work->formulas[0]) != form_value(change->source.form))) {
        return "formula";
    }
    return compare_access(work, change, is_sve);
}

static const char *compare(const operation_source *source)
{
    operation work = aarch64_operation(source);
    arithmetic known = aarch64_arithmetic(source->code, source->size);
    if (work.kind == OPERATION_UNKNOWN) {
        return "unknown";
    }
    bool is_arithmetic = operation_is_arithmetic(&work) && (work.is_float || work.is_packed);
    if (is_arithmetic != (known.kind != ARITHMETIC_NONE) || known.is_float != (work.flops > 0)) {
        return "arithmetic";
    }
    if (is_arithmetic &&
        known.vector_bits != work.is_packed * work.lanes * work.element_bytes * 8) {
        return "width";
    }
    effect change = aarch64_effect(source->code, source->size, source->address);
    const char *difference = compare_effect(&work, &change, source->code);
    return difference ? difference : "agrees";
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        char *text;
        unsigned long word = strtoul(line, &text, 16);
        uint8_t code[4];
        for (size_t i = 0; i < sizeof code; i++) {
            code[i] = (uint8_t)(word >> (8 * i));
        }
        operation_source source = {ISA_AARCH64, code, sizeof code, ADDRESS, text, 128};
        printf("%s%s\n", compare(&source), text);
    }
    free(line);
    return 0;
}
