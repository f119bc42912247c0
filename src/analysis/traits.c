#include "analysis/traits.h"

#include "analysis/math_functions.h"

static const char *callee_of(const loop_body *body, const body_step *step)
{
    return function_code_callee(body->code, step->index);
}

static bool holds_fallback(const function_code *code, uint32_t block)
{
    cfg_block span = code->flow.graph.blocks.items[block];
    for (uint32_t i = span.first; i < span.first + span.count; i++) {
        if (instruction_is_call(function_code_at(code, i)) &&
            fallback_of(function_code_callee(code, i))) {
            return true;
        }
    }
    return false;
}

/* x86-64's `jp` and `jnp`, which only set NaN apart, beside the branch that the source asks for. */
static bool tests_for_nan(const function_code *code, uint32_t index)
{
    operation_source source = function_code_source(code, index);
    return source.isa == ISA_X86_64 &&
           (source.code[0] == 0x0f ? (source.code[1] | 1) == 0x8b : (source.code[0] | 1) == 0x7b);
}

/* Whether a block is just such a test, on the way out of the loop. */
static bool leaves_unless_nan(const loop_body *body, uint32_t block)
{
    const function_flow *flow = &body->code->flow;
    cfg_block span = flow->graph.blocks.items[block];
    node_span next = digraph_successors(&flow->graph.edges, block);
    return span.count == 1 && next.count == 2 && tests_for_nan(body->code, span.first) &&
           !(loop_forest_holds(&flow->forest, body->loop, next.items[0]) &&
             loop_forest_holds(&flow->forest, body->loop, next.items[1]));
}

/* How many of a conditional branch's ways stay in the loop; 0 for any other step, or a guard. */
static uint32_t count_ways_inside(const loop_body *body, const body_step *step)
{
    const function_flow *flow = &body->code->flow;
    if (function_code_at(body->code, step->index)->control != CONTROL_BRANCH ||
        tests_for_nan(body->code, step->index)) {
        return 0;
    }
    node_span next = digraph_successors(&flow->graph.edges, flow->graph.block_of[step->index]);
    uint32_t inside = 0;
    for (uint32_t i = 0; i < next.count; i++) {
        if (loop_forest_holds(&flow->forest, body->loop, next.items[i])) {
            if (holds_fallback(body->code, next.items[i])) {
                return 0;
            }
            inside += !leaves_unless_nan(body, next.items[i]);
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

bool step_is_exit(const loop_body *body, const body_step *step)
{
    return count_ways_inside(body, step) == 1;
}

bool step_is_data_exit(const loop_body *body, const body_step *step)
{
    return step->depends_on_data && step_is_exit(body, step);
}

bool step_is_call(const loop_body *body, const body_step *step)
{
    return instruction_is_call(function_code_at(body->code, step->index));
}

/* A hardware square root shows that the call beside it is only the fallback. */
static bool is_fallback(const loop_body *body, const char *callee)
{
    fallback_kind kind = fallback_of(callee);
    return kind && (kind != FALLBACK_ERRNO || body->mix.vector[OPERATION_SQUARE_ROOT].count);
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
    return body->mix.vector[OPERATION_SQUARE_ROOT].count && body->fallbacks[FALLBACK_ERRNO];
}

static bool is_frame_register(register_id id)
{
    return id == REGISTER_STACK || id == REGISTER_FRAME || id == REGISTER_NONE;
}

/* Whether the step takes a register that no earlier step of the iteration has set. */
static bool inherits_register(const operation *work, const bool *is_set)
{
    const address_form *address = &work->access.address;
    bool inherits = false;
    if (work->access.loads || work->access.stores) {
        inherits = (!is_frame_register(address->base) && !is_set[address->base]) ||
                   (!is_frame_register(address->index) && !is_set[address->index]);
    }
    for (uint8_t i = 0; work->kind != OPERATION_CALL && i < work->reads.count; i++) {
        register_id id = work->reads.items[i];
        inherits |= id < REGISTER_MASK && !is_frame_register(id) && !is_set[id];
    }
    return inherits;
}

bool traits_looks_unoptimised(const loop_body *body)
{
    bool is_set[REGISTER_COUNT] = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        if (inherits_register(work, is_set)) {
            return false;
        }
        for (uint8_t j = 0; j < work->writes.count; j++) {
            is_set[work->writes.items[j]] = true;
        }
    }
    return body->mix.spills && body->mix.reloads && !body->shape->has_children &&
           !body->is_vectorised;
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
