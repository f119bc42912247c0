#include "unwind/rule.h"

void rule_add(frame_rule *rule, unsigned target, place where)
{
    where.target = (uint8_t)target;
    rule->registers[rule->count++] = where;
}

void rule_at_entry(isa_kind isa, int64_t pushed, frame_rule *rule)
{
    bool has_link_register = isa == ISA_AARCH64;
    *rule = (frame_rule){
        .outcome = UNWIND_STEPPED,
        .cfa = place_of(PLACE_REGISTER, unwind_stack_register(isa),
                        pushed + (has_link_register ? 0 : 8)),
        .return_address = has_link_register ? place_of(PLACE_REGISTER, AARCH64_LINK_REGISTER, 0)
                                            : place_of(PLACE_AT_CFA, 0, -8),
    };
}
