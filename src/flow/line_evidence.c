#include "flow/line_evidence.h"

#include <string.h>

#include "base/memory.h"

enum {
    MAX_NESTING = 32,  /* deeper loops get no lines, which keeps the work linear */
    FOREIGN_SHARE = 4, /* an inlined loop may have one instruction in this many from elsewhere */
};

/* An instruction's frames, outermost first. */
typedef struct {
    uint32_t first;
    uint32_t depth;
} chain;

/* An instruction of the loop at hand. */
typedef struct {
    uint32_t index;
    bool is_test;
} member;

typedef struct {
    const function_flow *flow;
    source_text *text;
    source_frames frames;
    chain *chains;
    index_map line_counts; /* instructions in the function, by instance and line */
    source_position declaration;
    ARRAY(member) members;
} gatherer;

static const source_frame *frame_of(const gatherer *state, uint32_t index, uint32_t depth)
{
    chain frames = state->chains[index];
    return depth < frames.depth ? &state->frames.items[frames.first + depth] : NULL;
}

static void count_line(index_map *counts, const source_frame *frame)
{
    uint32_t before = index_map_intern(counts, frame->instance, frame->position.line, 0);
    index_map_put(counts, frame->instance, frame->position.line, before + 1);
}

static void read_frames(gatherer *state)
{
    const listing *code = &state->flow->graph.code;
    source_frames found = {0};
    state->chains = memory_new(code->count, sizeof(chain));
    for (uint32_t i = 0; i < code->count; i++) {
        if (code->items[i].is_padding) {
            continue;
        }
        binary_frames_at(code->module, code->items[i].address, &found);
        source_finder_note(state->text->finder, source_finder_place(&found).position.file);
        state->chains[i] = (chain){(uint32_t)state->frames.count, (uint32_t)found.count};
        for (size_t k = found.count; k-- > 0;) {
            ARRAY_PUSH(&state->frames, found.items[k]);
            count_line(&state->line_counts, &found.items[k]);
        }
    }
    ARRAY_FREE(&found);
}

static bool has_edge(const function_flow *flow, uint32_t loop, uint32_t block, bool leaving)
{
    node_span successors = digraph_successors(&flow->graph.edges, block);
    for (uint32_t i = 0; i < successors.count; i++) {
        if (leaving ? !loop_forest_holds(&flow->forest, loop, successors.items[i])
                    : successors.items[i] == flow->forest.loops[loop].header) {
            return true;
        }
    }
    return false;
}

/* The tests are the loop's own exits or, in a loop with none, its back edges. */
static void list_members(gatherer *state, uint32_t loop)
{
    const function_flow *flow = state->flow;
    node_span own = loop_forest_own_nodes(&flow->forest, loop);
    bool has_exit = false;
    for (uint32_t i = 0; i < own.count; i++) {
        has_exit = has_exit || has_edge(flow, loop, own.items[i], true);
    }
    state->members.count = 0;
    node_span all = loop_forest_all_nodes(&flow->forest, loop);
    for (uint32_t i = 0; i < all.count; i++) {
        cfg_block span = flow->graph.blocks.items[all.items[i]];
        bool tests = i < own.count && has_edge(flow, loop, all.items[i], has_exit);
        for (uint32_t at = span.first; at < span.first + span.count; at++) {
            if (state->chains[at].depth > 0) {
                ARRAY_PUSH(&state->members,
                           (member){at, tests && at + 1 == span.first + span.count});
            }
        }
    }
}

static bool lies_in(const gatherer *state, uint32_t index, uint32_t depth, uint64_t instance)
{
    const source_frame *frame = frame_of(state, index, depth);
    return frame && frame->instance == instance;
}

/* Calls, branches, arithmetic and stores. Copies, loads and address sums are left out: the
 * compiler makes those up, and gives them the line of a declaration or of their neighbour. */
static bool is_work(const listing *code, uint32_t index, bool counts_integers)
{
    const instruction *item = &code->items[index];
    if (instruction_is_call(item) || listing_arithmetic(code, index).kind != ARITHMETIC_NONE) {
        return true;
    }
    effect work = listing_effect(code, index);
    if (work.writes_memory) {
        return !operand_is_stack_slot(&work.destination);
    }
    bool computes = work.written && (work.kind == EFFECT_OTHER || work.kind == EFFECT_MASK);
    return counts_integers &&
           (computes || item->control == CONTROL_BRANCH || item->control == CONTROL_JUMP_INDIRECT);
}

/* Whether the text shows a loop statement at one of the tests in this inlined call. */
static bool tests_at_loop_head(const gatherer *state, uint32_t depth, uint64_t instance)
{
    const char *file = NULL;
    for (size_t i = 0; i < state->members.count; i++) {
        member item = state->members.items[i];
        const source_frame *frame = frame_of(state, item.index, depth);
        if (!item.is_test || !frame || frame->instance != instance || !frame->position.file) {
            continue;
        }
        if (!file) {
            file = frame->position.file;
            source_text_load(state->text, file);
        }
        if (text_equal(file, frame->position.file) &&
            source_text_loop_head(state->text, frame->position.line)) {
            return true;
        }
    }
    return false;
}

/* An instruction from the inlined call at `depth` that holds the whole loop, or NO_INDEX. A
 * callee's branch can become the caller's loop test, so it has to hold the bulk as well. */
static uint32_t find_holder(const gatherer *state, uint32_t depth)
{
    /* Boyer and Moore's majority vote. */
    uint32_t leader = NO_INDEX;
    size_t lead = 0;
    for (size_t i = 0; i < state->members.count; i++) {
        uint32_t index = state->members.items[i].index;
        const source_frame *frame = frame_of(state, index, depth);
        leader = frame && lead == 0 ? index : leader;
        if (frame) {
            lead = lies_in(state, leader, depth, frame->instance) ? lead + 1 : lead - 1;
        }
    }
    size_t foreign = 0;
    bool caller_tests = false;
    for (size_t i = 0; leader != NO_INDEX && i < state->members.count; i++) {
        member item = state->members.items[i];
        if (depth == 0 ||
            lies_in(state, item.index, depth, frame_of(state, leader, depth)->instance)) {
            continue;
        }
        const source_frame *caller = frame_of(state, item.index, depth - 1);
        if (caller && caller->position.line != 0) {
            caller_tests = caller_tests || item.is_test;
            foreign++;
        }
    }
    if (foreign * FOREIGN_SHARE > state->members.count ||
        (caller_tests &&
         !tests_at_loop_head(state, depth, frame_of(state, leader, depth)->instance))) {
        return NO_INDEX;
    }
    return leader;
}

/* The file that most of the loop's lines in one function belong to. */
static const char *main_file(const gatherer *state, uint32_t depth, uint64_t instance)
{
    const char *leader = NULL;
    size_t lead = 0;
    for (size_t i = 0; i < state->members.count; i++) {
        const source_frame *frame = frame_of(state, state->members.items[i].index, depth);
        if (frame && frame->instance == instance && frame->position.file &&
            frame->position.line != 0) {
            leader = lead == 0 ? frame->position.file : leader;
            lead = text_equal(leader, frame->position.file) ? lead + 1 : lead - 1;
        }
    }
    return leader;
}

/* An instruction of the loop with its position in the function that holds the statement. */
typedef struct {
    const source_frame *frame;
    member item;
    bool is_work;
} sighting;

typedef ARRAY(sighting) sighting_list;

/* Leaves out the function's first line and directives, which clang puts in column 1. */
static void list_sightings(const gatherer *state, uint32_t depth, const line_evidence *found,
                           bool keeps_all, sighting_list *sightings)
{
    for (size_t i = 0; i < state->members.count; i++) {
        member item = state->members.items[i];
        const source_frame *frame = frame_of(state, item.index, depth);
        if (!frame || frame->instance != found->instance || frame->position.line == 0 ||
            !text_equal(frame->position.file, found->file)) {
            continue;
        }
        if (keeps_all || (frame->position.line > found->floor && frame->column != 1 &&
                          !source_text_is_directive(state->text, frame->position.line))) {
            ARRAY_PUSH(sightings, (sighting){frame, item,
                                             is_work(&state->flow->graph.code, item.index, true)});
        }
    }
}

/* gcc gives a test that it made no position, so the line table repeats the one before. */
static bool has_own_position(const gatherer *state, const sighting_list *all,
                             const source_frame *test)
{
    for (size_t i = 0; i < all->count; i++) {
        const sighting *seen = &all->items[i];
        if (seen->frame->position.line == test->position.line &&
            seen->frame->column == test->column &&
            is_work(&state->flow->graph.code, seen->item.index, false)) {
            return false;
        }
    }
    return true;
}

static void find_first_line(const gatherer *state, const sighting_list *all, line_evidence *found)
{
    const source_frame *test = NULL;
    uint32_t lowest = UINT32_MAX;
    uint32_t lowest_work = UINT32_MAX;
    for (size_t i = 0; i < all->count; i++) {
        const sighting *seen = &all->items[i];
        uint32_t line = seen->frame->position.line;
        test = seen->item.is_test && (!test || line < test->position.line) ? seen->frame : test;
        lowest = line < lowest ? line : lowest;
        lowest_work = seen->is_work && line < lowest_work ? line : lowest_work;
    }
    if (!test) {
        found->first = lowest_work != UINT32_MAX ? lowest_work : lowest;
        return;
    }
    size_t before = 0;
    size_t after = 0;
    for (size_t i = 0; i < all->count; i++) {
        before += all->items[i].is_work && all->items[i].frame->position.line < test->position.line;
        after += all->items[i].is_work && all->items[i].frame->position.line > test->position.line;
    }
    /* Work before the test is a do-while's body, unless it is slight beside the work after. */
    bool tests_first = before * FOREIGN_SHARE <= after;
    uint32_t head = source_text_loop_head(state->text, test->position.line);
    found->first = head ? head : tests_first ? test->position.line : lowest_work;
    found->is_sure = head != 0 || (before == 0 && has_own_position(state, all, test) &&
                                   !source_text_in_endless_loop(state->text, test->position.line));
}

/* A line with no real work counts only if the function has no code for it elsewhere. */
static void find_last_line(const gatherer *state, const sighting_list *all, line_evidence *found)
{
    index_map counts = {0};
    for (size_t i = 0; i < all->count; i++) {
        count_line(&counts, all->items[i].frame);
    }
    found->last = found->first;
    for (size_t i = 0; i < all->count; i++) {
        uint32_t line = all->items[i].frame->position.line;
        bool is_solid =
            all->items[i].is_work || index_map_get(&counts, found->instance, line) ==
                                         index_map_get(&state->line_counts, found->instance, line);
        if (line > found->last && is_solid) {
            found->last = line;
        }
        if (found->lines.count == 0 || *ARRAY_LAST(&found->lines) != line) {
            ARRAY_PUSH(&found->lines, line);
        }
    }
    index_map_free(&counts);
}

static line_evidence read_statement(gatherer *state, uint32_t depth, uint64_t instance,
                                    const char *file)
{
    line_evidence found = {.file = file, .instance = instance};
    if (depth == 0 && text_equal(file, state->declaration.file)) {
        found.floor = state->declaration.line;
    }
    source_text_load(state->text, file);
    sighting_list sightings = {0};
    list_sightings(state, depth, &found, false, &sightings);
    bool is_made_up = sightings.count == 0;
    if (is_made_up) {
        list_sightings(state, depth, &found, true, &sightings);
    }
    find_first_line(state, &sightings, &found);
    find_last_line(state, &sightings, &found);
    found.is_sure = found.is_sure || is_made_up;
    ARRAY_FREE(&sightings);
    return found;
}

/* In `while (has_more(x))`, the test and most of the code can be the inlined callee's. The text
 * then shows a loop at the call and none in the callee, and the loop has code from the caller. */
static bool belongs_to_caller(gatherer *state, const line_evidence *found, const source_frame *call)
{
    if (!found->file || !call->position.file || state->text->lines.count == 0 ||
        source_text_loop_at(state->text, found->first) != 0) {
        return false;
    }
    bool has_outside_code = false;
    for (size_t i = 0; i < state->members.count; i++) {
        chain frames = state->chains[state->members.items[i].index];
        bool is_inside = false;
        for (uint32_t k = 0; k < frames.depth; k++) {
            is_inside =
                is_inside || state->frames.items[frames.first + k].instance == found->instance;
        }
        has_outside_code = has_outside_code || !is_inside;
    }
    source_text_load(state->text, call->position.file);
    return source_text_loop_head(state->text, call->position.line) != 0 ||
           (has_outside_code && source_text_loop_at(state->text, call->position.line) != 0);
}

static line_evidence examine(gatherer *state, uint32_t loop)
{
    list_members(state, loop);
    uint32_t holder = find_holder(state, 0);
    uint32_t depth = 0;
    if (holder == NO_INDEX) {
        return (line_evidence){0};
    }
    for (uint32_t deeper; (deeper = find_holder(state, depth + 1)) != NO_INDEX; depth++) {
        holder = deeper;
    }
    uint64_t instance = frame_of(state, holder, depth)->instance;
    const char *file = main_file(state, depth, instance);
    for (uint32_t outer = depth; outer-- > 0 && (!file || source_finder_is_system_header(file));) {
        const source_frame *call = frame_of(state, holder, outer);
        source_position at = call->position;
        if (at.file && at.line != 0 && !source_finder_is_system_header(at.file)) {
            return (line_evidence){.file = at.file,
                                   .instance = call->instance,
                                   .library_instance = instance,
                                   .first = at.line,
                                   .last = at.line,
                                   .is_sure = true};
        }
    }
    line_evidence found = file ? read_statement(state, depth, instance, file) : (line_evidence){0};
    for (; depth > 0 && belongs_to_caller(state, &found, frame_of(state, holder, depth - 1));
         depth--) {
        const source_frame *call = frame_of(state, holder, depth - 1);
        ARRAY_FREE(&found.lines);
        found = read_statement(state, depth - 1, call->instance, call->position.file);
    }
    return found;
}

line_evidence *line_evidence_gather(const function_flow *flow, source_text *text)
{
    const listing *code = &flow->graph.code;
    gatherer state = {.flow = flow, .text = text};
    line_evidence *all = NULL;
    read_frames(&state);
    if (state.frames.count > 0) {
        state.declaration = binary_function_label(code->module, code->function).position;
        all = memory_new(flow->forest.count, sizeof *all);
        uint32_t *depths = memory_new(flow->forest.count, sizeof *depths);
        for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
            uint32_t parent = flow->forest.loops[loop].parent;
            depths[loop] = parent == NO_INDEX ? 0 : depths[parent] + 1;
            all[loop] = depths[loop] < MAX_NESTING ? examine(&state, loop) : (line_evidence){0};
        }
        free(depths);
    }
    ARRAY_FREE(&state.frames);
    ARRAY_FREE(&state.members);
    free(state.chains);
    index_map_free(&state.line_counts);
    return all;
}
