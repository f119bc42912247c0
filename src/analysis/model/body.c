/* Every distinct instruction is first put to llvm-mca alone. That tells which it knows, and which
 * guess at a wider form is right, so no simulation has to skip anything. */

#include "analysis/model/body.h"

#include <ctype.h>
#include <string.h>

#include "analysis/model/copies.h"
#include "analysis/model/disassembly.h"
#include "analysis/model/widen.h"
#include "base/memory.h"

enum { LONGEST_BODY = 10000, INSTRUCTION_LIMIT = 500000, CHECK_COST_US = 50, MOST_FORMS = 3 };

/* The texts that may stand for an instruction, the best first, and the items that check them. */
typedef struct {
    const char *original;
    size_t count;
    const char *texts[MOST_FORMS];
    uint32_t checks[MOST_FORMS];
} form_list;

typedef struct {
    const core_model *core;
    text_pool *texts;
    mca_command tables;
    batch checks;
    index_map checks_by_pattern;
    ARRAY(form_list) forms;
    index_map forms_by_text;
} catalogue;

/* How many characters at `next` do not bear on what an instruction costs: a long number such as an
 * offset, the number of a register, or the name of one in an x86-64 address. */
static size_t irrelevant_length(const char *next, bool is_in_address)
{
    enum { FIRST_AVX512_REGISTER = 16 };
    if (is_in_address && *next == '%' && !text_starts_with(next + 2, "mm")) {
        return strcspn(next, ",)");
    }
    size_t digits = strspn(next, "0123456789");
    if (next[-1] == 'm' && digits) {
        return strtoul(next, NULL, 10) < FIRST_AVX512_REGISTER ? digits : 0;
    }
    bool is_short_number = digits == 1 && !isalpha((unsigned char)next[-1]);
    return is_short_number || next[-1] == '.' ? 0 : digits;
}

/* Instructions with the same pattern share a check. */
static char *pattern_of(const char *text)
{
    char *pattern = text_copy(text);
    size_t kept = strcspn(text, " ");
    bool is_in_address = false;
    for (text += kept; *text; kept++) {
        size_t dropped = *text == ' ' ? 0 : irrelevant_length(text, is_in_address);
        is_in_address = *text == '(' || (is_in_address && *text != ')');
        pattern[kept] = *(dropped ? "?" : text);
        text += dropped ? dropped : 1;
    }
    pattern[kept] = '\0';
    return pattern;
}

static void add_form(catalogue *self, form_list *forms, const char *text)
{
    uintptr_t pattern = (uintptr_t)text_pool_take(self->texts, pattern_of(text));
    uint32_t check = index_map_get(&self->checks_by_pattern, pattern, 0);
    if (check == NO_INDEX) {
        check = batch_add(&self->checks, &self->tables.command, text, CHECK_COST_US);
        index_map_put(&self->checks_by_pattern, pattern, 0, check);
    }
    forms->texts[forms->count] = text_pool_add(self->texts, text);
    forms->checks[forms->count++] = check;
}

/* The index of the instruction's forms. `text` is NULL if LLVM does not know it. */
static uint32_t add_instruction(catalogue *self, const char *text, unsigned bits)
{
    form_list forms = {.original = text_pool_add(self->texts, text)};
    uint32_t fresh = (uint32_t)self->forms.count;
    uint32_t index = index_map_intern(&self->forms_by_text, (uintptr_t)forms.original, bits, fresh);
    if (index != fresh) {
        return index;
    }
    if (text && !bits && self->core->traits.hurries_scalar_sums &&
        (text_starts_with(text, "fadd ") || text_starts_with(text, "fsub "))) {
        bits = 128;
    }
    text_list guesses = {0};
    if (text && bits) {
        (self->core->isa == ISA_X86_64 ? widen_x86_64 : widen_aarch64)(text, bits, &guesses);
    }
    for (size_t i = 0; i < guesses.count && i + 1 < MOST_FORMS; i++) {
        add_form(self, &forms, guesses.items[i]);
    }
    if (text) {
        add_form(self, &forms, text);
    }
    text_list_free(&guesses);
    ARRAY_PUSH(&self->forms, forms);
    return index;
}

static size_t count_lines(const char *text)
{
    size_t count = 1;
    while ((text = strchr(text, '\n'))) {
        text++;
        count++;
    }
    return count;
}

/* Leaves the step without text if the model has none of the forms. False if it was never asked. */
static bool choose_form(const catalogue *self, const form_list *forms, model_step *step)
{
    for (size_t i = 0; i < forms->count; i++) {
        const batch_item *check = &self->checks.items.items[forms->checks[i]];
        if (!check->is_settled) {
            return false;
        }
        step->costs = mca_read_costs(check->answer);
        if (step->costs.instructions >= count_lines(forms->texts[i])) {
            step->text = forms->texts[i];
            break;
        }
    }
    return true;
}

/* The instructions' places in memory serve as addresses: a mapped file keeps their distances and
 * their places in cache lines. */
static elf_address address_of(const llvm_instruction *item)
{
    return (uintptr_t)item->code;
}

static elf_address last_line_of(const llvm_instruction *item)
{
    enum { LINE_BYTES = 64 };
    return (address_of(item) + item->length - 1) / LINE_BYTES;
}

static void follow_control(isa_kind isa, const model_job *job, model_body *body)
{
    body->is_verbatim = true;
    for (size_t i = 0; i < job->count; i++) {
        const llvm_instruction *item = &job->instructions[i];
        const llvm_instruction *following = &job->instructions[(i + 1) % job->count];
        elf_address next = address_of(following);
        bool runs_on = address_of(item) + item->length == next;
        instruction decoded;
        bool is_taken =
            instruction_decode(isa, item->code, item->length, address_of(item), &decoded) &&
            (decoded.control == CONTROL_JUMP || decoded.control == CONTROL_JUMP_INDIRECT ||
             (decoded.control == CONTROL_BRANCH && !runs_on && decoded.target == next));
        body->taken_branches += is_taken;
        body->fetches += is_taken || last_line_of(item) != last_line_of(following);
        body->is_verbatim &= (runs_on || is_taken) && !item->widen_to_bits;
    }
    body->taken_branches += body->taken_branches == 0;
}

/* llvm-mca would give each of the two a place in the front end and a unit. */
static bool is_fused(const model_step *before, const model_step *step)
{
    const operation *first = &before->work;
    return step->work.kind == OPERATION_BRANCH &&
           register_list_holds(&step->work.reads, REGISTER_FLAGS) && !first->is_vector &&
           !first->access.stores && register_list_holds(&first->writes, REGISTER_FLAGS) &&
           (first->kind == OPERATION_COMPARE || first->kind == OPERATION_ADD);
}

static void add_step(const core_model *core, const llvm_instruction *item, const char *original,
                     model_step step, model_body *body)
{
    step.work = operation_decode(&(operation_source){.isa = core->isa,
                                                     .code = item->code,
                                                     .size = item->length,
                                                     .address = address_of(item),
                                                     .text = original,
                                                     .sve_bits = 128});
    step.bits = step.text == original ? (uint16_t)(step.work.lanes * step.work.element_bytes * 8)
                                      : item->widen_to_bits;
    if (core->traits.fuses_branches && body->steps.count &&
        is_fused(ARRAY_LAST(&body->steps), &step)) {
        step.costs = (mca_costs){0};
    }
    body->lines += step.costs.instructions;
    ARRAY_PUSH(&body->steps, step);
}

static void make_body(const catalogue *self, const model_job *job, const uint32_t *forms,
                      model_body *body)
{
    for (size_t i = 0; i < job->count; i++) {
        const form_list *choices = &self->forms.items[forms[i]];
        model_step step = {0};
        if (!choose_form(self, choices, &step)) {
            body->is_ready = false;
            return;
        }
        if (step.text) {
            add_step(self->core, &job->instructions[i], choices->original, step, body);
        } else {
            body->skipped++;
        }
    }
    follow_control(self->core->isa, job, body);
    body->is_verbatim &= body->skipped == 0;
    if (self->core->traits.renames_copies) {
        copies_force_outliving(body, self->texts);
    }
}

typedef ARRAY(llvm_instruction) instruction_list;

/* Marks the bodies that are within the limits, and lists their instructions. */
static void admit(const model_job *jobs, model_bodies *bodies, instruction_list *all)
{
    for (size_t i = 0; i < bodies->count; i++) {
        size_t length = jobs[i].count;
        bodies->items[i].is_ready =
            length > 0 && length <= LONGEST_BODY && all->count + length <= INSTRUCTION_LIMIT;
        for (size_t k = 0; bodies->items[i].is_ready && k < length; k++) {
            ARRAY_PUSH(all, jobs[i].instructions[k]);
        }
    }
}

static void catalogue_free(catalogue *self)
{
    index_map_free(&self->forms_by_text);
    ARRAY_FREE(&self->forms);
    index_map_free(&self->checks_by_pattern);
    batch_free(&self->checks);
    mca_command_free(&self->tables);
}

bool model_bodies_make(const llvm_tools *tools, const core_model *core, const model_job *jobs,
                       size_t count, uint64_t deadline_ns, model_bodies *bodies, error *err)
{
    *bodies = (model_bodies){.items = memory_new(count, sizeof *bodies->items), .count = count};
    instruction_list all = {0};
    admit(jobs, bodies, &all);
    catalogue known = {.core = core,
                       .texts = &bodies->texts,
                       .tables = mca_command_new(tools, core->isa, core->name, MCA_TABLES, 0)};
    text_list texts = {0};
    uint32_t *forms = memory_new(all.count, sizeof *forms);
    bool is_good =
        disassemble_until(tools, core->isa, all.items, all.count, deadline_ns, &texts, err);
    for (size_t i = 0; is_good && i < all.count; i++) {
        forms[i] = add_instruction(&known, texts.items[i], all.items[i].widen_to_bits);
    }
    is_good = is_good && batch_run(&known.checks, deadline_ns, err);
    for (size_t i = 0, first = 0; is_good && i < count; i++) {
        if (bodies->items[i].is_ready) {
            make_body(&known, &jobs[i], forms + first, &bodies->items[i]);
            first += jobs[i].count;
        }
    }
    free(forms);
    text_list_free(&texts);
    catalogue_free(&known);
    ARRAY_FREE(&all);
    return is_good;
}

void model_bodies_free(model_bodies *bodies)
{
    for (size_t i = 0; i < bodies->count; i++) {
        ARRAY_FREE(&bodies->items[i].steps);
    }
    free(bodies->items);
    text_pool_free(&bodies->texts);
}
