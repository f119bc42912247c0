/* Which registers outlast each call. gcc also uses those that the ABI gives up, where it knows the
 * callee to spare them. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_KEPT_REGISTERS_H
#define LOOPSCOPE_FLOW_INDUCTION_KEPT_REGISTERS_H

#include "flow/function_flow.h"

/* A new array with a set of register_bit() for each instruction. `effects` has one for each too,
 * and `order` lists the blocks in reverse postorder. */
uint32_t *kept_registers_find(const function_flow *flow, const effect *effects,
                              const index_list *order);

#endif
