#include "render/render.h"

const format *const FORMATS[] = {&TEXT_FORMAT, &CSV_FORMAT, &JSON_FORMAT, NULL};

void render(const format *wanted, const report *made, const render_target *target)
{
    if (made->shown) {
        wanted->groups(made, target);
        return;
    }
    summary verdict = summary_make(made);
    wanted->summary(made, &verdict, target);
    summary_free(&verdict);
}
