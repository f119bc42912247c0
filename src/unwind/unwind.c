#include "unwind/unwind.h"

#include "base/memory.h"
#include "binary/code_walk.h"
#include "unwind/cfi_index.h"
#include "unwind/cfi_program.h"
#include "unwind/landmarks.h"
#include "unwind/rule_cache.h"
#include "unwind/step.h"

struct unwind_table {
    elf_file *file;
    isa_kind isa;
    cfi_index *descriptions;
    rule_cache cache;
};

unwind_table *unwind_table_new(int fd)
{
    elf_file *file = elf_file_from_fd(fd, "the module", NULL);
    if (!file || file->word_size != 8 || code_isa(file) == ISA_OTHER) {
        elf_file_close(file);
        return NULL;
    }
    unwind_table *table = memory_new(1, sizeof *table);
    *table =
        (unwind_table){.file = file, .isa = code_isa(file), .descriptions = cfi_index_new(file)};
    return table;
}

void unwind_table_free(unwind_table *table)
{
    if (!table) {
        return;
    }
    rule_cache_free(&table->cache);
    cfi_index_free(table->descriptions);
    elf_file_close(table->file);
    free(table);
}

static void find_rule(unwind_table *table, elf_address site, bool is_interrupted, frame_rule *rule)
{
    cfi_entry entry;
    if (landmarks_find_overriding(table->file, site, is_interrupted, rule)) {
        return;
    }
    if (cfi_index_find(table->descriptions, site, &entry)) {
        cfi_program_run(table->isa, &entry, site, rule);
    } else {
        landmarks_find_undescribed(table->file, site, rule);
    }
}

static const frame_rule *learn_rule(unwind_table *table, file_offset site, bool is_interrupted)
{
    frame_rule rule = {.outcome = UNWIND_NO_RULE};
    elf_address address = 0;
    if (elf_file_address_of(table->file, site, &address)) {
        find_rule(table, address, is_interrupted, &rule);
    }
    return rule_cache_put(&table->cache, site, is_interrupted, &rule);
}

unwind_outcome unwind_step(unwind_table *table, file_offset site, const unwind_memory *memory,
                           unwind_frame *frame, unwind_details *details)
{
    const frame_rule *rule = rule_cache_get(&table->cache, site, frame->is_interrupted);
    rule = rule ? rule : learn_rule(table, site, frame->is_interrupted);
    frame_change change;
    unwind_outcome outcome = step_prepare(table->isa, rule, memory, frame, &change, details);
    if (outcome == UNWIND_STEPPED) {
        step_commit(rule, &change, frame);
    }
    return outcome;
}
