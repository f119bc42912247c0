/* What kind of work an instruction does, on how many elements of which size. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "isa/x86_64/operation.h"
#include "isa/x86_64/x86_64.h"

/* The first rule with a word that starts the mnemonic decides. */
typedef struct {
    operation_kind kind;
    const char *stems;
} kind_rule;

static const kind_rule GENERAL_RULES[] = {
    {OPERATION_NOTHING, "nop endbr prefetch zeroupper"},
    {OPERATION_SYSTEM, "mfence lfence sfence pause sys cpuid rdt rdrand rdseed clflush xsave "
                       "xrstor xgetbv ldmxcsr stmxcsr fldcw fnstcw ud int hlt zeroall"},
    {OPERATION_MOVE, "mov push pop_ leave xchg cdq cqo cwd cbw fld fst_ fstp fxch"},
    {OPERATION_CONVERT, "fild fist"},
    {OPERATION_ADD, "add adc adox sub sbb inc dec neg lea xadd"},
    {OPERATION_MULTIPLY, "mul imul"},
    {OPERATION_DIVIDE, "div idiv"},
    {OPERATION_COMPARE, "cmp test bt_ fcom fucom"},
    {OPERATION_OTHER_ARITHMETIC, "sh sa ro popcnt lzcnt tzcnt bs"},
};

static const kind_rule VECTOR_RULES[] = {
    {OPERATION_SHUFFLE, "movhlps movlhps movmsk pmovmsk"},
    {OPERATION_MOVE, "mov kmov lddqu maskmov pmaskmov gather pgather scatter pscatter pmovsx "
                     "pmovzx broadcast pbroadcast"},
    {OPERATION_CONVERT, "cvt"},
    {OPERATION_COMPARE, "cmp pcmp comi ucomi ptest test ktest kortest fpclass"},
    {OPERATION_LOGIC, "and or xor pand por pxor pternlog blend pblend k"},
};

/* A stem that ends in `_` is a whole mnemonic. */
static bool has_stem(const char *name, const char *stems)
{
    while (*stems) {
        size_t length = strcspn(stems, " _");
        if (strncmp(name, stems, length) == 0 && (stems[length] != '_' || !name[length])) {
            return true;
        }
        stems += length + strspn(stems + length, " _");
    }
    return false;
}

static operation_kind kind_by(const char *name, const kind_rule *rules, size_t count,
                              operation_kind otherwise)
{
    for (size_t i = 0; i < count; i++) {
        if (has_stem(name, rules[i].stems)) {
            return rules[i].kind;
        }
    }
    return otherwise;
}

static operation_kind kind_of_arithmetic(arithmetic_kind kind, const char *name)
{
    static const operation_kind KINDS[] = {[ARITHMETIC_ADD] = OPERATION_ADD,
                                           [ARITHMETIC_MULTIPLY] = OPERATION_MULTIPLY,
                                           [ARITHMETIC_MULTIPLY_ADD] = OPERATION_MULTIPLY_ADD,
                                           [ARITHMETIC_DIVIDE] = OPERATION_DIVIDE,
                                           [ARITHMETIC_SQUARE_ROOT] = OPERATION_SQUARE_ROOT,
                                           [ARITHMETIC_OTHER] = OPERATION_OTHER_ARITHMETIC};
    return has_stem(name, "min max pmin pmax") ? OPERATION_MIN_MAX : KINDS[kind];
}

static bool is_vector_register(const ZydisDecodedOperand *raw)
{
    if (raw->type != ZYDIS_OPERAND_TYPE_REGISTER) {
        return false;
    }
    ZydisRegisterClass file = ZydisRegisterGetClass(raw->reg.value);
    return file == ZYDIS_REGCLASS_MMX || file == ZYDIS_REGCLASS_XMM || file == ZYDIS_REGCLASS_YMM ||
           file == ZYDIS_REGCLASS_ZMM || file == ZYDIS_REGCLASS_MASK;
}

static const ZydisDecodedOperand *memory_operand(const x86_64_parts *parts)
{
    for (size_t i = 0; i < parts->shown_count; i++) {
        if (parts->shown[i]->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            return parts->shown[i];
        }
    }
    return NULL;
}

static uint16_t register_bytes(ZydisRegister name)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8;
}

static uint16_t widest_bytes(const x86_64_parts *parts)
{
    uint16_t widest = 0;
    for (size_t i = 0; i < parts->shown_count; i++) {
        const ZydisDecodedOperand *raw = parts->shown[i];
        uint16_t bytes = is_vector_register(raw)                  ? register_bytes(raw->reg.value)
                         : raw->type == ZYDIS_OPERAND_TYPE_MEMORY ? raw->size / 8
                                                                  : 0;
        widest = bytes > widest ? bytes : widest;
    }
    return widest;
}

/* The size that a type such as `pd` or `ss` names; 0 if it is no floating-point type. */
static uint8_t float_bytes(const char *type)
{
    if (type[0] != 'p' && type[0] != 's') {
        return 0;
    }
    return type[1] == 'd' ? 8 : type[1] == 's' ? 4 : type[1] == 'h' ? 2 : 0;
}

static uint8_t integer_bytes(char letter)
{
    return letter == 'q' ? 8 : letter == 'd' ? 4 : letter == 'w' ? 2 : letter == 'b' ? 1 : 0;
}

static void set_lanes(operation *result, uint8_t element_bytes, uint16_t bytes)
{
    result->element_bytes = element_bytes;
    result->lanes = (uint16_t)(element_bytes ? bytes / element_bytes : 0);
    result->is_packed = element_bytes ? result->lanes > 1 : bytes >= 16;
}

/* The mnemonic is cvtFROM2TO, with two letters that name each type next to the `2`. */
static void describe_conversion(const x86_64_parts *parts, operation *result)
{
    const char *middle = strrchr(parts->name, '2');
    if (!middle || strlen(middle) < 3) {
        return;
    }
    uint8_t from = float_bytes(middle - 2);
    uint8_t to = float_bytes(middle + 1);
    uint8_t integer = strstr(parts->name, "qq") ? 8 : strstr(parts->name, "dq") ? 4 : 0;
    uint8_t wider = from > to ? from : to;
    wider = integer > wider ? integer : wider;
    result->is_float = true;
    result->changes_precision = from && to;
    bool is_scalar = (from && middle[-2] == 's') || (to && middle[1] == 's');
    set_lanes(result, wider, is_scalar ? wider : widest_bytes(parts));
}

/* The letter after the stem gives the size of an index, and the last ones that of an element. */
static void describe_gather(const x86_64_parts *parts, const ZydisDecodedOperand *memory,
                            operation *result)
{
    const char *letters = strstr(parts->name, "er") + 2;
    uint8_t index_bytes = letters[0] == 'q' ? 8 : 4;
    uint8_t element_bytes = (uint8_t)(memory->size / 8);
    result->access.index_bytes = index_bytes;
    uint16_t indexed = (uint16_t)(register_bytes(memory->mem.index) / index_bytes * element_bytes);
    uint16_t room = widest_bytes(parts);
    set_lanes(result, element_bytes, indexed < room ? indexed : room);
}

static void describe_vector_move(const x86_64_parts *parts, operation *result)
{
    const char *name = parts->name;
    const ZydisDecodedOperand *memory = memory_operand(parts);
    if (memory && memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        describe_gather(parts, memory, result);
    } else if (!memory && has_stem(name, "broadcast pbroadcast movddup movsldup movshdup pmov")) {
        result->kind = OPERATION_SHUFFLE;
        result->is_packed = true;
    } else if (has_stem(name, "pmov")) {
        set_lanes(result, integer_bytes(name[strlen("pmovsx")]), memory->size / 8);
    } else if (has_stem(name, "movss movsd_ movsh_ movd_ movq_ movw_ kmov")) {
        uint8_t bytes = has_stem(name, "movss movd_") ? 4 : has_stem(name, "movsh movw") ? 2 : 8;
        set_lanes(result, has_stem(name, "movq kmov") ? 0 : bytes, bytes);
    } else {
        uint16_t bytes = memory ? memory->size / 8 : widest_bytes(parts);
        bool is_one = bytes <= 8 && has_stem(name, "broadcast pbroadcast movddup");
        set_lanes(result, is_one ? (uint8_t)bytes : 0, bytes);
    }
}

/* These mnemonics end in the letters of the two sizes: pmovsxwd, pmovqd, packssdw, pmaddwd. */
static void describe_resizing(const char *name, operation *result)
{
    const char *sizes = name + strlen(name) - 2;
    if (has_stem(name, "pmov pack pmaddwd") && !has_stem(name, "pmovm") &&
        integer_bytes(sizes[0]) && integer_bytes(sizes[1])) {
        result->from_bytes = integer_bytes(sizes[0]);
        result->to_bytes = integer_bytes(sizes[1]);
    } else if (has_stem(name, "cvtdq2pd cvtudq2pd cvtps2pd")) {
        result->from_bytes = 4;
        result->to_bytes = 8;
    } else if (has_stem(name, "cvtpd2dq cvttpd2dq cvtpd2ps")) {
        result->from_bytes = 8;
        result->to_bytes = 4;
    }
}

static void describe_vector(const x86_64_parts *parts, arithmetic work, operation *result)
{
    const char *name = parts->name;
    const char *type = name + strlen(name) - 2;
    result->kind = work.kind != ARITHMETIC_NONE
                       ? kind_of_arithmetic(work.kind, name)
                       : kind_by(name, VECTOR_RULES, COUNT_OF(VECTOR_RULES), OPERATION_SHUFFLE);
    if (result->kind == OPERATION_CONVERT) {
        describe_conversion(parts, result);
    } else if (result->kind == OPERATION_MOVE) {
        describe_vector_move(parts, result);
    } else if (result->kind == OPERATION_LOGIC || result->kind == OPERATION_SHUFFLE) {
        set_lanes(result, 0, widest_bytes(parts));
    } else {
        result->is_float = name[0] != 'p' && name[0] != 'k' && float_bytes(type);
        uint8_t element = result->is_float ? float_bytes(type) : integer_bytes(type[1]);
        set_lanes(result, element,
                  result->is_float && type[0] == 's' ? element : widest_bytes(parts));
    }
}

static void describe_general(const x86_64_parts *parts, arithmetic work, operation *result)
{
    ZydisInstructionCategory category = parts->raw.meta.category;
    result->is_vector = parts->raw.meta.isa_ext == ZYDIS_ISA_EXT_X87;
    if (category == ZYDIS_CATEGORY_CALL) {
        result->kind = OPERATION_CALL;
    } else if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
               category == ZYDIS_CATEGORY_RET) {
        result->kind = OPERATION_BRANCH;
    } else if (category == ZYDIS_CATEGORY_STRINGOP) {
        result->kind = OPERATION_SYSTEM;
    } else if (work.kind != ARITHMETIC_NONE) {
        result->kind = kind_of_arithmetic(work.kind, parts->name);
    } else {
        result->kind =
            kind_by(parts->name, GENERAL_RULES, COUNT_OF(GENERAL_RULES), OPERATION_LOGIC);
    }
    result->is_float = work.is_float || result->kind == OPERATION_CONVERT;
    const ZydisDecodedOperand *sized = memory_operand(parts);
    if (!sized || sized->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        sized = parts->shown[0];
    }
    uint8_t bytes = sized && sized->size <= 80 ? (uint8_t)(sized->size / 8) : 0;
    set_lanes(result, bytes, bytes);
}

void x86_64_describe_work(const x86_64_parts *parts, const operation_source *source,
                          operation *result)
{
    arithmetic work = x86_64_arithmetic(source->code, source->size);
    for (size_t i = 0; i < parts->shown_count; i++) {
        result->is_vector |= is_vector_register(parts->shown[i]);
    }
    if (result->is_vector || has_stem(parts->name, "cvt")) {
        result->is_vector = true;
        result->is_legacy = parts->raw.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
        describe_vector(parts, work, result);
        describe_resizing(parts->name, result);
    } else {
        describe_general(parts, work, result);
    }
    if (work.is_float) {
        uint16_t lanes = result->lanes ? result->lanes : 1;
        result->flops = result->kind == OPERATION_MULTIPLY_ADD ? 2 * lanes : lanes;
    }
    result->is_atomic = (parts->raw.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
                        (parts->raw.mnemonic == ZYDIS_MNEMONIC_XCHG && memory_operand(parts));
}
