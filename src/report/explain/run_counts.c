#include "report/explain/run_counts.h"

#include <math.h>

#include "analysis/rates/counted_flow.h"
#include "base/memory.h"
#include "profile/block_counts.h"

/* Of a function's samples. More in blocks that never ran show that it did other work. */
static const double MOST_STRAY_SHARE = 0.05;

static const double LARGEST_SHOWN_COUNT = 0x1p62;

static bool contradicts_samples(const function_code *code, const block_count *blocks)
{
    const cfg *graph = &code->flow.graph;
    double all = 0;
    double stray = 0;
    for (uint32_t i = 0; i < graph->code.count; i++) {
        all += code->times[i].samples;
        stray += blocks[graph->block_of[i]].executions == 0 ? code->times[i].samples : 0;
    }
    return stray > MOST_STRAY_SHARE * all;
}

/* A new array, or NULL if the function was not counted. */
static block_count *find_blocks(const block_counts *counts, uint32_t module, const cfg *graph)
{
    block_count *blocks = memory_new(graph->blocks.count, sizeof *blocks);
    bool has_any = false;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        uint32_t last = cfg_last(graph, i);
        blocks[i] = (block_count){NAN, NAN};
        if (last != NO_INDEX) {
            elf_address start = graph->code.items[graph->blocks.items[i].first].address;
            elf_address end = graph->code.items[last].address;
            blocks[i] = (block_count){
                block_counts_at(counts, (count_point){module, POINT_BLOCK, start}),
                block_counts_at(counts, (count_point){module, POINT_FALL_THROUGH, end})};
        }
        has_any |= !isnan(blocks[i].executions);
    }
    if (!has_any || graph->entry == NO_INDEX) {
        free(blocks);
        return NULL;
    }
    return blocks;
}

/* By function of the profile: whether it has samples in a process that the counts of these ranks
 * include and a choice of ranks leaves out, such as a rank's child. */
static bool *find_shared_functions(const profile *loaded, const number_set *ranks)
{
    bool *is_shared = memory_new(loaded->functions.count, sizeof *is_shared);
    for (size_t i = 0; ranks && i < loaded->threads.count; i++) {
        const profile_thread *thread = &loaded->threads.items[i];
        const profile_process *process = profile_process_of(loaded, thread);
        bool is_left_out = process->rank == UNKNOWN && process->place.rank != UNKNOWN &&
                           number_set_contains(ranks, (uint64_t)process->place.rank);
        for (size_t k = 0; is_left_out && k < thread->samples.count; k++) {
            uint32_t site = loaded->frames.items[thread->samples.items[k].frame].site;
            is_shared[loaded->sites.items[site].function] = true;
        }
    }
    return is_shared;
}

static void give_function(const block_counts *counts, const chosen_loop *loop, bool is_shared,
                          error *fault)
{
    function_code *code = loop->review->function->code;
    uint32_t module = block_counts_module(counts, loop->module_id);
    block_count *blocks =
        module == NO_INDEX ? NULL : find_blocks(counts, module, &code->flow.graph);
    if (!blocks) {
        return;
    }
    if (!is_shared && !contradicts_samples(code, blocks)) {
        counted_flow_apply(code, blocks);
    } else if (!fault->message) {
        error_set(fault, "the counts of %s are not used: %s", loop->function,
                  is_shared ? "they include a rank's child processes, which --rank leaves out"
                            : "it has samples in code that the counting run never ran, so the two "
                              "runs did different work");
    }
    free(blocks);
}

static void give_functions(const profile *loaded, const block_counts *counts,
                           const number_set *ranks, selection *chosen)
{
    bool *is_shared = find_shared_functions(loaded, ranks);
    index_map given = {0};
    for (uint32_t i = 0; i < chosen->loops.count; i++) {
        const chosen_loop *loop = &chosen->loops.items[i];
        if (index_map_intern(&given, (uintptr_t)loop->review->function, 0, i) == i) {
            give_function(counts, loop, is_shared[loop->siblings[loop->review->loop].function],
                          &chosen->count_fault);
        }
    }
    index_map_free(&given);
    free(is_shared);
}

void run_counts_give(const profile *loaded, selection *chosen)
{
    if (!count_file_has_folder(loaded->directory)) {
        return;
    }
    const group *whole = chosen->whole;
    number_set members = {0};
    for (size_t i = 0; i < whole->member_count; i++) {
        number_set_add(&members, (uint64_t)whole->members[i].process->rank);
    }
    const number_set *ranks = whole->member_count < loaded->threads.count ? &members : NULL;
    block_counts counts;
    error *fault = &chosen->count_fault;
    if (block_counts_read(loaded, ranks, &counts, fault)) {
        give_functions(loaded, &counts, ranks, chosen);
    } else {
        error_set(fault, "the counts are not used: %s%s", fault->message,
                  block_counts_obstacle(loaded) ? "" : ". Run 'loopscope count' again");
    }
    block_counts_free(&counts);
    ARRAY_FREE(&members);
}

static cell count_cell(double count)
{
    return count >= 0 && count < LARGEST_SHOWN_COUNT ? cell_integer((int64_t)count) : UNKNOWN_CELL;
}

cell run_counts_iterations(const loop_review *loop)
{
    const counted_loop *counts = loop->function->code->counted_loops;
    return count_cell(counts ? counts[loop->loop].iterations : NAN);
}

cell run_counts_entries(const loop_review *loop)
{
    const counted_loop *counts = loop->function->code->counted_loops;
    return count_cell(counts ? counts[loop->loop].entries : NAN);
}
