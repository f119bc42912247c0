/* Where an instruction's inputs come from and its results go. */
#include <string.h>

#include "base/text.h"
#include "isa/x86_64/operation.h"

/* clang adds a small number to an aligned counter with `or`. */
enum { LARGEST_OR_AS_ADD = 4095, STACK_WORD = 8 };

static register_id any_register(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (register_id)(REGISTER_VECTOR + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_MASK:
        return (register_id)(REGISTER_MASK + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_FLAGS:
        return REGISTER_FLAGS;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return REGISTER_X87;
    default:
        return x86_64_register(name);
    }
}

static register_id place_of(const ZydisDecodedOperand *raw)
{
    if (raw && raw->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        return any_register(raw->reg.value);
    }
    return raw && raw->type == ZYDIS_OPERAND_TYPE_MEMORY && raw->mem.type != ZYDIS_MEMOP_TYPE_AGEN
               ? REGISTER_MEMORY
               : REGISTER_NONE;
}

static register_id last_place(const x86_64_parts *parts, size_t from_end)
{
    return from_end < parts->shown_count ? place_of(parts->shown[parts->shown_count - 1 - from_end])
                                         : REGISTER_NONE;
}

/* Such as `xor eax, eax` and `vpcmpeqd ymm0, ymm1, ymm1`. */
static bool is_constant_idiom(const x86_64_parts *parts)
{
    const char *name = parts->name + (parts->name[0] == 'p' || parts->name[0] == 'k');
    bool is_integer_subtraction =
        text_equal(parts->name, "sub") || text_starts_with(parts->name, "psub");
    return (text_starts_with(name, "xor") || text_starts_with(name, "xnor") ||
            text_starts_with(name, "cmpeq") || is_integer_subtraction) &&
           last_place(parts, 0) < REGISTER_FLAGS && last_place(parts, 0) != REGISTER_NONE &&
           last_place(parts, 0) == last_place(parts, 1);
}

/* The operand that only supplies the upper lanes of a scalar result, or NULL. */
static const ZydisDecodedOperand *filler_of(const x86_64_parts *parts, const operation *result)
{
    bool is_unary = result->kind == OPERATION_CONVERT || result->kind == OPERATION_SQUARE_ROOT ||
                    result->kind == OPERATION_MOVE ||
                    (result->kind == OPERATION_OTHER_ARITHMETIC && parts->name[0] == 'r');
    if (!result->is_vector || !is_unary || result->lanes != 1) {
        return NULL;
    }
    return result->is_legacy ? parts->shown[0] : parts->shown_count > 2 ? parts->shown[1] : NULL;
}

static void note_access(const x86_64_parts *parts, const ZydisDecodedOperand *raw,
                        operation *result)
{
    memory_access *access = &result->access;
    access->loads = raw->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    access->stores = raw->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    access->loads &= !access->stores || result->kind != OPERATION_MOVE || result->is_atomic;
    access->is_gather = raw->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    access->bytes = (uint16_t)(raw->size / 8 * (access->is_gather ? result->lanes : 1));
    access->address = x86_64_address(raw, parts->next);
    access->address.index = any_register(raw->mem.index);
}

static void note_operands(const x86_64_parts *parts, operation *result)
{
    const ZydisDecodedOperand *filler = filler_of(parts, result);
    bool is_control = result->kind == OPERATION_CALL || result->kind == OPERATION_BRANCH;
    bool is_idiom = is_constant_idiom(parts);
    for (size_t i = 0; i < parts->raw.operand_count; i++) {
        const ZydisDecodedOperand *raw = &parts->operands[i];
        register_id place = place_of(raw);
        bool is_hidden = raw->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if ((is_hidden && (place == REGISTER_STACK || (is_control && place == REGISTER_MEMORY))) ||
            (raw->encoding == ZYDIS_OPERAND_ENCODING_MASK && place == REGISTER_MASK)) {
            continue;
        }
        if (place == REGISTER_MEMORY) {
            note_access(parts, raw, result);
        } else if (raw->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            register_list_add(&result->reads, x86_64_register(raw->mem.base));
            register_list_add(&result->reads, x86_64_register(raw->mem.index));
        }
        bool keeps_some =
            (raw->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) && place != REGISTER_FLAGS;
        bool is_read = place == REGISTER_MEMORY
                           ? result->access.loads
                           : (raw->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || keeps_some;
        /* Compilers clear a gather's destination first, or do not care what it held. */
        bool is_gathered = i == 0 && strstr(parts->name, "gather");
        if (is_read && raw != filler && !is_idiom && !is_gathered) {
            register_list_add(&result->reads, place);
        }
        if (raw->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            register_list_add(&result->writes, place);
        }
    }
}

/* A formula in which the operand, a register, memory or a constant, is scaled and added to `base`.
 */
static formula scaled_sum(register_id destination, register_id base, const ZydisDecodedOperand *raw,
                          uint64_t scale)
{
    uint64_t constant = raw->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? raw->imm.value.u : 0;
    return (formula){destination, base, place_of(raw), REGISTER_NONE, scale, constant * scale};
}

static formula product_of(const x86_64_parts *parts, register_id first)
{
    if (parts->shown_count == 3) {
        return scaled_sum(first, REGISTER_NONE, parts->shown[1], parts->shown[2]->imm.value.u);
    }
    return (formula){parts->shown_count == 2 ? first : REGISTER_NONE,
                     REGISTER_NONE,
                     first,
                     last_place(parts, 0),
                     1,
                     0};
}

/* The destination is REGISTER_NONE when there is no formula. */
static formula integer_formula(const x86_64_parts *parts)
{
    register_id first = place_of(parts->shown[0]);
    const ZydisDecodedOperand *last = parts->shown[parts->shown_count - 1];
    bool has_constant = last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (parts->raw.mnemonic) {
    case ZYDIS_MNEMONIC_LEA: {
        address_form sum = x86_64_address(last, parts->next);
        return (formula){first, sum.base, sum.index, REGISTER_NONE, sum.scale, sum.offset};
    }
    case ZYDIS_MNEMONIC_ADD:
        return scaled_sum(first, first, last, 1);
    case ZYDIS_MNEMONIC_SUB:
        return scaled_sum(first, first, last, UINT64_MAX);
    case ZYDIS_MNEMONIC_OR:
        has_constant = has_constant && last->imm.value.u <= LARGEST_OR_AS_ADD;
        return scaled_sum(has_constant ? first : REGISTER_NONE, first, last, 1);
    case ZYDIS_MNEMONIC_INC:
        return (formula){first, first, REGISTER_NONE, REGISTER_NONE, 0, 1};
    case ZYDIS_MNEMONIC_DEC:
        return (formula){first, first, REGISTER_NONE, REGISTER_NONE, 0, UINT64_MAX};
    case ZYDIS_MNEMONIC_NEG:
        return scaled_sum(first, REGISTER_NONE, last, UINT64_MAX);
    case ZYDIS_MNEMONIC_NOT:
        return (formula){first, REGISTER_NONE, first, REGISTER_NONE, UINT64_MAX, UINT64_MAX};
    case ZYDIS_MNEMONIC_SHL:
        return scaled_sum(has_constant ? first : REGISTER_NONE, REGISTER_NONE, parts->shown[0],
                          has_constant ? 1ULL << (last->imm.value.u & 63) : 0);
    case ZYDIS_MNEMONIC_IMUL:
        return product_of(parts, first);
    default:
        return formula_copy(REGISTER_NONE, REGISTER_NONE);
    }
}

/* These hold lane by lane, which is what the indexes of a gather need. */
static formula vector_formula(const x86_64_parts *parts)
{
    register_id destination = place_of(parts->shown[0]);
    const ZydisDecodedOperand *last = parts->shown[parts->shown_count - 1];
    register_id left = last_place(parts, 1);
    switch (parts->raw.mnemonic) {
    case ZYDIS_MNEMONIC_VPADDD:
    case ZYDIS_MNEMONIC_VPADDQ:
        return scaled_sum(destination, left, last, 1);
    case ZYDIS_MNEMONIC_VPSUBD:
    case ZYDIS_MNEMONIC_VPSUBQ:
        return scaled_sum(destination, left, last, UINT64_MAX);
    case ZYDIS_MNEMONIC_VPMULLD:
    case ZYDIS_MNEMONIC_VPMULLQ:
        return (formula){destination, REGISTER_NONE, left, place_of(last), 1, 0};
    case ZYDIS_MNEMONIC_VPSLLD:
    case ZYDIS_MNEMONIC_VPSLLQ:
        return last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                   ? scaled_sum(destination, REGISTER_NONE, parts->shown[1],
                                1ULL << (last->imm.value.u & 63))
                   : formula_copy(REGISTER_NONE, REGISTER_NONE);
    default:
        return formula_copy(REGISTER_NONE, REGISTER_NONE);
    }
}

static formula find_formula(const x86_64_parts *parts, const operation *result)
{
    if (is_constant_idiom(parts) && !strstr(parts->name, "cmpeq") && !strstr(parts->name, "xnor")) {
        return formula_copy(place_of(parts->shown[0]), REGISTER_NONE);
    }
    if (result->kind == OPERATION_MOVE && result->writes.count == 1 && result->reads.count <= 1 &&
        !result->access.is_gather) {
        const ZydisDecodedOperand *last =
            parts->shown_count ? parts->shown[parts->shown_count - 1] : NULL;
        if (result->reads.count) {
            bool is_sign = parts->raw.mnemonic == ZYDIS_MNEMONIC_CDQ ||
                           parts->raw.mnemonic == ZYDIS_MNEMONIC_CQO;
            bool wraps = !result->access.loads && !result->access.stores && !result->is_vector &&
                         (last ? last->size : 0) <= 16 &&
                         parts->raw.mnemonic != ZYDIS_MNEMONIC_CDQE;
            return formula_copy(is_sign || wraps ? REGISTER_NONE : result->writes.items[0],
                                result->reads.items[0]);
        }
        if (last && last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            return scaled_sum(result->writes.items[0], REGISTER_NONE, last, 1);
        }
    }
    if (parts->shown_count == 0) {
        return formula_copy(REGISTER_NONE, REGISTER_NONE);
    }
    return result->is_vector ? vector_formula(parts) : integer_formula(parts);
}

/* The digits of vfmadd231 say which operands are multiplied, and which is added. */
static register_id addend_of(const x86_64_parts *parts)
{
    const char *digits = strpbrk(parts->name, "123");
    size_t position =
        digits && strspn(digits, "123") == 3 ? (size_t)(digits[2] - '1') : parts->shown_count - 1;
    return place_of(parts->shown[position]);
}

static void note_stack_move(const x86_64_parts *parts, operation *result)
{
    bool pushes = parts->raw.meta.category == ZYDIS_CATEGORY_PUSH;
    if (pushes || parts->raw.meta.category == ZYDIS_CATEGORY_POP) {
        result->writeback = formula_copy(REGISTER_STACK, REGISTER_STACK);
        result->writeback.offset = pushes ? -(uint64_t)STACK_WORD : STACK_WORD;
        result->access.address.offset = pushes ? result->writeback.offset : 0;
    }
}

void x86_64_describe_flow(const x86_64_parts *parts, operation *result)
{
    if (result->kind == OPERATION_NOTHING) {
        return;
    }
    note_operands(parts, result);
    note_stack_move(parts, result);
    result->formulas[0] = find_formula(parts, result);
    result->formula_count = result->formulas[0].destination != REGISTER_NONE;
    if (result->kind == OPERATION_CALL) {
        static const ZydisRegister RESULTS[] = {ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX,
                                                ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM1};
        for (size_t i = 0; i < sizeof RESULTS / sizeof *RESULTS; i++) {
            register_list_add(&result->writes, any_register(RESULTS[i]));
        }
    } else if (result->kind == OPERATION_DIVIDE) {
        result->divisor = last_place(parts, 0);
    } else if (result->kind == OPERATION_MULTIPLY_ADD && result->is_float) {
        result->addend = addend_of(parts);
    }
}
