/* Tries a few whole sets of flags with each compiler, refines the best, races what is close to the
 * lead, and confirms the winner against the baseline in fresh runs. */
#include <math.h>

#include "base/memory.h"
#include "study/conduct.h"
#include "study/tune/candidates.h"
#include "study/tune/output_check.h"

/* How far behind the leader a candidate may be, after one run and after more. */
static const double FIRST_MARGIN = 1.35;
static const double LATER_MARGIN = 1.15;
/* A refinement is kept for the next when it saves this much, so that noise adds few flags. */
static const double NOTABLE_GAIN = 1.05;

enum { CONFIRMING_PAIRS = 5 };

typedef ARRAY(compiler) compiler_list;

static void free_compilers(compiler_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        compiler_free(&list->items[i]);
    }
    ARRAY_FREE(list);
}

static bool add_compiler(compiler_list *list, const char *name, error *err)
{
    compiler found;
    bool exists = compiler_find(name, &found, err);
    ARRAY_PUSH(list, found);
    return exists;
}

/* With variants: one for each of them. */
static bool find_compilers(const study_plan *plan, compiler_list *list, error *err)
{
    text_list installed = {0};
    compilers_list_installed(&installed);
    const text_list *names = plan->compilers.count ? &plan->compilers : &installed;
    bool is_sound =
        names->count || error_set(err, "no compiler is on PATH; name one with --compilers");
    size_t count = plan->variants.count ? plan->variants.count : names->count;
    for (size_t i = 0; is_sound && i < count; i++) {
        const char *own = plan->variants.count ? plan->variants.items[i].compiler : names->items[i];
        is_sound = add_compiler(list, own ? own : names->items[0], err);
    }
    text_list_free(&installed);
    return is_sound;
}

bool conduct_check_tuning(const study_plan *plan, error *err)
{
    compiler_list compilers = {0};
    bool is_sound = (!plan->check || output_check_pattern("--check", plan->check, err)) &&
                    (!plan->metric || output_check_pattern("--metric", plan->metric, err)) &&
                    find_compilers(plan, &compilers, err);
    free_compilers(&compilers);
    return is_sound;
}

static bool may_go_on(const contest *field)
{
    return !runner_has_stopped(field->runs) &&
           (!field->all.count || contest_entry(field, field->all.items[0])->status == OUTCOME_OK);
}

/* Noise only ever adds time, so a candidate is dropped by its best run, but led by its median. */
static candidate *find_leader(const contest *field, const compiler *tools)
{
    candidate *leader = NULL;
    for (size_t i = 0; i < field->all.count; i++) {
        candidate *own = field->all.items[i];
        double cost = contest_costs(field, own).median;
        if ((!tools || own->tools == tools) && !isnan(cost) &&
            (!leader || cost < contest_costs(field, leader).median)) {
            leader = own;
        }
    }
    return leader;
}

static bool is_within(const contest *field, const candidate *own, double margin)
{
    const candidate *leader = find_leader(field, NULL);
    return leader && contest_costs(field, own).least <= margin * contest_costs(field, leader).least;
}

static void enter_first_sets(contest *field, const compiler_list *compilers)
{
    const study_plan *plan = field->runs->plan;
    bool has_more = true;
    for (size_t set = 0; has_more; set++) {
        has_more = false;
        for (size_t i = 0; i < compilers->count && may_go_on(field); i++) {
            text_list built_in = compiler_first_sets(&compilers->items[i], plan->tries_fast_math);
            const text_list *sets = plan->flag_sets.count ? &plan->flag_sets : &built_in;
            if (set < sets->count) {
                contest_enter(field, &compilers->items[i], sets->items[set], NULL);
                has_more = true;
            }
            text_list_free(&built_in);
        }
    }
}

static void refine(contest *field, const compiler *tools)
{
    const candidate *best = find_leader(field, tools);
    if (!best || !is_within(field, best, FIRST_MARGIN)) {
        return;
    }
    for (size_t i = 0; i < MOST_REFINEMENTS && may_go_on(field); i++) {
        char *flags = compiler_refine(tools, best->flags, i);
        const candidate *tried = flags ? contest_enter(field, tools, flags, NULL) : NULL;
        if (tried &&
            NOTABLE_GAIN * contest_costs(field, tried).least < contest_costs(field, best).least) {
            best = tried;
        }
        free(flags);
    }
}

static void race(contest *field)
{
    for (size_t round = 1; round < field->runs->plan->repeat; round++) {
        for (size_t i = 0; i < field->all.count; i++) {
            candidate *own = field->all.items[i];
            own->is_dropped |= !is_within(field, own, round == 1 ? FIRST_MARGIN : LATER_MARGIN);
        }
        for (size_t i = 0; i < field->all.count && may_go_on(field); i++) {
            candidate *own = field->all.items[i];
            own->is_dropped = own->is_dropped || !contest_run(field, own, false, round);
        }
    }
}

/* The search's own times flatter its winner, which was picked for them. A winner that fails now
 * gives way to the next, and one that proves no quicker to the baseline. */
static void confirm(contest *field)
{
    candidate *baseline = field->all.items[0];
    size_t pairs =
        field->runs->plan->repeat > CONFIRMING_PAIRS ? field->runs->plan->repeat : CONFIRMING_PAIRS;
    candidate *winner = NULL;
    while (may_go_on(field) && (winner = find_leader(field, NULL))) {
        field->runs->saved->best = winner->configuration;
        if (winner != baseline) {
            runner_say(field->runs, "confirming %s", contest_entry(field, winner)->name);
        }
        for (size_t i = 0; winner != baseline && i < pairs && contest_run(field, winner, true, i) &&
                           contest_run(field, baseline, true, i);) {
            i++;
        }
        if (contest_entry(field, winner)->status == OUTCOME_OK) {
            if (contest_confirmed_cost(field, winner) >= contest_confirmed_cost(field, baseline)) {
                field->runs->saved->best = baseline->configuration;
            }
            break;
        }
    }
    if (contest_entry(field, baseline)->status != OUTCOME_OK) {
        field->runs->saved->best = NO_INDEX;
    }
}

void conduct_tuning(runner *self)
{
    const study_plan *plan = self->plan;
    compiler_list compilers = {0};
    contest field = {.runs = self};
    if (find_compilers(plan, &compilers, &self->fault)) {
        for (size_t i = 0; i < plan->variants.count && may_go_on(&field); i++) {
            const study_variant *variant = &plan->variants.items[i];
            const char *usual = plan->flag_sets.count ? plan->flag_sets.items[0] : "-g -O2";
            contest_enter(&field, &compilers.items[i], variant->flags ? variant->flags : usual,
                          variant);
        }
        if (!plan->variants.count) {
            enter_first_sets(&field, &compilers);
        }
        for (size_t i = 0; !plan->variants.count && !plan->flag_sets.count && i < compilers.count;
             i++) {
            refine(&field, &compilers.items[i]);
        }
        race(&field);
    }
    if (field.all.count) {
        confirm(&field);
    }
    contest_free(&field);
    free_compilers(&compilers);
}
