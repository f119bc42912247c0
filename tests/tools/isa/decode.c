/* Usage: isa-decode x86_64|aarch64 FILE
 * Sweeps a file of bare machine code. Prints for each instruction: offset, length, control, target,
 * kind of arithmetic, 1 for floating point, vector bits, and the mask of registers written. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "isa/arithmetic.h"
#include "isa/effect.h"

static const char *const CONTROLS[] = {
    [CONTROL_NEXT] = "next",           [CONTROL_JUMP] = "jump", [CONTROL_BRANCH] = "branch",
    [CONTROL_JUMP_INDIRECT] = "jump*", [CONTROL_CALL] = "call", [CONTROL_CALL_INDIRECT] = "call*",
    [CONTROL_RETURN] = "return",       [CONTROL_TRAP] = "trap",
};

static const char *const KINDS[] = {
    [ARITHMETIC_NONE] = "none",         [ARITHMETIC_ADD] = "add",
    [ARITHMETIC_MULTIPLY] = "multiply", [ARITHMETIC_MULTIPLY_ADD] = "multiply-add",
    [ARITHMETIC_DIVIDE] = "divide",     [ARITHMETIC_SQUARE_ROOT] = "root",
    [ARITHMETIC_OTHER] = "other",
};

int main(int argc, char **argv)
{
    size_t size = 0;
    uint8_t *code = argc == 3 ? (uint8_t *)file_read(argv[2], 1U << 30, &size) : NULL;
    if (!code) {
        fprintf(stderr, "usage: isa-decode x86_64|aarch64 FILE\n");
        return 2;
    }
    isa_kind isa = text_equal(argv[1], "aarch64") ? ISA_AARCH64 : ISA_X86_64;
    for (size_t at = 0; at < size;) {
        instruction item;
        if (!instruction_decode(isa, code + at, size - at, at, &item)) {
            at += instruction_alignment(isa);
            continue;
        }
        arithmetic work = arithmetic_decode(isa, code + at, size - at);
        printf("%zu %u %s %" PRIu64 " %s %d %u %u\n", at, item.length, CONTROLS[item.control],
               item.target, KINDS[work.kind], work.is_float, work.vector_bits,
               effect_decode(isa, code + at, size - at, at).written);
        at += item.length;
    }
    free(code);
    return 0;
}
