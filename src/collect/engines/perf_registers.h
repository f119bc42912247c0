/* perf_event's numbers for the registers of the architecture that we run on. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PERF_REGISTERS_H
#define LOOPSCOPE_COLLECT_ENGINES_PERF_REGISTERS_H

#include "base/bytes.h"
#include "unwind/unwind.h"

/* The program counter and, if asked, the general registers. */
uint64_t perf_registers_mask(bool all);

/* Reads one word for each bit of `mask`. */
void perf_registers_read(byte_reader *body, uint64_t mask, unwind_frame *frame);

#endif
