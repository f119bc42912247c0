/* A simulation's total includes filling and draining the pipeline. So each body is run for two
 * numbers of iterations, and the difference gives the steady state. */

#include "analysis/model/tools.h"
#include "analysis/model/verdict.h"
#include "base/bytes.h"
#include "base/memory.h"

enum { SHORT_RUN, LONG_RUN, RUN_COUNT };
enum { PARSE_COST_US = 9, STEP_COST_US = 2 };

/* A process has one number of iterations, so a short body is written out several times. */
typedef struct {
    size_t longest_body;
    size_t least_lines;
    size_t iterations[RUN_COUNT];
} length_class;

static const length_class CLASSES[] = {{64, 48, {5, 13}}, {SIZE_MAX, 192, {1, 3}}};

typedef struct {
    const length_class *length; /* NULL for a body that is not simulated */
    size_t copies;
    uint32_t items[RUN_COUNT];
} run_plan;

typedef struct {
    mca_command commands[COUNT_OF(CLASSES)][RUN_COUNT];
    batch runs;
} simulator;

static char *region_of(const model_body *body, size_t copies)
{
    byte_buffer text = {0};
    for (size_t i = 0; i < copies * body->steps.count; i++) {
        const model_step *step = &body->steps.items[i % body->steps.count];
        if (step->costs.instructions) {
            bytes_write_text(&text, step->text);
            *ARRAY_LAST(&text) = '\n';
        }
    }
    ARRAY_PUSH(&text, 0);
    return (char *)text.items;
}

static run_plan plan_runs(simulator *self, const model_body *body)
{
    if (!body->is_ready || body->lines == 0) {
        return (run_plan){0};
    }
    size_t chosen = 0;
    while (body->lines > CLASSES[chosen].longest_body) {
        chosen++;
    }
    run_plan plan = {.length = &CLASSES[chosen]};
    plan.copies = (plan.length->least_lines + body->lines - 1) / body->lines;
    char *region = region_of(body, plan.copies);
    for (int run = 0; run < RUN_COUNT; run++) {
        size_t cost_us = plan.copies * body->lines *
                         (PARSE_COST_US + STEP_COST_US * plan.length->iterations[run]);
        plan.items[run] =
            batch_add(&self->runs, &self->commands[chosen][run].command, region, cost_us);
    }
    free(region);
    return plan;
}

/* 0 unless the run took in the whole region. */
static double total_cycles(const char *report, size_t instructions)
{
    bool is_whole = mca_summary_value(report, "Instructions:") == (double)instructions;
    return is_whole ? mca_summary_value(report, "Total Cycles:") : 0;
}

static void conclude(const simulator *self, const core_model *core, const model_body *body,
                     const run_plan *plan, model_job *job)
{
    const char *reports[RUN_COUNT];
    size_t iterations[RUN_COUNT];
    double cycles[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
        reports[run] = self->runs.items.items[plan->items[run]].answer;
        iterations[run] = plan->length->iterations[run] * plan->copies;
        cycles[run] = total_cycles(reports[run], iterations[run] * body->lines);
    }
    job->is_modelled = cycles[SHORT_RUN] > 0 && cycles[LONG_RUN] >= cycles[SHORT_RUN];
    if (job->is_modelled) {
        simulation steady = {
            .cycles = (cycles[LONG_RUN] - cycles[SHORT_RUN]) /
                      (double)(iterations[LONG_RUN] - iterations[SHORT_RUN]),
            .copies = plan->copies,
            .report = reports[SHORT_RUN],
        };
        verdict_reach(core, body, &steady, job);
    }
}

static bool simulate(const llvm_tools *tools, const core_model *core, const model_bodies *bodies,
                     uint64_t deadline_ns, model_job *jobs, error *err)
{
    simulator self = {0};
    for (size_t i = 0; i < COUNT_OF(CLASSES) * RUN_COUNT; i++) {
        size_t run = i % RUN_COUNT;
        self.commands[i / RUN_COUNT][run] = mca_command_new(
            tools, core->isa, core->name, run == SHORT_RUN ? MCA_PRESSURE : MCA_SUMMARY,
            CLASSES[i / RUN_COUNT].iterations[run]);
    }
    run_plan *plans = memory_new(bodies->count, sizeof *plans);
    for (size_t i = 0; i < bodies->count; i++) {
        plans[i] = plan_runs(&self, &bodies->items[i]);
    }
    bool has_run = batch_run(&self.runs, deadline_ns, err);
    for (size_t i = 0; has_run && i < bodies->count; i++) {
        jobs[i].skipped = bodies->items[i].skipped;
        if (plans[i].length) {
            conclude(&self, core, &bodies->items[i], &plans[i], &jobs[i]);
        }
    }
    free(plans);
    batch_free(&self.runs);
    for (size_t i = 0; i < COUNT_OF(CLASSES) * RUN_COUNT; i++) {
        mca_command_free(&self.commands[i / RUN_COUNT][i % RUN_COUNT]);
    }
    return has_run;
}

bool llvm_model(llvm_tools *tools, isa_kind isa, const char *cpu, model_job *jobs, size_t count,
                error *err)
{
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (model_job){.instructions = jobs[i].instructions, .count = jobs[i].count};
    }
    uint64_t deadline_ns = 0;
    core_model core = {0};
    model_bodies bodies = {0};
    bool has_run = tools_begin(tools, isa, &deadline_ns, err) &&
                   core_model_load(tools, isa, cpu, deadline_ns, &core, err) &&
                   model_bodies_make(tools, &core, jobs, count, deadline_ns, &bodies, err) &&
                   simulate(tools, &core, &bodies, deadline_ns, jobs, err);
    tools->has_modelled |= has_run;
    model_bodies_free(&bodies);
    core_model_free(&core);
    return has_run;
}
