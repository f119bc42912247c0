/* The code ranges that the frame descriptions (FDEs) of .eh_frame cover. */
#ifndef LOOPSCOPE_BINARY_EH_FRAME_H
#define LOOPSCOPE_BINARY_EH_FRAME_H

#include "binary/elf_file.h"

typedef struct {
    elf_range range;
    /* The start of the description before this one in the section, if they share a CIE; or 0. */
    elf_address previous;
    /* A stack frame exists at the first instruction, so no call can arrive there. */
    bool starts_in_frame;
} frame_description;

typedef ARRAY(frame_description) frame_descriptions;

/* The section's bytes and address, found through PT_GNU_EH_FRAME if need be. Empty if none. */
byte_reader eh_frame_locate(const elf_file *file, elf_address *address);

/* A number in the format of a DW_EH_PE_* encoding, without the base that the encoding names. */
uint64_t eh_frame_read_value(byte_reader *reader, uint8_t encoding, size_t word_size);

/* Appends the descriptions that start in code, sorted by address. Stops at damage. */
void eh_frame_read(const elf_file *file, frame_descriptions *descriptions);

#endif
