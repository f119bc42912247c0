#include "collect/stacks/code_map.h"

#include "base/memory.h"
#include "base/text.h"

code_place code_map_find(const code_map *code, process_address address)
{
    const mapping *found = address_space_find(code->space, address);
    if (!found) {
        return (code_place){NO_INDEX, 0};
    }
    bool is_file = module_table_is_file(code->modules, found->module);
    return (code_place){found->module, is_file ? address - found->start + found->offset : 0};
}

call_check *code_map_calls(const code_map *code, code_place place)
{
    return place.module == NO_INDEX ? NULL : module_table_calls(code->modules, place.module);
}

code_place code_map_function(const code_map *code, code_place inside)
{
    call_check *calls = code_map_calls(code, inside);
    return (code_place){inside.module,
                        calls ? call_check_function_at(calls, inside.offset) : NO_FUNCTION};
}

unwind_outcome code_map_step(const code_map *code, code_place site, const unwind_memory *memory,
                             unwind_frame *frame, unwind_details *details)
{
    unwind_table *rules =
        site.module == NO_INDEX ? NULL : module_table_rules(code->modules, site.module);
    *details = (unwind_details){0};
    return rules ? unwind_step(rules, site.offset, memory, frame, details) : UNWIND_NO_RULE;
}

truncation code_map_truncation(const code_map *code, code_place site, unwind_outcome outcome)
{
    switch (outcome) {
    case UNWIND_OUTERMOST:
        return TRUNCATED_NOT;
    case UNWIND_NO_MEMORY:
    case UNWIND_NO_REGISTER:
        return TRUNCATED_BEYOND_COPY;
    case UNWIND_NO_RULE:
        return code_map_calls(code, site) ? TRUNCATED_NO_RULE : TRUNCATED_UNKNOWN_CODE;
    default:
        return TRUNCATED_BAD_RULE;
    }
}

static bool read_nothing(void *context, process_address address, uint64_t *word)
{
    (void)context, (void)address, (void)word;
    return false;
}

bool code_map_is_caller(const code_map *code, code_place site, const unwind_frame *frame)
{
    call_check *calls = code_map_calls(code, site);
    if (!calls || frame->is_interrupted || call_check_is_call(calls, site.offset)) {
        return site.module != NO_INDEX;
    }
    unwind_frame trial = *frame;
    unwind_details details;
    unwind_outcome outcome =
        code_map_step(code, site, &(unwind_memory){read_nothing, NULL}, &trial, &details);
    return outcome == UNWIND_OUTERMOST || details.is_signal_frame;
}

static bool is_c_library(const code_map *code, code_place site)
{
    static const char *const names[] = {"libc.so", "libc-2.", "libpthread", "ld-musl"};
    const char *name = text_base_name(module_table_path(code->modules, site.module));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_starts_with(name, names[i])) {
            return true;
        }
    }
    return call_check_stands_alone(code_map_calls(code, site));
}

/* Those functions have no symbols as a rule. They call through a pointer and never return, as does
 * the one that runs the exit handlers, but that one has several callers. */
bool code_map_is_start(const code_map *code, code_place site)
{
    call_check *calls = code_map_calls(code, site);
    return calls && is_c_library(code, site) && call_check_lacks_return(calls, site.offset) &&
           call_check_call_at(calls, site.offset).kind == TRANSFER_ANYWHERE &&
           !(call_check_uses(calls, call_check_function_at(calls, site.offset)) &
             USES_SEVERAL_CALLS);
}
