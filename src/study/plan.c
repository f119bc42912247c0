#include "study/plan.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/shell.h"

void plan_free(study_plan *plan)
{
    for (size_t i = 0; i < plan->variants.count; i++) {
        text_list_free(&plan->variants.items[i].launcher);
        text_list_free(&plan->variants.items[i].command);
        text_list_free(&plan->variants.items[i].arguments);
        text_list_free(&plan->variants.items[i].environment);
    }
    ARRAY_FREE(&plan->variants);
    ARRAY_FREE(&plan->threads);
    ARRAY_FREE(&plan->ranks);
    text_list *lists[] = {&plan->record_command, &plan->launcher,  &plan->command,
                          &plan->environment,    &plan->compilers, &plan->flag_sets};
    for (size_t i = 0; i < sizeof lists / sizeof(text_list *); i++) {
        text_list_free(lists[i]);
    }
}

static void describe_words(char **text, const text_list *words, size_t first)
{
    char *joined =
        words->count > first ? shell_join(words->items + first, words->count - first) : NULL;
    text_append(text, "%s\n", joined ? joined : "");
    free(joined);
}

static void describe_counts(char **text, const count_list *counts)
{
    for (size_t i = 0; i < counts->count; i++) {
        text_append(text, "%" PRIu32 ",", counts->items[i]);
    }
    text_append(text, "\n");
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* The path of loopscope, the timeout and the budget may change between one attempt and the next. */
char *plan_fingerprint(const study_plan *plan)
{
    char *text = text_format("%d %" PRIu32 " %d %d %d %d %g\n%s\n%s\n%s\n", plan->kind,
                             plan->repeat, plan->is_weak, plan->bind, plan->higher_is_better,
                             plan->tries_fast_math, plan->tolerance, or_empty(plan->build),
                             or_empty(plan->check), or_empty(plan->metric));
    describe_words(&text, &plan->record_command, 1);
    const text_list *lists[] = {&plan->launcher, &plan->command, &plan->environment,
                                &plan->compilers, &plan->flag_sets};
    for (size_t i = 0; i < sizeof lists / sizeof(const text_list *); i++) {
        describe_words(&text, lists[i], 0);
    }
    describe_counts(&text, &plan->threads);
    describe_counts(&text, &plan->ranks);
    for (size_t i = 0; i < plan->variants.count; i++) {
        const study_variant *variant = &plan->variants.items[i];
        text_append(&text, "%s %" PRIu32 " %" PRIu32 " %s %s\n", variant->name, variant->threads,
                    variant->ranks, or_empty(variant->compiler), or_empty(variant->flags));
        if (variant->launcher.count) {
            describe_words(&text, &variant->launcher, 0);
        }
        describe_words(&text, &variant->command, 0);
        describe_words(&text, &variant->arguments, 0);
        describe_words(&text, &variant->environment, 0);
    }
    char *hash = text_format("%016" PRIx64, (uint64_t)XXH64(text, strlen(text), 0));
    free(text);
    return hash;
}

bool plan_is_variable(const char *text)
{
    return strchr(text, '=') && text[0] != '=' && text[0] != '-';
}

static bool mentions(const text_list *words, const char *placeholder)
{
    for (size_t i = 0; i < words->count; i++) {
        if (strstr(words->items[i], placeholder)) {
            return true;
        }
    }
    return false;
}

bool plan_mentions(const study_plan *plan, const char *placeholder)
{
    bool is_there = mentions(&plan->launcher, placeholder) ||
                    mentions(&plan->command, placeholder) ||
                    mentions(&plan->environment, placeholder);
    for (size_t i = 0; i < plan->variants.count; i++) {
        const study_variant *variant = &plan->variants.items[i];
        is_there |= mentions(&variant->command, placeholder) ||
                    mentions(&variant->arguments, placeholder) ||
                    mentions(&variant->environment, placeholder);
    }
    return is_there;
}

typedef struct {
    const char *placeholder;
    char *value; /* NULL leaves it as it is */
} filling;

enum { FILLING_COUNT = 3 };

/* What is filled in is not searched again. */
static void add_filled(text_list *to, const text_list *words, const filling *fillings)
{
    for (size_t i = 0; i < words->count; i++) {
        char *word = text_copy("");
        for (const char *next = words->items[i]; *next;) {
            const filling *found = fillings;
            while (found < fillings + FILLING_COUNT &&
                   !(found->value && text_starts_with(next, found->placeholder))) {
                found++;
            }
            bool is_plain = found == fillings + FILLING_COUNT;
            size_t length = is_plain ? 1 + strcspn(next + 1, "{") : strlen(found->placeholder);
            text_append(&word, "%.*s", (int)(is_plain ? length : strlen(found->value)),
                        is_plain ? next : found->value);
            next += length;
        }
        text_list_take(to, word);
    }
}

/* Each runtime and launcher reads its own variables, and passes over the others. */
static void add_binding(text_list *environment, binding bind, const study_configuration *own)
{
    static const char *const FOR_THREADS[][BINDING_COUNT] = {{"OMP_PROC_BIND", "close", "spread"},
                                                             {"OMP_PLACES", "cores", "cores"}};
    static const char *const FOR_RANKS[][BINDING_COUNT] = {
        {"SLURM_DISTRIBUTION", "block:block", "block:cyclic"},
        {"I_MPI_PIN_ORDER", "compact", "scatter"}};
    for (size_t i = 0; bind != BIND_NONE && i < COUNT_OF(FOR_THREADS); i++) {
        text_list_take(environment, text_format("%s=%s", FOR_THREADS[i][0], FOR_THREADS[i][bind]));
    }
    if (bind == BIND_NONE || !own->ranks) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(FOR_RANKS); i++) {
        text_list_take(environment, text_format("%s=%s", FOR_RANKS[i][0], FOR_RANKS[i][bind]));
    }
    uint32_t threads = own->threads ? own->threads : 1;
    text_list_take(environment, text_format("OMPI_MCA_rmaps_base_mapping_policy=%s:PE=%" PRIu32,
                                            bind == BIND_COMPACT ? "slot" : "socket", threads));
    text_list_take(environment, text_format("HYDRA_BINDING=core:%" PRIu32, threads));
    if (bind == BIND_SPREAD) {
        text_list_add(environment, "HYDRA_MAPPING=socket");
    }
}

run_setup plan_set_up(const study_plan *plan, const study_variant *variant,
                      const study_configuration *configuration, const char *build_directory)
{
    filling fillings[FILLING_COUNT] = {
        {"{threads}",
         configuration->threads ? text_format("%" PRIu32, configuration->threads) : NULL},
        {"{ranks}", configuration->ranks ? text_format("%" PRIu32, configuration->ranks) : NULL},
        {"{build}", text_copy(build_directory)}};
    const study_variant none = {0};
    variant = variant ? variant : &none;
    run_setup setup = {0};
    add_filled(&setup.launcher, variant->launcher.count ? &variant->launcher : &plan->launcher,
               fillings);
    add_filled(&setup.command, variant->command.count ? &variant->command : &plan->command,
               fillings);
    add_filled(&setup.command, &variant->arguments, fillings);
    if (configuration->threads) {
        text_list_take(&setup.environment, text_format("OMP_NUM_THREADS=%s", fillings[0].value));
    }
    add_binding(&setup.environment, plan->bind, configuration);
    add_filled(&setup.environment, &plan->environment, fillings);
    add_filled(&setup.environment, &variant->environment, fillings);
    for (size_t i = 0; i < FILLING_COUNT; i++) {
        free(fillings[i].value);
    }
    return setup;
}

void run_setup_free(run_setup *setup)
{
    text_list_free(&setup->launcher);
    text_list_free(&setup->command);
    text_list_free(&setup->environment);
}
