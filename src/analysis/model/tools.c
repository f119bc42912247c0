#include "analysis/model/tools.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/shell.h"

enum {
    /* The first that can skip an instruction, and that knows recent CPUs. */
    OLDEST_VERSION = 19,
    NEWEST_VERSION_SOUGHT = 60,
    DEFAULT_TIMEOUT_S = 10,
    LONGEST_TIMEOUT_S = 86400,
    OUTPUT_LIMIT = 64 << 20,
};

#define REMEDY                                                                                     \
    "install LLVM 19 or later (Debian's llvm-19), or name its llvm-mca in LOOPSCOPE_LLVM_MCA"

llvm_tools *llvm_tools_new(const char *mca_path)
{
    llvm_tools *tools = memory_new(1, sizeof *tools);
    const char *setting = getenv("LOOPSCOPE_LLVM_MCA");
    tools->chosen = text_copy(mca_path ? mca_path : setting && *setting ? setting : NULL);
    return tools;
}

void llvm_tools_free(llvm_tools *tools)
{
    if (tools) {
        free(tools->chosen);
        free(tools->mca);
        free(tools->mc);
        free(tools->version);
        free(tools->failure);
        free(tools);
    }
}

const char *llvm_tools_version(const llvm_tools *tools)
{
    return tools->has_modelled ? tools->version : NULL;
}

uint64_t tools_time_left(uint64_t deadline_ns)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    return deadline_ns > now_ns ? deadline_ns - now_ns : 0;
}

bool tools_blame_output(const char *path, error *err)
{
    return error_set(err, "%s does not print what LLVM's tool would; " REMEDY, path);
}

bool tools_run(const char *const *arguments, const char *input, uint64_t timeout_ns,
               int highest_code, subprocess_result *result, error *err)
{
    subprocess_options options = {
        .arguments = arguments,
        /* A crash would otherwise wait for a symbolizer. */
        .environment = (const char *const[]){"LLVM_DISABLE_SYMBOLIZATION=1", NULL},
        .input = input,
        .output_limit = OUTPUT_LIMIT,
        .timeout_ns = timeout_ns ? timeout_ns : 1,
    };
    const char *path = arguments[0];
    if (!subprocess_run(&options, result, NULL)) {
        error_set_errno(err, "cannot run %s", path);
        return error_set(err, "%s; " REMEDY, err ? err->message : "");
    }
    if (result->timed_out) {
        return error_set(err, "%s did not answer in time; LOOPSCOPE_LLVM_TIMEOUT sets the seconds",
                         path);
    }
    if (result->signal) {
        return error_set(err, "%s crashed with signal %d; " REMEDY, path, result->signal);
    }
    if (result->exit_code > highest_code) {
        return error_set(err, "%s failed with status %d; " REMEDY, path, result->exit_code);
    }
    if (result->output.is_cut || result->errors.is_cut ||
        strlen(result->output.text) != result->output.size) {
        return tools_blame_output(path, err);
    }
    return true;
}

static bool read_timeout(llvm_tools *tools, error *err)
{
    const char *setting = getenv("LOOPSCOPE_LLVM_TIMEOUT");
    char *end = NULL;
    double seconds = setting && *setting ? strtod(setting, &end) : DEFAULT_TIMEOUT_S;
    if ((end && *end) || !(seconds > 0 && seconds <= LONGEST_TIMEOUT_S)) {
        return error_set(
            err, "LOOPSCOPE_LLVM_TIMEOUT is '%s', but must be seconds, above 0 and up to %d",
            setting, LONGEST_TIMEOUT_S);
    }
    tools->timeout_ns = (uint64_t)(seconds * (double)NS_PER_S);
    return true;
}

/* "llvm-mca 19.1.7", or NULL. */
static char *ask_version(const llvm_tools *tools, const char *path, error *err)
{
    static const char lead[] = "LLVM version ";
    enum { LONGEST_NUMBER = 16 };
    subprocess_result result;
    char *version = NULL;
    if (tools_run((const char *const[]){path, "--version", NULL}, NULL, tools->timeout_ns, 0,
                  &result, err)) {
        const char *found = strstr(result.output.text, lead);
        const char *number = found ? found + strlen(lead) : "";
        size_t length = strspn(number, "0123456789.");
        if (length == 0 || length > LONGEST_NUMBER) {
            tools_blame_output(path, err);
        } else if (strtol(number, NULL, 10) < OLDEST_VERSION) {
            error_set(err, "%s is version %.*s, which is too old; " REMEDY, path, (int)length,
                      number);
        } else {
            version = text_format("llvm-mca %.*s", (int)length, number);
        }
    }
    subprocess_result_free(&result);
    return version;
}

/* llvm-mc-19 for llvm-mca-19, if it is there. */
static char *mc_beside(const char *mca)
{
    static const char stem[] = "llvm-mca";
    const char *name = text_base_name(mca);
    const char *suffix = text_starts_with(name, stem) ? name + strlen(stem) : "";
    char *path = text_format("%.*sllvm-mc%s", (int)(name - mca), mca, suffix);
    char *found = shell_find_program(path);
    free(path);
    return found;
}

/* The real path comes first: beside a link there may be the llvm-mc of another version. */
static char *find_mc(const char *mca, error *err)
{
    char *real = realpath(mca, NULL);
    char *mc = real ? mc_beside(real) : NULL;
    free(real);
    mc = mc ? mc : mc_beside(mca);
    if (!mc) {
        error_set(err, "there is no llvm-mc beside %s; " REMEDY, mca);
    }
    return mc;
}

/* Takes ownership of `path`, which may be NULL. */
static bool adopt(llvm_tools *tools, char *path, error *err)
{
    char *version = path ? ask_version(tools, path, err) : NULL;
    tools->mc = version ? find_mc(path, err) : NULL;
    if (!tools->mc) {
        free(version);
        free(path);
        return false;
    }
    tools->mca = path;
    tools->version = version;
    return true;
}

static bool find_chosen(llvm_tools *tools, error *err)
{
    char *path = shell_find_installed(tools->chosen);
    if (!path) {
        error_set_errno(err, "cannot run %s", tools->chosen);
        return error_set(err, "%s; " REMEDY, err->message);
    }
    return adopt(tools, path, err);
}

/* If several are unfit, the newest explains why. */
static bool find_on_path(llvm_tools *tools, error *err)
{
    bool is_found = false;
    for (int version = NEWEST_VERSION_SOUGHT; !is_found && version >= OLDEST_VERSION - 1;
         version--) {
        char *name =
            version >= OLDEST_VERSION ? text_format("llvm-mca-%d", version) : text_copy("llvm-mca");
        is_found = adopt(tools, shell_find_installed(name), err->message ? NULL : err);
        free(name);
    }
    if (!is_found && !err->message) {
        error_set(err, "llvm-mca is not on PATH; " REMEDY);
    }
    return is_found;
}

bool tools_begin(llvm_tools *tools, isa_kind isa, uint64_t *deadline_ns, error *err)
{
    if (isa != ISA_X86_64 && isa != ISA_AARCH64) {
        return error_set(err, "only x86-64 and aarch64 code can be modelled");
    }
    if (!tools->mca && !tools->failure) {
        error why = {0};
        if (!read_timeout(tools, &why) ||
            !(tools->chosen ? find_chosen(tools, &why) : find_on_path(tools, &why))) {
            tools->failure = text_copy(why.message);
        }
        error_clear(&why);
    }
    if (tools->failure) {
        return error_set(err, "%s", tools->failure);
    }
    *deadline_ns = clock_now_ns(CLOCK_MONOTONIC) + tools->timeout_ns;
    return true;
}
