/* The executable mappings of one process at one moment, in order and never overlapping.
 * The kernel tells of no unmapping: a mapping stays until another takes its place. */
#ifndef LOOPSCOPE_COLLECT_ADDRESS_SPACE_H
#define LOOPSCOPE_COLLECT_ADDRESS_SPACE_H

#include "base/address.h"
#include "base/array.h"

typedef struct {
    process_address start;
    process_address end;
    file_offset offset;
    uint32_t module;
} mapping;

typedef ARRAY(mapping) address_space;

/* Cuts away whatever the new mapping covers. */
void address_space_map(address_space *space, mapping added);

const mapping *address_space_find(const address_space *space, process_address address);

address_space address_space_copy(const address_space *space);

#endif
