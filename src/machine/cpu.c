#include "machine/cpu.h"

#include <string.h>
#include <strings.h>

#include "machine/cpu_table.h"
#include "machine/host.h"

enum { FIELD_ISA, FIELD_MAKER, FIELD_FAMILY, FIELD_MODEL, FIRST_FEATURE };
enum { SHORTEST_SVE_BITS = 128, LONGEST_SVE_BITS = 2048 };

static cpu_kind x86_64_by_features(const cpu_numbers *numbers)
{
    const text_list *features = numbers->features;
    bool is_amd = text_equal(numbers->maker, "AuthenticAMD");
    cpu_kind kind = {.isa = ISA_X86_64, .has_fma = text_list_contains(features, "fma")};
    if (text_list_contains(features, "avx512f")) {
        kind.vector_bits = 512;
        kind.name = is_amd ? "znver4" : "icelake-server";
    } else if (text_list_contains(features, "avx2")) {
        kind.vector_bits = 256;
        kind.name = is_amd ? "znver3" : "skylake";
    } else if (text_list_contains(features, "avx")) {
        kind.vector_bits = 256;
        kind.name = kind.has_fma ? "bdver2" : "sandybridge";
    } else {
        kind.vector_bits = 128;
        kind.name = "x86-64";
    }
    return kind;
}

static cpu_kind aarch64_by_features(const cpu_numbers *numbers, uint32_t sve_bits)
{
    bool has_sve = text_list_contains(numbers->features, "sve");
    bool has_length =
        has_sve && sve_bits && sve_bits <= LONGEST_SVE_BITS && sve_bits % SHORTEST_SVE_BITS == 0;
    uint32_t bits = has_length ? sve_bits : SHORTEST_SVE_BITS;
    return (cpu_kind){
        .isa = ISA_AARCH64,
        .name = text_list_contains(numbers->features, "sve2")
                    ? "neoverse-v2"
                    : cpu_common_name(ISA_AARCH64, bits, has_sve),
        .vector_bits = bits,
        .has_fma = true,
        .has_sve = has_sve,
    };
}

/* Widths come from the features, since a hypervisor or the kernel may withhold some. */
static cpu_kind from_fields(const text_list *fields, uint32_t sve_bits)
{
    text_list features = {.items = fields->items + FIRST_FEATURE,
                          .count = fields->count - FIRST_FEATURE};
    cpu_numbers numbers = {.maker = fields->items[FIELD_MAKER], .features = &features};
    bool is_x86_64 = text_equal(fields->items[FIELD_ISA], "x86_64");
    if ((!is_x86_64 && !text_equal(fields->items[FIELD_ISA], "aarch64")) ||
        !text_to_unsigned(fields->items[FIELD_FAMILY], &numbers.family) ||
        !text_to_unsigned(fields->items[FIELD_MODEL], &numbers.model)) {
        return (cpu_kind){0};
    }
    cpu_kind kind =
        is_x86_64 ? x86_64_by_features(&numbers) : aarch64_by_features(&numbers, sve_bits);
    const char *name = cpu_table_name(&numbers);
    const cpu_kind *listed = name ? cpu_table_find(name) : NULL;
    /* An emulator may pair an old model's numbers with newer instructions. */
    kind.is_stand_in = !listed || listed->isa != kind.isa || (kind.has_sve && !listed->has_sve) ||
                       (is_x86_64 && kind.vector_bits > listed->vector_bits);
    if (!kind.is_stand_in) {
        kind.name = listed->name;
        kind.vector_bits = kind.has_sve && !sve_bits ? listed->vector_bits : kind.vector_bits;
    }
    return kind;
}

cpu_kind cpu_from_identity(const char *identity, uint32_t sve_bits)
{
    enum { FIELD_LIMIT = 256 };
    text_list fields = {0};
    for (const char *next = identity; next && *next && fields.count < FIELD_LIMIT;) {
        size_t length = strcspn(next, ",");
        text_list_take(&fields, text_copy_span(next, length));
        next += length + (next[length] == ',');
    }
    cpu_kind kind = fields.count >= FIRST_FEATURE ? from_fields(&fields, sve_bits) : (cpu_kind){0};
    text_list_free(&fields);
    return kind;
}

cpu_kind cpu_from_name(const char *name)
{
    if (strcasecmp(name, "native") == 0) {
        char *identity = cpu_identity_of_host();
        cpu_kind kind = cpu_from_identity(identity, host_sve_bits());
        free(identity);
        return kind;
    }
    const cpu_kind *listed = cpu_table_find(name);
    return listed ? *listed : (cpu_kind){.name = name};
}

const char *cpu_common_name(isa_kind isa, uint32_t vector_bits, bool uses_sve)
{
    if (isa == ISA_X86_64) {
        return vector_bits > 256 ? "icelake-server" : "znver3";
    }
    if (isa != ISA_AARCH64) {
        return NULL;
    }
    if (!uses_sve) {
        return "neoverse-n1";
    }
    return vector_bits > 256 ? "a64fx" : vector_bits == 256 ? "neoverse-v1" : "neoverse-v2";
}
