/* Rules worked out from the instructions of a module's functions. Each function is read once, and
 * all are forgotten when they take too much memory. */
#ifndef LOOPSCOPE_UNWIND_DERIVED_H
#define LOOPSCOPE_UNWIND_DERIVED_H

#include "unwind/cfi_index.h"
#include "unwind/rule.h"

typedef struct derived_rules derived_rules;

typedef enum {
    DERIVED_FOUND,
    DERIVED_UNSETTLED,
    /* No rule was found, but the function is not one that could be seen to build a frame: it has
     * no stack operation and no call, or its description starts within a frame. */
    DERIVED_NO_OBJECTION,
} derived_result;

/* The arguments must outlive the result. */
derived_rules *derived_rules_new(const elf_file *file, cfi_index *descriptions);
void derived_rules_free(derived_rules *derived);

/* Changes `rule` only for DERIVED_FOUND. */
derived_result derived_rules_find(derived_rules *derived, elf_address site, frame_rule *rule);

/* False if the module shows that the function at `entry` cannot return to `return_address`: the
 * call before it leads to another function, and that one has no way to jump on. */
bool derived_rules_admit_caller(derived_rules *derived, elf_address entry,
                                elf_address return_address);

#endif
