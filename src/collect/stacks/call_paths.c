#include "collect/stacks/call_paths.h"

enum { REMEMBERED_LIMIT = 90000, VISITED_LIMIT = 64 };

typedef struct {
    const code_map *code;
    const unwind_memory *memory;
    ARRAY(process_address) entries; /* those that the call can reach */
    bool is_open;                   /* it may reach others too */
    bool has_failed_to_read;
} path_search;

static void follow(path_search *search, process_address from, transfer taken)
{
    process_address target = from + (uint64_t)taken.distance;
    bool is_known = taken.kind == TRANSFER_DIRECT;
    if (taken.kind == TRANSFER_THROUGH_GOT && search->memory) {
        is_known = search->memory->read(search->memory->context, target, &target);
        search->has_failed_to_read |= !is_known;
    }
    if (!is_known || search->entries.count >= VISITED_LIMIT) {
        search->is_open = true;
        return;
    }
    /* A function and its cold part jump into each other at many places. Stubs are told apart by
     * their addresses, since one description covers them all. */
    code_place place = code_map_find(search->code, target);
    code_place function = code_map_function(search->code, place);
    if (function.offset != NO_FUNCTION &&
        !call_check_is_stub(code_map_calls(search->code, place), place.offset)) {
        target -= place.offset - function.offset;
    }
    for (size_t i = 0; i < search->entries.count; i++) {
        if (search->entries.items[i] == target) {
            return;
        }
    }
    ARRAY_PUSH(&search->entries, target);
}

static bool reaches(path_search *search, code_place callee)
{
    for (size_t i = 0; i < search->entries.count; i++) {
        process_address entry = search->entries.items[i];
        code_place place = code_map_find(search->code, entry);
        call_check *calls = code_map_calls(search->code, place);
        if (!calls) {
            search->is_open = true;
            continue;
        }
        if (callee.offset != NO_FUNCTION &&
            code_place_equal(code_map_function(search->code, place), callee)) {
            return true;
        }
        const transfer_list *exits = call_check_exits(calls, place.offset);
        for (size_t j = 0; j < exits->count; j++) {
            follow(search, entry, exits->items[j]);
        }
    }
    return false;
}

/* By a pointer, or from another module. */
static bool can_be_reached_unseen(const code_map *code, code_place callee)
{
    call_check *calls = code_map_calls(code, callee);
    return !calls || call_check_uses(calls, callee.offset) & USES_OTHER;
}

call_path call_paths_find(call_paths *paths, const code_map *code, const unwind_memory *memory,
                          const unwind_frame *caller, code_place callee)
{
    code_place site = code_map_find(code, unwind_frame_site(caller));
    if (!code_map_is_caller(code, site, caller)) {
        return CALL_PATH_NONE;
    }
    call_check *calls = code_map_calls(code, site);
    if (!calls || caller->is_interrupted) {
        return CALL_PATH_POSSIBLE;
    }
    uint64_t key = code_place_key(site) << 1 | (memory != NULL);
    uint32_t answer = index_map_get(&paths->known, key, code_place_key(callee));
    if (answer != NO_INDEX) {
        return answer;
    }
    path_search search = {.code = code, .memory = memory};
    follow(&search, unwind_frame_site(caller), call_check_call_at(calls, site.offset));
    answer = reaches(&search, callee)                                ? CALL_PATH_FOUND
             : search.is_open && can_be_reached_unseen(code, callee) ? CALL_PATH_POSSIBLE
                                                                     : CALL_PATH_NONE;
    ARRAY_FREE(&search.entries);
    if (search.has_failed_to_read) {
        return CALL_PATH_NONE; /* the process is gone */
    }
    if (paths->known.count >= REMEMBERED_LIMIT) {
        index_map_free(&paths->known);
    }
    index_map_put(&paths->known, key, code_place_key(callee), answer);
    return answer;
}

void call_paths_free(call_paths *paths)
{
    index_map_free(&paths->known);
}
