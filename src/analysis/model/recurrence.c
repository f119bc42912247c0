#include "analysis/model/recurrence.h"

#include <math.h>

#include "base/memory.h"

/* A chain may take several iterations to come back to its register. */
enum { WARM_ITERATIONS = 6, MEASURED_ITERATIONS = 6 };

/* When each value is ready, in cycles. */
typedef struct {
    double registers[REGISTER_COUNT];
    double *slots;
    double started[REGISTER_COUNT]; /* when work on it began */
    recurrence_rule rule;
    const uint32_t *slot_of_step;
} timeline;

/* Numbers the addresses that never change. The other steps get NO_INDEX. */
static uint32_t *find_slots(const model_body *body, bool through_memory)
{
    bool is_written[REGISTER_COUNT] = {0};
    for (size_t i = 0; i < body->steps.count; i++) {
        const operation *work = &body->steps.items[i].work;
        for (size_t k = 0; k < work->writes.count; k++) {
            is_written[work->writes.items[k]] = true;
        }
        is_written[work->writeback.destination] = true;
        through_memory &= work->kind != OPERATION_UNKNOWN;
    }
    is_written[REGISTER_NONE] = false;
    uint32_t *slots = memory_new(body->steps.count, sizeof *slots);
    index_map by_address = {0};
    for (uint32_t i = 0; i < body->steps.count; i++) {
        const memory_access *access = &body->steps.items[i].work.access;
        const address_form *at = &access->address;
        bool is_fixed = through_memory && (access->loads || access->stores) && !access->is_gather &&
                        !is_written[at->base] && !is_written[at->index];
        uint64_t registers = at->scale << 16 | (uint64_t)at->index << 8 | at->base;
        slots[i] = is_fixed ? index_map_intern(&by_address, registers, at->offset, i) : NO_INDEX;
    }
    index_map_free(&by_address);
    return slots;
}

static double loaded_at(const core_model *core, const timeline *times, const operation *work,
                        uint32_t slot)
{
    const address_form *at = &work->access.address;
    double latency = core->load_latency[work->is_vector];
    double ready = fmax(times->registers[at->base], times->registers[at->index]) + latency;
    if (slot == NO_INDEX) {
        return ready;
    }
    double integer_forwarding = core->traits.renames_memory ? 0 : latency;
    /* A vector takes a cycle to reach the store unit. */
    return fmax(ready, times->slots[slot] + (work->is_vector ? latency + 1 : integer_forwarding));
}

/* LLVM's latency includes that of a load. */
static double own_latency(const core_model *core, const model_step *step)
{
    const operation *work = &step->work;
    double least = work->kind == OPERATION_MOVE ? 0 : 1;
    if (work->access.stores) {
        return least;
    }
    if (work->access.loads) {
        return fmax(step->costs.latency - core->load_latency[work->is_vector], least);
    }
    return step->costs.latency;
}

static void run_step(const core_model *core, const model_step *step, uint32_t slot, timeline *times)
{
    const operation *work = &step->work;
    double start = work->access.loads ? loaded_at(core, times, work, slot) : 0;
    double held_back = work->access.loads && times->rule == RECURRENCE_AS_SIMULATED
                           ? core->load_latency[work->is_vector]
                           : 0;
    for (size_t i = 0; i < work->reads.count; i++) {
        register_id source = work->reads.items[i];
        if (source < REGISTER_MEMORY) {
            start = fmax(start, fmax(times->registers[source], times->started[source] + held_back));
        }
    }
    bool is_slowed = step->is_forced_copy && times->rule == RECURRENCE_AS_SIMULATED;
    double end = start + own_latency(core, step) + is_slowed;
    for (size_t i = 0; i < work->writes.count; i++) {
        times->registers[work->writes.items[i]] = end;
        times->started[work->writes.items[i]] = start - held_back;
    }
    if (work->access.stores && slot != NO_INDEX) {
        times->slots[slot] = end;
    }
    times->registers[work->writeback.destination] += 1;
    times->registers[REGISTER_NONE] = 0;
}

static void run_iterations(const core_model *core, const model_body *body, int count,
                           timeline *times)
{
    for (int iteration = 0; iteration < count; iteration++) {
        for (size_t i = 0; i < body->steps.count; i++) {
            run_step(core, &body->steps.items[i], times->slot_of_step[i], times);
        }
    }
}

/* The most that any one value has moved on. The latest of all would hide a chain that starts early
 * behind a long computation that leads nowhere. */
static double greatest_advance(const double *before, const double *after, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = fmax(greatest, after[i] - before[i]);
    }
    return greatest;
}

double recurrence_cycles(const core_model *core, const model_body *body, recurrence_rule rule)
{
    size_t count = body->steps.count;
    uint32_t *slots = find_slots(body, rule == RECURRENCE_THROUGH_MEMORY);
    timeline times = {
        .slots = memory_new(count, sizeof(double)), .rule = rule, .slot_of_step = slots};
    run_iterations(core, body, WARM_ITERATIONS, &times);
    timeline warm = times;
    warm.slots = memory_copy(times.slots, count, sizeof(double));
    run_iterations(core, body, MEASURED_ITERATIONS, &times);
    double advance = fmax(greatest_advance(warm.registers, times.registers, REGISTER_COUNT),
                          greatest_advance(warm.slots, times.slots, count));
    free(warm.slots);
    free(times.slots);
    free(slots);
    return advance / MEASURED_ITERATIONS;
}
