/* Tells from a thread's registers and stack how far each loop around an instruction has come. */
#ifndef LOOPSCOPE_FLOW_INDUCTION_INDUCTION_H
#define LOOPSCOPE_FLOW_INDUCTION_INDUCTION_H

#include "flow/induction/guards.h"
#include "flow/induction/reading.h"
#include "flow/induction/recipe.h"

/* How to read one loop at one instruction. It refers to nothing. */
typedef struct {
    elf_address header;
    uint32_t instructions; /* at least so many of its own run in an iteration */
    guard_grade guard;
    branch_relation goes_on;
    bool tests_first;
    struct {
        recipe distance;
        recipe step;
    } marks[MARK_KIND_COUNT];
} loop_gauge;

typedef ARRAY(loop_gauge) loop_gauges;

/* For an instruction that is a call. */
typedef struct {
    guard_grade guard;
    bool arguments_vary;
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

/* As guards_are_steady(), for the instruction at `address`. */
bool induction_is_steady(const function_induction *found, elf_address address);

loop_reading loop_gauge_read(const loop_gauge *gauge, const recipe_source *source);

#endif
