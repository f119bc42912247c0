#include "isa/x86_64/decoder.h"
#include "isa/x86_64/x86_64.h"

/* With ModRM.mod 0, these field values mean a 32-bit displacement in place of a base register. */
enum { RM_SIB = 4, RM_RIP_RELATIVE = 5, SIB_NO_BASE = 5 };

static control_kind control_of(const ZydisDecodedInstruction *raw)
{
    switch (raw->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return CONTROL_TRAP;
    case ZYDIS_MNEMONIC_JMP:
        return raw->raw.imm[0].is_relative ? CONTROL_JUMP : CONTROL_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_CALL:
        return raw->raw.imm[0].is_relative ? CONTROL_CALL : CONTROL_CALL_INDIRECT;
    default:
        break;
    }
    if (raw->meta.category == ZYDIS_CATEGORY_RET || raw->meta.category == ZYDIS_CATEGORY_SYSRET) {
        return CONTROL_RETURN;
    }
    return raw->raw.imm[0].is_relative ? CONTROL_BRANCH : CONTROL_NEXT;
}

static elf_address reference_of(const ZydisDecodedInstruction *raw, elf_address next)
{
    ZydisInstructionAttributes thread_local_segment =
        ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    if (!(raw->attributes & ZYDIS_ATTRIB_HAS_MODRM) || raw->raw.modrm.mod != 0 ||
        (raw->attributes & thread_local_segment)) {
        return 0;
    }
    if (raw->raw.modrm.rm == RM_RIP_RELATIVE) {
        return next + (uint64_t)raw->raw.disp.value;
    }
    bool is_absolute = raw->raw.modrm.rm == RM_SIB && raw->raw.sib.base == SIB_NO_BASE;
    return is_absolute && raw->raw.disp.value > 0 ? (uint64_t)raw->raw.disp.value : 0;
}

bool x86_64_instruction(const uint8_t *code, size_t size, elf_address address, instruction *decoded)
{
    ZydisDecodedInstruction raw;
    if (!x86_64_decode(code, size, &raw, NULL)) {
        return false;
    }
    elf_address next = address + raw.length;
    *decoded = (instruction){
        .address = address,
        .target = raw.raw.imm[0].is_relative ? next + (uint64_t)raw.raw.imm[0].value.s : 0,
        .reference = reference_of(&raw, next),
        .length = raw.length,
        .control = control_of(&raw),
        .is_padding = raw.mnemonic == ZYDIS_MNEMONIC_NOP || raw.mnemonic == ZYDIS_MNEMONIC_INT3,
    };
    return true;
}
