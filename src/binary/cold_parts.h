/* Ties the cold parts that a compiler split off to the functions they came from. */
#ifndef LOOPSCOPE_BINARY_COLD_PARTS_H
#define LOOPSCOPE_BINARY_COLD_PARTS_H

#include "binary/pieces.h"

/* Sets the parents that symbols give, and those that frame descriptions suggest, and fills the
 * lists of parts. Decodes nothing. */
void cold_parts_link(piece_list *pieces, symbol_table *symbols, const plt_table *plt);

/* The piece that `index` is a cold part of, which is no part itself; or NO_INDEX. Tests a
 * suspicion against the code, once. The answer does not depend on earlier calls. */
uint32_t cold_parts_parent(piece_list *pieces, const elf_file *file, uint32_t index);

#endif
