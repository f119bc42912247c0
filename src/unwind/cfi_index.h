/* Finds the frame description of an address. The linker's table in .eh_frame_hdr is searched in
 * place. A section that has no such table is indexed when it is first needed. */
#ifndef LOOPSCOPE_UNWIND_CFI_INDEX_H
#define LOOPSCOPE_UNWIND_CFI_INDEX_H

#include "binary/elf_file.h"
#include "unwind/cfi_entry.h"

typedef struct cfi_index cfi_index;

/* The file must outlive the index and its entries. */
cfi_index *cfi_index_new(const elf_file *file);
void cfi_index_free(cfi_index *index);

/* From .eh_frame, or else .debug_frame. False when neither describes the address. */
bool cfi_index_find(cfi_index *index, elf_address address, cfi_entry *entry);

/* Narrows `range`, which holds `address`, to the nearest starts of descriptions on either side. */
void cfi_index_narrow(const cfi_index *index, elf_address address, elf_range *range);

#endif
