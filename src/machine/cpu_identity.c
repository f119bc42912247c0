/* Asks the CPU what it is. docs/format.md specifies the string. */

#include "base/text.h"
#include "machine/cpu.h"

#if defined(__x86_64__) || defined(__aarch64__)
static void add_feature(char **identity, bool is_present, const char *name)
{
    if (is_present) {
        text_append(identity, ",%s", name);
    }
}
#endif

#if defined(__x86_64__)
#include <cpuid.h>

typedef struct {
    unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

/* Each call traps in a virtual machine, and __get_cpuid() would make two. */
static cpuid_leaf read_leaf(unsigned number)
{
    cpuid_leaf leaf;
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

/* The registers that the kernel saves, and so lets a program use. */
static unsigned enabled_state(const cpuid_leaf *basic)
{
    unsigned low = 0;
    unsigned high = 0;
    if (basic->ecx & bit_OSXSAVE) {
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    }
    return low;
}

char *cpu_identity_of_host(void)
{
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6, EXTENDED_FEATURES = 7 };
    cpuid_leaf first = read_leaf(0);
    cpuid_leaf basic = read_leaf(1);
    cpuid_leaf more =
        first.eax >= EXTENDED_FEATURES ? read_leaf(EXTENDED_FEATURES) : (cpuid_leaf){0};
    unsigned family = basic.eax >> 8 & 0xf;
    unsigned model = (basic.eax >> 4 & 0xf) | (family >= 6 ? basic.eax >> 12 & 0xf0 : 0);
    family += family == 0xf ? basic.eax >> 20 & 0xff : 0;
    const unsigned maker[] = {first.ebx, first.edx, first.ecx};
    char *identity = text_format("x86_64,%.12s,%u,%u", (const char *)maker, family, model);

    unsigned state = enabled_state(&basic);
    bool has_avx = (state & YMM_STATE) == YMM_STATE && (basic.ecx & bit_AVX);
    bool has_avx512 = has_avx && (state & ZMM_STATE) == ZMM_STATE && (more.ebx & bit_AVX512F);
    add_feature(&identity, has_avx, "avx");
    add_feature(&identity, has_avx && (basic.ecx & bit_FMA), "fma");
    add_feature(&identity, has_avx && (more.ebx & bit_AVX2), "avx2");
    add_feature(&identity, has_avx512, "avx512f");
    add_feature(&identity, has_avx512 && (more.ecx & bit_AVX512VNNI), "avx512vnni");
    return identity;
}

#elif defined(__aarch64__)
#include <sys/auxv.h>

char *cpu_identity_of_host(void)
{
    /* Older headers lack these bits. */
    enum { HAS_ID_REGISTERS = 1 << 11, HAS_SVE = 1 << 22, HAS_SVE2 = 1 << 1 };
    unsigned long features = getauxval(AT_HWCAP);
    unsigned long id = 0;
    if (features & HAS_ID_REGISTERS) {
        __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
    }
    char *identity = text_format("aarch64,0x%02lx,0,%lu", id >> 24 & 0xff, id >> 4 & 0xfff);
    add_feature(&identity, features & HAS_SVE, "sve");
    add_feature(&identity, getauxval(AT_HWCAP2) & HAS_SVE2, "sve2");
    return identity;
}

#else
char *cpu_identity_of_host(void)
{
    return text_copy("");
}
#endif
