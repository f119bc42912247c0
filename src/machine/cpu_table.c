#include "machine/cpu_table.h"

#include <strings.h>

#include "base/memory.h"

#define X86(llvm_name, bits, fma)                                                                  \
    {                                                                                              \
        .isa = ISA_X86_64, .name = (llvm_name), .vector_bits = (bits), .has_fma = (fma)            \
    }
#define ARM(llvm_name, bits, sve)                                                                  \
    {                                                                                              \
        .isa = ISA_AARCH64, .name = (llvm_name), .vector_bits = (bits), .has_fma = true,           \
        .has_sve = (sve)                                                                           \
    }
#define SSE(name) X86(name, 128, false)
#define AVX(name) X86(name, 256, false)
#define AVX2(name) X86(name, 256, true)
#define AVX512(name) X86(name, 512, true)
#define NEON(name) ARM(name, 128, false)
#define SVE(name, bits) ARM(name, bits, true)

/* LLVM 19 has a scheduling model for each. */
static const cpu_kind KINDS[] = {
    SSE("x86-64"),
    SSE("x86-64-v2"),
    AVX2("x86-64-v3"),
    AVX512("x86-64-v4"),

    SSE("core2"),
    SSE("nehalem"),
    SSE("westmere"),
    AVX("sandybridge"),
    AVX("ivybridge"),
    AVX2("haswell"),
    AVX2("broadwell"),
    AVX2("skylake"),
    AVX512("skylake-avx512"),
    AVX512("cascadelake"),
    AVX512("cooperlake"),
    AVX512("cannonlake"),
    AVX512("icelake-client"),
    AVX512("icelake-server"),
    AVX512("tigerlake"),
    AVX512("rocketlake"),
    AVX512("sapphirerapids"),
    AVX512("emeraldrapids"),
    AVX512("graniterapids"),
    AVX512("graniterapids-d"),
    AVX2("alderlake"),
    AVX2("raptorlake"),
    AVX2("meteorlake"),
    AVX2("arrowlake"),
    AVX2("arrowlake-s"),
    AVX2("lunarlake"),
    AVX2("pantherlake"),
    SSE("silvermont"),
    SSE("goldmont"),
    SSE("goldmont-plus"),
    SSE("tremont"),
    AVX2("gracemont"),
    AVX2("sierraforest"),
    AVX2("grandridge"),
    AVX2("clearwaterforest"),
    AVX512("knl"),
    AVX512("knm"),

    AVX("bdver1"),
    X86("bdver2", 256, true),
    AVX("btver2"),
    AVX2("znver1"),
    AVX2("znver2"),
    AVX2("znver3"),
    AVX512("znver4"),
    AVX512("znver5"),

    NEON("cortex-a53"),
    NEON("cortex-a55"),
    NEON("cortex-a57"),
    NEON("cortex-a72"),
    NEON("cortex-a76"),
    NEON("cortex-a77"),
    NEON("cortex-a78"),
    NEON("cortex-x1"),
    SVE("cortex-a710", 128),
    SVE("cortex-a715", 128),
    SVE("cortex-a720", 128),
    SVE("cortex-a725", 128),
    SVE("cortex-x2", 128),
    SVE("cortex-x3", 128),
    SVE("cortex-x4", 128),
    SVE("cortex-x925", 128),
    NEON("neoverse-n1"),
    SVE("neoverse-n2", 128),
    SVE("neoverse-n3", 128),
    SVE("neoverse-v1", 256),
    SVE("neoverse-v2", 128),
    SVE("neoverse-v3", 128),
    SVE("neoverse-v3ae", 128),
    SVE("a64fx", 512),
    NEON("thunderx2t99"),
    NEON("tsv110"),
    NEON("ampere1"),
    NEON("ampere1a"),
    NEON("ampere1b"),
};

static const struct {
    const char *alias;
    const char *name;
} ALIASES[] = {
    {"zen", "znver1"},
    {"zen2", "znver2"},
    {"zen3", "znver3"},
    {"zen4", "znver4"},
    {"zen5", "znver5"},
    {"corei7", "nehalem"},
    {"corei7-avx", "sandybridge"},
    {"core-avx-i", "ivybridge"},
    {"core-avx2", "haswell"},
    {"skx", "skylake-avx512"},
    {"grace", "neoverse-v2"},
    {"graviton2", "neoverse-n1"},
    {"graviton3", "neoverse-v1"},
    {"graviton4", "neoverse-v2"},
    {"cobalt-100", "neoverse-n2"},
};

typedef struct {
    uint16_t first;
    uint16_t last;
    const char *name;
    const char *feature; /* which it must have too, or NULL */
} model_range;

#define MODEL(number, name)                                                                        \
    {                                                                                              \
        number, number, name, NULL                                                                 \
    }
#define MODELS(first, last, name)                                                                  \
    {                                                                                              \
        first, last, name, NULL                                                                    \
    }

/* In each list the first match counts. */
static const model_range INTEL_6[] = {
    MODEL(0x1a, "nehalem"),
    MODELS(0x1e, 0x1f, "nehalem"),
    MODEL(0x2e, "nehalem"),
    MODEL(0x25, "westmere"),
    MODEL(0x2c, "westmere"),
    MODEL(0x2f, "westmere"),
    MODEL(0x2a, "sandybridge"),
    MODEL(0x2d, "sandybridge"),
    MODEL(0x3a, "ivybridge"),
    MODEL(0x3e, "ivybridge"),
    MODEL(0x3c, "haswell"),
    MODEL(0x3f, "haswell"),
    MODELS(0x45, 0x46, "haswell"),
    MODEL(0x3d, "broadwell"),
    MODEL(0x47, "broadwell"),
    MODEL(0x4f, "broadwell"),
    MODEL(0x56, "broadwell"),
    MODEL(0x4e, "skylake"),
    MODEL(0x5e, "skylake"),
    MODEL(0x8e, "skylake"),
    MODEL(0x9e, "skylake"),
    MODELS(0xa5, 0xa6, "skylake"),
    {0x55, 0x55, "cascadelake", "avx512vnni"},
    MODEL(0x55, "skylake-avx512"),
    MODEL(0x66, "cannonlake"),
    MODELS(0x7d, 0x7e, "icelake-client"),
    MODEL(0x6a, "icelake-server"),
    MODEL(0x6c, "icelake-server"),
    MODELS(0x8c, 0x8d, "tigerlake"),
    MODEL(0xa7, "rocketlake"),
    MODEL(0x8f, "sapphirerapids"),
    MODEL(0xcf, "emeraldrapids"),
    MODEL(0xad, "graniterapids"),
    MODEL(0xae, "graniterapids-d"),
    MODEL(0x97, "alderlake"),
    MODEL(0x9a, "alderlake"),
    MODEL(0xb7, "raptorlake"),
    MODEL(0xba, "raptorlake"),
    MODEL(0xbf, "raptorlake"),
    MODEL(0xaa, "meteorlake"),
    MODEL(0xac, "meteorlake"),
    MODEL(0xb5, "arrowlake"),
    MODEL(0xc5, "arrowlake"),
    MODEL(0xc6, "arrowlake-s"),
    MODEL(0xbd, "lunarlake"),
    MODEL(0xcc, "pantherlake"),
    MODEL(0x37, "silvermont"),
    MODELS(0x4c, 0x4d, "silvermont"),
    MODEL(0x5c, "goldmont"),
    MODEL(0x5f, "goldmont"),
    MODEL(0x7a, "goldmont-plus"),
    MODEL(0x86, "tremont"),
    MODEL(0x96, "tremont"),
    MODEL(0x9c, "tremont"),
    MODEL(0xbe, "gracemont"),
    MODEL(0xaf, "sierraforest"),
    MODEL(0xb6, "grandridge"),
    MODEL(0xdd, "clearwaterforest"),
    MODEL(0x57, "knl"),
    MODEL(0x85, "knm"),
    {0},
};

static const model_range AMD_15H[] = {
    MODEL(0x02, "bdver2"), MODELS(0x00, 0x0f, "bdver1"), MODELS(0x10, 0x1f, "bdver2"), {0}};
static const model_range AMD_16H[] = {MODELS(0x00, 0xff, "btver2"), {0}};
static const model_range AMD_17H[] = {
    MODELS(0x00, 0x2f, "znver1"), MODELS(0x30, 0x4f, "znver2"), MODELS(0x60, 0xaf, "znver2"), {0}};
static const model_range AMD_19H[] = {
    MODELS(0x00, 0x0f, "znver3"), MODELS(0x10, 0x1f, "znver4"), MODELS(0x20, 0x5f, "znver3"),
    MODELS(0x60, 0x7f, "znver4"), MODELS(0xa0, 0xaf, "znver4"), {0},
};
static const model_range AMD_1AH[] = {
    MODELS(0x00, 0x4f, "znver5"), MODELS(0x60, 0x77, "znver5"), {0}};

static const model_range ARM_PARTS[] = {
    MODEL(0xd03, "cortex-a53"),  MODEL(0xd05, "cortex-a55"),    MODEL(0xd07, "cortex-a57"),
    MODEL(0xd08, "cortex-a72"),  MODEL(0xd0b, "cortex-a76"),    MODEL(0xd0d, "cortex-a77"),
    MODEL(0xd41, "cortex-a78"),  MODEL(0xd44, "cortex-x1"),     MODEL(0xd47, "cortex-a710"),
    MODEL(0xd4d, "cortex-a715"), MODEL(0xd81, "cortex-a720"),   MODEL(0xd87, "cortex-a725"),
    MODEL(0xd48, "cortex-x2"),   MODEL(0xd4e, "cortex-x3"),     MODEL(0xd82, "cortex-x4"),
    MODEL(0xd85, "cortex-x925"), MODEL(0xd0c, "neoverse-n1"),   MODEL(0xd49, "neoverse-n2"),
    MODEL(0xd8e, "neoverse-n3"), MODEL(0xd40, "neoverse-v1"),   MODEL(0xd4f, "neoverse-v2"),
    MODEL(0xd84, "neoverse-v3"), MODEL(0xd83, "neoverse-v3ae"), {0},
};
static const model_range THUNDERX2_PARTS[] = {
    MODEL(0x516, "thunderx2t99"), MODEL(0x0af, "thunderx2t99"), {0}};
static const model_range FUJITSU_PARTS[] = {MODEL(0x001, "a64fx"), {0}};
static const model_range HISILICON_PARTS[] = {MODEL(0xd01, "tsv110"), {0}};
static const model_range MICROSOFT_PARTS[] = {MODEL(0xd49, "neoverse-n2"), {0}};
static const model_range AMPERE_PARTS[] = {
    MODEL(0xac3, "ampere1"), MODEL(0xac4, "ampere1a"), MODEL(0xac5, "ampere1b"), {0}};

static const struct {
    const char *maker;
    uint16_t family;
    const model_range *models;
} FAMILIES[] = {
    {"GenuineIntel", 6, INTEL_6},    {"AuthenticAMD", 0x15, AMD_15H},
    {"AuthenticAMD", 0x16, AMD_16H}, {"AuthenticAMD", 0x17, AMD_17H},
    {"AuthenticAMD", 0x19, AMD_19H}, {"AuthenticAMD", 0x1a, AMD_1AH},
    {"0x41", 0, ARM_PARTS},          {"0x42", 0, THUNDERX2_PARTS},
    {"0x43", 0, THUNDERX2_PARTS},    {"0x46", 0, FUJITSU_PARTS},
    {"0x48", 0, HISILICON_PARTS},    {"0x6d", 0, MICROSOFT_PARTS},
    {"0xc0", 0, AMPERE_PARTS},
};

const char *cpu_table_name(const cpu_numbers *numbers)
{
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        if (!text_equal(FAMILIES[i].maker, numbers->maker) ||
            FAMILIES[i].family != numbers->family) {
            continue;
        }
        for (const model_range *range = FAMILIES[i].models; range->name; range++) {
            if (numbers->model >= range->first && numbers->model <= range->last &&
                (!range->feature || text_list_contains(numbers->features, range->feature))) {
                return range->name;
            }
        }
    }
    return NULL;
}

const cpu_kind *cpu_table_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++) {
        if (strcasecmp(name, ALIASES[i].alias) == 0) {
            name = ALIASES[i].name;
        }
    }
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (strcasecmp(name, KINDS[i].name) == 0) {
            return &KINDS[i];
        }
    }
    return NULL;
}
