/* Chooses loops in a binary that has not been run. */
#include <string.h>

#include "base/memory.h"
#include "binary/names.h"
#include "profile/loop_id.h"
#include "report/explain/name_match.h"
#include "report/explain/selection.h"

enum { MOST_SUGGESTIONS = 4, MOST_ID_LETTERS = 16 };

typedef struct {
    profile_module *module;
    const selection_options *options;
    selection *chosen;
    index_map taken;        /* by loop header */
    index_map taken_bodies; /* by entry */
    index_map ids_by_entry; /* into `own_ids` */
} chooser;

static const profile_loop *ids_of(chooser *self, const binary_function *function,
                                  const function_loops *loops)
{
    selection *chosen = self->chosen;
    uint32_t fresh = (uint32_t)chosen->own_ids.count;
    uint32_t index = index_map_intern(&self->ids_by_entry, function->entry, 0, fresh);
    if (index == fresh) {
        profile_loop *named = memory_new(loops->count, sizeof *named);
        for (size_t i = 0; i < loops->count; i++) {
            named[i].id = text_pool_take(
                &chosen->texts,
                loop_id_make(self->module->identity, loops->loops[i].header, LOOP_ID_LETTERS));
        }
        ARRAY_PUSH(&chosen->own_ids, named);
    }
    return chosen->own_ids.items[index];
}

static void choose(chooser *self, const binary_function *function, uint32_t local)
{
    profile_module *module = self->module;
    selection *chosen = self->chosen;
    const function_loops *loops = loop_finder_analyse(module->loops, function);
    uint32_t fresh = (uint32_t)chosen->loops.count;
    if (index_map_intern(&self->taken, loops->loops[local].header, 0, fresh) != fresh) {
        return;
    }
    chosen_loop added = {.review =
                             review_add(chosen->batch, module->code, function, loops, local, 0),
                         .siblings = ids_of(self, function, loops),
                         .function = binary_function_label(module->code, function).name,
                         .module = module->name,
                         .module_id = module->identity,
                         .sources = &module->sources};
    added.review->wants_advice = true;
    added.review->wants_model = fresh < self->options->most_modelled;
    ARRAY_PUSH(&chosen->loops, added);
}

static void choose_all(chooser *self, const binary_function *function)
{
    size_t count = loop_finder_analyse(self->module->loops, function)->count;
    for (uint32_t i = 0; i < count; i++) {
        choose(self, function, i);
    }
}

static void choose_body(chooser *self, const binary_function *function)
{
    profile_module *module = self->module;
    selection *chosen = self->chosen;
    uint32_t fresh = (uint32_t)chosen->bodies.count;
    if (index_map_intern(&self->taken_bodies, function->entry, 0, fresh) == fresh) {
        chosen_body added = {review_add_function(chosen->batch, module->code, function,
                                                 loop_finder_analyse(module->loops, function), 0),
                             binary_function_label(module->code, function), .module = module->name};
        ARRAY_PUSH(&chosen->bodies, added);
    }
}

typedef bool name_test(const char *name, const char *wanted, bool ignores_case);

static bool name_holds(const char *name, const char *wanted, bool ignores_case)
{
    return ignores_case ? strcasestr(name, wanted) : strstr(name, wanted);
}

/* A label may need the debug information of its whole unit, so the symbol is tried first. Only
 * that information has the names of Fortran programs, and of clang's OpenMP regions. */
static bool is_named(binary *code, const binary_function *function, const char *wanted,
                     name_test *test, bool ignores_case)
{
    const char *symbol = function->symbol;
    if (symbol && text_equal(symbol, wanted)) {
        return true;
    }
    bool needs_label = !symbol || symbol[0] == '.' || text_starts_with(symbol, "MAIN__");
    char *name = symbol ? name_of_symbol(symbol, false) : NULL;
    bool matches = name && test(name, wanted, ignores_case);
    if (!matches && (needs_label || strchr(symbol, '.'))) {
        matches = test(binary_function_label(code, function).name, wanted, ignores_case);
    }
    free(name);
    return matches;
}

static bool parse_address(const char *text, elf_address *address)
{
    char *end = NULL;
    *address = strtoull(text, &end, 16);
    return end != text && !*end;
}

static bool explain_no_function(const chooser *self, const char *wanted, error *err)
{
    char *similar = NULL;
    size_t count = 0;
    for (const binary_function *function = binary_function_from(self->module->code, 0);
         function && count < MOST_SUGGESTIONS;
         function = binary_function_from(self->module->code, function->entry + 1)) {
        if (function->symbol && strcasestr(function->symbol, wanted)) {
            text_append(&similar, "%s%s", count++ ? ", " : "",
                        binary_function_label(self->module->code, function).name);
        }
    }
    error_set(err, "--function '%s': %s has no such function. %s%s", wanted, self->module->name,
              similar ? "It has "
                      : "If it was inlined, name its caller; if the binary is stripped, "
                        "give an address such as 0x1a2b0",
              similar ? similar : "");
    free(similar);
    return false;
}

static bool choose_function(chooser *self, const char *wanted, error *err)
{
    binary *code = self->module->code;
    elf_address address = 0;
    const binary_function *exact = text_starts_with(wanted, "0x") && parse_address(wanted, &address)
                                       ? binary_function_at(code, address)
                                       : binary_function_named(code, wanted);
    bool is_found = exact;
    if (exact) {
        choose_all(self, exact);
    }
    for (int pass = 0; pass == 0 || (pass == 1 && !is_found); pass++) {
        for (const binary_function *function = binary_function_from(code, 0); function;
             function = binary_function_from(code, function->entry + 1)) {
            if (is_named(code, function, wanted, name_matches, pass == 1)) {
                choose_all(self, function);
                is_found = true;
            }
        }
    }
    return is_found || explain_no_function(self, wanted, err);
}

static bool choose_by_part(chooser *self, const char *part, bool with_bodies, error *err)
{
    binary *code = self->module->code;
    bool is_found = false;
    for (int pass = 0; pass < 2 && !is_found; pass++) {
        for (const binary_function *function = binary_function_from(code, 0); function;
             function = binary_function_from(code, function->entry + 1)) {
            if (is_named(code, function, part, name_holds, pass == 1)) {
                choose_all(self, function);
                if (with_bodies) {
                    choose_body(self, function);
                }
                is_found = true;
            }
        }
    }
    return is_found || error_set(err,
                                 "no function of %s has '%s' in its name. If it was inlined, name "
                                 "its caller",
                                 self->module->name, part);
}

/* An id from a run has more letters where another module's would have been the same. */
static bool has_id(const chooser *self, const function_loop *loop, const char *id)
{
    size_t letters = strcspn(id, "-");
    char *own = letters >= LOOP_ID_LETTERS && letters <= MOST_ID_LETTERS
                    ? loop_id_make(self->module->identity, loop->header, (int)letters)
                    : NULL;
    bool is_same = text_equal(own, id);
    free(own);
    return is_same;
}

static bool choose_loop(chooser *self, const char *id, error *err)
{
    const char *dash = strchr(id, '-');
    elf_address header = 0;
    const binary_function *function = dash && parse_address(dash + 1, &header)
                                          ? binary_function_at(self->module->code, header)
                                          : NULL;
    const function_loops *loops =
        function ? loop_finder_analyse(self->module->loops, function) : NULL;
    for (uint32_t i = 0; loops && i < loops->count; i++) {
        if (has_id(self, &loops->loops[i], id)) {
            choose(self, function, i);
            return true;
        }
    }
    return error_set(err,
                     "--loop '%s': %s has no such loop. An id holds for one build only; "
                     "--function lists those of this one",
                     id, self->module->name);
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(((const chosen_loop *)left)->review->body->shape->header,
                   ((const chosen_loop *)right)->review->body->shape->header);
}

bool selection_of_binary(profile_module *module, const selection_options *options,
                         selection *chosen, error *err)
{
    *chosen = (selection){.is_filtered = true};
    chosen->batch =
        review_new(&(review_options){cpu_from_name(options->cpu ? options->cpu : "native"),
                                     options->cpu != NULL, .mca_path = options->mca_path});
    chooser self = {.module = module, .options = options, .chosen = chosen};
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < options->functions->count; i++) {
        is_complete = choose_function(&self, options->functions->items[i], err);
    }
    for (size_t i = 0; is_complete && i < options->loops->count; i++) {
        is_complete = choose_loop(&self, options->loops->items[i], err);
    }
    for (size_t i = 0; is_complete && options->matches && i < options->matches->count; i++) {
        is_complete = choose_by_part(&self, options->matches->items[i], false, err);
    }
    for (size_t i = 0; is_complete && options->bodies && i < options->bodies->count; i++) {
        is_complete = choose_by_part(&self, options->bodies->items[i], true, err);
    }
    if (is_complete) {
        review_run(chosen->batch);
        for (size_t i = 0; i < chosen->bodies.count; i++) {
            chosen_body *body = &chosen->bodies.items[i];
            body->rest = loop_body_of_rest(body->reviewed->code);
        }
        ARRAY_SORT(&chosen->loops, compare_addresses);
    }
    index_map_free(&self.ids_by_entry);
    index_map_free(&self.taken_bodies);
    index_map_free(&self.taken);
    return is_complete;
}
