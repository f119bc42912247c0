#include "analysis/body/passes.h"

#include <string.h>

#include "analysis/math_functions.h"

fallback_kind fallback_of(const char *symbol)
{
    if (text_equal(math_function_name(symbol), "sqrt")) {
        return FALLBACK_ERRNO;
    }
    if (symbol && text_starts_with(symbol, "__mul") && text_ends_with(symbol, "c3")) {
        return FALLBACK_COMPLEX;
    }
    return symbol && strstr(symbol, "_M_realloc_") ? FALLBACK_GROWTH : FALLBACK_NONE;
}

static void count_fallbacks(loop_body *body)
{
    index_list own = {0};
    function_code_list_own(body->code, body->loop, &own);
    for (size_t i = 0; i < own.count; i++) {
        if (instruction_is_call(function_code_at(body->code, own.items[i]))) {
            body->fallbacks[fallback_of(function_code_callee(body->code, own.items[i]))]++;
        }
    }
    ARRAY_FREE(&own);
}

double loop_body_unrolled_remainder(const loop_body *body, uint32_t around)
{
    const function_code *code = body->code;
    const function_loop *shape = body->shape;
    if (!body->is_vectorised || body->main_version != body->loop || shape->has_children ||
        !shape->file) {
        return 0;
    }
    double samples = 0;
    bool has_scalar_copy = false;
    for (size_t i = 0; i < code->flow.graph.code.count; i++) {
        if (code->flow.forest.innermost[code->flow.graph.block_of[i]] != around) {
            continue;
        }
        source_position at = function_code_place(code, (uint32_t)i).position;
        if (text_equal(at.file, shape->file) && at.line >= shape->line_first &&
            at.line <= shape->line_last) {
            operation work = function_code_operation(code, (uint32_t)i);
            samples += code->times[i].samples;
            has_scalar_copy |=
                !work.is_packed && (body->mix.flops ? work.flops > 0 : work.access.stores);
        }
    }
    return has_scalar_copy ? samples : 0;
}

loop_body loop_body_study(function_code *code, uint32_t loop)
{
    loop_body body = {
        .code = code, .loop = loop, .shape = &code->loops->loops[loop], .main_version = loop};
    body.use = vector_use_of(code->module, body.shape, code->sve_bits);
    count_fallbacks(&body);
    hot_path_find(&body);
    rehearsal_run(code, &body);
    streams_find(&body);
    chains_find(&body);
    mix_count(&body);
    unroll_find(&body);
    return body;
}

loop_body loop_body_of_rest(const function_code *code)
{
    loop_body body = {.code = code, .loop = NO_INDEX, .main_version = NO_INDEX};
    for (uint32_t i = 0; i < code->flow.graph.code.count; i++) {
        if (code->flow.forest.innermost[code->flow.graph.block_of[i]] == NO_INDEX) {
            body_step step = {i, function_code_operation(code, i), .loop_before = NO_INDEX};
            if (step.work.kind != OPERATION_NOTHING) {
                ARRAY_PUSH(&body.steps, step);
            }
        }
    }
    mix_count(&body);
    body.is_vectorised = 2 * body.mix.packed_flops > body.mix.flops;
    return body;
}

void loop_body_free(loop_body *body)
{
    ARRAY_FREE(&body->steps);
    ARRAY_FREE(&body->dependences);
    ARRAY_FREE(&body->streams);
    ARRAY_FREE(&body->chains);
    free(body->step_chains);
}
