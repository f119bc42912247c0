#include "collect/engines/perf_counters.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "machine/proc.h"
#include "store/record.h"

static bool is_hardware(const event_code *code)
{
    return code->type != PERF_TYPE_SOFTWARE;
}

static bool is_fault(const event_code *code)
{
    return code->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
           code->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
           code->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

static bool is_generic(const event_code *code, uint64_t config)
{
    return code->type == PERF_TYPE_HARDWARE && code->config[0] == config;
}

/* The clock has no highest rate, but the kernel refuses a counter above it. */
static uint64_t sampling_rate_hz(const perf_setup *setup)
{
    uint64_t wanted = NS_PER_S / setup->attributes.sample_period + 1;
    long highest = proc_kernel_setting("perf_event_max_sample_rate", 0);
    return highest > 0 && wanted > (uint64_t)highest ? (uint64_t)highest : wanted;
}

/* An event that is being opened on one CPU after another. */
typedef struct {
    const perf_setup *setup;
    perf_counter counter;
    uint64_t rate_hz;
    bool has_sve;
    const perf_counter *leader; /* or NULL */
} opening;

/* Cycles and instructions take their turns at the counters together, so that their ratio is that of
 * the same moments. */
static const perf_counter *find_leader(const perf_counters *counters, const event_code *code)
{
    bool is_cycles = is_generic(code, PERF_COUNT_HW_CPU_CYCLES);
    bool is_paired = is_cycles || is_generic(code, PERF_COUNT_HW_INSTRUCTIONS);
    const perf_counter *leader = NULL;
    for (size_t i = 0; is_paired && i < counters->all.count; i++) {
        const event_code *other = &counters->all.items[i].code;
        if (is_generic(other, code->config[0])) {
            return NULL;
        }
        if (!leader &&
            is_generic(other, is_cycles ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES)) {
            leader = &counters->all.items[i];
        }
    }
    return leader;
}

static int open_in_group(const opening *task, struct perf_event_attr attributes, size_t cpu_index)
{
    pid_t program = task->setup->program;
    uint32_t cpu = task->setup->cpus.items[cpu_index].number;
    int leader = task->leader ? task->leader->meters[cpu_index].fd : -1;
    int fd = perf_setup_open_event(&attributes, program, cpu, leader);
    return fd < 0 && leader >= 0 ? perf_setup_open_event(&attributes, program, cpu, -1) : fd;
}

/* A fault costs far more than its record, so each is counted. Hardware events are sampled. */
static int open_code(const opening *task, const event_code *code, size_t cpu_index)
{
    struct perf_event_attr attributes = perf_counter_attributes();
    attributes.type = code->type;
    attributes.config = code->config[0];
    attributes.config1 = code->config[1];
    attributes.config2 = code->config[2];
    attributes.freq = is_hardware(code);
    attributes.sample_period = attributes.freq ? task->rate_hz : 1;
    int fd = -1;
    if (is_hardware(code) && task->has_sve) {
        struct perf_event_attr with_length = attributes;
        perf_ask_vector_length(&with_length);
        fd = open_in_group(task, with_length, cpu_index);
    }
    return fd < 0 ? open_in_group(task, attributes, cpu_index) : fd;
}

static bool is_absent(int cause)
{
    return cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV;
}

static int open_for_type(const opening *task, const core_types *types, size_t cpu_index)
{
    const event_code *plain = &task->counter.code;
    if (!types->count || !is_hardware(plain)) {
        return open_code(task, plain, cpu_index);
    }
    size_t type = core_types_find(types, task->setup->cpus.items[cpu_index].number);
    event_code aimed = *plain;
    if (type == types->count || !core_type_aim(&types->items[type], &aimed)) {
        errno = ENOENT;
        return -1;
    }
    int fd = open_code(task, &aimed, cpu_index);
    /* Older Arm kernels take no type with a generic event, and find it from the CPU. */
    return fd < 0 && aimed.config[0] != plain->config[0] ? open_code(task, plain, cpu_index) : fd;
}

static bool join_ring(perf_counters *counters, int fd, const perf_cpu *cpu)
{
    uint64_t id = 0;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) {
        return false;
    }
    index_map_put(&counters->counter_by_id, id, 0, (uint32_t)counters->all.count);
    return true;
}

/* Returns 0 or the cause of the failure. */
static int open_meters(perf_counters *counters, opening *task)
{
    int cause = ENOENT;
    for (size_t i = 0; i < task->setup->cpus.count; i++) {
        int fd = task->counter.meters[i].fd = open_for_type(task, &counters->types, i);
        if (fd >= 0 && join_ring(counters, fd, &task->setup->cpus.items[i])) {
            cause = 0;
        } else if (fd >= 0 || !counters->types.count || !is_absent(errno)) {
            return errno;
        }
    }
    return cause;
}

static void close_counter(perf_counter *counter, const perf_setup *setup)
{
    for (size_t i = 0; i < setup->cpus.count; i++) {
        if (counter->meters[i].fd >= 0) {
            close(counter->meters[i].fd);
        }
    }
    free(counter->meters);
}

static bool prepare_for_hardware(perf_counters *counters, const perf_setup *setup, error *err)
{
    if (!counters->read_at.count) {
        counters->types = core_types_read(EVENT_SOURCES_FOLDER);
        for (size_t i = 0; i < setup->cpus.count; i++) {
            ARRAY_PUSH(&counters->read_at, 0);
        }
    }
    return counters->types.count <= CORE_TYPE_LIMIT ||
           error_set(err, "this CPU has more than %d types of core", CORE_TYPE_LIMIT);
}

static bool explain_refusal(const perf_counters *counters, const event_code *code, int cause,
                            error *err)
{
    if (is_absent(cause) && counters->types.count && code->type == PERF_TYPE_RAW) {
        return error_set(err, "this CPU has several types of core, and none is known to have it");
    }
    if (cause == EMFILE) {
        return error_set(err, "it needs a descriptor for each CPU; raise 'ulimit -n'");
    }
    return error_set(err, "%s",
                     is_absent(cause) ? "the CPU or the virtual machine has no such counter"
                                      : strerror(cause));
}

bool perf_counters_add(perf_counters *counters, const perf_setup *setup, const char *name,
                       error *err)
{
    event_code code;
    if (!event_name_encode(name, &code, err) ||
        (is_hardware(&code) && !prepare_for_hardware(counters, setup, err))) {
        return false;
    }
    if (!is_hardware(&code) && !is_fault(&code)) {
        return error_set(err,
                         "of the kernel's own events, only faults happen in the program's code");
    }
    opening task = {setup,
                    {code, memory_new(setup->cpus.count, sizeof(perf_meter))},
                    sampling_rate_hz(setup),
                    host_sve_bits() > 0,
                    find_leader(counters, &code)};
    for (size_t i = 0; i < setup->cpus.count; i++) {
        task.counter.meters[i].fd = -1;
    }
    int cause = open_meters(counters, &task);
    if (cause) {
        close_counter(&task.counter, setup);
        return explain_refusal(counters, &code, cause, err);
    }
    ARRAY_PUSH(&counters->all, task.counter);
    return true;
}

void perf_counters_close(perf_counters *counters, const perf_setup *setup)
{
    for (size_t i = 0; i < counters->all.count; i++) {
        close_counter(&counters->all.items[i], setup);
    }
    ARRAY_FREE(&counters->all);
    ARRAY_FREE(&counters->read_at);
    index_map_free(&counters->counter_by_id);
    core_types_free(&counters->types);
}

uint32_t perf_counters_core(const perf_counters *counters, uint32_t counter, uint32_t cpu)
{
    size_t type = core_types_find(&counters->types, cpu);
    bool has_type = type < counters->types.count && is_hardware(&counters->all.items[counter].code);
    return has_type ? (uint32_t)type : 0;
}

/* An inherited event's time enabled runs on whichever CPU its thread does, so it cannot tell what
 * the event missed on its own. The clock never waits for a counter: its time running can. The clock
 * was read first, so a delay between the two readings is never taken for missed time. */
static void update_meter(perf_meter *meter, uint64_t clock_ns, event_coverage *sum)
{
    perf_reading reading = {0};
    if (meter->fd >= 0 && !perf_read(meter->fd, &reading)) {
        return;
    }
    if (reading.running_ns > meter->counted_ns) {
        sum->counted_ns += reading.running_ns - meter->counted_ns;
        meter->counted_ns = reading.running_ns;
    }
    if (clock_ns > meter->counted_ns + meter->missed_ns) {
        sum->missed_ns += clock_ns - meter->counted_ns - meter->missed_ns;
        meter->missed_ns = clock_ns - meter->counted_ns;
    }
}

typedef event_coverage coverage_sums[EVENT_LIMIT][CORE_TYPE_LIMIT];

static void read_cpu(perf_counters *counters, const perf_cpu *cpu, size_t index, coverage_sums sums)
{
    /* A reading visits every thread, and a CPU that has run none has an unchanged ring. */
    uint64_t head = perf_ring_head(&cpu->ring);
    perf_reading clock;
    if (head == counters->read_at.items[index] || !perf_read(cpu->fd, &clock)) {
        return;
    }
    counters->read_at.items[index] = head;
    for (uint32_t i = 0; i < counters->all.count; i++) {
        if (is_hardware(&counters->all.items[i].code)) {
            update_meter(&counters->all.items[i].meters[index], clock.running_ns,
                         &sums[i][perf_counters_core(counters, i, cpu->number)]);
        }
    }
}

void perf_counters_read_coverage(perf_counters *counters, const perf_setup *setup,
                                 event_handler *handle, void *context)
{
    coverage_sums sums = {0};
    for (size_t i = 0; counters->all.count && i < counters->read_at.count; i++) {
        read_cpu(counters, &setup->cpus.items[i], i, sums);
    }
    for (size_t i = 0; i < counters->all.count; i++) {
        for (size_t core = 0; core < CORE_TYPE_LIMIT; core++) {
            event_coverage sum = sums[i][core];
            if (sum.counted_ns || sum.missed_ns) {
                sum.event = i;
                sum.core = core;
                sum.core_name = counters->types.count ? counters->types.items[core].name : "";
                handle(context, &(event){.kind = EVENT_COVERAGE, .coverage = &sum});
            }
        }
    }
}
