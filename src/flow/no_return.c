#include "flow/no_return.h"

#include <string.h>

#include "base/memory.h"

enum {
    MAX_TAIL_CALL_DEPTH = 3,
    MAX_CALLEE_BYTES = 64 << 10,
    MAX_SLOT_DISTANCE = 16, /* instructions between the load of a GOT slot and the call */
};

static const char *const NAMES[] = {
    "abort",
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "thrd_exit",
    "pthread_exit",
    "__pthread_unwind_next",
    "err",
    "errx",
    "verr",
    "verrx",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__longjmp_chk",
    "__assert",
    "__assert_fail",
    "__assert_perror_fail",
    "__stack_chk_fail",
    "__stack_chk_fail_local",
    "__chk_fail",
    "__fortify_fail",
    "__libc_fatal",
    "__libc_start_main",
    "_Unwind_Resume",
    "__cxa_throw",
    "__cxa_rethrow",
    "__cxa_bad_cast",
    "__cxa_bad_typeid",
    "__cxa_call_terminate",
    "__cxa_call_unexpected",
    "__cxa_pure_virtual",
    "__cxa_deleted_virtual",
    "__cxa_throw_bad_array_new_length",
    "_ZSt9terminatev",
    "_ZSt10unexpectedv",
    "_gfortran_runtime_error",
    "_gfortran_runtime_error_at",
    "_gfortran_os_error",
    "_gfortran_os_error_at",
    "_gfortran_abort",
    "_gfortran_exit_i4",
    "_gfortran_exit_i8",
    "_FortranAStopStatement",
    "_FortranAStopStatementText",
    "_FortranAReportFatalUserError",
};

static const char *const PREFIXES[] = {
    "_gfortran_stop_",
    "_gfortran_error_stop_",
    "_ZSt17rethrow_exception",
    "_ZSt21__glibcxx_assert_fail",
};

/* std::__throw_*, in libstdc++ and libc++. */
static bool is_library_throw(const char *name)
{
    size_t scope = text_starts_with(name, "_ZSt")        ? strlen("_ZSt")
                   : text_starts_with(name, "_ZNSt3__1") ? strlen("_ZNSt3__1")
                                                         : 0;
    return scope > 0 &&
           text_starts_with(name + scope + strspn(name + scope, "0123456789"), "__throw_");
}

static bool is_known_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_equal(name, NAMES[i])) {
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(name, PREFIXES[i])) {
            return true;
        }
    }
    return is_library_throw(name);
}

static bool never_returns(no_return_cache *cache, binary *module, elf_address callee,
                          unsigned depth);

static bool may_leave(no_return_cache *cache, binary *module, const binary_function *function,
                      const instruction *item, unsigned depth)
{
    switch (item->control) {
    case CONTROL_RETURN:
        return true;
    case CONTROL_JUMP_INDIRECT:
        return !binary_import_at(module, item->reference) ||
               !never_returns(cache, module, item->reference, depth + 1);
    case CONTROL_JUMP:
    case CONTROL_BRANCH:
        return binary_function_at(module, item->target) != function &&
               !never_returns(cache, module, item->target, depth + 1);
    default:
        return false;
    }
}

static bool has_no_way_out(no_return_cache *cache, binary *module, const binary_function *function,
                           unsigned depth)
{
    size_t budget = MAX_CALLEE_BYTES;
    for (size_t i = 0; i < function->range_count; i++) {
        elf_range range = function->ranges[i];
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(module, range.start, &size);
        if (!bytes || range.end - range.start > size || range.end - range.start > budget) {
            return false;
        }
        size = range.end - range.start;
        budget -= size;
        /* Assembly may run on into the next function. Compiled code does so only after a call. */
        bool runs_off = true;
        instruction item;
        for (size_t at = 0; at < size; at += item.length) {
            if (!instruction_decode(binary_isa(module), bytes + at, size - at, range.start + at,
                                    &item) ||
                may_leave(cache, module, function, &item, depth)) {
                return false;
            }
            if (!item.is_padding) {
                runs_off = instruction_runs_on(&item) && !instruction_is_call(&item);
            }
        }
        if (runs_off) {
            return false;
        }
    }
    return true;
}

static bool decide(no_return_cache *cache, binary *module, elf_address callee, unsigned depth)
{
    const char *import = binary_import_at(module, callee);
    if (import) {
        return is_known_name(import);
    }
    const binary_function *function = binary_function_at(module, callee);
    if (!function) {
        return false;
    }
    /* A program may have its own `err`, so only names reserved to the implementation count. */
    const char *name = function->entry == callee ? function->symbol : NULL;
    if (name && (name[0] == '_' || text_ends_with(name, "longjmp")) && is_known_name(name)) {
        return true;
    }
    return has_no_way_out(cache, module, function, depth);
}

/* The depth is part of the key, so a verdict cut short by the limit is never reused higher up. */
static bool never_returns(no_return_cache *cache, binary *module, elf_address callee,
                          unsigned depth)
{
    if (depth > MAX_TAIL_CALL_DEPTH) {
        return false;
    }
    uint32_t verdict = index_map_get(&cache->verdicts, callee, depth);
    if (verdict == NO_INDEX) {
        verdict = decide(cache, module, callee, depth);
        index_map_put(&cache->verdicts, callee, depth, verdict);
    }
    return verdict;
}

/* The assignment that last set `id` in the straight code before `*index`, which moves there. */
static bool find_assignment(const listing *code, register_id id, uint32_t *index, operand *source)
{
    for (unsigned distance = 0; distance<MAX_SLOT_DISTANCE && * index> 0; distance++) {
        if (!instruction_runs_on(&code->items[--*index])) {
            return false;
        }
        effect work = listing_effect(code, *index);
        if (work.written & register_bit(id)) {
            *source = work.source;
            return work.kind == EFFECT_ASSIGN && work.source.form.index == REGISTER_NONE;
        }
    }
    return false;
}

/* The GOT slot that an indirect call goes through, or 0. */
static elf_address slot_of(const listing *code, uint32_t call)
{
    operand place = listing_effect(code, call).source;
    uint32_t index = call;
    if (operand_is_register(&place) && !find_assignment(code, place.form.base, &index, &place)) {
        return 0;
    }
    operand page = operand_constant(0);
    if (place.form.base != REGISTER_NONE &&
        !find_assignment(code, place.form.base, &index, &page)) {
        return 0;
    }
    elf_address slot = page.form.offset + place.form.offset;
    bool is_fixed =
        place.is_memory && place.form.index == REGISTER_NONE && operand_is_constant(&page);
    return is_fixed && binary_import_at(code->module, slot) ? slot : 0;
}

bool *no_return_calls(no_return_cache *cache, const listing *code)
{
    bool *stops = memory_new(code->count, sizeof *stops);
    for (uint32_t i = 0; i < code->count; i++) {
        const instruction *item = &code->items[i];
        if (instruction_is_call(item)) {
            elf_address callee = item->control == CONTROL_CALL ? item->target : slot_of(code, i);
            stops[i] = callee != 0 && never_returns(cache, code->module, callee, 0);
        }
    }
    return stops;
}

void no_return_cache_free(no_return_cache *cache)
{
    index_map_free(&cache->verdicts);
}
