/* Aborts when a loop breaks what function_loops.h promises. */
#ifndef TESTS_TOOLS_ANALYSIS_LOOP_CONTRACT_H
#define TESTS_TOOLS_ANALYSIS_LOOP_CONTRACT_H

#include <inttypes.h>
#include <stdio.h>

#include "flow/function_loops.h"

static inline void require(bool holds, const binary_function *function, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "function at %#" PRIx64 " breaks: %s\n", function->entry, promise);
        abort();
    }
}

static inline void check_loop(binary *module, const binary_function *function,
                              const function_loops *all, uint32_t index)
{
    const function_loop *loop = &all->loops[index];
    require(loop->parent == NO_INDEX ||
                (loop->parent < index && all->loops[loop->parent].has_children),
            function, "parents come first");
    require(loop->has_children == (index + 1 < all->count && all->loops[index + 1].parent == index),
            function, "has_children is true to the parents");
    require(loop->own_range_count > 0 || loop->has_children, function, "a loop has code");
    require(loop->own_range_count == 0 || function_loops_find(all, loop->header) == index, function,
            "the header is the loop's own");
    require(loop->line_first <= loop->line_last && !loop->file == !loop->line_first, function,
            "lines are in order and have a file");
    require(loop->first_version <= index &&
                all->loops[loop->first_version].first_version == loop->first_version,
            function, "versions name the first");
    for (size_t i = 0; i < loop->own_range_count; i++) {
        elf_range range = loop->own_ranges[i];
        require(range.start < range.end && (i == 0 || loop->own_ranges[i - 1].end < range.start),
                function, "ranges are sorted and apart");
        require(binary_function_at(module, range.start) == function &&
                    binary_function_at(module, range.end - 1) == function,
                function, "ranges lie in the function");
        require(function_loops_find(all, range.start) == index &&
                    function_loops_find(all, range.end - 1) == index &&
                    function_loops_find(all, range.end) != index,
                function, "look-ups agree with the ranges");
    }
}

#endif
