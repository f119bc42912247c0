#include "analysis/rates/lane_folds.h"

/* What a register holds. All zeros is a value from before the block, which may be a partial sum. */
typedef struct {
    bool is_fresh; /* new terms, whose sum the source asks for */
    /* The same for copies and shuffles of one value. 0 stands for the register's own number. */
    uint32_t family;
    double merges; /* the FLOPs that joined several partial sums in it */
} lanes;

static lanes lanes_of(const lanes *held, register_id id)
{
    lanes value = held[id];
    value.is_fresh |= id == REGISTER_MEMORY;
    value.family = value.family ? value.family : id + 1U;
    return value;
}

double lane_folds_count(const loop_body *body, cfg_block span)
{
    lanes held[REGISTER_COUNT] = {0};
    double folds = 0;
    for (uint32_t i = 0; body->shape->has_children && i < span.count; i++) {
        operation done = function_code_operation(body->code, span.first + i);
        bool has_operands = done.reads.count == 1 || done.reads.count == 2;
        lanes left = lanes_of(held, has_operands ? done.reads.items[0] : REGISTER_MEMORY);
        lanes right = has_operands ? lanes_of(held, done.reads.items[done.reads.count - 1]) : left;
        bool are_sums = !left.is_fresh && !right.is_fresh;
        bool are_kin = left.family == right.family;
        lanes result = {.is_fresh = true, .family = REGISTER_COUNT + 1 + i};
        if (done.kind == OPERATION_MOVE || done.kind == OPERATION_SHUFFLE) {
            /* SSE's `movhlps` also reads the register that it overwrites. */
            bool keeps_left = done.writes.count && done.reads.items[0] == done.writes.items[0];
            result = keeps_left ? right : left;
        } else if (done.kind == OPERATION_MULTIPLY_ADD && done.addend != REGISTER_NONE) {
            result.is_fresh = lanes_of(held, done.addend).is_fresh;
        } else if (done.kind == OPERATION_ADD && are_sums && are_kin) {
            folds += done.flops + left.merges;
            result.is_fresh = false;
        } else if (done.kind == OPERATION_ADD && done.is_packed) {
            result.is_fresh = left.is_fresh && right.is_fresh;
            result.merges = left.merges + right.merges + (are_sums ? done.flops : 0);
        }
        for (unsigned j = 0; j < done.writes.count; j++) {
            held[done.writes.items[j]] = result;
        }
    }
    return folds;
}
