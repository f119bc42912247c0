/* Finds llvm-mca and llvm-mc, and runs them. Private to the model. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_TOOLS_H
#define LOOPSCOPE_ANALYSIS_MODEL_TOOLS_H

#include "analysis/model/llvm.h"
#include "base/subprocess.h"

struct llvm_tools {
    char *chosen; /* by the user, or NULL */
    char *mca;    /* both paths are set once they are found */
    char *mc;
    char *version;
    char *failure; /* why they were not found, which is not tried again */
    bool has_modelled;
    uint64_t timeout_ns;
};

/* Starts a batch, which must be over by `*deadline_ns` on the monotonic clock. */
bool tools_begin(llvm_tools *tools, isa_kind isa, uint64_t *deadline_ns, error *err);

/* Whether the tool ran to its end, with an exit code up to `highest_code`, and all that it printed
 * is there. `err` gets the reason why not. Free the result either way. */
bool tools_run(const char *const *arguments, const char *input, uint64_t timeout_ns,
               int highest_code, subprocess_result *result, error *err);

/* 0 once the deadline has passed. */
uint64_t tools_time_left(uint64_t deadline_ns);

/* Says that `path` ran, but printed something else than LLVM would. Returns false. */
bool tools_blame_output(const char *path, error *err);

#endif
