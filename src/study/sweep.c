#include <inttypes.h>

#include "base/log.h"
#include "machine/host.h"
#include "study/conduct.h"

typedef struct {
    uint32_t configuration;
    run_setup setup;
} sweep_point;

typedef ARRAY(sweep_point) point_list;

/* A count of the variant's own replaces the plan's list, and no list is one count of 0. */
static size_t count_choices(const count_list *counts, uint32_t own)
{
    return own || !counts->count ? 1 : counts->count;
}

static uint32_t choose_count(const count_list *counts, uint32_t own, size_t index)
{
    return own || !counts->count ? own : counts->items[index];
}

static size_t count_points(const study_plan *plan, const study_variant *variant)
{
    return count_choices(&plan->ranks, variant->ranks) *
           count_choices(&plan->threads, variant->threads);
}

size_t conduct_count_sweep(const study_plan *plan)
{
    size_t points = plan->variants.count ? 0 : count_points(plan, &(study_variant){0});
    for (size_t i = 0; i < plan->variants.count; i++) {
        points += count_points(plan, &plan->variants.items[i]);
    }
    return points * plan->repeat;
}

/* Variants that give their own counts are the points of one curve. Others each have a curve. */
static void add_points(runner *self, const study_variant *variant, point_list *points)
{
    const study_plan *plan = self->plan;
    size_t thread_choices = count_choices(&plan->threads, variant->threads);
    for (size_t i = 0; i < count_points(plan, variant); i++) {
        study_configuration own = {
            .variant =
                variant->is_point || variant->ranks || variant->threads ? NULL : variant->name,
            .ranks = choose_count(&plan->ranks, variant->ranks, i / thread_choices),
            .threads = choose_count(&plan->threads, variant->threads, i % thread_choices)};
        char *name = text_copy(variant->name);
        if (own.ranks && !variant->ranks) {
            text_append(&name, "%sranks=%" PRIu32, name ? "," : "", own.ranks);
        }
        if (own.threads && !variant->threads) {
            text_append(&name, "%sthreads=%" PRIu32, name ? "," : "", own.threads);
        }
        own.name = name ? name : "default";
        sweep_point point = {runner_configure(self, &own), plan_set_up(plan, variant, &own, NULL)};
        ARRAY_PUSH(points, point);
        free(name);
    }
}

/* Under a launcher, only the runs themselves show how many cores there are. */
static void warn_of_crowding(const runner *self)
{
    number_set cpus = {0};
    host_allowed_cpus(0, &cpus);
    uint32_t most = 0;
    for (size_t i = 0; i < self->saved->configurations.count; i++) {
        const study_configuration *own = &self->saved->configurations.items[i];
        most = !own->ranks && own->threads > most ? own->threads : most;
    }
    size_t cores = number_set_size(&cpus);
    if (!self->plan->launcher.count && cores && most > cores) {
        log_line("warning: %" PRIu32
                 " threads are more than the %zu core%s here, so such runs cannot "
                 "scale",
                 most, cores, text_plural(cores));
    }
    ARRAY_FREE(&cpus);
}

void conduct_sweep(runner *self)
{
    const study_plan *plan = self->plan;
    point_list points = {0};
    for (size_t i = 0; i == 0 || i < plan->variants.count; i++) {
        add_points(self, plan->variants.count ? &plan->variants.items[i] : &(study_variant){0},
                   &points);
    }
    self->planned_runs = points.count * plan->repeat;
    warn_of_crowding(self);
    runner_save(self);
    /* With the most cores, a strong study's last point tends to be its quickest. */
    bool is_strong = plan->kind == STUDY_SCALE && !plan->is_weak;
    runner_warm_up(self, &points.items[is_strong ? points.count - 1 : 0].setup, plan->timeout_ns);
    for (size_t round = 0; round < plan->repeat; round++) {
        for (size_t i = 0; i < points.count && !runner_has_stopped(self); i++) {
            runner_run(self, &(run_request){.configuration = points.items[i].configuration,
                                            .setup = &points.items[i].setup,
                                            .ordinal = round,
                                            .timeout_ns = plan->timeout_ns});
        }
    }
    for (size_t i = 0; i < points.count; i++) {
        run_setup_free(&points.items[i].setup);
    }
    ARRAY_FREE(&points);
}
