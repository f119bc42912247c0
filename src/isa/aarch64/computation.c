/* Instructions that work on registers alone. */
#include "base/memory.h"
#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/operation_parts.h"

typedef struct {
    operation_kind kind;
    const char *names;
} name_rule;

static const char BITWISE[] = "and ands bic bics orr orrs orn orns eor eors eon mvn not nots bsl* "
                              "nbsl bit bif eor3 bcax nand nands nor nors";
static const char ONLY_FLAGS[] = "cmp cmn tst ccmp ccmn fcmp fcmpe fccmp* ptest cterm* rmif setf*";
static const char WRITES_FLAGS[] = "adds subs ands bics negs adcs sbcs ngcs while* ptrues cmp* "
                                   "match nmatch eors nands nors orns orrs movs nots brkas brkbs "
                                   "brkns brkpas brkpbs rdffrs pfirst pnext";
static const char READS_FLAGS[] = "csel csinc csinv csneg cset csetm cinc cinv cneg fcsel ccmp "
                                  "ccmn fccmp* adc adcs sbc sbcs ngc ngcs cterm*";
static const char ACCUMULATES[] = "movk bfi bfxil bfm bfc bsl bit bif tbx sli sri *sra saba* uaba* "
                                  "*adalp inc* dec* sqinc* sqdec* uqinc* uqdec* insr suqadd usqadd "
                                  "aese aesd sha1c sha1p sha1m sha1su* sha256* sha512* adcl* sbcl* "
                                  "eorbt eortb";
static const char MIN_MAX[] = "fmax* fmin* smax* smin* umax* umin* *clamp";

/* For what the mask tests of arithmetic.c leave. The first rule that matches decides. */
static const name_rule RULES[] = {
    {OPERATION_MOVE, "mov movz movn movk movi mvni movprfx fmov adr adrp sxt* uxt* cntb cnth cntw "
                     "cntd rdvl index dupm"},
    {OPERATION_COMPARE, ONLY_FLAGS},
    {OPERATION_COMPARE, "cm* fcm* facg* facl* while* match nmatch"},
    {OPERATION_CONVERT, "fcvt* *cvtf bfcvt* fjcvtzs"},
    {OPERATION_LOGIC, BITWISE},
    {OPERATION_LOGIC,
     "fabs fneg cs* cinc cinv cneg fcsel sel movs cnot bfi bfxil bfm bfc sbfx ubfx "
     "sli sri xar rax1 eorbt eortb ptrue* pfalse pfirst pnext brk* punpk* cntp "
     "rdffr* setffr wrffr"},
    /* As in arithmetic.h, integer work across lanes is no arithmetic. */
    {OPERATION_SHUFFLE, "dup* ins insr ext zip* uzp* trn* tbl* tbx* smov umov splice compact last* "
                        "clast* sunpk* uunpk* xtn* sqxt* uqxt* sshll* ushll* shll* shrn* rshrn* "
                        "sqshr* uqshr* sqrshr* uqrshr* *addv *addlv *maxv *minv andv orv eorv"},
    {OPERATION_ADD, "add* sub* adc* sbc* neg* ngc* inc* dec* sqinc* sqdec* uqinc* uqdec* *qadd "
                    "*qsub"},
    {OPERATION_ADD, "raddhn* rsubhn* *addlbt *sublbt *subltb *cadd"},
    {OPERATION_MULTIPLY, "mul mneg *mull *mulh *mnegl pmul*"},
    {OPERATION_MULTIPLY_ADD, "madd msub *maddl *msubl sqdmlal sqdmlsl *mmla"},
    {OPERATION_DIVIDE, "sdiv udiv"},
    {OPERATION_MIN_MAX, MIN_MAX},
    {OPERATION_OTHER_ARITHMETIC, "lsl lsr asr ror extr sbfiz ubfiz *shl *shr *sra abs clz cls ctz "
                                 "cnt rbit rev* crc32* aes* sha* bdep bext bgrp hist* fexpa ftssel "
                                 "flogb pacga saba* uaba* sqshlu sqabs sqneg sm3* sm4* irg gmi"},
};

static const operation_kind ARITHMETIC_KINDS[] = {
    [ARITHMETIC_ADD] = OPERATION_ADD,
    [ARITHMETIC_MULTIPLY] = OPERATION_MULTIPLY,
    [ARITHMETIC_MULTIPLY_ADD] = OPERATION_MULTIPLY_ADD,
    [ARITHMETIC_DIVIDE] = OPERATION_DIVIDE,
    [ARITHMETIC_SQUARE_ROOT] = OPERATION_SQUARE_ROOT,
    [ARITHMETIC_OTHER] = OPERATION_OTHER_ARITHMETIC,
};

/* `mov` also spells inserts, extracts, broadcasts and selects. */
static operation_kind kind_of_move(const statement *line)
{
    const argument *to = &line->arguments[0];
    const argument *from = &line->arguments[1];
    if (from->kind == ARGUMENT_PREDICATE) {
        return OPERATION_LOGIC;
    }
    bool broadcasts =
        to->kind == ARGUMENT_SVE && argument_is_register(from) && from->kind != ARGUMENT_SVE;
    return to->is_lane || from->is_lane || broadcasts ? OPERATION_SHUFFLE : OPERATION_MOVE;
}

static operation_kind kind_of(const statement *line, arithmetic known)
{
    if (known.kind != ARITHMETIC_NONE) {
        return statement_is(line, MIN_MAX) ? OPERATION_MIN_MAX : ARITHMETIC_KINDS[known.kind];
    }
    if (statement_is(line, "mov fmov")) {
        return kind_of_move(line);
    }
    if (statement_is(line, "rev*") && argument_is_vector(&line->arguments[0])) {
        return OPERATION_SHUFFLE;
    }
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        if (statement_is(line, RULES[i].names)) {
            return RULES[i].kind;
        }
    }
    return OPERATION_UNKNOWN;
}

/* Packed data counts before single numbers, and then wide elements before narrow ones. */
static unsigned shape_rank(const argument *item)
{
    if (!argument_is_register(item)) {
        return 0;
    }
    if (item->kind == ARGUMENT_PREDICATE) {
        return 1;
    }
    bool is_packed = item->bytes > item->element_bytes;
    return 2U + item->element_bytes + (is_packed ? 32U : 0U);
}

/* The argument that gives the size and the number of the elements. */
static const argument *shaping_argument(const statement *line, operation_kind kind)
{
    const argument *best = &line->arguments[0];
    /* A general register is only the source of an element, unless it is converted. */
    bool skips_general = argument_is_vector(best) && kind != OPERATION_CONVERT;
    for (size_t i = 1; i < line->count; i++) {
        const argument *item = &line->arguments[i];
        if (shape_rank(item) > shape_rank(best) &&
            !(skips_general && item->kind == ARGUMENT_GENERAL)) {
            best = item;
        }
    }
    return best;
}

static void describe_shape(const statement *line, arithmetic known, operation *work)
{
    const argument *shape = shaping_argument(line, work->kind);
    for (size_t i = 0; i < line->count; i++) {
        work->is_vector |= argument_is_vector(&line->arguments[i]);
    }
    bool is_whole = work->is_vector && (statement_is(line, BITWISE) ||
                                        (work->kind == OPERATION_MOVE && shape->bytes >= 16 &&
                                         statement_is(line, "mov movi movprfx")));
    if (!is_whole) {
        work->element_bytes = shape->element_bytes;
        /* `faddp d0, v0.2d` is one scalar addition. */
        bool is_scalar = known.kind != ARITHMETIC_NONE && known.vector_bits == 0;
        work->lanes = is_scalar && shape->element_bytes ? 1 : argument_lanes(shape);
    }
    bool goes_by_size = work->kind == OPERATION_MOVE || work->kind == OPERATION_LOGIC;
    work->is_packed = goes_by_size ? shape->bytes >= 16 : work->lanes > 1;
}

/* In `saddw v0.2d, v1.2d, v2.2s` it is the last input that is widened. */
static void describe_resizing(const statement *line, operation *work)
{
    const argument *to = &line->arguments[0];
    for (size_t i = 1; argument_lanes(to) > 1 && i < line->count; i++) {
        const argument *from = &line->arguments[i];
        if (from->kind == to->kind && argument_lanes(from) > 1 &&
            from->element_bytes != to->element_bytes) {
            work->from_bytes = from->element_bytes;
            work->to_bytes = to->element_bytes;
            work->sized_input = line->arguments[1].element_bytes == to->element_bytes
                                    ? line->arguments[1].id
                                    : work->addend;
        }
    }
}

static uint16_t flops_of(const statement *line, const operation *work)
{
    if (!work->is_float || !operation_is_arithmetic(work) || work->lanes == 0) {
        return 0;
    }
    if (statement_is(line, "faddv fmaxv fminv fmaxnmv fminnmv")) {
        return work->lanes - 1;
    }
    unsigned products = statement_is(line, "bfmmla") ? 4 : statement_is(line, "*dot fmmla") ? 2 : 1;
    return (uint16_t)(work->lanes * (work->kind == OPERATION_MULTIPLY_ADD ? 2 * products : 1));
}

static void describe_roles(const statement *line, operation *work)
{
    const argument *last = &line->arguments[line->count - 1];
    if (work->kind == OPERATION_MULTIPLY_ADD) {
        bool adds_last = statement_is(line, "*madd *msub *maddl *msubl *mad *msb");
        work->addend = adds_last ? last->id : line->arguments[0].id;
    } else if (work->kind == OPERATION_DIVIDE) {
        work->divisor = statement_is(line, "*divr") ? line->arguments[0].id : last->id;
    }
}

/* Narrowing into the upper or the odd lanes keeps the others. */
static bool fills_half(const statement *line, const operation *work)
{
    return work->is_packed && line->arguments[0].element_bytes < work->element_bytes &&
           statement_is(line, "*n2 *nt");
}

static bool reads_destination(const statement *line, const operation *work)
{
    const argument *items = line->arguments;
    bool changes_bits = statement_is(line, "orr bic") && items[1].kind == ARGUMENT_NUMBER;
    return items[0].is_lane || items[1].merges || changes_bits || fills_half(line, work) ||
           (work->addend != REGISTER_NONE && work->addend == items[0].id) ||
           statement_is(line, ACCUMULATES);
}

static bool is_zero_idiom(const statement *line)
{
    return line->count == 3 && statement_is(line, "eor sub") &&
           argument_is_register(&line->arguments[2]) &&
           line->arguments[1].id == line->arguments[2].id;
}

static void describe_flow(const statement *line, operation *work)
{
    bool only_flags = statement_is(line, ONLY_FLAGS);
    bool has_result = !only_flags && !statement_is(line, "wrffr");
    if (has_result) {
        argument_add_to(&work->writes, &line->arguments[0]);
    }
    size_t first = has_result && !reads_destination(line, work) ? 1 : 0;
    for (size_t i = first; i < line->count && !is_zero_idiom(line); i++) {
        argument_add_to(&work->reads, &line->arguments[i]);
    }
    if (statement_is(line, READS_FLAGS)) {
        register_list_add(&work->reads, REGISTER_FLAGS);
    }
    if (only_flags || statement_is(line, WRITES_FLAGS)) {
        register_list_add(&work->writes, REGISTER_FLAGS);
    }
}

void aarch64_describe_computation(const statement *line, const operation_source *source,
                                  operation *work)
{
    if (!argument_is_register(&line->arguments[0])) {
        work->kind = statement_is(line, "setffr") ? OPERATION_LOGIC : OPERATION_UNKNOWN;
        return;
    }
    arithmetic known = aarch64_arithmetic(source->code, source->size);
    work->kind = kind_of(line, known);
    work->is_float = known.is_float || work->kind == OPERATION_CONVERT ||
                     (statement_is(line, "f*") && !statement_is(line, "fmov"));
    work->is_ordered = statement_is(line, "fadda");
    work->changes_precision = statement_is(line, "fcvt fcvtl fcvtl2 fcvtlt fcvtn fcvtn2 fcvtnt "
                                                 "fcvtx* bfcvt*");
    work->bits = aarch64_bit_rule(line);
    describe_shape(line, known, work);
    work->flops = flops_of(line, work);
    describe_roles(line, work);
    describe_resizing(line, work);
    describe_flow(line, work);
}
