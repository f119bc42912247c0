/* Which function holds an address. Stated bounds are read at once; whatever needs decoding waits
 * until it is asked for, and then comes out the same in any order. */
#ifndef LOOPSCOPE_BINARY_FUNCTION_INDEX_H
#define LOOPSCOPE_BINARY_FUNCTION_INDEX_H

#include "binary/binary.h"
#include "binary/pieces.h"

typedef struct function_index function_index;

/* All but `described` must outlive the index. */
function_index *function_index_new(const elf_file *file, symbol_table *symbols,
                                   const plt_table *plt, const described_ranges *described);
void function_index_free(function_index *index);

/* As binary_function_at() and binary_function_from(). */
const binary_function *function_index_at(function_index *index, elf_address address);
const binary_function *function_index_from(function_index *index, elf_address address);

#endif
