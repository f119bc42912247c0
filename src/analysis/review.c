#include "analysis/review.h"

#include "analysis/advice/advice.h"
#include "analysis/body/passes.h"
#include "analysis/model/gains.h"
#include "analysis/rates/measure.h"
#include "analysis/roofline/verdicts.h"
#include "base/memory.h"

review *review_new(const review_options *options)
{
    review *batch = memory_new(1, sizeof *batch);
    batch->options = *options;
    batch->tools = llvm_tools_new(options->mca_path);
    return batch;
}

static void free_function(reviewed_function *function)
{
    for (size_t i = 0; function->bodies && i < function->code->loops->count; i++) {
        loop_body_free(&function->bodies[i]);
    }
    free(function->bodies);
    free(function->rates);
    free(function->evidence);
    toolchain_free(&function->built);
    function_code_free(function->code);
    free(function);
}

void review_free(review *batch)
{
    for (size_t i = 0; i < batch->loops.count; i++) {
        advice_list_free(&batch->loops.items[i]->advice);
        free(batch->loops.items[i]);
    }
    for (size_t i = 0; i < batch->functions.count; i++) {
        free_function(batch->functions.items[i]);
    }
    for (size_t i = 0; i < batch->caches.count; i++) {
        no_return_cache_free(&batch->caches.items[i]);
    }
    ARRAY_FREE(&batch->loops);
    ARRAY_FREE(&batch->functions);
    ARRAY_FREE(&batch->caches);
    index_map_free(&batch->function_by_object);
    index_map_free(&batch->cache_by_module);
    error_clear(&batch->decoding_fault);
    error_clear(&batch->model_fault);
    llvm_tools_free(batch->tools);
    free(batch);
}

static no_return_cache *cache_for(review *batch, const binary *module)
{
    uint32_t fresh = (uint32_t)batch->caches.count;
    uint32_t index = index_map_intern(&batch->cache_by_module, (uintptr_t)module, 0, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&batch->caches, (no_return_cache){0});
    }
    return &batch->caches.items[index];
}

reviewed_function *review_find(const review *batch, const binary_function *function)
{
    uint32_t index = index_map_get(&batch->function_by_object, (uintptr_t)function, 0);
    return index == NO_INDEX ? NULL : batch->functions.items[index];
}

reviewed_function *review_add_function(review *batch, binary *module,
                                       const binary_function *function, const function_loops *loops,
                                       uint32_t sve_bits)
{
    reviewed_function *owner = review_find(batch, function);
    if (!owner) {
        owner = memory_new(1, sizeof *owner);
        owner->code =
            function_code_new(module, function, loops, cache_for(batch, module), sve_bits);
        owner->evidence = memory_new(loops->count, sizeof *owner->evidence);
        owner->built = toolchain_of(module, function);
        index_map_put(&batch->function_by_object, (uintptr_t)function, 0,
                      (uint32_t)batch->functions.count);
        ARRAY_PUSH(&batch->functions, owner);
    }
    return owner;
}

loop_review *review_add(review *batch, binary *module, const binary_function *function,
                        const function_loops *loops, uint32_t loop, uint32_t sve_bits)
{
    reviewed_function *owner = review_add_function(batch, module, function, loops, sve_bits);
    loop_review *asked = memory_new(1, sizeof *asked);
    *asked = (loop_review){.function = owner, .loop = loop};
    ARRAY_PUSH(&batch->loops, asked);
    return asked;
}

static bool needs_texts(const function_code *code)
{
    return binary_isa(code->module) == ISA_AARCH64;
}

static void disassemble(review *batch)
{
    ARRAY(llvm_instruction) all = {0};
    for (size_t i = 0; i < batch->functions.count; i++) {
        const function_code *code = batch->functions.items[i]->code;
        for (uint32_t j = 0; needs_texts(code) && j < code->flow.graph.code.count; j++) {
            operation_source source = function_code_source(code, j);
            ARRAY_PUSH(&all, (llvm_instruction){source.code, (uint8_t)source.size, 0});
        }
    }
    text_list texts = {0};
    if (all.count && llvm_disassemble(batch->tools, ISA_AARCH64, all.items, all.count, &texts,
                                      &batch->decoding_fault)) {
        for (size_t i = 0, next = 0; i < batch->functions.count; i++) {
            function_code *code = batch->functions.items[i]->code;
            for (uint32_t j = 0; needs_texts(code) && j < code->flow.graph.code.count; j++) {
                text_list_add(&code->texts, texts.items[next++]);
            }
        }
    }
    text_list_free(&texts);
    ARRAY_FREE(&all);
}

/* All its loops, since any of them may be a version of one that was asked for. */
static void study(review *batch, reviewed_function *function)
{
    size_t count = function->code->loops->count;
    function->bodies = memory_new(count, sizeof *function->bodies);
    for (uint32_t i = 0; i < count; i++) {
        function->bodies[i] = loop_body_study(function->code, i);
    }
    if (count) {
        versions_assign(function->bodies, count);
        function->rates =
            rates_measure(function->bodies, function->evidence, batch->options.sample_ns,
                          cache_for(batch, function->code->module));
    }
}

static cpu_kind cpu_for(const review_options *options, isa_kind isa)
{
    bool is_unlisted = options->is_cpu_chosen && options->cpu.isa == ISA_OTHER;
    cpu_kind cpu = options->cpu.isa == isa || is_unlisted ? options->cpu : (cpu_kind){0};
    cpu.isa = isa;
    cpu.has_fma |= isa == ISA_AARCH64;
    return cpu;
}

void review_run(review *batch)
{
    disassemble(batch);
    for (size_t i = 0; i < batch->functions.count; i++) {
        study(batch, batch->functions.items[i]);
    }
    for (size_t i = 0; i < batch->loops.count; i++) {
        loop_review *loop = batch->loops.items[i];
        loop->body = &loop->function->bodies[loop->loop];
        loop->measured = loop->function->rates[loop->loop];
        loop->cpu = cpu_for(&batch->options, binary_isa(loop->function->code->module));
    }
    gains_estimate(batch);
    verdicts_give(batch);
    for (size_t i = 0; i < batch->loops.count; i++) {
        if (batch->loops.items[i]->wants_advice && batch->loops.items[i]->body->is_decoded) {
            advice_give(batch->loops.items[i]);
        }
    }
}
