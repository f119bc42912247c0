#include "flow/no_return.h"

#include <string.h>

#include "base/memory.h"

enum {
    MAX_TAIL_CALL_DEPTH = 3,
    MAX_CALLEE_BYTES = 64 << 10,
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
    if (function->entry != callee) {
        return never_returns(cache, module, function->entry, depth + 1);
    }
    /* A program may have its own `err`, so only names reserved to the implementation count. */
    const char *name = function->symbol;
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

/* The first instruction after a call and its padding, or NO_INDEX at the end of a range. */
static uint32_t sequel_of(const listing *code, uint32_t call)
{
    uint32_t next = listing_next(code, call);
    while (next != NO_INDEX && code->items[next].is_padding) {
        next = listing_next(code, next);
    }
    return next;
}

/* What is known of the calls in one function. */
typedef struct {
    elf_address *callees; /* by instruction: the target or the GOT slot of a call, else 0 */
    bool *is_target;      /* by instruction */
    bool has_indirect_jump;
    index_map last_callees; /* those of calls that end a range */
} call_survey;

static call_survey survey_calls(const listing *code)
{
    call_survey survey = {.callees = memory_new(code->count, sizeof(elf_address)),
                          .is_target = memory_new(code->count, sizeof(bool))};
    for (uint32_t i = 0; i < code->count; i++) {
        const instruction *item = &code->items[i];
        uint32_t target = listing_branch_target(code, i);
        if (target != NO_INDEX) {
            survey.is_target[target] = true;
        } else if (item->control == CONTROL_JUMP_INDIRECT) {
            survey.has_indirect_jump = true;
        } else if (instruction_is_call(item)) {
            elf_address slot = item->control == CONTROL_CALL ? 0 : listing_fixed_slot(code, i);
            survey.callees[i] = slot && binary_import_at(code->module, slot) ? slot : item->target;
            if (listing_next(code, i) == NO_INDEX) {
                index_map_put(&survey.last_callees, survey.callees[i], 0, i);
            }
        }
    }
    return survey;
}

static bool call_never_returns(no_return_cache *cache, const listing *code,
                               const call_survey *survey, uint32_t call)
{
    elf_address callee = survey->callees[call];
    if (never_returns(cache, code->module, callee, 0)) {
        return true;
    }
    /* Code that nothing else leads to is there because the call returns. That spares most binaries
     * the index of definitions, and keeps the edge after `error(0, ...)`. */
    uint32_t sequel = sequel_of(code, call);
    bool is_join = sequel == NO_INDEX || survey->is_target[sequel];
    if (is_join && index_map_get(&survey->last_callees, callee, 0) != NO_INDEX) {
        return true;
    }
    const char *import =
        is_join || survey->has_indirect_jump ? binary_import_at(code->module, callee) : NULL;
    /* A library calls its own exported functions through the PLT. */
    const binary_function *definition = import ? binary_function_named(code->module, import) : NULL;
    return definition && never_returns(cache, code->module, definition->entry, 0);
}

bool *no_return_calls(no_return_cache *cache, const listing *code)
{
    bool *stops = memory_new(code->count, sizeof *stops);
    call_survey survey = survey_calls(code);
    for (uint32_t i = 0; i < code->count; i++) {
        stops[i] = survey.callees[i] != 0 && call_never_returns(cache, code, &survey, i);
    }
    free(survey.callees);
    free(survey.is_target);
    index_map_free(&survey.last_callees);
    return stops;
}

void no_return_cache_free(no_return_cache *cache)
{
    index_map_free(&cache->verdicts);
}
