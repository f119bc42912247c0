#include "analysis/body/function_code.h"

#include "base/memory.h"

enum { LEAST_SVE_BITS = 128 };

function_code *function_code_new(binary *module, const binary_function *function,
                                 const function_loops *loops, no_return_cache *cache,
                                 uint32_t sve_bits)
{
    function_code *code = memory_new(1, sizeof *code);
    code->module = module;
    code->loops = loops;
    code->flow = function_flow_build(module, function, cache);
    code->sve_bits = sve_bits ? sve_bits : LEAST_SVE_BITS;
    code->times = memory_new(code->flow.graph.code.count, sizeof *code->times);
    code->definitions = tracer_new(&code->flow.graph);
    return code;
}

void function_code_free(function_code *code)
{
    tracer_free(&code->definitions);
    text_list_free(&code->texts);
    free(code->counted_loops);
    free(code->times);
    function_flow_free(&code->flow);
    free(code);
}

operation_source function_code_source(const function_code *code, uint32_t index)
{
    const instruction *item = function_code_at(code, index);
    size_t size = 0;
    return (operation_source){.isa = binary_isa(code->module),
                              .code = binary_bytes_at(code->module, item->address, &size),
                              .size = item->length,
                              .address = item->address,
                              .text = index < code->texts.count ? code->texts.items[index] : NULL,
                              .sve_bits = code->sve_bits};
}

operation function_code_operation(const function_code *code, uint32_t index)
{
    operation_source source = function_code_source(code, index);
    return operation_decode(&source);
}

const char *function_code_callee(const function_code *code, uint32_t index)
{
    const instruction *call = function_code_at(code, index);
    if (call->control != CONTROL_CALL) {
        elf_address slot = listing_fixed_slot(&code->flow.graph.code, index);
        return slot ? binary_import_at(code->module, slot) : NULL;
    }
    const char *import = binary_import_at(code->module, call->target);
    const binary_function *callee = import ? NULL : binary_function_at(code->module, call->target);
    if (!callee) {
        return import;
    }
    return callee->symbol ? callee->symbol : binary_function_label(code->module, callee).name;
}

source_frame function_code_place(const function_code *code, uint32_t index)
{
    source_frames frames = {0};
    binary_frames_at(code->module, function_code_at(code, index)->address, &frames);
    source_frame place = source_finder_place(&frames);
    ARRAY_FREE(&frames);
    return place;
}

void function_code_list_own(const function_code *code, uint32_t loop, index_list *indexes)
{
    node_span blocks = loop_forest_own_nodes(&code->flow.forest, loop);
    for (uint32_t i = 0; i < blocks.count; i++) {
        cfg_block block = code->flow.graph.blocks.items[blocks.items[i]];
        for (uint32_t j = 0; j < block.count; j++) {
            ARRAY_PUSH(indexes, block.first + j);
        }
    }
}
