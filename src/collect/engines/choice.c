#include "collect/engines/choice.h"

#include "collect/engines/barrier.h"

static const engine *fall_back(const barrier *to_perf, char **reason, error *err)
{
    barrier to_ptrace = barrier_probe_ptrace();
    if (!to_ptrace.code) {
        *reason = text_format("%s, so the ptrace engine is used, which costs more. %s",
                              to_perf->cause, to_perf->remedy);
        return &PTRACE_ENGINE;
    }
    error_set(err,
              "no engine is allowed here, and one is enough. For perf: %s. %s. "
              "For ptrace: %s. %s",
              to_perf->cause, to_perf->remedy, to_ptrace.cause, to_ptrace.remedy);
    barrier_free(&to_ptrace);
    return NULL;
}

const engine *engine_choose(engine_wish wish, char **reason, error *err)
{
    if (wish == ENGINE_PTRACE) {
        return barrier_report(barrier_probe_ptrace(), err) ? &PTRACE_ENGINE : NULL;
    }
    barrier to_perf = barrier_probe_perf();
    /* A limit is no refusal, and the other engine would run into it too. */
    if (!to_perf.code || wish == ENGINE_PERF || text_equal(to_perf.code, "limits")) {
        return barrier_report(to_perf, err) ? &PERF_ENGINE : NULL;
    }
    const engine *chosen = fall_back(&to_perf, reason, err);
    barrier_free(&to_perf);
    return chosen;
}
