#include "isa/operation.h"

operation operation_unknown(void)
{
    return (operation){.sized_input = REGISTER_NONE,
                       .addend = REGISTER_NONE,
                       .divisor = REGISTER_NONE,
                       .access.address = operand_constant(0).form,
                       .writeback = formula_copy(REGISTER_NONE, REGISTER_NONE)};
}

bool register_list_holds(const register_list *list, register_id id)
{
    for (uint8_t i = 0; i < list->count; i++) {
        if (list->items[i] == id) {
            return true;
        }
    }
    return false;
}

void register_list_add(register_list *list, register_id id)
{
    if (id != REGISTER_NONE && list->count < MOST_REGISTERS && !register_list_holds(list, id)) {
        list->items[list->count++] = id;
    }
}
