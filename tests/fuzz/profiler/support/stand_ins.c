/* The linker sends here the calls that would start a program. */
#include <dlfcn.h>
#include <string.h>

#include "analysis/model/llvm.h"
#include "base/subprocess.h"
#include "cli/studying.h"
#include "fuzz/fuzz_input.h"
#include "machine/cpu_table.h"

#define STAND_IN(original, name) __typeof__(original)(name) __asm__("__wrap_" #original)

STAND_IN(subprocess_run, refuse_to_run);
STAND_IN(llvm_disassemble, disassemble_in_process);
STAND_IN(llvm_model, make_up_cycles);
STAND_IN(studying_command, plan_without_running);

/* But for LLVM's tools, nothing that is opened leads to a program. */
bool refuse_to_run(const subprocess_options *options, subprocess_result *result, error *err)
{
    (void)options, (void)result, (void)err;
    abort();
}

typedef struct {
    void *context;
    size_t (*decode)(void *context, const uint8_t *code, uint64_t size, uint64_t address,
                     char *text, size_t room);
} disassembler;

static void (*find_function(void *library, const char *name))(void)
{
    void (*function)(void) = NULL;
    void *address = dlsym(library, name);
    REQUIRE(address);
    memcpy(&function, &address, sizeof function);
    return function;
}

static disassembler load_disassembler(void)
{
    typedef void *creator(const char *triple, const char *cpu, const char *features, void *, int,
                          void *, void *);
    void *library = dlopen("libLLVM-19.so", RTLD_LAZY);
    REQUIRE(library);
    find_function(library, "LLVMInitializeAArch64TargetInfo")();
    find_function(library, "LLVMInitializeAArch64TargetMC")();
    find_function(library, "LLVMInitializeAArch64Disassembler")();
    creator *create = (creator *)find_function(library, "LLVMCreateDisasmCPUFeatures");
    disassembler loaded = {.context = create("aarch64", "", "+all", NULL, 0, NULL, NULL)};
    loaded.decode = (__typeof__(loaded.decode))find_function(library, "LLVMDisasmInstruction");
    REQUIRE(loaded.context);
    return loaded;
}

/* The text that llvm-mc gives, from its own library and a thousand times sooner. */
bool disassemble_in_process(llvm_tools *tools, isa_kind isa, const llvm_instruction *instructions,
                            size_t count, text_list *texts, error *err)
{
    (void)tools, (void)err;
    static disassembler llvm;
    REQUIRE(isa == ISA_AARCH64);
    llvm = llvm.context ? llvm : load_disassembler();
    for (size_t i = 0; i < count; i++) {
        char text[256] = "";
        size_t size = llvm.decode(llvm.context, instructions[i].code, instructions[i].length, 0,
                                  text, sizeof text);
        for (char *tab = text; (tab = strchr(tab, '\t'));) {
            *tab = ' ';
        }
        text_list_take(texts, size ? text_copy(text + strspn(text, " ")) : NULL);
    }
    return true;
}

bool make_up_cycles(llvm_tools *tools, isa_kind isa, const char *cpu, model_job *jobs, size_t count,
                    error *err)
{
    (void)tools, (void)isa, (void)err;
    REQUIRE(cpu && cpu_table_find(cpu));
    for (size_t i = 0; i < count; i++) {
        jobs[i].is_modelled = jobs[i].count % 7;
        jobs[i].cycles = (double)(jobs[i].count + 1) / 4;
        jobs[i].limit = (bottleneck)(jobs[i].count % (BOTTLENECK_WINDOW + 1));
    }
    return true;
}

int plan_without_running(const syntax *rules, study_kind kind, char *const *words,
                         char *(*prepare)(study_settings *settings))
{
    (void)prepare; /* that of `tune` tries the compilers */
    study_settings settings;
    if (study_settings_read(rules, kind, words, &settings) == OPTIONS_READ) {
        study_settings_complete(&settings);
        free(studying_find_fault(&settings.plan));
        free(plan_fingerprint(&settings.plan));
    }
    study_settings_free(&settings);
    return 0;
}
