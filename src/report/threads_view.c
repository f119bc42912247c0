/* The time ledger: each thread's life is time on a CPU, sampled or not, and time off it. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "report/columns.h"
#include "report/placement.h"

static const grouped_thread *member_of(const row_source *row)
{
    return row->detail;
}

static const profile_thread *thread_of(const row_source *row)
{
    return member_of(row)->thread;
}

static cell node(const row_source *row)
{
    return cell_text(member_of(row)->recorder->node);
}

static cell rank(const row_source *row)
{
    return cell_integer(member_of(row)->process->rank);
}

static cell pid(const row_source *row)
{
    return cell_integer(member_of(row)->process->pid);
}

static cell tid(const row_source *row)
{
    return cell_integer(thread_of(row)->tid);
}

static cell ordinal(const row_source *row)
{
    return cell_integer(thread_of(row)->ordinal);
}

static cell name(const row_source *row)
{
    return cell_text(thread_of(row)->name);
}

static cell cpu_s(const row_source *row)
{
    return cell_real(clock_seconds(thread_of(row)->cpu_ns));
}

/* The kernel's work on a thread's exit comes after its last event. */
static cell wall_s(const row_source *row)
{
    return cell_real(
        fmax(clock_seconds(thread_of(row)->end_ns - thread_of(row)->start_ns), cpu_s(row).real));
}

static cell sampled_s(const row_source *row)
{
    return cell_real(grouped_thread_sampled_s(member_of(row)));
}

static cell unsampled_s(const row_source *row)
{
    return cell_real(fmax(cpu_s(row).real - sampled_s(row).real, 0));
}

static cell off_cpu_s(const row_source *row)
{
    return cell_real(wall_s(row).real - cpu_s(row).real);
}

static cell preempted_s(const row_source *row)
{
    return cell_real(fmin(clock_seconds(thread_of(row)->preempted_ns), off_cpu_s(row).real));
}

static cell samples(const row_source *row)
{
    return cell_integer((int64_t)thread_of(row)->sample_count);
}

static cell cpus(const row_source *row)
{
    return cell_integer((int64_t)number_set_size(&thread_of(row)->cpus));
}

static cell cpu_list(const row_source *row)
{
    return cell_text(text_pool_take(row->texts, number_set_format(&thread_of(row)->cpus)));
}

static cell allowed_cpus(const row_source *row)
{
    return cell_text(thread_of(row)->allowed_cpus);
}

static cell migrations(const row_source *row)
{
    return cell_integer((int64_t)thread_of(row)->migrations);
}

static const column NODE = {"node", "Node", STYLE_NAME, 6, .read = node};
static const column RANK = {"rank", "Rank", STYLE_COUNT, 0, .read = rank};
static const column PID = {"pid", "Pid", STYLE_COUNT, 4, .read = pid};
static const column TID = {"tid", "Tid", STYLE_COUNT, 5, .read = tid};
static const column ORDINAL = {"thread", "Thread", STYLE_COUNT, 0, .read = ordinal};
static const column NAME = {"name", "Name", STYLE_NAME, 3, .read = name};
static const column WALL_S = {"wall_s", "Wall s", STYLE_SECONDS, 0, .read = wall_s};
static const column CPU_S = {"cpu_s", "CPU s", STYLE_SECONDS, 0, .read = cpu_s};
static const column SAMPLED_S = {"sampled_s", "Sampled", STYLE_SECONDS, 7, .read = sampled_s};
static const column UNSAMPLED_S = {"unsampled_s", "Unsampled", STYLE_SECONDS, 1,
                                   .read = unsampled_s};
static const column OFF_CPU_S = {"off_cpu_s", "Off CPU", STYLE_SECONDS, 0, .read = off_cpu_s};
static const column PREEMPTED_S = {"preempted_s", "Preempted", STYLE_SECONDS, 8,
                                   .read = preempted_s};
static const column CPU_LIST = {"cpu_list", "CPUs", STYLE_NAME, 2, .read = cpu_list};
static const column ALLOWED_CPUS = {"allowed_cpus", "Allowed", STYLE_NAME, 9, .read = allowed_cpus};
static const column MIGRATIONS = {"migrations", "Moves", STYLE_COUNT, 2, .read = migrations};

static const column *const DATA_COLUMNS[] = {&NODE,         &RANK,
                                             &PID,          &TID,
                                             &NAME,         &WALL_S,
                                             &CPU_S,        &SAMPLED_S,
                                             &OFF_CPU_S,    KEY("cpus", cpus),
                                             &MIGRATIONS,   &UNSAMPLED_S,
                                             &PREEMPTED_S,  KEY("samples", samples),
                                             &ORDINAL,      &CPU_LIST,
                                             &ALLOWED_CPUS, NULL};

static const column *const TEXT_COLUMNS[] = {&NODE,      &RANK,         &PID,        &ORDINAL,
                                             &TID,       &NAME,         &WALL_S,     &CPU_S,
                                             &SAMPLED_S, &UNSAMPLED_S,  &OFF_CPU_S,  &PREEMPTED_S,
                                             &CPU_LIST,  &ALLOWED_CPUS, &MIGRATIONS, NULL};

static int compare_by_cpu_time(const void *left, const void *right)
{
    const profile_thread *a = ((const grouped_thread *)left)->thread;
    const profile_thread *b = ((const grouped_thread *)right)->thread;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(a, b);
}

static void fill(void *shared, const group *threads, size_t limit, table *rows)
{
    (void)shared;
    grouped_thread *members = memory_copy(threads->members, threads->member_count, sizeof *members);
    array_sort(members, threads->member_count, sizeof *members, compare_by_cpu_time);
    row_source row = {.threads = threads};
    double omitted_s = 0;
    for (size_t i = 0; i < threads->member_count; i++) {
        row.detail = &members[i];
        if (i < limit) {
            columns_add_row(rows, row);
        } else {
            rows->omitted_rows++;
            omitted_s += cpu_s(&row).real;
        }
    }
    rows->omitted_pct = columns_percent(&row, omitted_s);
    free(members);
}

const view THREADS_VIEW = {"threads",    "Threads",    DATA_COLUMNS,
                           TEXT_COLUMNS, .fill = fill, .warn = placement_check_binding};
