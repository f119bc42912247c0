/* Advice on branches and calls inside an innermost loop. */
#include <inttypes.h>

#include "analysis/advice/rules.h"
#include "binary/names.h"

bool advise_on_branches(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census branches = traits_census(body, step_is_data_branch);
    /* Masked vector code may skip a vector in which no lane is active. */
    bool is_masked = body->is_vectorised && body->mix.packed_flops == body->mix.flops &&
                     body->mix.stores.count && body->mix.stores.packed == body->mix.stores.count;
    if (!branches.count || body->shape->has_children || is_masked) {
        return false;
    }
    item->position = subject_position(about, branches.leading);
    item->headline = text_copy("Take the branch out of the loop");
    item->evidence =
        text_format("%" PRIu32 " branch%s on the data. That hinders vector code, and "
                    "costs 10 to 20 cycles whenever the CPU guesses wrong",
                    branches.count, branches.count == 1 ? " depends" : "es an iteration depend");
    item->remedy =
        text_format("If the outcome varies, compute both values and choose one with %s, storing "
                    "unconditionally; or sort or filter the data first",
                    about->built->language == LANGUAGE_FORTRAN ? "merge()" : "?:");
    if (*about->say.speculate && body->mix.flops) {
        text_append(&item->remedy,
                    ". gcc turns such a choice back into a branch unless you build "
                    "with -O3%s, which changes no result",
                    about->say.speculate);
    }
    item->stake = body->is_vectorised || subject_resists_vectors(about) ? 0.08 : 0.25;
    return true;
}

bool advise_on_calls(const subject *about, advice *item)
{
    const loop_body *body = about->body;
    step_census calls = traits_census(body, step_is_other_call);
    if (calls.count != 1 || body->shape->has_children || !body->mix.flops ||
        step_is_atomic(body, calls.leading)) {
        return false;
    }
    const instruction *call = function_code_at(body->code, calls.leading->index);
    const char *symbol = function_code_callee(body->code, calls.leading->index);
    /* A function of another library is beyond the compiler's reach. */
    if (symbol &&
        (call->control != CONTROL_CALL || binary_import_at(body->code->module, call->target)) &&
        !binary_function_named(body->code->module, symbol)) {
        return false;
    }
    char *name = symbol ? name_of_symbol(symbol, about->built->language == LANGUAGE_FORTRAN) : NULL;
    item->position = subject_position(about, calls.leading);
    item->headline = text_copy("Inline the call");
    item->evidence = text_format("Each iteration calls %s, across which the compiler cannot "
                                 "vectorise or keep values in vector registers",
                                 name ? name : "a function through a pointer");
    item->remedy =
        text_copy(name ? "If it is small, let the compiler see its body: define it in "
                         "the same file, or build and link with -flto"
                       : "Choose the function outside the loop, or pass it whole arrays");
    item->stake = 0.15;
    free(name);
    return true;
}
