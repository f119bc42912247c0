#include "report/roofline/roofline_chart.h"

#include <math.h>

#include "analysis/traits.h"
#include "report/explain/prospects.h"
#include "report/roofline/limits_page.h"
#include "report/roofline/loop_verdict.h"

static cell figure(double value)
{
    return value > 0 ? cell_real(value) : UNKNOWN_CELL;
}

static void add_shared_memory(const selection *chosen, datum *object)
{
    const machine_limits *limits = &chosen->limits.machine.limits;
    double threads =
        ceil((double)chosen->whole->working_count / (double)chosen->limits.machine.nodes);
    bandwidth alone = machine_limits_bandwidth(limits, TIER_MEMORY, 1);
    bandwidth shared = machine_limits_bandwidth(limits, TIER_MEMORY, threads);
    if (fmax(shared.read, shared.triad) < fmax(alone.read, alone.triad)) {
        datum *entry = datum_add_object(object, "shared_memory");
        datum_add(entry, "threads", cell_real(threads));
        datum_add(entry, "gbytes_per_s", figure(fmax(shared.read, shared.triad)));
    }
}

datum *roofline_chart_start(page *sheet, const selection *chosen)
{
    datum *object = datum_add_object(&sheet->data, "roofline");
    limits_page_add_data(sheet, &chosen->limits, object);
    add_shared_memory(chosen, object);
    return datum_add_list(object, "loops");
}

void roofline_chart_add(page *sheet, const selection *chosen, const chosen_loop *loop, datum *list)
{
    const loop_review *reviewed = loop->review;
    const loop_rate *rate = &reviewed->measured;
    const function_loop *shape = reviewed->body->shape;
    /* Its rate would only repeat that of the loops inside. */
    if (shape->has_children && loop->sums.self_s < loop->sums.nest_s / 2) {
        return;
    }
    char *place = prospects_describe_position((source_position){shape->file, shape->line_first});
    datum *entry = datum_add_object(list, NULL);
    datum_add(entry, "id", cell_text(chosen_loop_id(loop)));
    datum_add(entry, "function", cell_text(loop->function));
    datum_add(entry, "place", cell_text(page_take(sheet, place)));
    datum_add(entry, "self_pct", cell_real(100 * loop->sums.self_s / chosen->whole->base_s));
    datum_add(entry, "gflops", figure(rate->gflops));
    datum_add(entry, "gflops_low", figure(rate->gflops * (1 - rate->error)));
    datum_add(entry, "gflops_high", figure(rate->gflops * (1 + rate->error)));
    datum_add(entry, "gbytes_per_s", figure(rate->gbytes_per_s));
    datum_add(entry, "intensity",
              figure(rate->gbytes_per_s > 0 ? rate->gflops / rate->gbytes_per_s : 0));
    datum_add(entry, "is_single", cell_flag(traits_element_bytes(reviewed->body) == sizeof(float)));
    datum_add(entry, "bound", cell_text(loop_verdict_phrase(&reviewed->bound)));
    datum_add(entry, "headroom", figure(reviewed->bound.headroom));
    datum_add(entry, "note", cell_text(reviewed->bound.note ? reviewed->bound.note : rate->note));
}
