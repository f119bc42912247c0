#include "analysis/model/gains.h"

#include <math.h>

#include "analysis/traits.h"
#include "base/memory.h"

/* Every CPU of both instruction sets has vectors of this width. */
enum { LEAST_VECTOR_BITS = 128 };

/* A store and a reload cost several cycles, which only shows in a loop this quick. */
static const double QUICK_CYCLES = 16;

typedef enum { AS_IT_IS, WITHOUT_INTEGERS, VECTORISED, VARIANT_COUNT } variant;

typedef ARRAY(llvm_instruction) instruction_list;

typedef struct {
    loop_review *loop;
    const char *cpu;
    uint32_t widening; /* how many iterations one of the VECTORISED variant does */
    instruction_list variants[VARIANT_COUNT];
    uint32_t jobs[VARIANT_COUNT]; /* NO_INDEX for one that is not run */
} plan;

static bool step_is_unpredictable(const loop_body *body, const body_step *step)
{
    return step->work.kind == OPERATION_SYSTEM || step_is_atomic(body, step);
}

/* Why the model would be far off, or NULL. */
static const char *find_objection(const loop_review *loop)
{
    const loop_body *body = loop->body;
    if (body->shape->has_children) {
        return "it holds other loops";
    }
    if (!body->is_decoded || !body->steps.count) {
        return "its instructions could not be read";
    }
    if (traits_census(body, step_is_call).count) {
        return "it calls a function";
    }
    if (body->mix.gathers) {
        return "it has gathers or scatters, which the model makes several times too fast";
    }
    if (traits_census(body, step_is_unpredictable).count) {
        return "it has atomic, string or system instructions";
    }
    return loop->wants_model ? NULL : "it was not run for this loop";
}

/* A binary may be for a CPU other than the one at hand. */
static const char *choose_cpu(const review *batch, const loop_review *loop)
{
    const cpu_kind *cpu = &loop->cpu;
    bool uses_sve = traits_census(loop->body, step_is_scalable).count;
    uint32_t bits = loop->body->mix.packed_bits;
    bool runs_there = uses_sve ? cpu->has_sve : bits <= cpu->vector_bits;
    return cpu->name && (runs_there || batch->options.is_cpu_chosen)
               ? cpu->name
               : cpu_common_name(cpu->isa, bits, uses_sve);
}

static void add_step(const loop_body *body, const body_step *step, uint32_t widen_to_bits,
                     instruction_list *list)
{
    operation_source source = function_code_source(body->code, step->index);
    ARRAY_PUSH(list,
               (llvm_instruction){source.code, (uint8_t)source.size, (uint16_t)widen_to_bits});
}

/* Every loop needs a count, a test and a branch, so the last of each stays. */
static void list_without_integers(const loop_body *body, instruction_list *list)
{
    size_t last[OPERATION_KIND_COUNT] = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        last[work->kind] = work->is_vector ? last[work->kind] : i;
    }
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        bool is_control = work->kind == OPERATION_ADD || work->kind == OPERATION_COMPARE ||
                          work->kind == OPERATION_BRANCH;
        if (work->is_vector || (is_control && last[work->kind] == i)) {
            add_step(body, &body->steps.items[i], 0, list);
        }
    }
}

/* Work that stays scalar: accesses with gaps, and integer work on what was loaded. */
static bool stays_scalar(const body_step *step)
{
    return stream_kind_has_gaps(step->pattern) ||
           (!step->work.is_vector && step->depends_on_data && step->work.kind != OPERATION_BRANCH);
}

/* A second move stands for the shuffle that puts each lone element in its lane. */
static uint32_t count_copies(const body_step *step, uint32_t widening)
{
    bool fills_lane = step->work.is_vector && step->work.kind == OPERATION_MOVE;
    return !stays_scalar(step) ? 1 : fills_lane ? 2 * widening - 1 : widening;
}

static void list_vectorised(const plan *work, uint32_t bits, instruction_list *list)
{
    const loop_body *body = work->loop->body;
    /* An ordered sum in vector code takes its lanes apart. Reordered, one add is left of each set.
     */
    bool reorders = body->is_vectorised && traits_find_chain(body, CHAIN_ORDERED_REDUCTION);
    uint32_t lanes = reorders ? body->mix.packed_bits / 8 / traits_element_bytes(body) : 1;
    uint32_t scalar_sums = 0;
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if (reorders && (step->work.kind == OPERATION_SHUFFLE ||
                         (step->work.flops == 1 && lanes && scalar_sums++ % lanes))) {
            continue;
        }
        for (uint32_t copy = count_copies(step, work->widening); copy > 0; copy--) {
            add_step(body, step, stays_scalar(step) || !step->work.is_vector ? 0 : bits, list);
        }
    }
}

static bool step_is_ordered(const loop_body *body, const body_step *step)
{
    (void)body;
    return step->work.is_ordered;
}

static void plan_vectorised(plan *work)
{
    const loop_body *body = work->loop->body;
    uint32_t element_bits = 8 * traits_element_bytes(body);
    uint32_t offered =
        work->loop->cpu.vector_bits ? work->loop->cpu.vector_bits : LEAST_VECTOR_BITS;
    uint32_t used = body->is_vectorised ? body->mix.packed_bits : element_bits;
    bool is_scalable = traits_census(body, step_is_scalable).count;
    bool is_ordered = traits_find_chain(body, CHAIN_ORDERED_REDUCTION);
    bool is_covered =
        !body->is_vectorised && work->loop->function->bodies[body->main_version].is_vectorised;
    if (!used || is_covered || (!body->is_vectorised && !body->mix.flops) ||
        traits_census(body, step_is_ordered).count || traits_find_chain(body, CHAIN_RECURRENCE) ||
        traits_find_chain(body, CHAIN_POINTER_CHASE) || element_bits > 64) {
        return;
    }
    work->widening = offered > used && !is_scalable ? offered / used : 1;
    if (work->widening > 1 || is_ordered) {
        list_vectorised(work, offered > used ? offered : used, &work->variants[VECTORISED]);
    }
}

static plan make_plan(const review *batch, loop_review *loop)
{
    plan work = {.loop = loop, .cpu = choose_cpu(batch, loop)};
    const loop_body *body = loop->body;
    for (size_t i = 0; i < body->steps.count; i++) {
        add_step(body, &body->steps.items[i], 0, &work.variants[AS_IT_IS]);
    }
    if (body->mix.flops || body->is_vectorised) {
        list_without_integers(body, &work.variants[WITHOUT_INTEGERS]);
    }
    plan_vectorised(&work);
    return work;
}

static double gain_of(const plan *work, const model_job *jobs, variant which, uint32_t iterations)
{
    const model_job *job = work->jobs[which] == NO_INDEX ? NULL : &jobs[work->jobs[which]];
    if (!job || !job->is_modelled || job->skipped || job->cycles <= 0) {
        return 0;
    }
    double floor_cycles = which == WITHOUT_INTEGERS ? jobs[work->jobs[AS_IT_IS]].floor_cycles : 0;
    double gain = work->loop->model.cycles * iterations / fmax(job->cycles, floor_cycles);
    return gain > 1 ? gain : 1;
}

static void take_results(const plan *work, const model_job *jobs)
{
    const model_job *job = &jobs[work->jobs[AS_IT_IS]];
    const loop_body *body = work->loop->body;
    loop_model *model = &work->loop->model;
    if (!job->is_modelled || job->skipped) {
        model->note = job->skipped ? "LLVM's model of this CPU lacks some of its instructions; "
                                     "try another with --cpu"
                                   : "it is too long, or the model ran out of time";
        return;
    }
    *model = (loop_model){.cpu = work->cpu,
                          .cycles = job->cycles,
                          .limit = job->limit,
                          .assumes_predicted_branches =
                              traits_census(body, step_is_data_branch).count > 0};
    for (size_t i = 0; i < body->dependences.count && job->cycles < QUICK_CYCLES; i++) {
        const dependence *link = &body->dependences.items[i];
        model->misses_memory_chain |= link->is_carried && link->through >= REGISTER_MEMORY &&
                                      body->steps.items[link->to].motion != STREAM_INVARIANT;
    }
    bool is_at_full_width = work->widening == 1 && !work->variants[VECTORISED].count;
    model->gain_vectorised = is_at_full_width ? 1 : gain_of(work, jobs, VECTORISED, work->widening);
    model->gain_without_integers = gain_of(work, jobs, WITHOUT_INTEGERS, 1);
}

/* Runs the plans from `plans[0]` on that share its CPU, and clears their `cpu`. */
static void run_for_one_cpu(review *batch, plan *plans, size_t count)
{
    const char *cpu = plans[0].cpu;
    ARRAY(model_job) jobs = {0};
    for (size_t i = 0; i < count; i++) {
        for (variant which = 0; text_equal(plans[i].cpu, cpu) && which < VARIANT_COUNT; which++) {
            const instruction_list *list = &plans[i].variants[which];
            plans[i].jobs[which] = list->count ? (uint32_t)jobs.count : NO_INDEX;
            if (list->count) {
                ARRAY_PUSH(&jobs, (model_job){.instructions = list->items, .count = list->count});
            }
        }
    }
    bool has_run = llvm_model(batch->tools, plans[0].loop->cpu.isa, cpu, jobs.items, jobs.count,
                              &batch->model_fault);
    for (size_t i = 0; i < count; i++) {
        if (text_equal(plans[i].cpu, cpu)) {
            if (has_run && jobs.items) {
                take_results(&plans[i], jobs.items);
            } else {
                plans[i].loop->model.note = "llvm-mca could not be used";
            }
            plans[i].cpu = NULL;
        }
    }
    ARRAY_FREE(&jobs);
}

void gains_estimate(review *batch)
{
    ARRAY(plan) plans = {0};
    for (size_t i = 0; i < batch->loops.count; i++) {
        loop_review *loop = batch->loops.items[i];
        loop->model.note = find_objection(loop);
        if (!loop->model.note) {
            ARRAY_PUSH(&plans, make_plan(batch, loop));
        }
    }
    for (size_t i = 0; i < plans.count; i++) {
        if (plans.items[i].cpu) {
            run_for_one_cpu(batch, &plans.items[i], plans.count - i);
        }
        for (variant which = 0; which < VARIANT_COUNT; which++) {
            ARRAY_FREE(&plans.items[i].variants[which]);
        }
    }
    ARRAY_FREE(&plans);
}
