#include "analysis/body/passes.h"

#include <string.h>

bool callee_is_fallback(const char *symbol)
{
    static const char *const NAMES[] = {"sqrt",     "sqrtf",    "sqrtl",   "__sqrt",
                                        "__sqrtf",  "sqrtf32x", "sqrtf32", "sqrtf64",
                                        "__muldc3", "__mulsc3", "__mulxc3"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        if (text_equal(symbol, NAMES[i])) {
            return true;
        }
    }
    return symbol && strstr(symbol, "_M_realloc_");
}

loop_body loop_body_study(function_code *code, uint32_t loop)
{
    loop_body body = {
        .code = code, .loop = loop, .shape = &code->loops->loops[loop], .main_version = loop};
    body.use = vector_use_of(code->module, body.shape, code->sve_bits);
    hot_path_find(&body);
    rehearsal_run(code, &body);
    streams_find(&body);
    chains_find(&body);
    mix_count(&body);
    unroll_find(&body);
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
