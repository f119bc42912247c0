#include "report/explain/selection.h"

void selection_free(selection *chosen)
{
    if (chosen->batch) {
        review_free(chosen->batch);
    }
    for (size_t i = 0; i < chosen->own_ids.count; i++) {
        free(chosen->own_ids.items[i]);
    }
    for (size_t i = 0; i < chosen->bodies.count; i++) {
        loop_body_free(&chosen->bodies.items[i].rest);
    }
    ARRAY_FREE(&chosen->bodies);
    ARRAY_FREE(&chosen->own_ids);
    ARRAY_FREE(&chosen->loops);
    error_clear(&chosen->count_fault);
    text_pool_free(&chosen->texts);
}
