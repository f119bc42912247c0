#include "unwind/unwind.h"

#include "base/memory.h"
#include "binary/code_walk.h"
#include "unwind/cfi_index.h"
#include "unwind/cfi_program.h"
#include "unwind/derived.h"
#include "unwind/landmarks.h"
#include "unwind/rule_cache.h"
#include "unwind/step.h"

struct unwind_table {
    elf_file *file;
    isa_kind isa;
    cfi_index *descriptions;
    derived_rules *derived;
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
    table->derived = derived_rules_new(file, table->descriptions);
    return table;
}

void unwind_table_free(unwind_table *table)
{
    if (!table) {
        return;
    }
    rule_cache_free(&table->cache);
    derived_rules_free(table->derived);
    cfi_index_free(table->descriptions);
    elf_file_close(table->file);
    free(table);
}

static bool saves_record(const frame_rule *rule)
{
    for (const place *where = rule->registers; where < rule->registers + rule->count; where++) {
        if (where->target == unwind_frame_register(ISA_AARCH64)) {
            return where->kind == PLACE_AT_CFA && rule->return_address.kind == PLACE_AT_CFA &&
                   where->offset + 8 == rule->return_address.offset;
        }
    }
    return false;
}

/* Code with no frame pointer may save x29 and x30 as a pair too, so look for `add x29, sp, N`. */
static bool sets_frame_pointer(const elf_file *file, elf_range function)
{
    enum { SCANNED_BYTES = 16 << 10 };
    const uint32_t mask = 0xffc003ff;
    const uint32_t pattern = 0x910003fd;
    byte_reader code = elf_file_bytes_in(file, function);
    for (uint64_t at = 0; at < SCANNED_BYTES && code.left >= 4; at += 4) {
        if ((bytes_read_fixed(&code, 4) & mask) == pattern) {
            return true;
        }
    }
    return false;
}

/* Assembly code often opens a description and then moves the stack pointer without saying so.
 * clang 14 describes an aarch64 function truly only between its prologue and its
 * epilogues. The instructions outrank the description in both cases. */
static void find_described_rule(unwind_table *table, const cfi_entry *entry, elf_address site,
                                bool is_interrupted, frame_rule *rule)
{
    cfi_program_run(table->isa, entry, site, rule);
    if (rule->outcome == UNWIND_OUTERMOST || (rule->flags & RULE_SIGNAL_FRAME)) {
        return;
    }
    if (cfi_entry_is_blank(entry)) {
        if (!landmarks_find_undescribed(table->file, site, rule) &&
            derived_rules_find(table->derived, site, rule) == DERIVED_UNSETTLED) {
            *rule = (frame_rule){.outcome = UNWIND_NO_RULE};
        }
    } else if (rule->outcome == UNWIND_BAD_RULE || rule_saves_return_above_cfa(table->isa, rule) ||
               (table->isa == ISA_AARCH64 && is_interrupted &&
                !(rule->flags & RULE_SWITCHES_STACK))) {
        derived_rules_find(table->derived, site, rule);
    } else if (table->isa == ISA_AARCH64 && !is_interrupted && saves_record(rule) &&
               sets_frame_pointer(table->file, entry->range)) {
        rule->flags |= RULE_KEEPS_RECORD;
    }
}

static void find_rule(unwind_table *table, elf_address site, bool is_interrupted, frame_rule *rule)
{
    cfi_entry entry;
    if (landmarks_find_overriding(table->file, site, is_interrupted, rule)) {
        return;
    }
    if (cfi_index_find(table->descriptions, site, &entry)) {
        find_described_rule(table, &entry, site, is_interrupted, rule);
    } else if (!landmarks_find_undescribed(table->file, site, rule)) {
        derived_rules_find(table->derived, site, rule);
    }
}

/* A caller in another module, which the same bias puts outside this one, cannot be judged here. */
static bool is_plausible(unwind_table *table, file_offset site, const frame_rule *rule,
                         const unwind_frame *frame, const frame_change *change)
{
    uint64_t alignment = table->isa == ISA_AARCH64 ? 16 : 8;
    elf_address address = 0;
    return change->values[unwind_stack_register(table->isa)] % alignment == 0 &&
           elf_file_address_of(table->file, site, &address) &&
           derived_rules_admit_caller(table->derived, rule->entry,
                                      address + (change->pc - unwind_frame_site(frame)));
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
    if (outcome != UNWIND_STEPPED) {
        return outcome;
    }
    if ((rule->flags & RULE_DERIVED) && !is_plausible(table, site, rule, frame, &change)) {
        return UNWIND_NO_RULE;
    }
    step_commit(rule, &change, frame);
    return UNWIND_STEPPED;
}
