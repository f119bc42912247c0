#include "render/render.h"

const format *const FORMATS[] = {&TEXT_FORMAT,  &CSV_FORMAT,    &JSON_FORMAT, &HTML_FORMAT,
                                 &PPROF_FORMAT, &FOLDED_FORMAT, NULL};

void render(const format *wanted, const report *made, const render_target *target)
{
    render_whole(wanted, &(whole_result){.run = made}, target);
}

void render_whole(const format *wanted, const whole_result *result, const render_target *target)
{
    if (result->run && wanted->experiment) {
        wanted->experiment(result, target);
    } else if (!result->run) {
        wanted->page(result->lead, target);
    } else if (result->run->shown) {
        wanted->groups(result->run, target);
    } else {
        summary verdict = summary_make(result->run);
        wanted->summary(result->run, &verdict, target);
        summary_free(&verdict);
    }
}
