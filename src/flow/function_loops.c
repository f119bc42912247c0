#include "flow/function_loops.h"

#include "base/memory.h"
#include "flow/function_flow.h"
#include "flow/source_range.h"

/* A result with the arrays that it points to. */
typedef struct {
    function_loops result;
    function_loop *loops;
    elf_range *ranges;
    loop_piece *pieces;
} analysis;

struct loop_finder {
    binary *module;
    source_finder *sources;
    no_return_cache no_return;
    ARRAY(analysis *) analyses;
    index_map by_entry;
};

loop_finder *loop_finder_new(binary *module, source_finder *sources)
{
    loop_finder *finder = memory_new(1, sizeof *finder);
    finder->module = module;
    finder->sources = sources;
    sources->code = module;
    return finder;
}

void loop_finder_free(loop_finder *finder)
{
    if (!finder) {
        return;
    }
    for (size_t i = 0; i < finder->analyses.count; i++) {
        analysis *done = finder->analyses.items[i];
        free(done->loops);
        free(done->ranges);
        free(done->pieces);
        free(done);
    }
    ARRAY_FREE(&finder->analyses);
    index_map_free(&finder->by_entry);
    no_return_cache_free(&finder->no_return);
    free(finder);
}

static void find_pieces(const function_flow *flow, analysis *done)
{
    ARRAY(loop_piece) pieces = {0};
    for (uint32_t block = 0; block < flow->graph.blocks.count; block++) {
        uint32_t loop = flow->forest.innermost[block];
        if (loop == NO_INDEX || flow->graph.blocks.items[block].count == 0) {
            continue;
        }
        elf_range range = cfg_range(&flow->graph, block);
        loop_piece *last = pieces.count > 0 ? ARRAY_LAST(&pieces) : NULL;
        if (last && last->loop == loop && last->range.end == range.start) {
            last->range.end = range.end;
        } else {
            ARRAY_PUSH(&pieces, (loop_piece){range, loop});
            done->loops[loop].own_range_count++;
        }
    }
    done->result.pieces = done->pieces = pieces.items;
    done->result.piece_count = pieces.count;
}

static void share_out_ranges(analysis *done)
{
    done->ranges = memory_new(done->result.piece_count, sizeof(elf_range));
    size_t *next = memory_new(done->result.count, sizeof *next);
    size_t used = 0;
    for (size_t i = 0; i < done->result.count; i++) {
        next[i] = used;
        done->loops[i].own_ranges = done->ranges + used;
        used += done->loops[i].own_range_count;
    }
    for (size_t i = 0; i < done->result.piece_count; i++) {
        done->ranges[next[done->pieces[i].loop]++] = done->pieces[i].range;
    }
    free(next);
}

/* A loop is named by an instruction of its own, which makes the name unique. One that has none,
 * being made of nested loops alone, takes the first free address after that of its first child. */
static void name_headers(const function_flow *flow, function_loop *loops)
{
    index_map taken = {0};
    for (uint32_t i = 0; i < flow->forest.count; i++) {
        uint32_t header = flow->forest.loops[i].header;
        if (flow->forest.innermost[header] == i && flow->graph.blocks.items[header].count > 0) {
            loops[i].header = cfg_range(&flow->graph, header).start;
        } else if (loops[i].own_range_count > 0) {
            loops[i].header = loops[i].own_ranges[0].start;
        }
        index_map_put(&taken, loops[i].header, 0, i);
    }
    for (uint32_t i = flow->forest.count; i-- > 0;) {
        if (loops[i].own_range_count == 0 && loops[i].has_children) {
            loops[i].header = loops[i + 1].header + 1;
            while (index_map_intern(&taken, loops[i].header, 0, i) != i) {
                loops[i].header++;
            }
        }
    }
    index_map_free(&taken);
}

static analysis *analyse(loop_finder *finder, const binary_function *function)
{
    function_flow flow = function_flow_build(finder->module, function, &finder->no_return);
    analysis *done = memory_new(1, sizeof *done);
    done->loops = memory_new(flow.forest.count, sizeof(function_loop));
    done->result = (function_loops){.loops = done->loops,
                                    .count = flow.forest.count,
                                    .unresolved_jumps = flow.graph.unresolved_jumps,
                                    .undecoded_bytes = flow.graph.code.undecoded_bytes};
    for (uint32_t i = 0; i < flow.forest.count; i++) {
        const forest_loop *loop = &flow.forest.loops[i];
        done->loops[i] = (function_loop){.parent = loop->parent,
                                         .has_children = loop->end > i + 1,
                                         .is_irreducible = loop->is_irreducible,
                                         .first_version = i};
    }
    find_pieces(&flow, done);
    share_out_ranges(done);
    name_headers(&flow, done->loops);
    source_ranges_find(&flow, finder->sources, done->loops);
    function_flow_free(&flow);
    return done;
}

const function_loops *loop_finder_analyse(loop_finder *finder, const binary_function *function)
{
    uint32_t fresh = (uint32_t)finder->analyses.count;
    uint32_t index = index_map_intern(&finder->by_entry, function->entry, 0, fresh);
    if (index == fresh) {
        analysis *done = analyse(finder, function);
        ARRAY_PUSH(&finder->analyses, done);
    }
    return &finder->analyses.items[index]->result;
}

uint32_t function_loops_find(const function_loops *loops, elf_address address)
{
    size_t low = 0;
    size_t high = loops->piece_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const loop_piece *piece = &loops->pieces[middle];
        if (address < piece->range.start) {
            high = middle;
        } else if (address >= piece->range.end) {
            low = middle + 1;
        } else {
            return piece->loop;
        }
    }
    return NO_INDEX;
}

const char *function_loop_level(const function_loop *loop)
{
    static const char *const names[2][2] = {{"single", "outermost"}, {"innermost", "between"}};
    return names[loop->parent != NO_INDEX][loop->has_children];
}
