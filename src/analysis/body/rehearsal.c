/* Runs the path for a few iterations on pseudo-random numbers. Integer formulas are worked out
 * exactly and every other result is a hash of its inputs, so an address that moves by equal steps
 * here does so for any data. A second run on other numbers tells the steps that are constants from
 * those that come from outside the loop. */
#include "analysis/body/invariants.h"
#include "analysis/body/passes.h"
#include "base/memory.h"

/* The first rounds let copies of counters settle. The last three are judged. */
enum { ROUNDS = 6 };

typedef struct {
    uint64_t bits;
    bool is_data;
    uint32_t maker; /* a step, or NO_INDEX */
    uint32_t round;
} value;

/* What one step saw in one trial. */
typedef struct {
    uint64_t addresses[ROUNDS];
    uint64_t divisors[ROUNDS];
    bool has_data_address;
} sighting;

typedef struct {
    function_code *code;
    loop_body *body;
    uint64_t seed;
    uint32_t round;
    bool takes_notes;
    value registers[REGISTER_COUNT];
    ARRAY(value) stored;
    index_map stored_by_address;
    uint32_t nested_writes; /* the general registers that nested loops change */
} machine;

static value read_register(machine *self, register_id id, uint32_t step, bool is_address)
{
    if (id == REGISTER_NONE) {
        return (value){.maker = NO_INDEX};
    }
    value held = self->registers[id];
    if (self->takes_notes && held.maker != NO_INDEX) {
        ARRAY_PUSH(&self->body->dependences,
                   (dependence){held.maker, step, id, held.round < self->round, is_address});
    }
    return held;
}

static value load(const machine *self, uint64_t address, bool is_moving)
{
    uint32_t index = index_map_get(&self->stored_by_address, address, 0);
    value held = index == NO_INDEX
                     ? (value){.bits = scramble(self->seed, address), .maker = NO_INDEX}
                     : self->stored.items[index];
    held.is_data |= is_moving;
    return held;
}

static void store(machine *self, uint64_t address, value held)
{
    index_map_put(&self->stored_by_address, address, 0, (uint32_t)self->stored.count);
    ARRAY_PUSH(&self->stored, held);
}

static value evaluate(const machine *self, const formula *rule)
{
    const value *held = self->registers;
    const uint64_t operands[] = {held[rule->base].bits, held[rule->index].bits,
                                 held[rule->factor].bits};
    return (value){.bits = formula_value(rule, operands),
                   .is_data = held[rule->base].is_data || held[rule->index].is_data ||
                              held[rule->factor].is_data};
}

static uint64_t find_address(machine *self, uint32_t step, sighting *seen)
{
    const memory_access *access = &self->body->steps.items[step].work.access;
    value base = read_register(self, access->address.base, step, true);
    value index = read_register(self, access->address.index, step, true);
    uint64_t address = base.bits + index.bits * access->address.scale + access->address.offset;
    seen->addresses[self->round] = address;
    seen->has_data_address = base.is_data || index.is_data;
    bool is_moving = self->round > 0 && seen->addresses[self->round - 1] != address;
    self->registers[REGISTER_MEMORY] = load(self, address, is_moving);
    self->registers[REGISTER_MEMORY_SECOND] = load(self, address + access->bytes / 2U, is_moving);
    return address;
}

/* The result of an instruction for which there is no formula. */
static value digest_inputs(machine *self, uint32_t step)
{
    const operation *work = &self->body->steps.items[step].work;
    value digest = {.bits = scramble(self->seed, work->kind)};
    for (uint8_t i = 0; i < work->reads.count; i++) {
        value input = read_register(self, work->reads.items[i], step, false);
        digest.bits = scramble(digest.bits, input.bits);
        digest.is_data |= input.is_data;
    }
    bool is_opaque = work->kind == OPERATION_CALL || work->kind == OPERATION_SYSTEM;
    digest.bits = scramble(scramble(digest.bits, step), is_opaque ? self->round : 0);
    return digest;
}

static void execute(machine *self, uint32_t step, sighting *seen)
{
    body_step *own = &self->body->steps.items[step];
    const operation *work = &own->work;
    uint64_t address =
        work->access.loads || work->access.stores ? find_address(self, step, seen) : 0;
    seen->divisors[self->round] = self->registers[work->divisor].bits;
    value digest = digest_inputs(self, step);
    own->depends_on_data = digest.is_data;
    value results[MOST_FORMULAS];
    for (uint8_t i = 0; i < work->formula_count; i++) {
        results[i] = evaluate(self, &work->formulas[i]);
    }
    value moved_base = evaluate(self, &work->writeback);
    for (uint8_t i = 0; i < work->writes.count; i++) {
        self->registers[work->writes.items[i]] =
            (value){scramble(digest.bits, i), digest.is_data, step, self->round};
    }
    for (uint8_t i = 0; i < work->formula_count; i++) {
        self->registers[work->formulas[i].destination] =
            (value){results[i].bits, results[i].is_data, step, self->round};
    }
    /* Its maker stays, or the data of a store would seem to flow into the next address. */
    self->registers[work->writeback.destination].bits = moved_base.bits;
    self->registers[REGISTER_NONE] = (value){.maker = NO_INDEX};
    if (work->access.stores) {
        value stored = self->registers[REGISTER_MEMORY];
        /* So narrow a counter wraps round. */
        stored.bits = work->access.bytes <= 2 ? scramble(self->seed, stored.bits) : stored.bits;
        store(self, address, stored);
        if (work->access.bytes > 1 && self->registers[REGISTER_MEMORY_SECOND].maker == step) {
            store(self, address + work->access.bytes / 2U, self->registers[REGISTER_MEMORY_SECOND]);
        }
    }
}

static void pass_nested_loop(machine *self, uint32_t step)
{
    for (register_id id = 0; id != REGISTER_MEMORY; id++) {
        if (id > REGISTER_NONE || (self->nested_writes & register_bit(id))) {
            self->registers[id] =
                (value){scramble(scramble(self->seed, step), self->round << 8 | id),
                        id > REGISTER_NONE, NO_INDEX, 0};
        }
    }
}

static uint32_t find_nested_writes(function_code *code, uint32_t loop)
{
    const loop_forest *forest = &code->flow.forest;
    index_list nested = {0};
    for (uint32_t child = loop + 1; child < forest->loops[loop].end; child++) {
        function_code_list_own(code, child, &nested);
    }
    uint32_t written = 0;
    for (size_t i = 0; i < nested.count; i++) {
        written |= tracer_effect(&code->definitions, nested.items[i]).written;
    }
    ARRAY_FREE(&nested);
    return written & ~register_bit(REGISTER_STACK);
}

static void run_trial(machine *self, const invariants *fixed, sighting *sightings)
{
    for (register_id id = 0; id != REGISTER_COUNT; id++) {
        uint64_t bits = fixed->known & register_bit(id) ? fixed->values[id][self->seed]
                                                        : scramble(self->seed, id);
        self->registers[id] = (value){.bits = id == REGISTER_NONE ? 0 : bits, .maker = NO_INDEX};
    }
    for (uint32_t i = 0; i < fixed->slot_count; i++) {
        store(self, self->registers[REGISTER_STACK].bits + fixed->slots[i].offset,
              (value){.bits = fixed->slots[i].values[self->seed], .maker = NO_INDEX});
    }
    for (self->round = 0; self->round < ROUNDS; self->round++) {
        uint64_t before[REGISTER_NONE];
        for (register_id id = 0; id != REGISTER_NONE; id++) {
            before[id] = self->registers[id].bits;
        }
        self->takes_notes = self->seed == 0 && self->round == ROUNDS - 1;
        for (uint32_t step = 0; step < self->body->steps.count; step++) {
            if (self->body->steps.items[step].loop_before != NO_INDEX) {
                pass_nested_loop(self, step);
            }
            execute(self, step, &sightings[step]);
        }
        for (register_id id = 0; self->takes_notes && id < REGISTER_NONE; id++) {
            uint64_t change = self->registers[id].bits - before[id];
            self->body->has_unit_counter |= change == 1 || change == UINT64_MAX;
        }
    }
    ARRAY_FREE(&self->stored);
    index_map_free(&self->stored_by_address);
}

static void judge(body_step *step, const sighting *seen, const sighting *again,
                  const invariants *fixed)
{
    const uint64_t *last = &seen->addresses[ROUNDS - 3];
    uint64_t move = last[2] - last[1];
    if (move != last[1] - last[0]) {
        step->motion = seen->has_data_address ? STREAM_INDIRECT : STREAM_IRREGULAR;
    } else if (move != again->addresses[ROUNDS - 1] - again->addresses[ROUNDS - 2]) {
        step->motion = STREAM_RUN_TIME;
    } else {
        step->motion = move ? STREAM_CONSTANT : STREAM_INVARIANT;
        step->step_bytes = (int64_t)move;
    }
    step->place = last[2];
    step->family = last[2] - again->addresses[ROUNDS - 1];
    register_id base = step->work.access.address.base;
    step->is_stack_slot =
        step->motion == STREAM_INVARIANT &&
        (base == REGISTER_STACK || (base == REGISTER_FRAME && fixed->has_frame_pointer));
    step->has_fixed_divisor = step->work.divisor != REGISTER_NONE &&
                              seen->divisors[ROUNDS - 1] == seen->divisors[ROUNDS - 2];
}

void rehearsal_run(function_code *code, loop_body *body)
{
    size_t count = body->steps.count;
    if (count == 0) {
        return;
    }
    invariants fixed = invariants_find(code, body);
    sighting *sightings = memory_new(count * TRIALS, sizeof *sightings);
    uint32_t nested_writes = find_nested_writes(code, body->loop);
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        machine self = {.code = code, .body = body, .seed = trial, .nested_writes = nested_writes};
        run_trial(&self, &fixed, &sightings[trial * count]);
    }
    for (size_t i = 0; i < count; i++) {
        judge(&body->steps.items[i], &sightings[i], &sightings[count + i], &fixed);
    }
    free(sightings);
}
