#include "machine/event_names.h"

#ifdef HAVE_LIBPFM
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>
#else
#include <linux/perf_event.h>
#endif

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    event_code code;
} GENERIC_EVENTS[] = {
    {"page-faults", {PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS}}},
    {"minor-faults", {PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS_MIN}}},
    {"major-faults", {PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS_MAJ}}},
    {"cycles", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_CPU_CYCLES}}},
    {"ref-cycles", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_REF_CPU_CYCLES}}},
    {"instructions", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_INSTRUCTIONS}}},
    {"branches", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_BRANCH_INSTRUCTIONS}}},
    {"branch-misses", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_BRANCH_MISSES}}},
    {"cache-references", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_CACHE_REFERENCES}}},
    {"cache-misses", {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_CACHE_MISSES}}},
};

#ifdef HAVE_LIBPFM
/* It is loaded only here: its tables would add to the start of every run. */
static const char *encode_with_libpfm(const char *name, event_code *code)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    __typeof__(pfm_initialize) *initialize = NULL;
    __typeof__(pfm_get_os_event_encoding) *encode = NULL;
    if (library) {
        *(void **)&initialize = dlsym(library, "pfm_initialize");
        *(void **)&encode = dlsym(library, "pfm_get_os_event_encoding");
    }
    if (!initialize || !encode || initialize() != PFM_SUCCESS) {
        return "and libpfm4, which knows this CPU's names, is not installed";
    }
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    if (encode(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS) {
        return "nor one that libpfm4 knows for this CPU";
    }
    if (!attributes.exclude_kernel && (attributes.exclude_user || strstr(name, ":k"))) {
        return "and it asks for kernel mode, which is never counted";
    }
    *code =
        (event_code){attributes.type, {attributes.config, attributes.config1, attributes.config2}};
    return NULL;
}
#else
static const char *encode_with_libpfm(const char *name, event_code *code)
{
    (void)name, (void)code;
    return "and this loopscope was built without libpfm4";
}
#endif

bool event_name_encode(const char *name, event_code *code, error *err)
{
    for (size_t i = 0; i < COUNT_OF(GENERIC_EVENTS); i++) {
        if (text_equal(name, GENERIC_EVENTS[i].name)) {
            *code = GENERIC_EVENTS[i].code;
            return true;
        }
    }
    const char *problem = encode_with_libpfm(name, code);
    return !problem ||
           error_set(err, "it is not a generic name such as page-faults or cycles, %s", problem);
}
