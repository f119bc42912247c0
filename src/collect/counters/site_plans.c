#include "collect/counters/site_plans.h"

#include "base/clock.h"
#include "base/memory.h"
#include "machine/launcher.h"

enum {
    LEAST_SAMPLES = 3,
    /* The budget, in nanoseconds of our CPU time. A function that has samples of its own may run
     * furthest into debt. Its callers need some too: without them, a short loop has no rate. */
    FIRST_CREDIT = 6000000,
    CREDIT_PER_SAMPLE = 5000,
    MOST_CREDIT = 100000000,
    MOST_DEBT = 25000000,
    MOST_CALLER_DEBT = 6000000,
    /* What work is expected to take, and how much of it one sample of a function justifies. */
    COST_PER_INDEX_BYTE = 10,
    COST_PER_CODE_BYTE = 600,
    WORTH_OF_SAMPLE = 100000,
    MOST_ANALYSIS_BYTES = 4 << 20,
    /* Beyond these, all plans are forgotten. */
    MOST_SITES = 20000,
    MOST_GAUGES = 8000,
    /* An index takes about as much memory as the tables that it is made from. */
    MOST_INDEX_BYTES = 8 << 20,
};

typedef struct {
    bool is_judged;
    bool is_mpi;
    bool is_left_out;
    bool is_indexed;
    binary *code;
    size_t index_bytes;
    no_return_cache callees;
} planned_module;

typedef struct {
    uint32_t module;
    uint32_t missed; /* samples with no plan, since it was last analysed */
    size_t bytes;    /* of its code, once that is known */
    uint64_t used_at;
    bool is_hopeless;
    function_induction *analysis;
    size_t held_bytes;
} planned_function;

typedef struct {
    uint32_t function;
    bool is_settled;
    site_plan plan;
} planned_site;

struct site_plans {
    module_table *table;
    int64_t credit_ns;
    uint64_t samples;
    size_t analysis_bytes;
    size_t index_bytes;
    ARRAY(planned_module) modules; /* by the table's index */
    ARRAY(planned_function) functions;
    index_map function_by_start;
    ARRAY(planned_site) sites;
    index_map site_by_place;
    loop_gauges gauges;
};

site_plans *site_plans_new(module_table *modules)
{
    site_plans *plans = memory_new(1, sizeof *plans);
    plans->table = modules;
    plans->credit_ns = FIRST_CREDIT;
    return plans;
}

static void forget_analysis(site_plans *plans, planned_function *function)
{
    plans->analysis_bytes -= function->held_bytes;
    induction_free(function->analysis);
    function->analysis = NULL;
    function->held_bytes = 0;
}

/* Those of one module, or with NO_INDEX all. */
static void forget_analyses(site_plans *plans, uint32_t module)
{
    for (size_t i = 0; i < plans->functions.count; i++) {
        if (module == NO_INDEX || plans->functions.items[i].module == module) {
            forget_analysis(plans, &plans->functions.items[i]);
        }
    }
}

/* Their plans stay. */
static void forget_oldest_analyses(site_plans *plans)
{
    while (plans->analysis_bytes > MOST_ANALYSIS_BYTES) {
        planned_function *oldest = plans->functions.items;
        for (size_t i = 1; i < plans->functions.count; i++) {
            planned_function *next = &plans->functions.items[i];
            oldest = next->analysis && (!oldest->analysis || next->used_at < oldest->used_at)
                         ? next
                         : oldest;
        }
        forget_analysis(plans, oldest);
    }
}

static void forget_sites(site_plans *plans)
{
    forget_analyses(plans, NO_INDEX);
    plans->functions.count = plans->sites.count = plans->gauges.count = 0;
    index_map_free(&plans->function_by_start);
    index_map_free(&plans->site_by_place);
}

void site_plans_release(site_plans *plans, const number_set *mapped)
{
    for (size_t i = 0; i < plans->modules.count; i++) {
        planned_module *module = &plans->modules.items[i];
        if (module->code && !number_set_contains(mapped, i)) {
            forget_analyses(plans, (uint32_t)i);
            plans->index_bytes -= module->is_indexed ? module->index_bytes : 0;
            no_return_cache_free(&module->callees);
            binary_close(module->code);
            *module = (planned_module){0};
        }
    }
}

void site_plans_free(site_plans *plans)
{
    forget_sites(plans);
    site_plans_release(plans, &(number_set){0});
    ARRAY_FREE(&plans->modules);
    ARRAY_FREE(&plans->functions);
    ARRAY_FREE(&plans->sites);
    ARRAY_FREE(&plans->gauges);
    free(plans);
}

void site_plans_start_sample(site_plans *plans)
{
    plans->credit_ns += plans->credit_ns < MOST_CREDIT ? CREDIT_PER_SAMPLE : 0;
    if (plans->sites.count > MOST_SITES || plans->gauges.count > MOST_GAUGES) {
        forget_sites(plans);
    }
    forget_oldest_analyses(plans);
    plans->samples++;
}

/* The C library is on every stack, but has no loop that the user can change. */
static planned_module *module_at(site_plans *plans, uint32_t index)
{
    while (plans->modules.count <= index) {
        ARRAY_PUSH(&plans->modules, (planned_module){0});
    }
    planned_module *module = &plans->modules.items[index];
    if (!module->is_judged) {
        const char *path = module_table_path(plans->table, index);
        const char *name = text_base_name(path);
        module->is_judged = true;
        module->is_mpi = launcher_is_mpi_library(path);
        module->is_left_out = path[0] != '/' || text_starts_with(name, "libc.so") ||
                              text_starts_with(name, "libc-2.") || text_starts_with(name, "ld-");
    }
    return module;
}

bool site_plans_is_mpi(site_plans *plans, uint32_t module)
{
    return module != NO_INDEX && module_at(plans, module)->is_mpi;
}

static bool can_pay(const site_plans *plans, const planned_function *function, bool is_call,
                    size_t cost_ns)
{
    return (int64_t)cost_ns <= (int64_t)function->missed * WORTH_OF_SAMPLE &&
           (int64_t)cost_ns < plans->credit_ns + (is_call ? MOST_CALLER_DEBT : MOST_DEBT);
}

/* NULL if its functions cannot be asked for, or not yet. */
static binary *open_module(site_plans *plans, const planned_function *function, bool is_call)
{
    planned_module *module = module_at(plans, function->module);
    int fd = module_table_descriptor(plans->table, function->module);
    if (!module->code && fd >= 0) {
        module->code = binary_open_bare(fd);
        module->index_bytes = module->code ? binary_index_bytes(module->code) : 0;
        module->is_left_out = !module->code;
    }
    if (module->code && !module->is_indexed) {
        module->is_indexed =
            plans->index_bytes + module->index_bytes <= MOST_INDEX_BYTES &&
            can_pay(plans, function, is_call, module->index_bytes * COST_PER_INDEX_BYTE);
        plans->index_bytes += module->is_indexed ? module->index_bytes : 0;
    }
    return module->is_indexed ? module->code : NULL;
}

static void analyse(site_plans *plans, elf_address address, bool is_call, planned_function *entry)
{
    planned_module *owner = &plans->modules.items[entry->module];
    const binary_function *function = binary_function_at(owner->code, address);
    entry->bytes = 0;
    for (size_t i = 0; function && i < function->range_count; i++) {
        entry->bytes += function->ranges[i].end - function->ranges[i].start;
    }
    if (function && can_pay(plans, entry, is_call, entry->bytes * COST_PER_CODE_BYTE)) {
        entry->analysis = induction_new(owner->code, function, &owner->callees);
        entry->is_hopeless = !entry->analysis;
        entry->held_bytes = entry->analysis ? induction_bytes(entry->analysis) : 0;
        entry->missed = 0;
        plans->analysis_bytes += entry->held_bytes;
    }
    entry->is_hopeless |= !function;
}

static void make_plan(site_plans *plans, code_place site, bool is_call, planned_site *entry)
{
    planned_function *function = &plans->functions.items[entry->function];
    binary *code = open_module(plans, function, is_call);
    elf_address address = 0;
    if (!code || !binary_address_of(code, site.offset, &address)) {
        return;
    }
    uint64_t start_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!function->analysis) {
        analyse(plans, address, is_call, function);
    }
    if (function->analysis) {
        site_plan *plan = &entry->plan;
        plan->first_gauge = (uint32_t)plans->gauges.count;
        plan->is_known = induction_plan(function->analysis, address, &plans->gauges,
                                        is_call ? &plan->call : NULL);
        plan->gauge_count = (uint32_t)plans->gauges.count - plan->first_gauge;
        entry->is_settled = true;
    }
    plans->credit_ns -= (int64_t)(clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static planned_site *site_at(site_plans *plans, const code_map *code, code_place site, bool is_call)
{
    uint32_t fresh = (uint32_t)plans->sites.count;
    uint32_t index = index_map_intern(&plans->site_by_place, code_place_key(site), is_call, fresh);
    if (index == fresh) {
        code_place start = code_map_function(code, site);
        uint32_t next = (uint32_t)plans->functions.count;
        uint32_t function =
            index_map_intern(&plans->function_by_start, start.module, start.offset, next);
        if (function == next) {
            ARRAY_PUSH(&plans->functions,
                       (planned_function){site.module, .is_hopeless = start.offset == NO_FUNCTION});
        }
        ARRAY_PUSH(&plans->sites, (planned_site){.function = function});
    }
    return &plans->sites.items[index];
}

site_plan site_plans_find(site_plans *plans, const code_map *code, code_place site, bool is_call)
{
    if (site.module == NO_INDEX || module_at(plans, site.module)->is_left_out) {
        return (site_plan){0};
    }
    planned_site *entry = site_at(plans, code, site, is_call);
    planned_function *function = &plans->functions.items[entry->function];
    /* A plan is cheap once its function is analysed, and samples without one would skew the sums.
     */
    if (!entry->is_settled && !function->is_hopeless &&
        (function->analysis ||
         (function->missed >= LEAST_SAMPLES &&
          can_pay(plans, function, is_call, function->bytes * COST_PER_CODE_BYTE)))) {
        make_plan(plans, site, is_call, entry);
    }
    function->used_at = plans->samples;
    function->missed += !entry->is_settled && function->missed < UINT32_MAX;
    entry->plan.is_awaited = !entry->is_settled && !function->is_hopeless;
    return entry->plan;
}

const loop_gauge *site_plans_gauges(const site_plans *plans, const site_plan *plan)
{
    return plans->gauges.items + plan->first_gauge;
}
