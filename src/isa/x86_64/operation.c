#include "isa/x86_64/operation.h"

#include "isa/x86_64/x86_64.h"

operation x86_64_operation(const operation_source *source)
{
    operation result = operation_unknown();
    x86_64_parts parts = {0};
    if (!x86_64_decode(source->code, source->size, &parts.raw, parts.operands)) {
        return result;
    }
    for (size_t i = 0; i < parts.raw.operand_count_visible; i++) {
        if (parts.operands[i].encoding != ZYDIS_OPERAND_ENCODING_MASK) {
            parts.shown[parts.shown_count++] = &parts.operands[i];
        }
    }
    parts.name = ZydisMnemonicGetString(parts.raw.mnemonic);
    parts.name += parts.name[0] == 'v';
    parts.next = source->address + parts.raw.length;
    x86_64_describe_work(&parts, source, &result);
    x86_64_describe_flow(&parts, &result);
    return result;
}
