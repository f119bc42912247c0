#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/decoder.h"

static const uint32_t NOP = 0xd503201f;

static void decode_control(uint32_t word, instruction *decoded)
{
    if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
        decoded->control = field(word, 31, 31) ? CONTROL_CALL : CONTROL_JUMP;
        decoded->target = decoded->address + signed_field(word, 25, 0) * 4;
    } else if (matches(word, 0xff000000, 0x54000000)) { /* b.cond, where al and nv mean always */
        decoded->control = field(word, 3, 1) == 7 ? CONTROL_JUMP : CONTROL_BRANCH;
        decoded->target = decoded->address + signed_field(word, 23, 5) * 4;
    } else if (matches(word, 0x7e000000, 0x34000000)) { /* cbz, cbnz */
        decoded->control = CONTROL_BRANCH;
        decoded->target = decoded->address + signed_field(word, 23, 5) * 4;
    } else if (matches(word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
        decoded->control = CONTROL_BRANCH;
        decoded->target = decoded->address + signed_field(word, 18, 5) * 4;
    } else if (matches(word, 0xfe1f0000, 0xd61f0000)) { /* br, blr, ret, and their signed forms */
        uint32_t opcode = field(word, 23, 21);
        decoded->control = opcode == 0   ? CONTROL_JUMP_INDIRECT
                           : opcode == 1 ? CONTROL_CALL_INDIRECT
                                         : CONTROL_RETURN;
    } else if (matches(word, 0xffe0001f, 0xd4200000) || /* brk */
               matches(word, 0xffe0001f, 0xd4400000) || /* hlt */
               matches(word, 0xffff0000, 0)) {          /* udf */
        decoded->control = CONTROL_TRAP;
    }
}

static elf_address reference_of(uint32_t word, elf_address address)
{
    if (matches(word, 0x1f000000, 0x10000000)) { /* adr, adrp */
        uint64_t distance = signed_field(word, 23, 5) * 4 + field(word, 30, 29);
        return field(word, 31, 31) ? (address & ~0xfffULL) + (distance << 12) : address + distance;
    }
    if (matches(word, 0x3b000000, 0x18000000)) { /* load from a literal pool */
        return address + signed_field(word, 23, 5) * 4;
    }
    return 0;
}

/* Only the top level of the encoding is checked: lengths are fixed, so an unknown instruction in a
 * known group does no harm. */
static bool is_allocated(uint32_t word)
{
    uint32_t group = field(word, 28, 25);
    if (group == 0) {
        return field(word, 31, 31) /* SME */ || field(word, 31, 16) == 0 /* udf */;
    }
    return group != 1 && group != 3;
}

bool aarch64_instruction(const uint8_t *code, size_t size, elf_address address,
                         instruction *decoded)
{
    uint32_t word;
    if (!aarch64_decode(code, size, &word) || !is_allocated(word)) {
        return false;
    }
    *decoded = (instruction){
        .address = address,
        .reference = reference_of(word, address),
        .names_page = matches(word, 0x9f000000, 0x90000000),
        .length = AARCH64_LENGTH,
        .is_padding = word == NOP || word == 0,
    };
    decode_control(word, decoded);
    return true;
}
