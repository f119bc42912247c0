#include "analysis/model/core.h"

#include <ctype.h>
#include <string.h>

#include "analysis/model/tools.h"

#define INTEL(width) .rename_width = (width), .fuses_branches = true
#define GOLDEN_COVE                                                                                \
    INTEL(6), .takes_two_branches = true, .renames_memory = true, .divider = DIVIDER_GOLDEN_COVE
#define ZEN .fuses_branches = true, .renames_memory = true

/* The first match counts, and the last always matches. */
static const core_traits TRAITS[] = {
    {"SBPort", INTEL(4)},
    {"HWPort", INTEL(4)},
    {"BWPort", INTEL(4)},
    {"SKLPort", INTEL(4)},
    {"SKXPort", INTEL(4)},
    {"ICXPort", INTEL(5), .renames_memory = true},
    {"SPRPort", GOLDEN_COVE},
    {"ADLPPort", GOLDEN_COVE},
    {"ZnALU", .fuses_branches = true},
    {"Zn2ALU", ZEN},
    {"Zn3ALU", ZEN, .renames_copies = true, .fetches_one_line = true},
    {"Zn", ZEN, .renames_copies = true},
    {"V1Unit", .takes_two_branches = true},
    {"V2Unit", .takes_two_branches = true},
    {"A64FX", .hurries_scalar_sums = true, .divider = DIVIDER_BLOCKING},
    {.unit = ""},
};

/* Each has a form for integers and one for vectors. */
enum { LOAD = 0, STORE = 2, WITH_LOAD = 4, WITHOUT_LOAD = 6, PROBE_COUNT = 8 };

static const char *const X86_64_PROBES[PROBE_COUNT] = {
    [LOAD] = "movq (%rax), %rbx",       "movups (%rax), %xmm0",
    [STORE] = "movq %rbx, (%rax)",      "movups %xmm0, (%rax)",
    [WITH_LOAD] = "addq (%rax), %rbx",  "mulsd (%rax), %xmm0",
    [WITHOUT_LOAD] = "addq %rax, %rbx", "mulsd %xmm1, %xmm0",
};
static const char *const AARCH64_PROBES[PROBE_COUNT] = {
    [LOAD] = "ldr x0, [x1]",      "ldr d0, [x1]", [STORE] = "str x0, [x1]", "str d0, [x1]",
    [WITH_LOAD] = "ldr x0, [x1]", "ldr d0, [x1]", [WITHOUT_LOAD] = "nop",   "nop",
};

static core_traits traits_of(const char *report)
{
    const core_traits *traits = TRAITS;
    while (!strstr(report, traits->unit)) {
        traits++;
    }
    return *traits;
}

static uint64_t units_of(const char *report)
{
    const char *row = mca_total_pressure(report);
    mca_pressure pressure = mca_read_pressure(&row);
    uint64_t units = 0;
    for (size_t i = 0; i < pressure.count; i++) {
        units |= (uint64_t)(pressure.cycles[i] > 0) << i;
    }
    return units;
}

static bool learn(core_model *core, char *const *reports)
{
    for (int i = 0; i < PROBE_COUNT; i++) {
        if (mca_read_costs(reports[i]).instructions != 1) {
            return false;
        }
    }
    core->traits = traits_of(reports[LOAD]);
    for (int form = 0; form < 2; form++) {
        core->load_latency[form] = mca_read_costs(reports[WITH_LOAD + form]).latency -
                                   mca_read_costs(reports[WITHOUT_LOAD + form]).latency;
        core->load_units |= units_of(reports[LOAD + form]);
        core->store_units |= units_of(reports[STORE + form]);
    }
    return true;
}

/* LLVM takes "help" for a request, and "native" for the machine that it runs on. */
static bool is_plain_name(const char *name)
{
    return isalnum((unsigned char)*name) && !text_equal(name, "help") &&
           !text_equal(name, "native") &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")];
}

static bool refuse_name(const llvm_tools *tools, const core_model *core, const char *cpu,
                        error *err)
{
    bool is_x86 = core->isa == ISA_X86_64;
    return error_set(err, "%s knows no %s CPU called '%s'; `%s -mtriple=%s -mcpu=help` lists them",
                     tools->version, is_x86 ? "x86-64" : "aarch64", cpu, tools->mca,
                     is_x86 ? "x86_64" : "aarch64");
}

/* Outside a batch, because the cause of a failure is in what the tool says. */
static bool probe(const llvm_tools *tools, core_model *core, const char *cpu, uint64_t deadline_ns,
                  error *err)
{
    mca_command tables = mca_command_new(tools, core->isa, core->name, MCA_TABLES, 0);
    char *input = batch_input(
        &tables.command, core->isa == ISA_X86_64 ? X86_64_PROBES : AARCH64_PROBES, PROBE_COUNT);
    char *reports[PROBE_COUNT] = {0};
    subprocess_result result;
    bool is_good =
        tools_run(tables.command.arguments, input, tools_time_left(deadline_ns), 0, &result, err);
    if (strstr(result.errors.text, "is not a recognized processor")) {
        is_good = refuse_name(tools, core, cpu, err);
    } else if (strstr(result.errors.text, "unable to find instruction-level scheduling") ||
               strstr(result.errors.text, "64-bit code requested")) {
        is_good = error_set(err, "%s has no scheduling model for '%s'; name a similar CPU",
                            tools->version, cpu);
    } else if (is_good &&
               !(tables.command.split(&result, reports, PROBE_COUNT) && learn(core, reports))) {
        is_good = tools_blame_output(tools->mca, err);
    }
    for (int i = 0; i < PROBE_COUNT; i++) {
        free(reports[i]);
    }
    subprocess_result_free(&result);
    free(input);
    mca_command_free(&tables);
    return is_good;
}

bool core_model_load(const llvm_tools *tools, isa_kind isa, const char *cpu, uint64_t deadline_ns,
                     core_model *core, error *err)
{
    cpu = cpu ? cpu : "";
    *core = (core_model){.isa = isa, .name = text_copy(cpu)};
    for (char *letter = core->name; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return is_plain_name(core->name) ? probe(tools, core, cpu, deadline_ns, err)
                                     : refuse_name(tools, core, cpu, err);
}

void core_model_free(core_model *core)
{
    free(core->name);
}
