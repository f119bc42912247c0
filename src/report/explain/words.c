#include "report/explain/parts.h"

const char *name_of_work(operation_kind kind)
{
    static const char *const NAMES[OPERATION_KIND_COUNT] = {
        "unknown", "move",    "add",   "multiply", "fma",     "divide",
        "sqrt",    "min-max", "other", "logic",    "compare", "shuffle",
        "convert", "branch",  "call",  "no-op",    "system"};
    return NAMES[kind];
}

const char *name_of_stream(stream_kind kind)
{
    static const char *const NAMES[STREAM_KIND_COUNT] = {"invariant", "unit",     "constant",
                                                         "run-time",  "indirect", "irregular"};
    return NAMES[kind];
}

const char *name_of_chain(chain_kind kind)
{
    static const char *const NAMES[CHAIN_KIND_COUNT] = {"ordered-reduction", "reduction",
                                                        "recurrence", "pointer-chase"};
    return NAMES[kind];
}

const char *name_of_role(loop_role role)
{
    static const char *const NAMES[ROLE_COUNT] = {"only", "main", "peel", "remainder",
                                                  "alternative"};
    return NAMES[role];
}

const char *name_of_bottleneck(bottleneck limit)
{
    static const char *const NAMES[] = {[BOTTLENECK_LATENCY] = "dependency chain",
                                        [BOTTLENECK_FRONT_END] = "front end",
                                        [BOTTLENECK_DIVIDER] = "divider",
                                        [BOTTLENECK_VECTOR_UNITS] = "floating-point units",
                                        [BOTTLENECK_INTEGER_UNITS] = "integer units",
                                        [BOTTLENECK_LOADS] = "load units",
                                        [BOTTLENECK_STORES] = "store units",
                                        [BOTTLENECK_WINDOW] = "instruction window"};
    return NAMES[limit];
}

const char *advice_message(page *sheet, const advice *item)
{
    return page_text(sheet, "%s. %s.%s", item->evidence, item->remedy,
                     item->changes_rounding ? " This changes rounding." : "");
}

size_t model_caveats(const loop_model *model, const char *caveats[MOST_CAVEATS])
{
    size_t count = 0;
    if (model->assumes_predicted_branches) {
        caveats[count++] = "it takes every branch to be predicted";
    }
    if (model->misses_memory_chain) {
        caveats[count++] = "it does not see a value carried through an array, so the loop may be "
                           "several times slower";
    }
    return count;
}
