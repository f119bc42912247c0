#include "report/study/likeness.h"

#include <math.h>
#include <xxhash.h>

#include "base/memory.h"

static void add_instruction(code_portrait *portrait, const instruction *decoded, arithmetic work)
{
    const uint32_t traits[] = {decoded->control, work.kind, work.is_float, work.vector_bits};
    portrait->pattern = XXH64(traits, sizeof traits, portrait->pattern);
    if (work.is_float && work.kind == ARITHMETIC_MULTIPLY_ADD) {
        portrait->mix[ARITHMETIC_ADD]++;
        portrait->mix[ARITHMETIC_MULTIPLY]++;
    } else if (work.is_float || instruction_is_call(decoded)) {
        portrait->mix[work.kind]++;
    }
}

code_portrait likeness_portray(const binary *module, const function_loop *loop)
{
    code_portrait portrait = {0};
    isa_kind isa = binary_isa(module);
    for (size_t i = 0; i < loop->own_range_count; i++) {
        elf_range range = loop->own_ranges[i];
        portrait.bytes += range.end - range.start;
        instruction decoded;
        for (elf_address at = range.start; at < range.end; at += decoded.length) {
            size_t size = 0;
            const uint8_t *code = binary_bytes_at(module, at, &size);
            if (!code || !instruction_decode(isa, code, size, at, &decoded)) {
                break;
            }
            if (!decoded.is_padding) {
                add_instruction(&portrait, &decoded, arithmetic_decode(isa, code, size));
            }
        }
    }
    return portrait;
}

double likeness_of_mix(const code_portrait *a, const code_portrait *b)
{
    double sums[2] = {0, 0};
    for (size_t i = 0; i < COUNT_OF(a->mix); i++) {
        sums[0] += a->mix[i];
        sums[1] += b->mix[i];
    }
    if (sums[0] == 0 || sums[1] == 0) {
        return sums[0] == sums[1];
    }
    double shared = 0;
    for (size_t i = 0; i < COUNT_OF(a->mix); i++) {
        shared += fmin(a->mix[i] / sums[0], b->mix[i] / sums[1]);
    }
    return shared;
}
