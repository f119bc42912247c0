#include "flow/induction/value_step.h"

/* How far above an address that was taken a callee is thought to write. */
enum { SHARED_BYTES = 128 };

static const linear LOST = {.is_lost = true};

typedef struct {
    function_values *values;
    uint32_t index;
    const effect *work;
    uint32_t *state;
    uint32_t inputs[REGISTER_NONE + 2];
    unsigned input_count;
    uint32_t word; /* that it loads, as in value_atom */
} stepping;

uint32_t value_of_atom(function_values *values, atom_kind kind, uint32_t where, uint32_t place)
{
    uint32_t fresh = (uint32_t)values->atoms.count;
    uint32_t atom = index_map_intern(&values->atom_by_origin, where, place << 3 | kind, fresh);
    if (atom == fresh) {
        uint32_t block = kind == ATOM_RESULT ? values->flow->graph.block_of[where] : where;
        ARRAY_PUSH(&values->atoms,
                   (value_atom){kind, block, place, .is_stack = place == REGISTER_STACK});
    }
    return linear_table_intern(&values->table, linear_atom(atom));
}

uint32_t function_values_address(function_values *values, elf_address address)
{
    uint32_t bias = value_of_atom(values, ATOM_ENTRY, values->flow->graph.entry, VALUE_PLACE_LIMIT);
    linear form = function_values_form(values, bias);
    form.constant = address;
    return linear_table_intern(&values->table, form);
}

void value_feed_atom(function_values *values, uint32_t atom_value, uint32_t value)
{
    uint32_t atom = function_values_form(values, atom_value).atoms[0];
    ARRAY_PUSH(&values->feeds, (value_feed){atom, value});
}

static linear held(const stepping *step, uint32_t place)
{
    return function_values_form(step->values, step->state[place]);
}

static linear sum_of(const stepping *step, const address_form *form)
{
    linear sum = linear_constant(form->offset);
    sum = form->base == REGISTER_NONE ? sum : linear_add(sum, 1, held(step, form->base));
    return form->index == REGISTER_NONE ? sum
                                        : linear_add(sum, form->scale, held(step, form->index));
}

static bool is_stack_address(const function_values *values, const linear *form)
{
    return !form->is_lost && form->count == 1 && form->factors[0] == 1 &&
           values->atoms.items[form->atoms[0]].is_stack;
}

/* The place of a word on the stack, or NO_INDEX. */
static uint32_t slot_at(function_values *values, const linear *address, uint8_t size)
{
    if (size == 0 || size > 8 || !is_stack_address(values, address)) {
        return NO_INDEX;
    }
    for (uint32_t i = 0; i < values->slots.count; i++) {
        const value_slot *slot = &values->slots.items[i];
        if (slot->offset == address->constant && slot->base == address->atoms[0] &&
            slot->size == size) {
            return VALUE_FIRST_SLOT + i;
        }
    }
    if (VALUE_FIRST_SLOT + values->slots.count == values->first_vector) {
        return NO_INDEX;
    }
    ARRAY_PUSH(&values->slots, (value_slot){address->atoms[0], address->constant, size, false});
    values->is_stale = true;
    return VALUE_FIRST_SLOT + (uint32_t)values->slots.count - 1;
}

uint32_t function_values_slot(function_values *values, uint32_t *state, const operand *word)
{
    linear address = sum_of(&(stepping){.values = values, .state = state}, &word->form);
    return word->is_memory ? slot_at(values, &address, 8) : NO_INDEX;
}

static uint8_t word_size(const effect *work)
{
    return work->paired == REGISTER_NONE ? work->inputs.access_size : work->source_size;
}

static linear read_operand(const stepping *step, const operand *source, uint64_t skip)
{
    linear form = sum_of(step, &source->form);
    if (source->is_memory) {
        form.constant += skip;
        uint32_t slot = slot_at(step->values, &form, word_size(step->work));
        return slot == NO_INDEX ? LOST : held(step, slot);
    }
    if (step->work->inputs.width == 4) {
        form.constant = (uint64_t)(int64_t)(int32_t)form.constant;
    }
    return form;
}

static value_atom *atom_of(const stepping *step, uint32_t value)
{
    return &step->values->atoms.items[function_values_form(step->values, value).atoms[0]];
}

static uint32_t returned_value(const stepping *step, uint32_t place)
{
    uint32_t value = value_of_atom(step->values, ATOM_RESULT, step->index, place);
    atom_of(step, value)->is_returned = true;
    return value;
}

/* A pointer from memory is a new atom at each load, so its own word stands for it. */
static uint32_t word_at(function_values *values, const linear *address)
{
    static const uint64_t MIXER = 0x9e3779b97f4a7c15;
    uint64_t hash = 0;
    for (unsigned i = 0; i < address->count; i++) {
        const value_atom *atom = &values->atoms.items[address->atoms[i]];
        uint64_t name = atom->kind == ATOM_ENTRY ? ~(uint64_t)atom->place : atom->word;
        hash = name ? (hash + name) * MIXER : hash;
    }
    return index_map_intern(&values->words, address->constant, hash,
                            (uint32_t)values->words.count + 1);
}

/* A load from anywhere but a slot is an atom that no place holds, made from its address alone. */
static uint32_t loaded_value(stepping *step)
{
    const address_form *form = &step->work->inputs.accessed.form;
    linear address = sum_of(step, form);
    uint32_t slot = slot_at(step->values, &address, word_size(step->work));
    if (slot != NO_INDEX) {
        step->state[slot] =
            step->state[slot] == VALUE_JUNK ? returned_value(step, slot) : step->state[slot];
        return step->state[slot];
    }
    uint32_t value = value_of_atom(step->values, ATOM_RESULT, step->index, VALUE_PLACE_LIMIT);
    atom_of(step, value)->is_loaded = true;
    atom_of(step, value)->word = step->word = word_at(step->values, &address);
    for (uint32_t left = register_bit(form->base) | register_bit(form->index); left;
         left &= left - 1) {
        value_feed_atom(step->values, value, step->state[__builtin_ctz(left)]);
    }
    return value;
}

static void gather_inputs(stepping *step)
{
    const effect_inputs *inputs = &step->work->inputs;
    for (uint32_t left = inputs->read; left; left &= left - 1) {
        step->inputs[step->input_count++] = step->state[__builtin_ctz(left)];
    }
    if (inputs->reads_flags) {
        step->inputs[step->input_count++] = step->state[VALUE_FLAGS];
    }
    if (inputs->loads &&
        (step->work->written || step->work->writes_flags || !inputs->reads_vector)) {
        step->inputs[step->input_count++] = loaded_value(step);
    }
}

static uint32_t value_for(const stepping *step, uint32_t place, linear form)
{
    if (!form.is_lost) {
        return linear_table_intern(&step->values->table, form);
    }
    uint32_t value = value_of_atom(step->values, ATOM_RESULT, step->index, place);
    value_atom *atom = atom_of(step, value);
    atom->is_from_vector = step->work->inputs.reads_vector ||
                           (place >= step->values->first_vector && step->work->inputs.loads);
    atom->drops_bits = step->work->inputs.drops_bits;
    atom->word = step->word;
    for (unsigned i = 0; i < step->input_count; i++) {
        value_feed_atom(step->values, value, step->inputs[i]);
    }
    return value;
}

static linear difference_of(const stepping *step)
{
    return linear_subtract(read_operand(step, &step->work->tested, 0),
                           read_operand(step, &step->work->compared, 0));
}

static uint32_t vector_place(const function_values *values, unsigned number)
{
    return values->first_vector +
           (uint32_t)__builtin_popcount(values->parking & ((1U << number) - 1));
}

/* Whether it copies a word to or from a vector register that has a place. */
static bool moves_parked(const stepping *step)
{
    const effect_vectors *copy = &step->work->vectors;
    return step->values->parking & vector_bit(copy->to == VECTOR_NONE ? copy->from : copy->to);
}

static linear parked_word(const stepping *step)
{
    const effect *work = step->work;
    if (work->vectors.from != VECTOR_NONE) {
        return held(step, vector_place(step->values, work->vectors.from));
    }
    if (work->inputs.loads) {
        return work->inputs.access_size ? read_operand(step, &work->inputs.accessed, 0) : LOST;
    }
    return held(step, (uint32_t)__builtin_ctz(work->inputs.read));
}

static linear result_of(const stepping *step)
{
    const effect *work = step->work;
    if (moves_parked(step)) {
        return parked_word(step);
    }
    if (work->inputs.width < 4 || work->source_size < 4) {
        return LOST;
    }
    const instruction *item = &step->values->flow->graph.code.items[step->index];
    if (work->kind == EFFECT_ASSIGN && operand_is_constant(&work->source) &&
        (item->reference || item->names_page) && work->source.form.offset == item->reference) {
        return function_values_form(step->values,
                                    function_values_address(step->values, item->reference));
    }
    if (work->kind == EFFECT_ASSIGN) {
        return read_operand(step, &work->source, 0);
    }
    if (work->kind == EFFECT_ADD) {
        return linear_add(read_operand(step, &work->destination, 0), 1,
                          read_operand(step, &work->source, 0));
    }
    return work->inputs.subtracts ? difference_of(step) : LOST;
}

static void store(const stepping *step, linear address, uint8_t size, linear form)
{
    function_values *values = step->values;
    if (!is_stack_address(values, &address)) {
        return;
    }
    bool is_word = !step->work->inputs.reads_vector || !form.is_lost;
    uint32_t exact = is_word ? slot_at(values, &address, size) : NO_INDEX;
    for (uint32_t i = 0; i < values->slots.count; i++) {
        value_slot slot = values->slots.items[i];
        uint32_t place = VALUE_FIRST_SLOT + i;
        if (slot.base == address.atoms[0] &&
            (slot.offset - address.constant < size || address.constant - slot.offset < slot.size)) {
            step->state[place] = value_for(step, place, place == exact ? form : LOST);
        }
    }
}

static void share(function_values *values, const linear *address)
{
    for (size_t i = 0; is_stack_address(values, address) && i < values->slots.count; i++) {
        value_slot *slot = &values->slots.items[i];
        if (!slot->is_shared && slot->base == address->atoms[0] &&
            slot->offset - address->constant < SHARED_BYTES) {
            slot->is_shared = values->is_stale = true;
        }
    }
}

static bool cycles(const function_values *values, uint32_t value)
{
    linear form = function_values_form(values, value);
    return form.count == 1 && values->atoms.items[form.atoms[0]].kind == ATOM_CYCLE;
}

/* Fortran passes its counters by address, but may not change them. */
static void step_call(const stepping *step)
{
    function_values *values = step->values;
    uint32_t kept = values->kept[step->index];
    uint32_t results = binary_isa(values->flow->graph.code.module) == ISA_AARCH64 ? 0x3 : 0x5;
    for (uint32_t place = 0; place < VALUE_FIRST_SLOT + values->slots.count; place++) {
        bool is_changed = place < VALUE_FLAGS ? !(kept >> place & 1) : place == VALUE_FLAGS;
        if (place >= VALUE_FIRST_SLOT) {
            is_changed = values->slots.items[place - VALUE_FIRST_SLOT].is_shared &&
                         !cycles(values, step->state[place]);
        }
        if (is_changed && place < VALUE_FLAGS && results >> place & 1) {
            step->state[place] = returned_value(step, place);
        } else if (is_changed) {
            step->state[place] = VALUE_JUNK;
        }
    }
}

static void set_vectors(const stepping *step, uint32_t written, linear result)
{
    for (uint32_t left = written & step->values->parking; left; left &= left - 1) {
        uint32_t place = vector_place(step->values, (unsigned)__builtin_ctz(left));
        step->state[place] = moves_parked(step) ? value_for(step, place, result) : VALUE_JUNK;
    }
}

static void step_branch(const stepping *step)
{
    const effect *work = step->work;
    value_block *block = &step->values->blocks[step->values->flow->graph.block_of[step->index]];
    block->relation = work->inputs.relation;
    bool is_plain = work->compares && !work->inputs.drops_bits;
    block->test = work->inputs.reads_flags
                      ? step->state[VALUE_FLAGS]
                      : value_for(step, VALUE_FLAGS, is_plain ? difference_of(step) : LOST);
}

static void set_registers(const stepping *step, linear result, linear second)
{
    const effect *work = step->work;
    const effect_inputs *inputs = &work->inputs;
    uint32_t target = work->kind == EFFECT_OTHER || work->destination.is_memory
                          ? (inputs->subtracts || moves_parked(step) ? work->written : 0)
                          : register_bit(work->destination.form.base);
    for (uint32_t left = work->written; left; left &= left - 1) {
        register_id id = (register_id)__builtin_ctz(left);
        linear form = target >> id & 1 ? result : id == work->paired ? second : LOST;
        if (id == inputs->moved) {
            form = linear_add(held(step, id), 1, linear_constant(inputs->move));
        } else if (id != REGISTER_STACK && id != REGISTER_FRAME) {
            share(step->values, &form);
        }
        step->state[id] = value_for(step, id, form);
    }
    if (work->stack_change) {
        linear moved = held(step, REGISTER_STACK);
        moved.constant += (uint64_t)work->stack_change;
        step->state[REGISTER_STACK] = value_for(step, REGISTER_STACK, moved);
    }
}

void value_step(function_values *values, uint32_t index, const effect *work, uint32_t *state)
{
    stepping step = {.values = values, .index = index, .work = work, .state = state};
    const instruction *item = &values->flow->graph.code.items[index];
    gather_inputs(&step);
    if (instruction_is_call(item)) {
        step_call(&step);
        set_vectors(&step, UINT32_MAX, LOST);
        return;
    }
    if (item->control == CONTROL_BRANCH || item->control == CONTROL_JUMP_INDIRECT) {
        step_branch(&step);
    }
    linear result = result_of(&step);
    linear second = LOST;
    if (work->paired != REGISTER_NONE) {
        second = work->writes_memory ? held(&step, work->paired)
                                     : read_operand(&step, &work->source, work->source_size);
    }
    if (work->writes_flags) {
        linear tested = work->compares && work->inputs.width >= 4 ? difference_of(&step) : result;
        state[VALUE_FLAGS] = value_for(&step, VALUE_FLAGS, tested);
    }
    if (work->writes_memory && work->inputs.access_size) {
        linear address = sum_of(&step, &work->inputs.accessed.form);
        store(&step, address, word_size(work), result);
        if (work->paired != REGISTER_NONE) {
            address.constant += work->source_size;
            store(&step, address, work->source_size, second);
        }
    }
    set_vectors(&step, work->vectors.written, result);
    set_registers(&step, result, second);
}
