/* What reports use where it is installed. Each is put to its real work on a small input. */
#include <glob.h>
#include <string.h>

#include "analysis/model/llvm.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "binary/binary.h"
#include "cli/doctor/probes.h"
#include "cli/doctor/trial.h"
#include "machine/cpu.h"
#include "machine/event_names.h"
#include "machine/topology.h"

enum { LONGEST_LIBRARY_LIST = 1 << 16 };

typedef bool llvm_task(llvm_tools *tools, error *err);

static bool model_an_addition(llvm_tools *tools, error *err)
{
    static const uint8_t X86_64_ADD[] = {0x48, 0x01, 0xd8};
    static const uint8_t AARCH64_ADD[] = {0x00, 0x00, 0x01, 0x8b};
    char *identity = cpu_identity_of_host();
    cpu_kind cpu = cpu_from_identity(identity, host_sve_bits());
    llvm_instruction add = cpu.isa == ISA_AARCH64
                               ? (llvm_instruction){.code = AARCH64_ADD, .length = 4}
                               : (llvm_instruction){.code = X86_64_ADD, .length = 3};
    model_job job = {.instructions = &add, .count = 1};
    const char *name = cpu.name ? cpu.name : cpu_common_name(cpu.isa, cpu.vector_bits, cpu.has_sve);
    bool works = llvm_model(tools, cpu.isa, name, &job, 1, err) &&
                 (job.is_modelled || error_set(err, "llvm-mca gave no cycles for %s", name));
    free(identity);
    return works;
}

static bool decode_an_arm_instruction(llvm_tools *tools, error *err)
{
    static const uint8_t NOP[] = {0x1f, 0x20, 0x03, 0xd5};
    text_list texts = {0};
    bool works = llvm_disassemble(tools, ISA_AARCH64, &(llvm_instruction){.code = NOP, .length = 4},
                                  1, &texts, err) &&
                 (text_equal(texts.items[0], "nop") ||
                  error_set(err, "this llvm-mc does not decode aarch64"));
    text_list_free(&texts);
    return works;
}

/* An llvm-mca that does the task, from where distributions install them; or NULL. */
static char *find_other_llvm(llvm_task *task)
{
    glob_t found = {0};
    glob("/usr/{lib,lib64}/llvm*/bin/llvm-mca", GLOB_BRACE, NULL, &found);
    char *path = NULL;
    for (size_t i = found.gl_pathc; i-- > 0 && !path;) {
        llvm_tools *tools = llvm_tools_new(found.gl_pathv[i]);
        error err = {0};
        path = task(tools, &err) ? shell_quote(found.gl_pathv[i]) : NULL;
        error_clear(&err);
        llvm_tools_free(tools);
    }
    globfree(&found);
    return path;
}

static finding try_llvm(llvm_task *task, const char *use, const char *loss)
{
    llvm_tools *tools = llvm_tools_new(NULL);
    error err = {0};
    finding found = {0};
    if (task(tools, &err)) {
        found.value = text_copy(llvm_tools_version(tools));
        found.text =
            text_format("%s%s%s", found.value ? found.value : "", found.value ? " " : "", use);
    } else {
        const char *own_remedy = strstr(err.message, "; install");
        int length = (int)(own_remedy ? (size_t)(own_remedy - err.message) : strlen(err.message));
        found = (finding){.status = CHECK_LIMITED,
                          .text = text_format("%.*s, so %s", length, err.message, loss),
                          .code = "no-llvm"};
        char *other = find_other_llvm(task);
        if (other) {
            found.remedy = text_format("export LOOPSCOPE_LLVM_MCA=%s", other);
        } else if (strstr(err.message, "LOOPSCOPE_LLVM_TIMEOUT")) {
            found.remedy = text_copy("export LOOPSCOPE_LLVM_TIMEOUT=60");
        } else if (!limits_add_remedy(&found, err.message)) {
            found.remedy = text_copy(
                "Put LLVM 19 or later on PATH: a site's module, or conda-forge's llvm-tools, needs "
                "no root. LOOPSCOPE_LLVM_MCA, if it is set, must name its llvm-mca");
        }
        free(other);
    }
    error_clear(&err);
    llvm_tools_free(tools);
    return found;
}

finding probe_llvm_mca(const checkup *state)
{
    (void)state;
    return try_llvm(model_an_addition, "models this CPU", "explain estimates no cycles or gains");
}

finding probe_llvm_mc(const checkup *state)
{
    (void)state;
    return try_llvm(decode_an_arm_instruction, "decodes aarch64",
                    "aarch64 loops get no facts or advice");
}

static finding lack_library(const char *code, char *text, const char *debian, const char *fedora)
{
    return (finding){.status = CHECK_LIMITED,
                     .text = text,
                     .code = code,
                     .owner = BY_ADMINISTRATOR,
                     .remedy = text_format("Install %s (Debian) or %s (RHEL). A loopscope that was "
                                           "built without it must then be built again",
                                           debian, fedora)};
}

finding probe_libpfm(const checkup *state)
{
    (void)state;
    error err = {0};
    event_code code;
    if (event_name_encode("perf::PERF_COUNT_SW_PAGE_FAULTS", &code, &err)) {
        return (finding){.text = text_copy("--event takes this CPU's own names")};
    }
    const char *cause = strstr(err.message, ", and ");
    finding found = lack_library(
        "no-libpfm",
        text_format("--event takes only generic names: %s",
                    cause ? cause + strlen(", and ") : "libpfm4 finds no events in this kernel"),
        "libpfm4-dev", "libpfm-devel");
    error_clear(&err);
    return found;
}

finding probe_hwloc(const checkup *state)
{
    (void)state;
    topology_prepare();
    topology node = topology_read();
    size_t cores = 0;
    for (size_t i = 0; i < node.parts.count; i++) {
        cores += node.parts.items[i].kind == PART_CORE;
    }
    finding found =
        cores ? (finding){.text = text_format("finds %zu core%s", cores, text_plural(cores)),
                          .value = text_format("%zu", cores)}
              : lack_library("no-hwloc",
                             text_format("%s, so reports show no cores, caches or NUMA nodes",
                                         node.parts.items[0].remark),
                             "libhwloc-dev", "hwloc-devel");
    topology_free(&node);
    return found;
}

/* The one that the system's programs load. Ours may be the tarball's. */
static binary *open_c_library(void)
{
    static const char MARK[] = "libc.so.6 => ";
    const subprocess_options options = {.arguments = (const char *[]){TRIAL_SHELL, "-c", ":", NULL},
                                        .environment =
                                            (const char *[]){"LD_TRACE_LOADED_OBJECTS=1", NULL},
                                        .output_limit = LONGEST_LIBRARY_LIST};
    subprocess_result listing;
    const char *start = subprocess_run(&options, &listing, NULL) && listing.output.text
                            ? strstr(listing.output.text, MARK)
                            : NULL;
    start = start ? start + strlen(MARK) : NULL;
    const char *end = start ? strstr(start, " (0x") : NULL;
    binary *code = NULL;
    if (end) {
        char *path = text_copy_span(start, (size_t)(end - start));
        code = binary_open(&(binary_options){.path = path}, NULL);
        free(path);
    }
    subprocess_result_free(&listing);
    return code;
}

finding probe_debug_files(const checkup *state)
{
    (void)state;
    binary *code = open_c_library();
    const binary_function *known = code ? binary_function_named(code, "malloc") : NULL;
    finding found = {0};
    if (!known) {
        found.status = CHECK_UNTESTED;
        found.text = text_copy("the C library of " TRIAL_SHELL " could not be read");
    } else if (binary_function_label(code, known).position.file) {
        found.text = text_copy("the C library has names and lines");
        found.value = text_copy(binary_debug_path(code));
    } else {
        found = (finding){
            .status = CHECK_LIMITED,
            .text = text_copy("the C library has none, so its inner functions, such as memcpy's "
                              "variants, may show as addresses. Your own code needs only -g"),
            .code = "no-debug-files",
            .remedy = text_copy("Unpack libc6-dbg (Debian) or glibc-debuginfo (RHEL) of the same "
                                "version in DIR, and report with --debug-dir DIR/usr/lib/debug")};
    }
    binary_close(code);
    return found;
}
