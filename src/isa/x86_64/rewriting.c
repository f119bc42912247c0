#include "isa/x86_64/rewriting.h"

#include "base/memory.h"
#include "isa/x86_64/decoder.h"

enum {
    DISTANCE_SIZE = 4,
    NEAR_JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SHORT_JUMP_SIZE = 2,
    ESCAPE = 0x0f,
    NEAR_BRANCH = 0x80,
    CONDITION_MASK = 0x0f,
    FIRST_COUNTING_BRANCH = 0xe0, /* loopne, loope, loop and jrcxz, which have no near form */
};

static ZydisDecodedInstruction decode(const uint8_t *bytes, const instruction *item)
{
    ZydisDecodedInstruction raw = {0};
    x86_64_decode(bytes, item->length, &raw, NULL);
    return raw;
}

static void store_distance(uint8_t *field, uint64_t distance)
{
    for (size_t i = 0; i < DISTANCE_SIZE; i++) {
        field[i] = (uint8_t)(distance >> (8 * i));
    }
}

void moved_code_free(moved_code *code)
{
    ARRAY_FREE(&code->bytes);
    ARRAY_FREE(&code->outward);
}

void moved_code_must_reach(moved_code *code, elf_address address)
{
    elf_range *reached = &code->reached;
    reached->start = !reached->end || address < reached->start ? address : reached->start;
    reached->end = address >= reached->end ? address + 1 : reached->end;
}

static bool is_near(uint64_t distance)
{
    return (int64_t)distance >= -INT32_MAX && (int64_t)distance <= INT32_MAX;
}

bool moved_code_fits_at(const moved_code *code, elf_address base)
{
    return is_near(code->reached.end - base) &&
           is_near(code->reached.start - base - code->bytes.count);
}

uint8_t *moved_code_place(const moved_code *code, elf_address base)
{
    uint8_t *bytes = memory_copy(code->bytes.items, code->bytes.count, 1);
    for (size_t i = 0; i < code->outward.count; i++) {
        uint8_t *field = &bytes[code->outward.items[i]];
        byte_reader reader = bytes_reader(field, DISTANCE_SIZE);
        store_distance(field, bytes_read_fixed(&reader, DISTANCE_SIZE) - base);
    }
    return bytes;
}

/* Of an instruction that ends at `end`, and has its distance at `field`. */
static void refer_outside(moved_code *code, uint32_t field, uint32_t end, elf_address target)
{
    moved_code_must_reach(code, target);
    ARRAY_PUSH(&code->outward, field);
    store_distance(&code->bytes.items[field], target - end);
}

static bool has_relative_operand(const ZydisDecodedInstruction *raw)
{
    return raw->attributes & ZYDIS_ATTRIB_IS_RELATIVE && !raw->raw.imm[0].is_relative;
}

bool x86_64_can_move(const uint8_t *bytes, const instruction *item)
{
    ZydisDecodedInstruction raw = decode(bytes, item);
    return raw.length == item->length && raw.mnemonic != ZYDIS_MNEMONIC_XBEGIN &&
           !(has_relative_operand(&raw) && raw.address_width != 64);
}

void x86_64_move(moved_code *code, const uint8_t *bytes, const instruction *item)
{
    ZydisDecodedInstruction raw = decode(bytes, item);
    uint32_t start = (uint32_t)code->bytes.count;
    bytes_write_span(&code->bytes, bytes, item->length);
    if (has_relative_operand(&raw)) {
        refer_outside(code, start + raw.raw.disp.offset, start + item->length,
                      instruction_end(item) + (uint64_t)raw.raw.disp.value);
    }
}

static uint32_t write_with_distance(moved_code *code, const uint8_t *opcode, size_t size)
{
    bytes_write_span(&code->bytes, opcode, size);
    bytes_write_fixed(&code->bytes, 0, DISTANCE_SIZE);
    return (uint32_t)code->bytes.count;
}

uint32_t x86_64_write_jump(moved_code *code)
{
    return write_with_distance(code, (uint8_t[]){NEAR_JUMP}, 1);
}

uint32_t x86_64_move_branch(moved_code *code, const uint8_t *bytes, const instruction *item)
{
    ZydisDecodedInstruction raw = decode(bytes, item);
    if (item->control == CONTROL_JUMP) {
        return x86_64_write_jump(code);
    }
    if (raw.opcode < FIRST_COUNTING_BRANCH) {
        uint8_t opcode = NEAR_BRANCH | (raw.opcode & CONDITION_MASK);
        return write_with_distance(code, (uint8_t[]){ESCAPE, opcode}, 2);
    }
    bytes_write_span(&code->bytes, bytes, item->length - 1U);
    bytes_write_span(&code->bytes, (uint8_t[]){SHORT_JUMP_SIZE, SHORT_JUMP, X86_64_JUMP_SIZE}, 3);
    return x86_64_write_jump(code);
}

void x86_64_aim_inside(moved_code *code, uint32_t end, uint32_t position)
{
    store_distance(&code->bytes.items[end - DISTANCE_SIZE], position - end);
}

void x86_64_aim_outside(moved_code *code, uint32_t end, elf_address target)
{
    refer_outside(code, end - DISTANCE_SIZE, end, target);
}

/* A load, a sum and a store would spare the flags, but lose what a signal handler counts between
 * them. `popf` is several times slower than `sahf`. */
void x86_64_write_increment(moved_code *code, uint32_t offset, bool may_change_flags)
{
    static const uint8_t save[] = {
        0x48, 0x8d, 0x64, 0x24, 0x80, /* lea -128(%rsp), %rsp */
        0x50, 0x9f, 0x0f, 0x90, 0xc0, /* push %rax; lahf; seto %al */
    };
    static const uint8_t increment[] = {0x65, 0x48, 0xff, 0x04, 0x25}; /* incq %gs:OFFSET */
    static const uint8_t restore[] = {
        0x04, 0x7f, 0x9e, 0x58,                /* add $127, %al; sahf; pop %rax */
        0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0, /* lea 128(%rsp), %rsp */
    };
    bytes_write_span(&code->bytes, save, may_change_flags ? 0 : sizeof save);
    bytes_write_span(&code->bytes, increment, sizeof increment);
    bytes_write_fixed(&code->bytes, offset, DISTANCE_SIZE);
    bytes_write_span(&code->bytes, restore, may_change_flags ? 0 : sizeof restore);
}

/* A list, since shifts and repeated comparisons are said to write flags that they may leave. */
static bool replaces_flags(ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic replacing[] = {
        ZYDIS_MNEMONIC_CMP,     ZYDIS_MNEMONIC_TEST,     ZYDIS_MNEMONIC_ADD,
        ZYDIS_MNEMONIC_SUB,     ZYDIS_MNEMONIC_AND,      ZYDIS_MNEMONIC_OR,
        ZYDIS_MNEMONIC_XOR,     ZYDIS_MNEMONIC_INC,      ZYDIS_MNEMONIC_DEC,
        ZYDIS_MNEMONIC_NEG,     ZYDIS_MNEMONIC_COMISS,   ZYDIS_MNEMONIC_COMISD,
        ZYDIS_MNEMONIC_UCOMISS, ZYDIS_MNEMONIC_UCOMISD,  ZYDIS_MNEMONIC_VCOMISS,
        ZYDIS_MNEMONIC_VCOMISD, ZYDIS_MNEMONIC_VUCOMISS, ZYDIS_MNEMONIC_VUCOMISD,
    };
    for (size_t i = 0; i < COUNT_OF(replacing); i++) {
        if (mnemonic == replacing[i]) {
            return true;
        }
    }
    return false;
}

flag_use x86_64_flag_use(const uint8_t *bytes, const instruction *item)
{
    ZydisDecodedInstruction raw = decode(bytes, item);
    if (!raw.cpu_flags || raw.cpu_flags->tested) {
        return FLAGS_NEEDED;
    }
    return replaces_flags(raw.mnemonic) ? FLAGS_REPLACED : FLAGS_UNTOUCHED;
}

void x86_64_encode_jump(uint8_t jump[X86_64_JUMP_SIZE], elf_address from, elf_address to)
{
    jump[0] = NEAR_JUMP;
    store_distance(&jump[1], to - from - X86_64_JUMP_SIZE);
}
