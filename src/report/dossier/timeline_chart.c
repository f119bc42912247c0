/* The timeline of each working thread and of each process, as shares of its steps. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "profile/timeline.h"
#include "report/dossier/charts.h"

enum { MOST_STEPS = 96, LEAST_STEPS = 16, MOST_CELLS = 200000, FULL_LEVEL = 50 };

/* No slice is shorter, so shorter steps would show nothing more. */
static const double SHORTEST_STEP_S = 0.1;

/* Whole periods can add up to a little more than the cores that were busy. */
static const double CORE_ALLOWANCE = 0.2;

static timeline_shape choose_shape(const report *made, size_t lanes)
{
    const group *whole = made->whole;
    double from_s = isfinite(whole->from_s) ? whole->from_s : 0;
    double span_s = 1e-9;
    for (size_t i = 0; i < whole->member_count; i++) {
        const profile_recorder *recorder = whole->members[i].recorder;
        span_s = fmax(span_s, clock_seconds(recorder->from_ns + recorder->wall_ns) - from_s);
    }
    double most = fmin(fmax(MOST_CELLS / (double)lanes, LEAST_STEPS), MOST_STEPS);
    size_t steps = (size_t)fmin(fmax(span_s / SHORTEST_STEP_S, 1), most);
    return (timeline_shape){from_s, span_s / (double)steps, steps,
                            category_count(made->inputs.categories), .lanes = lanes};
}

static double total_of_step(const timeline_shape *shape, const float *seconds, size_t step)
{
    double total_s = 0;
    for (size_t category = 0; category < shape->categories; category++) {
        total_s += seconds[category * shape->steps + step];
    }
    return total_s;
}

static void add_lane(page *sheet, const report *made, const timeline_shape *shape,
                     const float *seconds, double cores, datum *list)
{
    static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy";
    datum *object = datum_add_object(list, NULL);
    double full_s[MOST_STEPS];
    for (size_t step = 0; step < shape->steps; step++) {
        full_s[step] = fmax(total_of_step(shape, seconds, step), cores * shape->step_s);
    }
    for (uint32_t category = 0; category < shape->categories; category++) {
        char text[MOST_STEPS + 1] = {0};
        bool is_present = false;
        for (size_t step = 0; step < shape->steps; step++) {
            double share = seconds[category * shape->steps + step] / full_s[step];
            text[step] = LETTERS[(size_t)round(FULL_LEVEL * fmin(fmax(share, 0), 1))];
            is_present |= text[step] != LETTERS[0];
        }
        if (is_present) {
            datum_add(object, category_name(made->inputs.categories, category),
                      page_cell(sheet, text));
        }
    }
}

/* The full height of its lane is the most cores that it kept busy for a step. */
static void add_process(page *sheet, const report *made, const timeline_shape *shape,
                        const float *first_lane, size_t lanes, datum *list)
{
    size_t size = shape->categories * shape->steps;
    float *sums = memory_new(size, sizeof *sums);
    for (size_t i = 0; i < lanes * size; i++) {
        sums[i % size] += first_lane[i];
    }
    double cores = 1;
    for (size_t step = 0; step < shape->steps; step++) {
        cores =
            fmax(cores, ceil(total_of_step(shape, sums, step) / shape->step_s - CORE_ALLOWANCE));
    }
    add_lane(sheet, made, shape, sums, fmin(cores, (double)lanes), list);
    free(sums);
}

void charts_add_timeline(page *sheet, const report *made, const lane_list *lanes)
{
    const profile *loaded = made->loaded;
    uint32_t *lane_of_thread = memory_new(loaded->threads.count, sizeof *lane_of_thread);
    for (size_t i = 0; i < loaded->threads.count; i++) {
        lane_of_thread[i] = NO_INDEX;
    }
    for (uint32_t i = 0; i < lanes->count; i++) {
        lane_of_thread[lanes->items[i]->thread - loaded->threads.items] = i;
    }
    timeline_shape shape = choose_shape(made, lanes->count);
    shape.lane_of_thread = lane_of_thread;
    float *seconds = timeline_read(loaded, made->inputs.classes, &shape);

    datum *object = datum_add_object(&sheet->data, "timeline");
    datum_add(object, "from_s", cell_real(shape.from_s));
    datum_add(object, "step_s", cell_real(shape.step_s));
    datum_add(object, "steps", cell_integer((int64_t)shape.steps));
    datum *threads = datum_add_list(object, "threads");
    datum *processes = datum_add_list(object, "processes");
    size_t size = shape.categories * shape.steps;
    for (size_t i = 0, first = 0; i < lanes->count; i++) {
        add_lane(sheet, made, &shape, seconds + i * size, 1, threads);
        if (i + 1 == lanes->count || lanes->items[i + 1]->process != lanes->items[i]->process) {
            add_process(sheet, made, &shape, seconds + first * size, i + 1 - first, processes);
            first = i + 1;
        }
    }
    free(seconds);
    free(lane_of_thread);
}
