/* Tells from a thread's registers and stack how far each loop around an instruction has come. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_INDUCTION_H
#define LOOPSCOPE_FLOW_INDUCTION_INDUCTION_H

#include "flow/induction/guards.h"
#include "flow/induction/reading.h"
#include "flow/induction/recipe.h"

typedef struct {
    recipe distance;
    recipe step;
} recipe_ratio;

/* How to read one loop at one instruction. It refers to nothing. */
typedef struct {
    elf_address header;
    uint32_t instructions; /* at least so many of its own run in an iteration */
    guard_facts guard;
    branch_relation goes_on;
    bool tests_first;
    bool may_break_off;
    /* What its trip count may vary with: the loop at a depth, which is its own if it ends by data,
     * and these arguments. */
    uint8_t length_depth;
    uint16_t length_arguments;
    recipe_ratio marks[MARK_KIND_COUNT];
    recipe_ratio first_test;
} loop_gauge;

typedef ARRAY(loop_gauge) loop_gauges;

enum { ARGUMENT_REGISTERS = 10 };

/* What a register holds at a call. Depths are those of guard_facts. */
typedef struct {
    uint8_t varying_depth;
    uint8_t unsafe_depth;
    uint16_t arguments; /* those of the caller itself, as in value_origin */
    uint16_t deep_arguments;
    uint8_t load_level; /* as origin_load_level() */
} argument_facts;

typedef struct {
    guard_facts guard;
    argument_facts arguments[ARGUMENT_REGISTERS]; /* by register_id */
} call_facts;

typedef struct function_induction function_induction;

/* NULL for a function that is beyond the analysis. The binary must outlive the result. */
function_induction *induction_new(binary *module, const binary_function *function,
                                  no_return_cache *cache);
void induction_free(function_induction *found);

/* Roughly the memory that it holds. */
size_t induction_bytes(const function_induction *found);

/* Appends a gauge for each loop around the instruction that holds `address`, outermost first. With
 * `call`, the instruction has called, and has yet to return. False if nothing can be said there. */
bool induction_plan(function_induction *found, elf_address address, loop_gauges *gauges,
                    call_facts *call);

/* As guards_frequency(), for the instruction at `address`. */
block_frequency induction_frequency(const function_induction *found, elf_address address);

loop_reading loop_gauge_read(const loop_gauge *gauge, const recipe_source *source);

#endif
