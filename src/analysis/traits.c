#include "analysis/traits.h"

#include <string.h>

#include "analysis/math_functions.h"

static const char *callee_of(const loop_body *body, const body_step *step)
{
    return function_code_callee(body->code, step->index);
}

static const char *fallback_in(const function_code *code, uint32_t block)
{
    cfg_block span = code->flow.graph.blocks.items[block];
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        const char *callee =
            instruction_is_call(function_code_at(code, i)) ? function_code_callee(code, i) : NULL;
        if (callee_is_fallback(callee)) {
            return callee;
        }
    }
    return NULL;
}

/* How many of a conditional branch's ways stay in the loop; 0 for any other step, or a guard. */
static uint32_t count_ways_inside(const loop_body *body, const body_step *step)
{
    const function_flow *flow = &body->code->flow;
    if (function_code_at(body->code, step->index)->control != CONTROL_BRANCH) {
        return 0;
    }
    node_span next = digraph_successors(&flow->graph.edges, flow->graph.block_of[step->index]);
    uint32_t inside = 0;
    for (uint32_t i = 0; i < next.count; i++) {
        if (loop_forest_holds(&flow->forest, body->loop, next.items[i])) {
            if (fallback_in(body->code, next.items[i])) {
                return 0;
            }
            inside++;
        }
    }
    return inside;
}

bool step_is_inner_branch(const loop_body *body, const body_step *step)
{
    return count_ways_inside(body, step) > 1;
}

bool step_is_data_branch(const loop_body *body, const body_step *step)
{
    return step->depends_on_data && step_is_inner_branch(body, step);
}

bool step_is_data_exit(const loop_body *body, const body_step *step)
{
    return step->depends_on_data && count_ways_inside(body, step) == 1;
}

bool step_is_call(const loop_body *body, const body_step *step)
{
    return instruction_is_call(function_code_at(body->code, step->index));
}

/* A hardware square root shows that the call beside it is only the fallback. */
static bool is_fallback(const loop_body *body, const char *callee)
{
    return callee_is_fallback(callee) &&
           (!strstr(callee, "sqrt") || body->mix.vector[OPERATION_SQUARE_ROOT].count);
}

bool step_is_math_call(const loop_body *body, const body_step *step)
{
    return step_is_call(body, step) && math_function_name(callee_of(body, step)) &&
           !is_fallback(body, callee_of(body, step));
}

bool step_is_other_call(const loop_body *body, const body_step *step)
{
    if (!step_is_call(body, step)) {
        return false;
    }
    const char *callee = callee_of(body, step);
    return !math_function_name(callee) && !math_function_is_vector(callee) &&
           !is_fallback(body, callee);
}

bool step_is_atomic(const loop_body *body, const body_step *step)
{
    const char *callee = step_is_call(body, step) ? callee_of(body, step) : NULL;
    return step->work.is_atomic || (callee && (text_starts_with(callee, "__aarch64_cas") ||
                                               text_starts_with(callee, "__aarch64_ld")));
}

bool step_is_scalable(const loop_body *body, const body_step *step)
{
    operation_source source = function_code_source(body->code, step->index);
    /* The architecture gives SVE this quarter of a quarter of the encodings. */
    return source.isa == ISA_AARCH64 && (source.code[3] & 0x1e) == 0x04;
}

step_census traits_census(const loop_body *body, step_test *test)
{
    step_census census = {0};
    double most = -1;
    for (size_t i = 0; i < body->steps.count; i++) {
        const body_step *step = &body->steps.items[i];
        if (test(body, step)) {
            double samples = step->samples + body->code->times[step->index].callee_samples;
            census.count++;
            census.samples += samples;
            if (samples > most) {
                most = samples;
                census.leading = step;
            }
        }
    }
    return census;
}

size_t traits_count_streams(const loop_body *body, stream_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < body->streams.count; i++) {
        count += body->streams.items[i].kind == kind;
    }
    return count;
}

const chain *traits_find_chain(const loop_body *body, chain_kind kind)
{
    for (size_t i = 0; i < body->chains.count; i++) {
        if (body->chains.items[i].kind == kind) {
            return &body->chains.items[i];
        }
    }
    return NULL;
}

bool traits_guards_errno(const loop_body *body)
{
    node_span blocks = loop_forest_own_nodes(&body->code->flow.forest, body->loop);
    for (uint32_t i = 0; body->mix.vector[OPERATION_SQUARE_ROOT].count && i < blocks.count; i++) {
        const char *callee = fallback_in(body->code, blocks.items[i]);
        if (callee && strstr(callee, "sqrt")) {
            return true;
        }
    }
    return false;
}

uint32_t traits_element_bytes(const loop_body *body)
{
    uint32_t widest = 0;
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        if (work->flops && work->element_bytes > widest) {
            widest = work->element_bytes;
        }
    }
    for (size_t i = 0; !body->mix.flops && i < body->streams.count; i++) {
        const stream *flow = &body->streams.items[i];
        if (stream_kind_moves(flow->kind) && flow->element_bytes > widest) {
            widest = flow->element_bytes;
        }
    }
    return widest;
}
