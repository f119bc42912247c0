/* Usage: unwind-survey FILE [STRIDE]
 * Derives a rule from the instructions at each instruction of a file, or of every STRIDEth
 * function, and sets it against the file's own unwind data. Prints a line for each function with
 * a difference, and then the counts. */
#include <inttypes.h>
#include <stdio.h>

#include "binary/code_walk.h"
#include "binary/function_index.h"
#include "unwind/cfi_program.h"
#include "unwind/derived.h"
#include "unwind/landmarks.h"

typedef enum { AGREE, DIFFER, OTHER_BASE, UNSETTLED, BARE_DERIVED, BARE_UNSETTLED, KINDS } verdict;

static const char *const NAMES[KINDS] = {"agree",     "differ",       "other_base",
                                         "unsettled", "bare_derived", "bare_unsettled"};

typedef struct {
    const elf_file *file;
    cfi_index *descriptions;
    derived_rules *derived;
    uint64_t counts[KINDS];
} survey;

static bool slots_differ(const place *a, const place *b)
{
    return a->kind == PLACE_AT_CFA && b->kind == PLACE_AT_CFA && a->offset != b->offset;
}

static verdict compare(const frame_rule *described, const frame_rule *derived)
{
    bool differ = slots_differ(&described->return_address, &derived->return_address);
    for (size_t i = 0; i < described->count; i++) {
        for (size_t j = 0; j < derived->count; j++) {
            differ |= described->registers[i].target == derived->registers[j].target &&
                      slots_differ(&described->registers[i], &derived->registers[j]);
        }
    }
    if (described->cfa.kind != derived->cfa.kind || described->cfa.base != derived->cfa.base) {
        return differ ? DIFFER : OTHER_BASE;
    }
    return differ || described->cfa.offset != derived->cfa.offset ? DIFFER : AGREE;
}

static verdict judge(survey *state, elf_address site)
{
    frame_rule derived;
    derived_result result = derived_rules_find(state->derived, site, &derived);
    cfi_entry entry;
    if (!cfi_index_find(state->descriptions, site, &entry) || cfi_entry_is_blank(&entry)) {
        return result == DERIVED_FOUND ? BARE_DERIVED : BARE_UNSETTLED;
    }
    frame_rule described;
    cfi_program_run(code_isa(state->file), &entry, site, &described);
    return result == DERIVED_FOUND && described.outcome == UNWIND_STEPPED
               ? compare(&described, &derived)
               : UNSETTLED;
}

static void survey_function(survey *state, const binary_function *function)
{
    bool is_printed[KINDS] = {[AGREE] = true, [OTHER_BASE] = true, [BARE_DERIVED] = true};
    for (size_t i = 0; i < function->range_count; i++) {
        code_walk walk = code_walk_start(state->file, function->ranges[i]);
        for (instruction next; code_walk_next(&walk, &next);) {
            if (next.is_padding) {
                continue;
            }
            verdict found = judge(state, next.address);
            state->counts[found]++;
            if (!is_printed[found]) {
                is_printed[found] = true;
                printf("at %s %" PRIx64 " %s\n", NAMES[found], next.address,
                       function->symbol ? function->symbol : "-");
            }
        }
    }
}

int main(int argc, char **argv)
{
    elf_file *file = argc > 1 ? elf_file_open(argv[1], NULL) : NULL;
    uint64_t stride = 1;
    if (!file || (argc > 2 && (!text_to_unsigned(argv[2], &stride) || stride == 0))) {
        elf_file_close(file);
        return 2;
    }
    symbol_table symbols = {0};
    plt_table plt = {0};
    symbol_table_read(&symbols, file, NULL);
    plt_table_read(&plt, file, &symbols);
    function_index *functions = function_index_new(file, &symbols, &plt, &(described_ranges){0});
    survey state = {.file = file, .descriptions = cfi_index_new(file)};
    state.derived = derived_rules_new(file, state.descriptions);
    uint64_t number = 0;
    for (const binary_function *function = function_index_from(functions, 0); function;
         function = function_index_from(functions, function->entry + 1)) {
        if (!landmarks_is_stub(file, function->entry) && number++ % stride == 0) {
            survey_function(&state, function);
        }
    }
    for (size_t i = 0; i < KINDS; i++) {
        printf("count %s %" PRIu64 "\n", NAMES[i], state.counts[i]);
    }
    derived_rules_free(state.derived);
    cfi_index_free(state.descriptions);
    function_index_free(functions);
    plt_table_free(&plt);
    symbol_table_free(&symbols);
    elf_file_close(file);
    return 0;
}
