#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/operation_parts.h"

static const char NO_WORK[] = "nop hint bti yield prf* rprfm pac* aut* xpac* csdb dgh esb sev sevl";
static const char SYSTEM[] = "dmb dsb isb sb ssbb pssbb svc hvc smc brk hlt udf mrs msr sys sysl "
                             "dc ic at tlbi wf* clrex smstart smstop cpyf* cpyp* cpym* cpye* "
                             "setp* setm* sete* setg* ldg* stg stgm stgp st2g stz* ld64b st64b*";

static void read_all(const statement *line, size_t first, operation *work)
{
    for (size_t i = first; i < line->count; i++) {
        argument_add_to(&work->reads, &line->arguments[i]);
    }
}

static void describe_control(const statement *line, const instruction *decoded, operation *work)
{
    work->kind = instruction_is_call(decoded) ? OPERATION_CALL : OPERATION_BRANCH;
    read_all(line, 0, work);
    if (decoded->control == CONTROL_BRANCH && statement_is(line, "b.* bc.*")) {
        register_list_add(&work->reads, REGISTER_FLAGS);
    }
    if (work->kind == OPERATION_CALL) {
        for (register_id i = 0; i < 2; i++) {
            register_list_add(&work->writes, i);
            register_list_add(&work->writes, REGISTER_VECTOR + i);
        }
    }
}

static void describe_system(const statement *line, operation *work)
{
    bool has_result = statement_is(line, "mrs sysl ldg*");
    work->kind = OPERATION_SYSTEM;
    read_all(line, has_result, work);
    if (has_result) {
        argument_add_to(&work->writes, &line->arguments[0]);
    } else if (statement_is(line, "svc")) {
        register_list_add(&work->writes, 0);
    } else if (statement_is(line, "cpy* set*")) { /* they move all their registers along */
        work->writes = work->reads;
    }
}

operation aarch64_operation(const operation_source *source)
{
    operation work = operation_unknown();
    statement line;
    instruction decoded;
    if (!statement_parse(source->text, source->sve_bits, &line) ||
        !aarch64_instruction(source->code, source->size, source->address, &decoded)) {
        return work;
    }
    if (statement_is(&line, NO_WORK) && !statement_is(&line, "pacga")) {
        work.kind = OPERATION_NOTHING;
    } else if (statement_is(&line, SYSTEM)) {
        describe_system(&line, &work);
    } else if (decoded.control != CONTROL_NEXT) {
        describe_control(&line, &decoded, &work);
    } else if (statement_is(&line, "ld* st* cas* swp*")) {
        aarch64_describe_transfer(&line, decoded.reference, &work);
    } else {
        aarch64_describe_computation(&line, source, &work);
        if (work.kind != OPERATION_UNKNOWN) {
            operation_add_formula(&work, aarch64_formula(&line, decoded.reference));
        }
    }
    return work;
}
