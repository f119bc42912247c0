#include "collect/counters/counter_reader.h"

#include <string.h>

#include "base/memory.h"
#include "collect/counters/site_plans.h"
#include "unwind/rule.h"

enum { DEEPEST_NEST = 24 };

struct counter_reader {
    site_plans *plans;
    ARRAY(site_plan) frames; /* of the sample at hand, innermost first */
};

counter_reader *counter_reader_new(module_table *modules)
{
    counter_reader *reader = memory_new(1, sizeof *reader);
    reader->plans = site_plans_new(modules);
    return reader;
}

void counter_reader_free(counter_reader *reader)
{
    if (reader) {
        site_plans_free(reader->plans);
        ARRAY_FREE(&reader->frames);
        free(reader);
    }
}

void counter_reader_release(counter_reader *reader, const number_set *mapped)
{
    site_plans_release(reader->plans, mapped);
}

typedef struct {
    const sample_event *sample;
    const unwind_frame *frame;
} frame_view;

static unsigned dwarf_number(isa_kind isa, register_id id)
{
    static const uint8_t FIRST[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (id == REGISTER_STACK || id == REGISTER_FRAME) {
        return id == REGISTER_STACK ? unwind_stack_register(isa) : unwind_frame_register(isa);
    }
    return isa == ISA_X86_64 && id < sizeof FIRST ? FIRST[id] : id;
}

/* A recipe names a register that calls may change only where the compiler knew them not to. */
static bool read_term(void *context, const recipe_term *term, uint64_t *value)
{
    const frame_view *view = context;
    if (term->base == REGISTER_NONE) {
        *value = unwind_frame_site(view->frame);
        return true;
    }
    unsigned number = dwarf_number(ISA_NATIVE, term->base);
    uint32_t spared = view->sample->frame->known & ~rule_preserved_registers(ISA_NATIVE);
    if (!((view->frame->known | spared) >> number & 1)) {
        return false;
    }
    uint64_t held = view->frame->values[number];
    *value = term->size ? 0 : held;
    return !term->size || exact_stack_read(view->sample, held + (uint64_t)(int64_t)term->offset,
                                           value, term->size);
}

/* Loops are named here by their count from the outermost, and 0 is none. */
typedef struct {
    uint8_t varying;
    uint8_t unsafe; /* it may take any value in any iteration of that loop */
    uint8_t loaded; /* it is read from memory in each iteration of that one */
} argument_depths;

/* The way down the stack, from the outermost frame. */
typedef struct {
    loop_sighting next;
    uint8_t unsafe;                                /* for `next` */
    argument_depths arguments[ARGUMENT_REGISTERS]; /* of the frame at hand */
    uint8_t outside;                               /* the loops of its callers */
    uint8_t count;
    loop_sighting loops[DEEPEST_NEST];
} descent;

static uint8_t deeper(uint8_t a, unsigned b)
{
    return a > b ? a : b < DEEPEST_NEST ? (uint8_t)b : DEEPEST_NEST;
}

/* For a value of the frame at hand. */
static argument_depths find_depths(const descent *way, argument_facts value)
{
    argument_depths depths = {
        deeper(0, value.varying_depth ? way->outside + value.varying_depth : 0),
        deeper(0, value.unsafe_depth ? way->outside + value.unsafe_depth : 0),
        deeper(0, value.load_level ? way->outside + value.load_level - 1U : 0)};
    for (unsigned left = value.arguments % (1U << ARGUMENT_REGISTERS); left; left &= left - 1) {
        int id = __builtin_ctz(left);
        argument_depths given = way->arguments[id];
        depths.varying = deeper(depths.varying, given.varying);
        depths.loaded = deeper(depths.loaded, given.loaded);
        depths.unsafe =
            deeper(depths.unsafe, value.deep_arguments >> id & 1 ? given.varying : given.unsafe);
    }
    return depths;
}

static void pass_guard(descent *way, const guard_facts *guard)
{
    static const nest_entry ENTRIES[] = {[GUARD_NONE] = ENTRY_ALWAYS,
                                         [GUARD_FIXED] = ENTRY_FIXED,
                                         [GUARD_VERSION] = ENTRY_VERSION,
                                         [GUARD_RANGE] = ENTRY_RANGE};
    argument_depths depths =
        find_depths(way, (argument_facts){0, guard->unsafe_depth, (uint16_t)guard->arguments,
                                          (uint16_t)guard->deep_arguments, 0});
    argument_depths flags = find_depths(
        way, (argument_facts){.arguments = guard->flag_arguments, .load_level = guard->flag_level});
    nest_entry entry =
        way->count && depths.varying == way->count ? ENTRY_RANGE : ENTRIES[guard->grade];
    way->next.entry = entry > way->next.entry ? entry : way->next.entry;
    way->unsafe = deeper(deeper(way->unsafe, depths.unsafe), flags.loaded);
}

static void pass_frame(descent *way, const site_plan *plan, const loop_gauge *gauges,
                       const recipe_source *source, uint64_t module)
{
    way->outside = way->count;
    for (uint32_t i = 0; i < plan->gauge_count && way->count < DEEPEST_NEST; i++) {
        pass_guard(way, &gauges[i].guard);
        loop_sighting *seen = &way->loops[way->count++];
        *seen = way->next;
        seen->module = module;
        seen->header = gauges[i].header;
        seen->instructions = gauges[i].instructions;
        seen->tests_first = gauges[i].tests_first;
        seen->may_break_off = gauges[i].may_break_off;
        argument_depths length = find_depths(
            way, (argument_facts){gauges[i].length_depth, .arguments = gauges[i].length_arguments});
        seen->length_reach = length.varying ? (uint8_t)(way->count - length.varying + 1) : 0;
        seen->reading = loop_gauge_read(&gauges[i], source);
        seen->unsafe_distance = way->unsafe ? (uint8_t)(way->count - way->unsafe) : 0;
        way->next = (loop_sighting){0};
        way->unsafe = 0;
    }
    pass_guard(way, &plan->call.guard);
    argument_depths passed[ARGUMENT_REGISTERS];
    for (size_t i = 0; i < ARGUMENT_REGISTERS; i++) {
        passed[i] = find_depths(way, plan->call.arguments[i]);
    }
    memcpy(way->arguments, passed, sizeof passed);
}

/* Plans the frames from the inside out, which is the order of their worth. Returns the first. */
static size_t plan_frames(counter_reader *reader, const code_map *code, const exact_stack *stack)
{
    size_t first = stack->registers.count;
    while (first > 0 &&
           !site_plans_is_mpi(reader->plans, stack->frames.items[first - 1].site.module)) {
        first--;
    }
    site_plans_start_sample(reader->plans);
    ARRAY_RESERVE(&reader->frames, stack->registers.count);
    for (size_t i = first; i < stack->registers.count; i++) {
        bool is_call = !stack->registers.items[i].is_interrupted;
        reader->frames.items[i] =
            site_plans_find(reader->plans, code, stack->frames.items[i].site, is_call);
    }
    return first;
}

void counter_reader_add_sample(counter_reader *reader, const code_map *code,
                               const sample_event *sample, const exact_stack *stack,
                               loop_tree *tree)
{
    size_t first = plan_frames(reader, code, stack);
    descent way;
    memset(&way, 0, offsetof(descent, loops));
    for (size_t i = stack->registers.count; i-- > first;) {
        const site_plan *plan = &reader->frames.items[i];
        code_place site = stack->frames.items[i].site;
        frame_view view = {sample, &stack->registers.items[i]};
        if (plan->is_known) {
            pass_frame(&way, plan, site_plans_gauges(reader->plans, plan),
                       &(recipe_source){read_term, &view},
                       plan->gauge_count ? module_table_publish(code->modules, site.module) : 0);
        }
        /* A signal's handler runs any number of times in an iteration. */
        if (!plan->is_known || view.frame->is_interrupted) {
            way.next.has_gap = true;
            way.next.is_provisional |= plan->is_awaited;
            way.unsafe = way.count;
        }
        way.next.calls =
            way.count ? (way.next.calls + code_place_key(site)) * 0x9e3779b97f4a7c15 : 0;
    }
    loop_tree_add(tree, way.loops, way.count);
}
