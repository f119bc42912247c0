#include "count/detours.h"

#include "base/memory.h"
#include "isa/x86_64/rewriting.h"

typedef struct {
    const cfg *graph;
    instruction_place *places;
    bool *is_target; /* by instruction: it may be reached other than from the one before */
    index_list exposed;
} chooser;

const uint8_t *detours_bytes_of(const cfg *graph, uint32_t index)
{
    size_t size = 0;
    const instruction *item = &graph->code.items[index];
    const uint8_t *bytes = binary_bytes_at(graph->code.module, item->address, &size);
    return bytes && size >= item->length ? bytes : NULL;
}

static bool jumps(const instruction *item)
{
    return item->control == CONTROL_JUMP || item->control == CONTROL_BRANCH;
}

/* As a cold part does that was taken for a function of its own. */
static bool jumps_back(const listing *code, const binary_function *other)
{
    listing theirs = listing_decode(code->module, other);
    bool is_found = false;
    for (uint32_t i = 0; i < theirs.count && !is_found; i++) {
        const instruction *item = &theirs.items[i];
        is_found = jumps(item) && item->target != code->function->entry &&
                   listing_landing(code, item->target) != NO_INDEX;
    }
    listing_free(&theirs);
    return is_found;
}

static const char *find_obstacle_at(const cfg *graph, uint32_t index)
{
    const listing *code = &graph->code;
    const instruction *item = &code->items[index];
    const uint8_t *bytes = detours_bytes_of(graph, index);
    if (!bytes || !x86_64_can_move(bytes, item)) {
        return "has an instruction that cannot be moved";
    }
    if (!jumps(item) && item->control != CONTROL_CALL) {
        return NULL;
    }
    if (listing_landing(code, item->target) != listing_at(code, item->target)) {
        return "jumps into the middle of an instruction";
    }
    if (listing_at(code, item->target) != NO_INDEX) {
        return jumps(item) || item->target == code->function->entry ? NULL
                                                                    : "calls a part of itself";
    }
    const binary_function *other =
        jumps(item) ? binary_function_at(code->module, item->target) : NULL;
    return other && jumps_back(code, other) ? "shares code with another function" : NULL;
}

const char *detours_find_obstacle(const cfg *graph)
{
    const listing *code = &graph->code;
    if (code->undecoded_bytes || listing_at(code, code->function->entry) == NO_INDEX) {
        return "has bytes that are no known instruction";
    }
    const char *obstacle = graph->unresolved_jumps ? "has a jump whose targets are unknown" : NULL;
    for (uint32_t i = 0; i < code->count && !obstacle; i++) {
        obstacle = find_obstacle_at(graph, i);
    }
    return obstacle;
}

static void mark_reached(chooser *self)
{
    const cfg *graph = self->graph;
    bool *is_seen = memory_new(graph->blocks.count, sizeof *is_seen);
    index_list pending = {0};
    ARRAY_PUSH(&pending, graph->entry);
    while (pending.count > 0) {
        uint32_t block = pending.items[--pending.count];
        if (is_seen[block]) {
            continue;
        }
        is_seen[block] = true;
        cfg_block span = graph->blocks.items[block];
        for (uint32_t i = 0; i < span.count; i++) {
            self->places[span.first + i] = PLACE_REPLICA;
        }
        node_span successors = digraph_successors(&graph->edges, block);
        for (uint32_t i = 0; i < successors.count; i++) {
            ARRAY_PUSH(&pending, successors.items[i]);
        }
    }
    ARRAY_FREE(&pending);
    free(is_seen);
}

static void add_way_in(chooser *self, uint32_t index)
{
    if (index != NO_INDEX) {
        self->is_target[index] = true;
        ARRAY_PUSH(&self->exposed, index);
    }
}

/* A table's junction may lead to that of a loop. */
static void add_cases(chooser *self, uint32_t jumping_block, bool *is_seen)
{
    const cfg *graph = self->graph;
    index_list pending = {0};
    ARRAY_PUSH(&pending, jumping_block);
    while (pending.count > 0) {
        node_span successors = digraph_successors(&graph->edges, pending.items[--pending.count]);
        for (uint32_t i = 0; i < successors.count; i++) {
            uint32_t block = successors.items[i];
            if (graph->blocks.items[block].count > 0) {
                add_way_in(self, graph->blocks.items[block].first);
            } else if (!is_seen[block]) {
                is_seen[block] = true;
                ARRAY_PUSH(&pending, block);
            }
        }
    }
    ARRAY_FREE(&pending);
}

static void expose_successors(chooser *self, uint32_t index)
{
    ARRAY_PUSH(&self->exposed, cfg_fall_through(self->graph, index));
    ARRAY_PUSH(&self->exposed, listing_branch_target(&self->graph->code, index));
}

static void find_ways_in(chooser *self)
{
    const cfg *graph = self->graph;
    const listing *code = &graph->code;
    bool *is_seen = memory_new(graph->blocks.count, sizeof *is_seen);
    add_way_in(self, listing_at(code, code->function->entry));
    for (uint32_t i = 0; i < code->count; i++) {
        const instruction *item = &code->items[i];
        uint32_t target = listing_branch_target(code, i);
        if (target != NO_INDEX) {
            self->is_target[target] = true;
        }
        add_way_in(self, item->reference ? listing_at(code, item->reference) : NO_INDEX);
        if (instruction_is_call(item)) {
            add_way_in(self, cfg_fall_through(graph, i));
        } else if (item->control == CONTROL_JUMP_INDIRECT) {
            add_cases(self, graph->block_of[i], is_seen);
        } else if (self->places[i] == PLACE_UNREACHED && !item->is_padding) {
            expose_successors(self, i);
        }
    }
    free(is_seen);
}

/* Code after padding may be a landing pad, if the call before the padding never returns. */
static bool may_cover(const chooser *self, uint32_t index)
{
    const instruction *item = &self->graph->code.items[index];
    const instruction *before = item - 1;
    bool follows = instruction_runs_on(before) && !before->is_padding;
    return instruction_end(before) == item->address && !self->is_target[index] &&
           !instruction_is_call(item) && (follows || item->is_padding);
}

static bool has_room(const chooser *self, uint32_t index)
{
    const listing *code = &self->graph->code;
    size_t room = code->items[index].length;
    for (uint32_t i = index + 1; room < X86_64_JUMP_SIZE && i < code->count && may_cover(self, i);
         i++) {
        room += code->items[i].length;
    }
    return room >= X86_64_JUMP_SIZE && !instruction_is_call(&code->items[index]);
}

instruction_place *detours_choose(const cfg *graph)
{
    chooser self = {.graph = graph,
                    .places = memory_new(graph->code.count, sizeof(instruction_place)),
                    .is_target = memory_new(graph->code.count, sizeof(bool))};
    mark_reached(&self);
    find_ways_in(&self);
    while (self.exposed.count > 0) {
        uint32_t index = self.exposed.items[--self.exposed.count];
        if (index == NO_INDEX || self.places[index] != PLACE_REPLICA) {
            continue;
        }
        self.places[index] = has_room(&self, index) ? PLACE_DETOUR : PLACE_BOTH;
        if (self.places[index] == PLACE_BOTH) {
            expose_successors(&self, index);
        }
    }
    ARRAY_FREE(&self.exposed);
    free(self.is_target);
    return self.places;
}
