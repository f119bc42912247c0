/* The control-flow graph of one function, over all its ranges.
 *
 * A jump to an address inside the function is an edge, even to the entry; any other is a call.
 * Exceptions have no edges, so a landing pad has no predecessor. Neither has padding that nothing
 * reaches, which has no successor either. */
#ifndef LOOPSCOPE_FLOW_CFG_H
#define LOOPSCOPE_FLOW_CFG_H

#include "flow/digraph.h"
#include "flow/listing.h"
#include "flow/no_return.h"

/* Instructions `first` up to `first + count` of the listing. A call may lie in the middle. */
typedef struct {
    uint32_t first;
    uint32_t count;
} cfg_block;

/* Blocks with instructions come first, by address. The empty ones after them are junctions: one
 * for each jump table, which all jumps through that table share, and one for each loop that has
 * no header of its own. */
typedef struct {
    listing code;
    bool *never_returns; /* by instruction */
    uint32_t *block_of;  /* by instruction */
    ARRAY(cfg_block) blocks;
    digraph edges;
    uint32_t entry; /* a block; NO_INDEX if nothing there could be decoded */
    size_t unresolved_jumps;
} cfg;

/* Where indirect jumps lead: from instructions to numbered tables, and from those to instructions.
 */
typedef struct {
    uint32_t table_count;
    edge_list jumps;
    edge_list cases;
} cfg_dispatch;

/* The graph of direct branches alone. jump_tables_resolve() completes it. */
cfg cfg_build(binary *module, const binary_function *function, no_return_cache *cache);
void cfg_free(cfg *graph);

/* Replaces the blocks and edges with those of the direct branches and of `dispatch`. */
void cfg_connect(cfg *graph, const cfg_dispatch *dispatch);

/* The instruction that follows `index` when it does not branch, or NO_INDEX. */
uint32_t cfg_fall_through(const cfg *graph, uint32_t index);

/* The index of a block's last instruction, or NO_INDEX for a junction. */
uint32_t cfg_last(const cfg *graph, uint32_t block);

/* The addresses of a block with instructions, with any undecoded bytes that it runs into. */
elf_range cfg_range(const cfg *graph, uint32_t block);

/* Whether a block holds real code that no edge leads to. */
bool cfg_is_orphan(const cfg *graph, uint32_t block);

#endif
