#include "analysis/rates/loop_work.h"

#include <math.h>

#include "analysis/rates/lane_folds.h"
#include "analysis/traits.h"
#include "base/memory.h"
#include "flow/induction/induction.h"

enum { LEAST_SAMPLES = 12, UNSEEN_SAMPLES = 3 };

static const double MOST_ERROR = 0.2;
static const double RARE_BLOCK_SHARE = 0.05;
static const double WHOLE_PATH_SHARE = 0.95;
/* A counting run that differs by more than this, beyond the errors, did other work. */
static const double MOST_DISAGREEMENT = 0.15;

static double error_of_samples(double samples)
{
    return 1.96 / sqrt(samples);
}

/* The counts are exact, but the time is sampled. */
static bool take_counting_run(const loop_body *body, double sample_ns, loop_work *work)
{
    if (!body->code->counted_loops || body->shape->is_irreducible) {
        return false;
    }
    double iterations = body->code->counted_loops[body->loop].iterations;
    double entries = body->code->counted_loops[body->loop].entries;
    rate_evidence counted = work->count;
    counted.method = "count";
    counted.ns_per_iteration = work->whole * sample_ns / iterations;
    counted.error = error_of_samples(work->whole);
    if (entries >= 1 && entries <= iterations) {
        counted.trip_count = iterations / entries;
        counted.trip_error = 0;
    }
    bool disagrees =
        work->count.method && fabs(counted.ns_per_iteration / work->count.ns_per_iteration - 1) >
                                  MOST_DISAGREEMENT + counted.error + work->count.error;
    if (isnan(iterations) || iterations < 1 || disagrees) {
        return false;
    }
    work->count = counted;
    return true;
}

/* The `instructions` event serves a loop with one path and nothing inside. */
static void take_instructions(const loop_body *body, double sample_ns, loop_work *work)
{
    double instructions = 0;
    double samples = 0;
    for (size_t i = 0; i < body->steps.count; i++) {
        instructions += body->code->times[body->steps.items[i].index].instructions;
        samples += body->code->times[body->steps.items[i].index].instruction_samples;
    }
    if (samples < LEAST_SAMPLES || instructions < 1 || body->shape->has_children ||
        traits_census(body, step_is_inner_branch).count) {
        return;
    }
    double margin = hypot(error_of_samples(samples), error_of_samples(work->whole));
    if (margin <= MOST_ERROR && (!work->count.method || margin < work->count.error)) {
        work->count.method = "instructions";
        work->count.ns_per_iteration =
            work->whole * sample_ns * (double)body->steps.count / instructions;
        work->count.error = margin;
    }
}

/* In one iteration that runs all its blocks or, `is_counted`, in the counting run. */
static double sum_folds(const loop_body *body, bool is_counted)
{
    const function_code *code = body->code;
    node_span own = loop_forest_own_nodes(&code->flow.forest, body->loop);
    double folds = 0;
    for (uint32_t i = 0; i < own.count; i++) {
        cfg_block span = code->flow.graph.blocks.items[own.items[i]];
        double runs = is_counted && span.count ? code->times[span.first].executions : 1;
        folds += runs * lane_folds_count(body, span);
    }
    return folds;
}

static bool sum_counted_work(const loop_body *body, const index_list *own, loop_work *work)
{
    double flops = 0;
    double bytes = 0;
    for (size_t i = 0; i < own->count; i++) {
        const instruction_time *time = &body->code->times[own->items[i]];
        operation done = function_code_operation(body->code, own->items[i]);
        if (!time->is_counted && done.flops) {
            return false;
        }
        flops += time->executions * done.flops;
        bytes += time->executions * done.access.bytes * (done.access.loads + done.access.stores);
    }
    work->flops = flops - sum_folds(body, true);
    work->bytes = bytes;
    return true;
}

typedef struct {
    double flops;
    double bytes;
    double samples;
} block_work;

static block_work work_of_block(const loop_body *body, cfg_block span)
{
    const function_code *code = body->code;
    block_work sum = {.flops = -lane_folds_count(body, span)};
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        operation done = function_code_operation(code, i);
        sum.flops += done.flops;
        sum.bytes += done.access.bytes * (done.access.loads + done.access.stores);
        sum.samples += code->times[i].samples;
    }
    return sum;
}

/* For a loop with branches. A block that runs steadily counts if it has samples, and is in doubt as
 * far as it could have run without getting any. */
static void sum_branching_work(const loop_body *body, const function_induction *analysis,
                               loop_work *work)
{
    const function_code *code = body->code;
    node_span own = loop_forest_own_nodes(&code->flow.forest, body->loop);
    bool has_one_path = body->path_samples >= WHOLE_PATH_SHARE * body->samples;
    work->flops = work->bytes = 0;
    for (uint32_t i = 0; i < own.count; i++) {
        cfg_block span = code->flow.graph.blocks.items[own.items[i]];
        block_work block = work_of_block(body, span);
        if (block.flops + block.bytes == 0) {
            continue;
        }
        block_frequency frequency =
            analysis ? induction_frequency(analysis, function_code_at(code, span.first)->address)
                     : BLOCK_RUNS_AT_TIMES;
        double expected = body->samples * span.count / (double)body->steps.count;
        bool runs = frequency == BLOCK_RUNS_ALWAYS || block.samples > RARE_BLOCK_SHARE * expected;
        double doubt = frequency == BLOCK_RUNS_ALWAYS ? 0
                       : !runs ? fmin((block.samples + UNSEEN_SAMPLES) / expected, 1)
                               : frequency == BLOCK_RUNS_AT_TIMES || !has_one_path;
        work->flops += runs ? work->iterations * block.flops : 0;
        work->bytes += runs ? work->iterations * block.bytes : 0;
        work->doubtful_flops += doubt * work->iterations * block.flops;
    }
}

static void sum_samples(const loop_body *bodies, loop_work *all)
{
    const function_code *code = bodies->code;
    for (uint32_t i = 0; i < code->flow.graph.code.count; i++) {
        uint32_t loop = code->flow.forest.innermost[code->flow.graph.block_of[i]];
        if (loop != NO_INDEX) {
            all[loop].own += code->times[i].samples;
            all[loop].callees += code->times[i].callee_samples;
        }
    }
    for (size_t i = code->loops->count; i-- > 0;) {
        all[i].whole += all[i].own + all[i].callees;
        if (bodies[i].shape->parent != NO_INDEX) {
            all[bodies[i].shape->parent].whole += all[i].whole;
        }
    }
}

loop_work *loop_work_find(const loop_body *bodies, const rate_evidence *evidence, double sample_ns,
                          no_return_cache *cache)
{
    const function_code *code = bodies->code;
    loop_work *all = memory_new(code->loops->count, sizeof *all);
    sum_samples(bodies, all);
    function_induction *analysis = NULL;
    bool has_tried = false;
    for (uint32_t i = 0; i < code->loops->count; i++) {
        const loop_body *body = &bodies[i];
        loop_work *work = &all[i];
        work->count = evidence[i];
        if (work->whole < LEAST_SAMPLES) {
            work->count.method = NULL;
            continue;
        }
        bool is_counted = take_counting_run(body, sample_ns, work);
        if (!is_counted) {
            take_instructions(body, sample_ns, work);
        }
        if (!work->count.method) {
            continue;
        }
        index_list own = {0};
        function_code_list_own(code, i, &own);
        work->iterations = work->whole * sample_ns / work->count.ns_per_iteration;
        work->flops = work->iterations * fmax(body->mix.flops - sum_folds(body, false), 0);
        work->bytes = work->iterations * ((double)body->mix.load_bytes + body->mix.store_bytes);
        if (!(is_counted && sum_counted_work(body, &own, work)) &&
            traits_census(body, step_is_inner_branch).count) {
            analysis = has_tried
                           ? analysis
                           : induction_new(code->module, code->flow.graph.code.function, cache);
            has_tried = true;
            sum_branching_work(body, analysis, work);
        }
        ARRAY_FREE(&own);
    }
    induction_free(analysis);
    return all;
}
