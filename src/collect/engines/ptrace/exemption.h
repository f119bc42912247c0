/* The programs that tracing would break, and that therefore run untraced and with no samples. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_EXEMPTION_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_EXEMPTION_H

#include "collect/engines/ptrace/registers.h"

/* For a process that is stopped at the end of an exec. Returns NULL, or why it must be let go now,
 * as words to follow its name. If tracing has cost it privileges, it is set to exec once more. */
const char *exemption_find(registers *state);

#endif
