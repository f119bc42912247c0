#include "count/replica.h"

#include "count/detours.h"

enum { FLAG_LOOKAHEAD = 256 };

typedef struct {
    replica *copy;
    const cfg *graph;
    uint32_t number;
    count_points *points;
    instruction_place *places;
    uint32_t *positions; /* by instruction */
    edge_list branches;  /* from the end of one in the replica to an instruction */
} writer;

/* Even at a call or a return they count as needed: assembly may pass a result in them. */
static bool are_flags_dead_at(const cfg *graph, uint32_t index)
{
    for (unsigned step = 0; step < FLAG_LOOKAHEAD && index != NO_INDEX; step++) {
        const instruction *item = &graph->code.items[index];
        flag_use use = x86_64_flag_use(detours_bytes_of(graph, index), item);
        if (use != FLAGS_UNTOUCHED) {
            return use == FLAGS_REPLACED;
        }
        index = item->control == CONTROL_NEXT   ? cfg_fall_through(graph, index)
                : item->control == CONTROL_JUMP ? listing_branch_target(&graph->code, index)
                                                : NO_INDEX;
    }
    return false;
}

static void write_counter(writer *self, point_kind kind, uint32_t index, uint32_t next)
{
    x86_64_write_increment(&self->copy->code, (uint32_t)(self->points->count * sizeof(uint64_t)),
                           are_flags_dead_at(self->graph, next));
    ARRAY_PUSH(self->points,
               (count_point){self->number, kind, self->graph->code.items[index].address});
}

static void write_branch(writer *self, uint32_t index)
{
    const instruction *item = &self->graph->code.items[index];
    moved_code *code = &self->copy->code;
    uint32_t end = x86_64_move_branch(code, detours_bytes_of(self->graph, index), item);
    uint32_t target = listing_branch_target(&self->graph->code, index);
    if (target == NO_INDEX) {
        x86_64_aim_outside(code, end, item->target);
    } else {
        ARRAY_PUSH(&self->branches, (edge){end, target});
    }
}

/* Where paths meet, the blocks' counts alone may not tell which way control came. */
static bool is_meeting_place(const cfg *graph, uint32_t index)
{
    return digraph_predecessors(&graph->edges, graph->block_of[index]).count > 1;
}

static void write_instruction(writer *self, uint32_t index)
{
    const cfg *graph = self->graph;
    const instruction *item = &graph->code.items[index];
    moved_code *code = &self->copy->code;
    bool is_seen = self->places[index] != PLACE_BOTH;
    if (is_seen && graph->blocks.items[graph->block_of[index]].first == index) {
        write_counter(self, POINT_BLOCK, index, index);
    }
    if (instruction_is_call(item)) {
        x86_64_aim_outside(code, x86_64_write_jump(code), item->address);
        return;
    }
    if (item->control == CONTROL_JUMP || item->control == CONTROL_BRANCH) {
        write_branch(self, index);
    } else {
        x86_64_move(code, detours_bytes_of(graph, index), item);
    }
    uint32_t next = cfg_fall_through(graph, index);
    /* A debugger or a handler may go on after a trap. */
    if (next == NO_INDEX && (instruction_runs_on(item) || item->control == CONTROL_TRAP)) {
        x86_64_aim_outside(code, x86_64_write_jump(code), instruction_end(item));
    } else if (item->control == CONTROL_BRANCH && is_seen && is_meeting_place(graph, next)) {
        write_counter(self, POINT_FALL_THROUGH, index, next);
    }
}

static void add_originals(replica *copy, const binary_function *function)
{
    for (size_t i = 0; i < function->range_count; i++) {
        ARRAY_PUSH(&copy->originals, function->ranges[i]);
        moved_code_must_reach(&copy->code, function->ranges[i].start);
        moved_code_must_reach(&copy->code, function->ranges[i].end);
    }
}

void replica_add(replica *copy, const cfg *graph, uint32_t number, count_points *points)
{
    writer self = {.copy = copy,
                   .graph = graph,
                   .number = number,
                   .points = points,
                   .places = detours_choose(graph),
                   .positions = indexes_new(graph->code.count)};
    for (uint32_t i = 0; i < graph->code.count; i++) {
        self.positions[i] = (uint32_t)copy->code.bytes.count;
        if (self.places[i] == PLACE_DETOUR) {
            ARRAY_PUSH(&copy->detours, (detour){graph->code.items[i].address, self.positions[i]});
        }
        if (self.places[i] != PLACE_UNREACHED) {
            write_instruction(&self, i);
        }
    }
    for (size_t i = 0; i < self.branches.count; i++) {
        edge branch = self.branches.items[i];
        x86_64_aim_inside(&copy->code, branch.from, self.positions[branch.to]);
    }
    add_originals(copy, graph->code.function);
    ARRAY_FREE(&self.branches);
    free(self.positions);
    free(self.places);
}

void replica_free(replica *copy)
{
    moved_code_free(&copy->code);
    ARRAY_FREE(&copy->detours);
    ARRAY_FREE(&copy->originals);
}
