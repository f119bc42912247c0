#include "cli/maqao/language/uarch.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/cpu.h"

/* Those that differ from LLVM's by more than their separators. */
static const char *const RENAMED[][2] = {
    {"core45", "core2"},           {"core65", "core2"},
    {"haswelle", "haswell"},       {"ivybridgee", "ivybridge"},
    {"kabylake", "skylake"},       {"coffeelake", "skylake"},
    {"cometlake", "skylake"},      {"skylakesp", "skylake-avx512"},
    {"icelake", "icelake-client"}, {"icelakesp", "icelake-server"},
    {"knightslanding", "knl"},     {"zenv1", "znver1"},
    {"zenplus", "znver1"},         {"zenv2", "znver2"},
    {"zenv3", "znver3"},           {"zenv4", "znver4"},
    {"zenv5", "znver5"},           {"thunderx2", "thunderx2t99"},
};

/* In lower case, with `separator` between its words. */
static char *respell(const char *name, const char *separator)
{
    char *spelt = text_copy(name);
    char *end = spelt;
    for (; *name; name++) {
        *end = (char)(strchr("_-", *name) ? *separator : tolower((unsigned char)*name));
        end += *end != '\0';
    }
    *end = '\0';
    return spelt;
}

static const char *listed_name(const char *name)
{
    cpu_kind cpu = cpu_from_name(name);
    return cpu.isa == ISA_OTHER ? NULL : cpu.name;
}

const char *uarch_native_name(const char *name)
{
    char *joined = respell(name, "");
    char *dashed = respell(name, "-");
    const char *native = listed_name(joined);
    if (!native) {
        native = listed_name(dashed + (text_starts_with(dashed, "arm-") ? strlen("arm-") : 0));
    }
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++) {
        native = text_equal(joined, RENAMED[i][0]) ? RENAMED[i][1] : native;
    }
    free(dashed);
    free(joined);
    return native;
}
