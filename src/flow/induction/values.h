/* What each register and stack slot of a function holds, as a sum of atoms.
 *
 * An atom is the latest result of one instruction that is no sum, or the value of one place at the
 * entry, at a join, or at the head of a cycle. Widths and overflow are ignored. A store through any
 * other pointer is taken to miss the slots. Vector registers that hold parked integers are places
 * too, though no sample shows them. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_VALUES_H
#define LOOPSCOPE_FLOW_INDUCTION_VALUES_H

#include "flow/function_flow.h"
#include "flow/induction/linear.h"

/* Places below these are registers. */
enum { VALUE_FLAGS = REGISTER_NONE, VALUE_FIRST_SLOT, VALUE_PLACE_LIMIT = 256 };

typedef enum {
    ATOM_ENTRY,
    ATOM_JOIN,
    ATOM_CYCLE,
    ATOM_RESULT,
    ATOM_LEFT, /* junk, in a slot or a vector register, before the head of a cycle */
} atom_kind;

typedef struct {
    atom_kind kind;
    uint32_t block;
    uint32_t place;
    bool is_stack; /* the stack pointer has held it */
    /* For a result. */
    bool is_loaded;
    bool is_returned;
    bool is_from_vector;
    bool drops_bits;
    uint32_t word; /* the variable or field that it loads, numbered from 1 */
} value_atom;

/* The atom was made from that value, among others. */
typedef struct {
    uint32_t atom;
    uint32_t value;
} value_feed;

typedef struct {
    uint32_t base; /* an atom */
    uint64_t offset;
    uint8_t size;
    bool is_shared; /* its address, or one just below it, may have been given to a callee */
} value_slot;

/* What a call has left in a place, or arithmetic in a vector register. It becomes an atom only if
 * it is read or enters a cycle, which keeps the atoms few. */
enum { VALUE_JUNK = 0 };

/* A value is a number in `table`, and a state has one for each place. */
typedef struct {
    uint32_t *state; /* at its start; NULL if the entry does not lead to it */
    /* At the head of a cycle: the states on arrival and on coming round. NO_INDEX marks a place in
     * which the ways round disagree. */
    uint32_t *first;
    uint32_t *again;
    uint32_t test; /* what its branch compares with zero, or what its jump goes by; or NO_INDEX */
    branch_relation relation;
} value_block;

typedef struct {
    const function_flow *flow;
    uint32_t place_count;
    uint32_t parking;      /* a bit for each vector register that has a place */
    uint32_t first_vector; /* those places come last, after the room for slots */
    linear_table table;
    ARRAY(value_atom) atoms;
    index_map atom_by_origin;
    index_map words;
    ARRAY(value_feed) feeds;
    ARRAY(value_slot) slots;
    value_block *blocks;
    /* The states before instructions at even intervals, so that a long block need not be gone
     * through from its start for each sample. */
    uint32_t *waypoints;
    uint32_t *kept; /* by instruction: the registers that a call leaves as they are */
    bool is_stale;  /* a slot was added or shared since the pass began */
} function_values;

/* False, with nothing to free, for a function that is too large or does not settle. */
bool function_values_find(const function_flow *flow, function_values *values);
void function_values_free(function_values *values);

/* Fills `state` for the moment before an instruction or, `is_in_call`, while its callee runs.
 * False if the entry does not lead to it. */
bool function_values_at(function_values *values, uint32_t index, bool is_in_call, uint32_t *state);

/* The value of an address of the module, which is loaded at an unknown distance from it. */
uint32_t function_values_address(function_values *values, elf_address address);

/* The place of the slot that an operand of 8 bytes names in `state`, or NO_INDEX. */
uint32_t function_values_slot(function_values *values, uint32_t *state, const operand *word);

static inline linear function_values_form(const function_values *values, uint32_t value)
{
    return values->table.forms.items[value];
}

#endif
