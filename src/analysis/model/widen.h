/* Rewrites an instruction, as llvm-mc prints it, to its packed form of some width. The result is
 * for the model alone: it has the cost and the dependencies of real code, but not its meaning. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_WIDEN_H
#define LOOPSCOPE_ANALYSIS_MODEL_WIDEN_H

#include "base/text.h"

/* These append guesses, the likeliest first, of which LLVM has to pick one that exists. A guess may
 * have two lines. */
void widen_x86_64(const char *text, unsigned bits, text_list *guesses);
void widen_aarch64(const char *text, unsigned bits, text_list *guesses);

/* Appends the mnemonic and then each operand. Commas in brackets do not divide operands. */
void widen_split(const char *text, text_list *words);

/* The reverse. */
char *widen_join(const char *mnemonic, char *const *operands, size_t count);

#endif
