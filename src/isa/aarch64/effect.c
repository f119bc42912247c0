#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/decoder.h"

/* Register number 31 is the stack pointer in some fields and the constant zero in others. */
static register_id stack_or_register(uint32_t word, unsigned low)
{
    return (register_id)field(word, low + 4, low);
}

static register_id zero_or_register(uint32_t word, unsigned low)
{
    register_id id = stack_or_register(word, low);
    return id == REGISTER_STACK ? REGISTER_NONE : id;
}

static void assign(effect *result, register_id destination, operand source)
{
    if (destination != REGISTER_NONE) {
        result->kind = EFFECT_ASSIGN;
        result->destination = operand_register(destination);
        result->source = source;
        result->written |= register_bit(destination);
    }
}

static void mask(effect *result, uint32_t word, uint64_t bits)
{
    assign(result, zero_or_register(word, 0), operand_register(zero_or_register(word, 5)));
    result->kind = result->written ? EFFECT_MASK : EFFECT_OTHER;
    result->mask = bits;
}

static void compare(effect *result, register_id tested, operand compared)
{
    result->compares = true;
    result->tested = operand_register(tested);
    result->compared = compared;
}

static uint64_t low_ones(unsigned count)
{
    return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static void add_to_base(effect *result, register_id base, uint64_t offset)
{
    if (base == REGISTER_STACK) {
        result->stack_change = (int64_t)offset;
    } else {
        result->written |= register_bit(base);
        result->inputs.moved = base;
        result->inputs.move = offset;
    }
}

static void describe_add_immediate(uint32_t word, effect *result)
{
    uint64_t value = (uint64_t)field(word, 21, 10) << (field(word, 22, 22) * 12);
    bool subtracts = field(word, 30, 30);
    register_id source = stack_or_register(word, 5);
    result->writes_flags = field(word, 29, 29);
    register_id destination =
        result->writes_flags ? zero_or_register(word, 0) : stack_or_register(word, 0);
    if (destination == REGISTER_STACK && source == REGISTER_STACK) {
        add_to_base(result, source, subtracts ? -value : value);
        return;
    }
    assign(result, destination, operand_sum(source, subtracts ? -value : value));
    if (result->writes_flags) {
        compare(result, source, operand_constant(subtracts ? value : -value));
    }
}

static void describe_add_register(uint32_t word, effect *result)
{
    bool is_extended = field(word, 21, 21);
    result->writes_flags = field(word, 29, 29);
    register_id base = is_extended ? stack_or_register(word, 5) : zero_or_register(word, 5);
    register_id index = zero_or_register(word, 16);
    register_id destination = is_extended && !result->writes_flags ? stack_or_register(word, 0)
                                                                   : zero_or_register(word, 0);
    result->written = register_bit(destination);
    if (field(word, 30, 30)) {
        result->inputs.subtracts = true;
        result->tested = operand_register(base);
        result->compared = operand_register(index);
        if (result->writes_flags) {
            compare(result, base, operand_register(index));
        } else if (matches(word, 0xffe0ffff, 0xcb2063ff)) {
            result->stack_decrease = index;
        }
    } else if (is_extended) {
        assign(result, destination,
               (operand){.form = {base, index, 1ULL << field(word, 12, 10), 0}});
        result->source_size = (uint8_t)(1U << field(word, 14, 13));
        result->is_signed = field(word, 15, 15);
    } else if (field(word, 23, 22) == 0) {
        assign(result, destination,
               (operand){.form = {base, index, 1ULL << field(word, 15, 10), 0}});
    }
}

/* Only masks of one run of ones that does not wrap, which are those that bound an index. */
static void describe_and_immediate(uint32_t word, effect *result)
{
    unsigned width = field(word, 31, 31) ? 64 : 32;
    unsigned ones = field(word, 15, 10) + 1;
    unsigned shift = (width - field(word, 21, 16)) % width;
    if (field(word, 22, 22) == field(word, 31, 31) && ones + shift <= width) {
        mask(result, word, low_ones(ones) << shift);
    }
}

/* sbfm and ubfm, which spell extensions, shifts and field extraction. */
static void describe_bit_field(uint32_t word, effect *result)
{
    unsigned width = field(word, 31, 31) ? 64 : 32;
    unsigned rotation = field(word, 21, 16);
    unsigned top = field(word, 15, 10);
    bool is_signed = !field(word, 30, 30);
    register_id source = zero_or_register(word, 5);
    if (rotation == 0 && (top == 7 || top == 15 || top == 31)) {
        assign(result, zero_or_register(word, 0), operand_register(source));
        result->source_size = (uint8_t)((top + 1) / 8);
        result->is_signed = is_signed;
    } else if (top < rotation && rotation < width) {
        address_form shifted = {REGISTER_NONE, source, 1ULL << (width - rotation), 0};
        assign(result, zero_or_register(word, 0), (operand){.form = shifted});
    } else if (!is_signed && top >= rotation) {
        mask(result, word, low_ones(top - rotation + 1));
    }
}

static void describe_data(uint32_t word, const instruction *decoded, effect *result)
{
    register_id destination = zero_or_register(word, 0);
    if (matches(word, 0x1f800000, 0x11000000)) {
        describe_add_immediate(word, result);
    } else if (matches(word, 0x1f000000, 0x0b000000)) {
        describe_add_register(word, result);
    } else if (matches(word, 0x1fe00000, 0x1a400000)) { /* ccmp, ccmn */
        result->writes_flags = true;
    } else if (matches(word, 0x1f000000, 0x10000000)) { /* adr, adrp */
        assign(result, destination, operand_constant(decoded->reference));
    } else if (matches(word, 0x7f800000, 0x52800000)) { /* movz */
        assign(result, destination,
               operand_constant((uint64_t)field(word, 20, 5) << (field(word, 22, 21) * 16)));
    } else if (matches(word, 0x7fe0ffe0, 0x2a0003e0)) { /* mov */
        assign(result, destination, operand_register(zero_or_register(word, 16)));
    } else {
        result->written = register_bit(destination);
        result->writes_flags = matches(word, 0x7f800000, 0x72000000) || /* ands */
                               matches(word, 0x7f000000, 0x6a000000) || /* ands, bics */
                               matches(word, 0x3fe00000, 0x3a000000);   /* adcs, sbcs */
        if (matches(word, 0x7f800000, 0x12000000) || matches(word, 0x7f800000, 0x72000000)) {
            describe_and_immediate(word, result);
        } else if (matches(word, 0x3f800000, 0x13000000)) {
            describe_bit_field(word, result);
        }
        if (matches(word, 0x1f80001f, 0x1200001f) && !result->writes_flags) { /* and sp, ... */
            result->written = register_bit(REGISTER_STACK);
        }
    }
}

static void transfer(uint32_t word, address_form address, bool is_load, effect *result)
{
    operand memory = {.form = address, .is_memory = true};
    bool is_vector = field(word, 26, 26);
    result->inputs.accessed = memory;
    result->inputs.loads = is_load;
    if (!is_load) {
        result->kind = is_vector ? EFFECT_OTHER : EFFECT_ASSIGN;
        result->destination = memory;
        result->source = operand_register(is_vector ? REGISTER_NONE : zero_or_register(word, 0));
        result->writes_memory = true;
    } else if (!is_vector) {
        assign(result, zero_or_register(word, 0), memory);
    }
}

static void describe_single(uint32_t word, effect *result)
{
    unsigned log_size = field(word, 31, 30);
    unsigned opcode = field(word, 23, 22);
    bool is_vector = field(word, 26, 26);
    if (!is_vector && log_size == 3 && opcode == 2 && !field(word, 21, 21)) { /* prfm */
        return;
    }
    result->source_size = (uint8_t)(1U << log_size);
    result->is_signed = opcode >= 2;
    log_size += is_vector && opcode >= 2 ? 4 : 0;
    result->inputs.access_size = (uint8_t)(1U << log_size);
    address_form address = {stack_or_register(word, 5), REGISTER_NONE, 0, 0};
    if (field(word, 24, 24)) {
        address.offset = (uint64_t)field(word, 21, 10) << log_size;
    } else if (!field(word, 21, 21)) {
        address.offset = field(word, 11, 10) == 1 ? 0 : signed_field(word, 20, 12);
        if (field(word, 10, 10)) {
            add_to_base(result, address.base, signed_field(word, 20, 12));
        }
    } else if (field(word, 11, 10) == 2) {
        address.index = zero_or_register(word, 16);
        address.scale = field(word, 12, 12) ? 1ULL << log_size : 1;
    } else { /* atomics, and loads through a signed pointer */
        result->written = register_bit(zero_or_register(word, 0));
        return;
    }
    if (is_vector || log_size < 3 || opcode < 2) {
        transfer(word, address, is_vector ? opcode & 1 : opcode != 0, result);
    }
}

static void describe_pair(uint32_t word, effect *result)
{
    bool is_vector = field(word, 26, 26);
    bool is_load = field(word, 22, 22);
    unsigned log_size = 2 + (is_vector ? field(word, 31, 30) : field(word, 31, 31));
    uint64_t offset = signed_field(word, 21, 15) << log_size;
    address_form address = {stack_or_register(word, 5), REGISTER_NONE, 0,
                            field(word, 24, 23) == 1 ? 0 : offset};
    if (field(word, 23, 23)) {
        add_to_base(result, address.base, offset);
    }
    transfer(word, address, is_load, result);
    result->inputs.access_size = (uint8_t)(2U << log_size);
    if (!is_vector) {
        result->source_size = (uint8_t)(1U << log_size);
        result->is_signed = field(word, 30, 30);
        result->paired = zero_or_register(word, 10);
        result->written |= is_load ? register_bit(result->paired) : 0;
    }
}

static void describe_memory(uint32_t word, const instruction *decoded, effect *result)
{
    if (matches(word, 0x3a000000, 0x38000000)) {
        describe_single(word, result);
    } else if (matches(word, 0x3a000000, 0x28000000)) {
        describe_pair(word, result);
    } else if (matches(word, 0x3b000000, 0x18000000)) { /* ldr, ldrsw or prfm of a literal */
        if (field(word, 31, 30) == 3) {
            return;
        }
        result->source_size = field(word, 30, 30) ? 8 : 4;
        result->is_signed = field(word, 31, 31);
        transfer(word, operand_constant(decoded->reference).form, true, result);
    } else if (matches(word, 0xbe000000, 0x0c000000)) { /* ld1, st1... */
        transfer(word, operand_register(stack_or_register(word, 5)).form, field(word, 22, 22),
                 result);
        result->written = field(word, 23, 23) ? register_bit(stack_or_register(word, 5)) : 0;
    } else if (matches(word, 0x3fa07c00, 0x08a07c00)) { /* cas */
        result->written = register_bit(zero_or_register(word, 16));
    } else if (!field(word, 26, 26)) { /* exclusive and ordered accesses */
        result->written = register_bit(zero_or_register(word, field(word, 22, 22) ? 0 : 16));
    }
}

static void describe_control(uint32_t word, const instruction *decoded, effect *result)
{
    static const branch_condition CONDITIONS[16] = {[2] = CONDITION_ABOVE_OR_EQUAL,
                                                    [3] = CONDITION_BELOW,
                                                    [8] = CONDITION_ABOVE,
                                                    [9] = CONDITION_BELOW_OR_EQUAL};
    if (instruction_is_call(decoded)) {
        result->written = register_bit(0);
        result->writes_flags = true;
    }
    if (decoded->control == CONTROL_JUMP_INDIRECT || decoded->control == CONTROL_CALL_INDIRECT) {
        result->kind = EFFECT_JUMP;
        result->source = operand_register(zero_or_register(word, 5));
    } else if (matches(word, 0xff000000, 0x54000000)) { /* b.cond */
        result->condition = CONDITIONS[field(word, 3, 0)];
    } else if (decoded->control == CONTROL_BRANCH) { /* cbz, tbz */
        compare(result, zero_or_register(word, 0), operand_constant(0));
    } else if (matches(word, 0xffe0001f, 0xd4000001)) { /* svc */
        result->written = register_bit(0);
    } else if (matches(word, 0xfff00000, 0xd5300000)) { /* mrs */
        result->written = register_bit(zero_or_register(word, 0));
    }
}

/* The few floating-point, NEON and SVE instructions that reach outside their own registers. */
static void describe_vector(uint32_t word, effect *result)
{
    bool is_conversion = matches(word, 0x7f20fc00, 0x1e200000);
    bool to_general = is_conversion && field(word, 18, 17) != 1 && field(word, 18, 16) != 7;
    if (matches(word, 0xffa0f000, 0x04205000)) { /* addvl, addpl */
        result->written = register_bit(stack_or_register(word, 0));
    } else if (to_general || matches(word, 0xbfe0ec00, 0x0e002c00) || /* smov, umov */
               matches(word, 0x7f3e0000, 0x1e180000) ||               /* fcvtzs to fixed point */
               matches(word, 0xff20e000, 0x0420e000) || /* cnt, inc, dec, saturating too */
               matches(word, 0xff3fc000, 0x25208000) || /* cntp */
               matches(word, 0xff38f800, 0x25288800) || /* incp, decp */
               matches(word, 0xff2ee000, 0x0520a000) || /* last, clast */
               matches(word, 0xff20f000, 0x04205000)) { /* rdvl */
        result->written = register_bit(zero_or_register(word, 0));
    } else if (matches(word, 0xfe000000, 0xe4000000)) { /* SVE stores */
        result->writes_memory = true;
        result->destination =
            (operand){.form = {stack_or_register(word, 5), REGISTER_NONE, 0, 0}, .is_memory = true};
    }
    result->writes_flags = matches(word, 0xff203c00, 0x1e202000) || /* fcmp */
                           matches(word, 0xff200c00, 0x1e200400) || /* fccmp */
                           matches(word, 0xff20c000, 0x25200000) || /* while */
                           matches(word, 0xff000000, 0x24000000) || /* cmpeq... of vectors */
                           matches(word, 0xff204000, 0x25000000) || /* and with an immediate */
                           matches(word, 0xfff0c000, 0x25404000) || /* ands... of predicates */
                           matches(word, 0xfff0c000, 0x25c04000) || /* orrs... */
                           matches(word, 0xffffc21f, 0x2550c000);   /* ptest */
}

effect aarch64_effect(const uint8_t *code, size_t size, elf_address address)
{
    effect result = effect_none();
    uint32_t word;
    instruction decoded;
    if (!aarch64_decode(code, size, &word) || !aarch64_instruction(code, size, address, &decoded)) {
        return result;
    }
    if (field(word, 28, 26) == 4 || field(word, 27, 25) == 5) {
        describe_data(word, &decoded, &result);
    } else if (field(word, 28, 26) == 5) {
        describe_control(word, &decoded, &result);
    } else if (matches(word, 0x0a000000, 0x08000000)) {
        describe_memory(word, &decoded, &result);
    } else {
        describe_vector(word, &result);
    }
    aarch64_note_inputs(word, &result);
    return result;
}
