#include "unwind/frame_ops.h"

#include "binary/code_walk.h"
#include "binary/range_map.h"
#include "isa/effect.h"
#include "unwind/rule.h"

enum { OP_LIMIT = 1 << 16 };

static uint8_t dwarf_number(isa_kind isa, register_id id)
{
    /* In the order of the encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi. */
    static const uint8_t X86_64_LOW[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (id == REGISTER_STACK || id == REGISTER_FRAME) {
        return (uint8_t)(id == REGISTER_STACK ? unwind_stack_register(isa)
                                              : unwind_frame_register(isa));
    }
    return isa == ISA_X86_64 && id < sizeof X86_64_LOW ? X86_64_LOW[id] : id;
}

static void set_action(isa_kind isa, frame_op *op, frame_action action, register_id first,
                       register_id second, address_form form)
{
    if ((int64_t)form.offset == (int32_t)form.offset) {
        op->action = (uint8_t)action;
        op->first = dwarf_number(isa, first);
        op->second = dwarf_number(isa, second);
        op->base = dwarf_number(isa, form.base);
        op->offset = (int32_t)form.offset;
    }
}

static void describe_store(isa_kind isa, const effect *what, frame_op *op)
{
    bool is_whole_register =
        what->kind == EFFECT_ASSIGN && what->source_size == 8 && operand_is_register(&what->source);
    /* Other kinds include `lock or $0, (%rsp)`, a fence that leaves the return address alone. */
    if (what->destination.form.index == REGISTER_NONE && what->kind != EFFECT_OTHER) {
        set_action(isa, op, ACTION_STORE,
                   is_whole_register ? what->source.form.base : REGISTER_NONE,
                   what->source_size == 8 ? what->paired : REGISTER_NONE, what->destination.form);
    }
}

static void describe_assignment(isa_kind isa, const effect *what, frame_op *op)
{
    register_id destination = what->destination.form.base;
    address_form source = what->source.form;
    bool is_stack_change = destination == REGISTER_STACK && what->stack_change != 0;
    if (what->source_size != 8 || is_stack_change) {
        return;
    }
    if (what->source.is_memory && source.index == REGISTER_NONE) {
        set_action(isa, op, ACTION_LOAD, destination, what->paired, source);
    } else if (!what->source.is_memory && (source.index == REGISTER_NONE || source.scale == 1)) {
        set_action(isa, op, ACTION_ADD, destination, source.index, source);
    }
}

static void describe(isa_kind isa, const effect *what, frame_op *op)
{
    address_form top = operand_register(REGISTER_STACK).form;
    for (uint32_t left = what->written; left; left &= left - 1) {
        op->written |= 1U << dwarf_number(isa, (register_id)__builtin_ctz(left));
    }
    op->stack_change = (int32_t)what->stack_change;
    if (frame_op_is_call(op)) {
        op->written = ~(rule_preserved_registers(isa) | 1U << unwind_stack_register(isa));
    } else if (what->leaves_frame) {
        op->action = ACTION_LEAVE;
    } else if (what->stacked != REGISTER_NONE) {
        top.offset = what->stack_change < 0 ? (uint64_t)what->stack_change : 0;
        set_action(isa, op, what->stack_change < 0 ? ACTION_STORE : ACTION_LOAD, what->stacked,
                   REGISTER_NONE, top);
    } else if (what->stack_decrease != REGISTER_NONE) {
        set_action(isa, op, ACTION_SUBTRACT, REGISTER_STACK, what->stack_decrease, top);
    } else if (what->writes_memory) {
        describe_store(isa, what, op);
    } else if (what->kind == EFFECT_ASSIGN) {
        describe_assignment(isa, what, op);
    }
}

static bool read_range(const elf_file *file, elf_range range, frame_ops *ops, address_list *targets)
{
    code_walk walk = code_walk_start(file, range);
    byte_reader code = walk.code;
    for (instruction next; ops->count < OP_LIMIT && code_walk_next(&walk, &next);
         code = walk.code) {
        frame_op op = {.address = next.address,
                       .target = NO_INDEX,
                       .length = next.length,
                       .control = (uint8_t)next.control,
                       .is_padding = next.is_padding};
        effect what = effect_decode(walk.isa, code.next, code.left, next.address);
        op.uses_fixed_slot = what.kind == EFFECT_JUMP && what.source.is_memory &&
                             what.source.form.base == REGISTER_NONE &&
                             what.source.form.index == REGISTER_NONE;
        describe(walk.isa, &what, &op);
        ARRAY_PUSH(ops, op);
        ARRAY_PUSH(targets, next.target);
    }
    return walk.address == range.end;
}

static bool link_targets(frame_ops *ops, const address_list *targets)
{
    for (size_t i = 0; i < targets->count; i++) {
        elf_address target = targets->items[i];
        size_t after = target ? ADDRESSES_UP_TO(ops, target) : 0;
        const frame_op *holder = after > 0 ? &ops->items[after - 1] : NULL;
        if (holder && target - holder->address < holder->length) {
            if (target != holder->address) {
                return false;
            }
            ops->items[i].target = (uint32_t)(after - 1);
        }
    }
    return true;
}

bool frame_ops_read(const elf_file *file, const function_bounds *bounds, frame_ops *ops)
{
    address_list targets = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < bounds->range_count; i++) {
        is_whole = read_range(file, bounds->ranges[i], ops, &targets);
    }
    is_whole = is_whole && link_targets(ops, &targets);
    ARRAY_FREE(&targets);
    return is_whole;
}
