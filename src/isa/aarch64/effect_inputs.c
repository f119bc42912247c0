#include "isa/aarch64/decoder.h"

/* Number 31 may be the constant zero, and nobody asks whether the stack pointer is read. */
static uint32_t register_at(uint32_t word, unsigned low)
{
    return register_bit((register_id)field(word, low + 4, low)) & ~register_bit(REGISTER_STACK);
}

static void note_data(uint32_t word, effect_inputs *inputs)
{
    bool has_registers = field(word, 27, 25) == 5;
    bool is_constant = matches(word, 0x1f000000, 0x10000000) || /* adr */
                       matches(word, 0x1f800000, 0x12800000);   /* movz, movn, movk */
    bool inserts = matches(word, 0x7f800000, 0x72800000) || matches(word, 0x7f800000, 0x33000000);
    bool has_one_source = matches(word, 0x5fe00000, 0x5ac00000);
    bool compares_constant = matches(word, 0x1fe00800, 0x1a400800);
    inputs->read = (is_constant ? 0 : register_at(word, 5)) | (inserts ? register_at(word, 0) : 0);
    if (has_registers && !has_one_source && !compares_constant) {
        inputs->read |= register_at(word, 16);
    }
    if (matches(word, 0x1f000000, 0x1b000000)) { /* madd */
        inputs->read |= register_at(word, 10);
    }
    inputs->reads_flags = matches(word, 0x1f000000, 0x1a000000) && field(word, 23, 22) != 3;
    inputs->drops_bits = matches(word, 0x1f800000, 0x12000000) || /* logic with a constant */
                         matches(word, 0x1f800000, 0x13000000) || /* bit fields */
                         matches(word, 0x7fe00000, 0x1ac00000);   /* divisions, shifts */
    bool shifts = field(word, 21, 21) ? field(word, 12, 10) != 0 : field(word, 15, 10) != 0;
    inputs->width = inputs->subtracts && shifts ? 0 : field(word, 31, 31) ? 8 : 4;
}

static void note_control(uint32_t word, effect *result)
{
    static const branch_relation RELATIONS[8] = {
        RELATION_EQUAL,   RELATION_GREATER_OR_EQUAL, RELATION_LESS,    RELATION_OTHER,
        RELATION_GREATER, RELATION_GREATER_OR_EQUAL, RELATION_GREATER, RELATION_OTHER};
    effect_inputs *inputs = &result->inputs;
    if (matches(word, 0xff000000, 0x54000000)) { /* b.cond */
        branch_relation even = RELATIONS[field(word, 3, 1)];
        inputs->relation = even == RELATION_OTHER ? even : even ^ field(word, 0, 0);
        inputs->reads_flags = true;
    } else if (result->compares) {
        inputs->read = register_at(word, 0);
        inputs->drops_bits = field(word, 25, 25); /* tbz */
        inputs->relation =
            inputs->drops_bits ? RELATION_OTHER : RELATION_EQUAL ^ field(word, 24, 24);
    } else if (result->kind == EFFECT_JUMP) {
        inputs->read = register_at(word, 5);
    }
}

static void note_memory(uint32_t word, effect *result)
{
    effect_inputs *inputs = &result->inputs;
    const address_form *address = &inputs->accessed.form;
    inputs->read = register_bit(address->base) | register_bit(address->index);
    if (!inputs->accessed.is_memory) { /* atomics */
        inputs->access_size = 0;
        inputs->reads_vector = true;
    } else if (result->writes_memory && result->kind == EFFECT_ASSIGN) {
        inputs->read |= register_bit(result->source.form.base) | register_bit(result->paired);
    } else if (matches(word, 0xbe9f0000, 0x0c9f0000)) { /* ld1 or st1, and on by their size */
        static const uint8_t LENGTHS[16] = {
            [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
        inputs->moved = address->base;
        inputs->move = (uint64_t)LENGTHS[field(word, 15, 12)] << (field(word, 30, 30) ? 4 : 3);
        inputs->moved = field(word, 24, 24) ? REGISTER_NONE : inputs->moved;
    }
}

void aarch64_note_inputs(uint32_t word, effect *result)
{
    result->inputs.width = 8;
    if (field(word, 28, 26) == 4 || field(word, 27, 25) == 5) {
        note_data(word, &result->inputs);
    } else if (field(word, 28, 26) == 5) {
        note_control(word, result);
    } else if (matches(word, 0x0a000000, 0x08000000)) {
        note_memory(word, result);
    } else {
        /* cntd and rdvl give a constant of the thread. */
        result->inputs.reads_vector =
            !matches(word, 0xff30fc00, 0x0420e000) && !matches(word, 0xfffff800, 0x04bf5000);
    }
}
