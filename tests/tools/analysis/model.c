/* Usage: analysis-model x86_64|aarch64 CPU|--text < JOBS
 * A job is a line of instructions in hexadecimal, each perhaps with /BITS to widen it to. Prints a
 * line for each job, or with --text for each instruction. */

#include <stdio.h>
#include <string.h>

#include "analysis/model/llvm.h"
#include "base/memory.h"

static const char *const LIMITS[] = {
    [BOTTLENECK_LATENCY] = "latency",       [BOTTLENECK_FRONT_END] = "front-end",
    [BOTTLENECK_DIVIDER] = "divider",       [BOTTLENECK_VECTOR_UNITS] = "vector",
    [BOTTLENECK_INTEGER_UNITS] = "integer", [BOTTLENECK_LOADS] = "loads",
    [BOTTLENECK_STORES] = "stores",         [BOTTLENECK_WINDOW] = "window",
};

typedef struct {
    ARRAY(llvm_instruction) instructions;
    ARRAY(model_job) jobs;
    ARRAY(uint8_t *) blocks;
} job_list;

/* A job's bytes lie together, as in a binary, from the start of a cache line. */
static void read_job(char *line, job_list *all)
{
    enum { LINE_BYTES = 64 };
    uint8_t *code = memory_new(strlen(line) + LINE_BYTES, 1);
    ARRAY_PUSH(&all->blocks, code);
    code += -(uintptr_t)code % LINE_BYTES;
    model_job job = {0};
    char *rest = NULL;
    for (char *word = strtok_r(line, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest)) {
        size_t digits = strcspn(word, "/");
        llvm_instruction item = {code, (uint8_t)(digits / 2), 0};
        for (size_t i = 0; i < item.length; i++) {
            *code++ = (uint8_t)strtoul((char[]){word[2 * i], word[2 * i + 1], 0}, NULL, 16);
        }
        item.widen_to_bits = word[digits] ? (uint16_t)strtoul(word + digits + 1, NULL, 10) : 0;
        ARRAY_PUSH(&all->instructions, item);
        job.count++;
    }
    ARRAY_PUSH(&all->jobs, job);
}

static bool print_texts(llvm_tools *tools, isa_kind isa, const job_list *all, error *err)
{
    text_list texts = {0};
    bool has_run =
        llvm_disassemble(tools, isa, all->instructions.items, all->instructions.count, &texts, err);
    for (size_t i = 0; i < texts.count; i++) {
        puts(texts.items[i] ? texts.items[i] : "?");
    }
    text_list_free(&texts);
    return has_run;
}

static bool print_models(llvm_tools *tools, isa_kind isa, const char *cpu, job_list *all,
                         error *err)
{
    for (size_t i = 0, first = 0; i < all->jobs.count; first += all->jobs.items[i++].count) {
        all->jobs.items[i].instructions = all->instructions.items + first;
    }
    if (!llvm_model(tools, isa, cpu, all->jobs.items, all->jobs.count, err)) {
        return false;
    }
    puts(llvm_tools_version(tools));
    for (size_t i = 0; i < all->jobs.count; i++) {
        const model_job *job = &all->jobs.items[i];
        printf("%.3f %s %zu\n", job->cycles, job->is_modelled ? LIMITS[job->limit] : "none",
               job->skipped);
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    job_list all = {0};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        read_job(line, &all);
    }
    free(line);
    isa_kind isa = text_equal(argv[1], "x86_64") ? ISA_X86_64 : ISA_AARCH64;
    llvm_tools *tools = llvm_tools_new(NULL);
    error err = {0};
    bool has_run = text_equal(argv[2], "--text") ? print_texts(tools, isa, &all, &err)
                                                 : print_models(tools, isa, argv[2], &all, &err);
    if (!has_run) {
        fprintf(stderr, "%s\n", err.message);
    }
    error_clear(&err);
    llvm_tools_free(tools);
    for (size_t i = 0; i < all.blocks.count; i++) {
        free(all.blocks.items[i]);
    }
    ARRAY_FREE(&all.blocks);
    ARRAY_FREE(&all.jobs);
    ARRAY_FREE(&all.instructions);
    return has_run ? 0 : 1;
}
