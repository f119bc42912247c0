/* The process that traces. It waits for nothing but the program, and does no more per sample than
 * copy registers and stack. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_TRACER_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_TRACER_H

#include "collect/engine.h"
#include "collect/engines/ptrace/ring.h"

/* Runs in a fork of the recorder, with all signals blocked. Over the socket `line` it sends 0 or
 * the errno of the attach, and later a byte when the ring fills. It exits when nothing is left to
 * trace or, as soon as that harms no thread, when the other end is shut. SIGCHLD makes it check. */
_Noreturn void tracer_run(const engine_options *options, event_ring *ring, int line);

#endif
