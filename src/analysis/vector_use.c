#include "analysis/vector_use.h"

#include "isa/arithmetic.h"

/* How many instructions the scheduler may put inside the conversion of arithmetic.h. */
enum { CONVERSION_REACH = 8 };

static void count(vector_use *use, const arithmetic *work, uint32_t sve_bits)
{
    uint32_t bits = work->is_scalable && sve_bits ? sve_bits : work->vector_bits;
    use->float_instructions += work->is_float;
    use->packed_float_instructions += work->is_float && bits > 0;
    if (bits > use->widest_bits) {
        use->widest_bits = bits;
    }
}

static void count_range(vector_use *use, const binary *module, elf_range range, uint32_t sve_bits)
{
    isa_kind isa = binary_isa(module);
    size_t size = 0;
    const uint8_t *code = binary_bytes_at(module, range.start, &size);
    if (!code) {
        return;
    }
    if (size > range.end - range.start) {
        size = range.end - range.start;
    }
    unsigned conversions = 0;
    unsigned reach = 0;
    for (size_t at = 0; at < size;) {
        instruction decoded;
        if (!instruction_decode(isa, code + at, size - at, range.start + at, &decoded)) {
            at += instruction_alignment(isa);
            continue;
        }
        arithmetic work = arithmetic_decode(isa, code + at, size - at);
        at += decoded.length;
        if (work.may_start_conversion) {
            conversions++;
            reach = CONVERSION_REACH;
        } else if (conversions > 0 && work.may_end_conversion) {
            conversions--;
        } else {
            count(use, &work, sve_bits);
            conversions = conversions > 0 && --reach > 0 ? conversions : 0;
        }
    }
}

vector_use vector_use_of(const binary *module, const function_loop *loop, uint32_t sve_bits)
{
    vector_use use = {0};
    for (size_t i = 0; i < loop->own_range_count; i++) {
        count_range(&use, module, loop->own_ranges[i], sve_bits);
    }
    return use;
}
