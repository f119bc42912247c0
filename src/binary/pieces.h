/* The code whose bounds a binary states, cut into disjoint pieces. A function is one piece, with
 * any others that are its cold parts. */
#ifndef LOOPSCOPE_BINARY_PIECES_H
#define LOOPSCOPE_BINARY_PIECES_H

#include "binary/plt.h"
#include "binary/range_map.h"

typedef struct {
    elf_range range;
    const code_symbol *symbol; /* or NULL */
    /* Indexes of pieces, or NO_INDEX. */
    uint32_t previous_frame; /* whose frame description precedes this one's */
    uint32_t parent;         /* of a cold part, certain or suspected */
    uint32_t first_part;     /* the list of pieces with this one as their parent */
    uint32_t next_part;
    bool starts_in_frame;
    bool is_parent_suspected; /* the code has yet to confirm it */
} piece;

typedef ARRAY(piece) piece_list;

/* A range of a function, as DWARF gives it. */
typedef struct {
    elf_range range;
    elf_address entry;
} described_range;

typedef ARRAY(described_range) described_ranges;

/* Fills an empty list, by address, from PLT stubs, sized symbols, `described` and .eh_frame, in
 * that order of trust. Only `described` sets parents. */
void pieces_collect(piece_list *pieces, const elf_file *file, const symbol_table *symbols,
                    const plt_table *plt, const described_ranges *described);

/* The index of the piece that holds `address`, or NO_INDEX. */
uint32_t pieces_find(const piece_list *pieces, elf_address address);

#endif
