#include "collect/engines/perf_counters.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/event_names.h"

static bool is_fault(const event_code *code)
{
    return code->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
           code->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
           code->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

/* A fault costs far more than its record, so each is counted. Hardware events are sampled. */
static struct perf_event_attr attributes_for(const event_code *code, const perf_setup *setup)
{
    struct perf_event_attr attributes = perf_counter_attributes();
    attributes.type = code->type;
    attributes.config = code->config[0];
    attributes.config1 = code->config[1];
    attributes.config2 = code->config[2];
    attributes.freq = code->type != PERF_TYPE_SOFTWARE;
    attributes.sample_period = attributes.freq ? NS_PER_S / setup->attributes.sample_period + 1 : 1;
    return attributes;
}

static void close_from(perf_counters *counters, size_t first)
{
    while (counters->fds.count > first) {
        close(counters->fds.items[--counters->fds.count]);
    }
}

static bool open_on(perf_counters *counters, struct perf_event_attr *attributes, pid_t program,
                    const perf_cpu *cpu)
{
    int fd = perf_setup_open_event(attributes, program, cpu->number);
    if (fd < 0) {
        return false;
    }
    ARRAY_PUSH(&counters->fds, fd);
    uint64_t id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) {
        return false;
    }
    index_map_put(&counters->counter_by_id, id, 0, counters->count);
    return true;
}

bool perf_counters_add(perf_counters *counters, const perf_setup *setup, const char *name,
                       error *err)
{
    event_code code;
    if (!event_name_encode(name, &code, err)) {
        return false;
    }
    if (code.type == PERF_TYPE_SOFTWARE && !is_fault(&code)) {
        return error_set(err,
                         "of the kernel's own events, only faults happen in the program's code");
    }
    struct perf_event_attr attributes = attributes_for(&code, setup);
    size_t first = counters->fds.count;
    for (size_t i = 0; i < setup->cpus.count; i++) {
        if (!open_on(counters, &attributes, setup->program, &setup->cpus.items[i])) {
            bool is_absent = errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV;
            error_set(err, "%s",
                      is_absent ? "the CPU or the virtual machine has no such counter"
                                : strerror(errno));
            close_from(counters, first);
            return false;
        }
    }
    counters->count++;
    return true;
}

void perf_counters_close(perf_counters *counters)
{
    close_from(counters, 0);
    ARRAY_FREE(&counters->fds);
    index_map_free(&counters->counter_by_id);
}
