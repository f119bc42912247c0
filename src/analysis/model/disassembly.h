#ifndef LOOPSCOPE_ANALYSIS_MODEL_DISASSEMBLY_H
#define LOOPSCOPE_ANALYSIS_MODEL_DISASSEMBLY_H

#include "analysis/model/llvm.h"

/* llvm_disassemble() as part of a batch that has begun. */
bool disassemble_until(const llvm_tools *tools, isa_kind isa, const llvm_instruction *instructions,
                       size_t count, uint64_t deadline_ns, text_list *texts, error *err);

#endif
