/* The MD5 checksums of source files, which clang puts in the line tables of DWARF 5. */
#ifndef LOOPSCOPE_BINARY_SOURCE_CHECKSUM_H
#define LOOPSCOPE_BINARY_SOURCE_CHECKSUM_H

#include "binary/dwarf_units.h"

/* Against each unit that has named the file so far. All that have a checksum must agree. */
checksum_verdict source_checksum_compare(const dwarf_units *set, const char *path,
                                         const char *content, size_t size);

#endif
