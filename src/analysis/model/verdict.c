#include "analysis/model/verdict.h"

#include <math.h>

#include "analysis/model/recurrence.h"

/* Shares of the cycles from which a bound is their cause. */
static const double SATURATED = 0.9;
static const double NEARLY_SATURATED = 0.7;
/* The share of the busiest unit's time from which another is as busy. */
static const double ALIKE = 0.95;

typedef struct {
    bottleneck kind;
    double cycles;
} bound;

static bool uses_divider(const operation *work)
{
    return work->kind == OPERATION_DIVIDE || work->kind == OPERATION_SQUARE_ROOT;
}

/* Units serve several kinds of work, and their names differ from model to model. */
static bottleneck purpose_of(const core_model *core, const operation *work, size_t unit)
{
    if (work->access.stores && (core->store_units >> unit & 1)) {
        return BOTTLENECK_STORES;
    }
    if (work->access.loads && (core->load_units >> unit & 1)) {
        return BOTTLENECK_LOADS;
    }
    if (uses_divider(work)) {
        return BOTTLENECK_DIVIDER;
    }
    if (work->kind == OPERATION_BRANCH) {
        return BOTTLENECK_FRONT_END;
    }
    return work->is_vector ? BOTTLENECK_VECTOR_UNITS : BOTTLENECK_INTEGER_UNITS;
}

/* The kind of work that takes most of the time of these units. */
static bottleneck main_user(const core_model *core, const model_body *body, const simulation *run,
                            uint64_t units)
{
    double shares[BOTTLENECK_WINDOW] = {0};
    const char *row = mca_pressure_by_instruction(run->report);
    for (size_t i = 0; i < run->copies * body->steps.count; i++) {
        const model_step *step = &body->steps.items[i % body->steps.count];
        for (size_t line = 0; line < step->costs.instructions; line++) {
            mca_pressure taken = mca_read_pressure(&row);
            for (size_t unit = 0; unit < taken.count; unit++) {
                shares[purpose_of(core, &step->work, unit)] +=
                    units >> unit & 1 ? taken.cycles[unit] : 0;
            }
        }
    }
    bottleneck greatest = BOTTLENECK_INTEGER_UNITS;
    for (bottleneck kind = BOTTLENECK_FRONT_END; kind < BOTTLENECK_WINDOW; kind++) {
        greatest = shares[kind] > shares[greatest] ? kind : greatest;
    }
    return greatest;
}

static bound busiest_unit(const core_model *core, const model_body *body, const simulation *run)
{
    const char *row = mca_total_pressure(run->report);
    mca_pressure total = mca_read_pressure(&row);
    double most = 0;
    for (size_t unit = 0; unit < total.count; unit++) {
        total.cycles[unit] /= (double)run->copies;
        most = fmax(most, total.cycles[unit]);
    }
    /* Units that are alike share their work unevenly by kind, so all of them count. */
    uint64_t busiest = 0;
    for (size_t unit = 0; unit < total.count; unit++) {
        busiest |= (uint64_t)(total.cycles[unit] >= ALIKE * most) << unit;
    }
    return (bound){main_user(core, body, run, busiest), most};
}

/* Those of LLVM's Ice Lake model, whose divider this is. */
static double golden_cove_divider_cycles(const model_step *step)
{
    static const double cycles[2][2][3] = {
        {{3, 5, 10}, {4, 8, 16}},  /* divides of floats and doubles, at 128, 256 and 512 bits */
        {{3, 6, 12}, {6, 12, 24}}, /* square roots */
    };
    size_t width = step->bits > 256 ? 2 : step->bits > 128;
    return cycles[step->work.kind == OPERATION_SQUARE_ROOT][step->work.element_bytes >= 8][width];
}

static double unmodelled_divider_cycles(const core_model *core, const model_body *body)
{
    double cycles = 0;
    for (size_t i = 0; core->traits.divider != DIVIDER_MODELLED && i < body->steps.count; i++) {
        const model_step *step = &body->steps.items[i];
        if (uses_divider(&step->work) && step->work.is_float) {
            cycles += core->traits.divider == DIVIDER_BLOCKING ? step->costs.latency
                                                               : golden_cove_divider_cycles(step);
        }
    }
    return cycles;
}

static double unmodelled_front_end_cycles(const core_model *core, const model_body *body)
{
    const core_traits *traits = &core->traits;
    double renaming = traits->rename_width ? (double)body->lines / traits->rename_width : 0;
    return fmax(renaming, (double)body->taken_branches / (traits->takes_two_branches ? 2 : 1));
}

static double dispatch_cycles(const simulation *run)
{
    double slots = mca_summary_value(run->report, "Dispatch Width:") *
                   mca_summary_value(run->report, "Iterations:") * (double)run->copies;
    return slots > 0 ? mca_summary_value(run->report, "Total uOps:") / slots : 0;
}

/* The units and the front end come before a chain, whose length is only an estimate: it leaves out
 * the short cuts between instructions that the simulation takes. */
static bottleneck cause_of(double cycles, bound unit, double front_end, double chain)
{
    if (unit.cycles >= SATURATED * cycles) {
        return unit.kind;
    }
    if (front_end >= SATURATED * cycles) {
        return BOTTLENECK_FRONT_END;
    }
    double greatest = fmax(chain, fmax(unit.cycles, front_end));
    if (greatest < NEARLY_SATURATED * cycles) {
        return BOTTLENECK_WINDOW;
    }
    if (unit.cycles == greatest) {
        return unit.kind;
    }
    return front_end == greatest ? BOTTLENECK_FRONT_END : BOTTLENECK_LATENCY;
}

/* The simulated cycles, less what is owed to a chain that llvm-mca makes too long. */
static double corrected_cycles(const core_model *core, const model_body *body,
                               const simulation *run, double chain, double unit)
{
    double simulated_chain = recurrence_cycles(core, body, RECURRENCE_AS_SIMULATED);
    double excess = simulated_chain >= NEARLY_SATURATED * run->cycles ? simulated_chain - chain : 0;
    return fmin(run->cycles, fmax(run->cycles - excess, fmax(chain, unit)));
}

void verdict_reach(const core_model *core, const model_body *body, const simulation *run,
                   model_job *job)
{
    bound unit = busiest_unit(core, body, run);
    double divider = unmodelled_divider_cycles(core, body);
    double front_end = fmax(unmodelled_front_end_cycles(core, body), dispatch_cycles(run));
    double chain = recurrence_cycles(core, body, RECURRENCE_IN_REGISTERS);
    job->cycles =
        fmax(corrected_cycles(core, body, run, chain, unit.cycles), fmax(divider, front_end));
    if (body->is_verbatim) {
        double memory_chain = recurrence_cycles(core, body, RECURRENCE_THROUGH_MEMORY);
        double fetching = core->traits.fetches_one_line ? (double)body->fetches : 0;
        job->floor_cycles =
            fmax(memory_chain > chain ? memory_chain : 0, fetching > job->cycles ? fetching : 0);
        job->cycles = fmax(job->cycles, job->floor_cycles);
        chain = fmax(chain, memory_chain);
        front_end = fmax(front_end, fetching);
    }
    if (divider > unit.cycles) {
        unit = (bound){BOTTLENECK_DIVIDER, divider};
    }
    job->limit = cause_of(job->cycles, unit, front_end, chain);
}
