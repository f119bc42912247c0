#include "flow/source_range.h"

#include "base/memory.h"
#include "flow/line_evidence.h"

/* How far apart in their order the versions of one loop are looked for. */
enum { NEARBY_LOOPS = 8 };

typedef struct {
    const loop_forest *forest;
    line_evidence *all;
    source_text text;
} placer;

static bool in_same_function(const line_evidence *a, const line_evidence *b)
{
    return a->file && a->instance == b->instance && text_equal(a->file, b->file);
}

/* The parent's evidence if its statement is in the same function, or NULL. */
static line_evidence *outer_of(const placer *state, uint32_t loop)
{
    uint32_t parent = state->forest->loops[loop].parent;
    return parent != NO_INDEX && in_same_function(&state->all[loop], &state->all[parent])
               ? &state->all[parent]
               : NULL;
}

/* For each loop, how many nested statements lie around its first line and are the children's:
 * a loop whose own statement left no trace seems to start where its child does. */
static uint32_t *count_inner_statements(placer *state)
{
    uint32_t *counts = memory_new(state->forest->count, sizeof *counts);
    for (uint32_t loop = state->forest->count; loop-- > 0;) {
        const line_evidence *inner = &state->all[loop];
        const line_evidence *outer = outer_of(state, loop);
        if (!outer || inner->library_instance || (outer->is_sure && outer->first < inner->first)) {
            continue;
        }
        source_text_load(&state->text, inner->file);
        uint32_t opening = source_text_loop_at(&state->text, inner->first);
        uint32_t levels = 0;
        for (uint32_t i = 0; i <= counts[loop] && opening != 0; i++) {
            levels += opening <= outer->first;
            opening = source_text_enclosing_loop(&state->text, opening);
        }
        uint32_t parent = state->forest->loops[loop].parent;
        counts[parent] = levels > counts[parent] ? levels : counts[parent];
    }
    return counts;
}

/* Moves `first` up to the loop statement in the text, but never onto the parent's, which must be
 * placed already. The two loops that OpenMP makes of one statement do share it. */
static void place_statement(placer *state, uint32_t loop, uint32_t inner_statements)
{
    line_evidence *found = &state->all[loop];
    if (!found->file || found->library_instance || (found->is_sure && inner_statements == 0)) {
        return;
    }
    const source_text *text = &state->text;
    source_text_load(&state->text, found->file);
    const line_evidence *outer = outer_of(state, loop);
    uint32_t floor = found->floor > 0 ? found->floor : 1;
    if (outer && outer->first <= found->first) {
        floor = outer->first + !source_text_is_directive(text, outer->first - 1);
    }
    uint32_t opening = source_text_loop_at(text, found->first);
    for (uint32_t i = 0; i <= inner_statements && opening >= floor; i++) {
        found->first = opening;
        opening = source_text_enclosing_loop(text, opening);
    }
}

/* Where the text shows the end of the statement, the last line is the last one with code up to it.
 */
static void trim_to_statement(placer *state, line_evidence *found)
{
    if (found->lines.count == 0) {
        return;
    }
    source_text_load(&state->text, found->file);
    uint32_t end = source_text_loop_end(&state->text, found->first);
    found->last = end ? found->first : found->last;
    for (size_t i = 0; i < found->lines.count; i++) {
        uint32_t line = found->lines.items[i];
        found->last = line > found->last && line <= end ? line : found->last;
    }
}

static bool is_body_of(placer *state, const line_evidence *found, const line_evidence *whole)
{
    if (!in_same_function(found, whole) || found->library_instance || !whole->is_sure ||
        found->first <= whole->first || found->last > whole->last) {
        return false;
    }
    source_text_load(&state->text, found->file);
    return state->text.lines.count ? source_text_loop_at(&state->text, found->first) == whole->first
                                   : !found->is_sure || found->first == found->last;
}

/* clang may leave a vector loop only the lines of its body. Its remainder has the statement. */
static void adopt_statement(placer *state, const function_loop *loops, uint32_t loop)
{
    for (uint32_t other = loop > NEARBY_LOOPS ? loop - NEARBY_LOOPS : 0;
         other <= loop + NEARBY_LOOPS && other < state->forest->count; other++) {
        if (!loops[loop].has_children && !loops[other].has_children &&
            loops[other].parent == loops[loop].parent &&
            is_body_of(state, &state->all[loop], &state->all[other])) {
            state->all[loop].first = state->all[other].first;
        }
    }
}

/* Loops that one line holds inside each other are different loops, so the key has their level. */
static void group_versions(const placer *state, function_loop *loops)
{
    index_map firsts = {0};
    uint32_t *levels = memory_new(state->forest->count, sizeof *levels);
    for (uint32_t loop = 0; loop < state->forest->count; loop++) {
        const line_evidence *found = &state->all[loop];
        if (!found->file) {
            continue;
        }
        for (uint32_t above = loops[loop].parent; above != NO_INDEX; above = loops[above].parent) {
            levels[loop] += in_same_function(found, &state->all[above]) &&
                            state->all[above].first == found->first;
        }
        uint64_t instance = found->library_instance ? found->library_instance : found->instance;
        loops[loop].first_version =
            index_map_intern(&firsts, instance, (uint64_t)levels[loop] << 32 | found->first, loop);
    }
    free(levels);
    index_map_free(&firsts);
}

/* A statement covers its nested ones, and all its versions have the same range. */
static void spread_last_lines(placer *state, const function_loop *loops)
{
    for (uint32_t loop = state->forest->count; loop-- > 0;) {
        line_evidence *first = &state->all[loops[loop].first_version];
        first->last = state->all[loop].last > first->last ? state->all[loop].last : first->last;
    }
    for (uint32_t loop = state->forest->count; loop-- > 0;) {
        uint32_t last = state->all[loops[loop].first_version].last;
        if (outer_of(state, loop)) {
            line_evidence *outer = &state->all[loops[loops[loop].parent].first_version];
            outer->last = last > outer->last ? last : outer->last;
        }
    }
}

void source_ranges_find(const function_flow *flow, source_finder *sources, function_loop *loops)
{
    placer state = {.forest = &flow->forest, .text.finder = sources};
    state.all = flow->forest.count > 0 ? line_evidence_gather(flow, &state.text) : NULL;
    if (!state.all) {
        return;
    }
    uint32_t *inner_statements = count_inner_statements(&state);
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        place_statement(&state, loop, inner_statements[loop]);
        trim_to_statement(&state, &state.all[loop]);
        ARRAY_FREE(&state.all[loop].lines);
    }
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        adopt_statement(&state, loops, loop);
    }
    group_versions(&state, loops);
    spread_last_lines(&state, loops);
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        loops[loop].file = state.all[loop].file;
        loops[loop].instance = state.all[loop].instance;
        loops[loop].line_first = state.all[loop].first;
        loops[loop].line_last = state.all[loops[loop].first_version].last;
    }
    free(inner_statements);
    free(state.all);
    source_text_free(&state.text);
}
