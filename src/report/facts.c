#include "report/facts.h"

#include <inttypes.h>
#include <signal.h>

#include "report/columns.h"

enum { SIGNAL_STATUS_BASE = 128 };

static const grouped_thread *first_of(const row_source *row)
{
    return &row->threads->members[0];
}

static cell node(const row_source *row)
{
    return row->threads->level >= LEVEL_NODE ? cell_text(first_of(row)->recorder->node)
                                             : UNKNOWN_CELL;
}

static cell rank(const row_source *row)
{
    return cell_integer(row->threads->level >= LEVEL_PROCESS ? first_of(row)->process->rank
                                                             : UNKNOWN);
}

static cell pid(const row_source *row)
{
    return cell_integer(row->threads->level >= LEVEL_PROCESS ? first_of(row)->process->pid
                                                             : UNKNOWN);
}

static cell tid(const row_source *row)
{
    return cell_integer(row->threads->level == LEVEL_THREAD ? first_of(row)->thread->tid : UNKNOWN);
}

static const char *name_of(const group *threads)
{
    const grouped_thread *first = &threads->members[0];
    if (threads->level == LEVEL_THREAD || !*first->process->program) {
        return first->thread->name;
    }
    return text_base_name(first->process->program);
}

static cell name(const row_source *row)
{
    return cell_text(row->threads->level >= LEVEL_PROCESS ? name_of(row->threads) : NULL);
}

static cell cpu_s(const row_source *row)
{
    return cell_real(row->threads->cpu_s);
}

static cell wall_s(const row_source *row)
{
    return cell_real(row->threads->wall_s);
}

static cell samples(const row_source *row)
{
    return cell_integer((int64_t)row->threads->samples);
}

static cell working_threads(const row_source *row)
{
    return cell_integer((int64_t)row->threads->working_count);
}

static cell engine(const row_source *row)
{
    return cell_text(row->threads->engine);
}

static cell rate_hz(const row_source *row)
{
    return cell_real(row->threads->rate_hz);
}

static cell complete(const row_source *row)
{
    return cell_flag(row->loaded->is_complete);
}

/* Ranks that a launcher has killed in response to a failure come after all others. */
const profile_recorder *facts_find_failure(const group *threads)
{
    const profile_recorder *killed = NULL;
    for (size_t i = 0; i < threads->member_count; i++) {
        const profile_recorder *recorder = threads->members[i].recorder;
        if (!recorder->has_ended || recorder->end.exit_code == 0) {
            continue;
        }
        if (recorder->end.signal != SIGTERM && recorder->end.signal != SIGKILL) {
            return recorder;
        }
        killed = !killed || recorder->end.signal < killed->end.signal ? recorder : killed;
    }
    return killed;
}

static cell exit_status(const row_source *row)
{
    const profile_recorder *failed = facts_find_failure(row->threads);
    if (failed) {
        const end_record *end = &failed->end;
        return cell_integer(end->signal > 0 ? SIGNAL_STATUS_BASE + end->signal : end->exit_code);
    }
    bool all_ended = !row->loaded->lacks_ranks;
    for (size_t i = 0; i < row->loaded->recorders.count; i++) {
        all_ended &= row->loaded->recorders.items[i].has_ended;
    }
    return cell_integer(all_ended ? 0 : UNKNOWN);
}

static cell lost_samples(const row_source *row)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < row->loaded->recorders.count; i++) {
        lost += row->loaded->recorders.items[i].lost_records;
    }
    return cell_integer((int64_t)lost);
}

static cell share_of_stacks(const row_source *row, uint64_t count)
{
    return row->threads->has_stacks ? cell_real(100 * (double)count / (double)row->threads->samples)
                                    : UNKNOWN_CELL;
}

static cell complete_stacks_pct(const row_source *row)
{
    return share_of_stacks(
        row, group_count_stacks(row->loaded, row->threads).by_truncation[TRUNCATED_NOT]);
}

static cell inferred_stacks_pct(const row_source *row)
{
    return share_of_stacks(row, group_count_stacks(row->loaded, row->threads).inferred);
}

static cell from_s(const row_source *row)
{
    return cell_real(row->threads->from_s);
}

static cell kernel_sampled(const row_source *row)
{
    return cell_flag(row->threads->samples_kernel);
}

const column COLUMN_WALL_S = {.key = "wall_s", .read = wall_s};
const column COLUMN_WORKING_THREADS = {.key = "working_threads", .read = working_threads};
const column COLUMN_CPU_S = {.key = "cpu_s", .read = cpu_s};
static const column SAMPLES = {.key = "samples", .read = samples};
static const column ENGINE = {.key = "engine", .read = engine};
static const column RATE_HZ = {.key = "rate_hz", .read = rate_hz};

static const column *const GROUP_COLUMNS[] = {KEY("node", node),
                                              KEY("rank", rank),
                                              KEY("pid", pid),
                                              KEY("tid", tid),
                                              KEY("name", name),
                                              &COLUMN_CPU_S,
                                              &SAMPLES,
                                              &COLUMN_WORKING_THREADS,
                                              &ENGINE,
                                              &RATE_HZ,
                                              NULL};

static const column *const RUN_COLUMNS[] = {KEY("complete", complete),
                                            KEY("exit_status", exit_status),
                                            &ENGINE,
                                            &RATE_HZ,
                                            &COLUMN_WALL_S,
                                            &COLUMN_CPU_S,
                                            &SAMPLES,
                                            KEY("lost_samples", lost_samples),
                                            KEY("complete_stacks_pct", complete_stacks_pct),
                                            KEY("inferred_stacks_pct", inferred_stacks_pct),
                                            KEY("kernel_sampled", kernel_sampled),
                                            KEY("from_s", from_s),
                                            NULL};

bool facts_is_address_key(const char *key)
{
    for (size_t i = 0; i < GROUP_ADDRESS_COLUMNS; i++) {
        if (text_equal(GROUP_COLUMNS[i]->key, key)) {
            return true;
        }
    }
    return false;
}

static table one_row(const column *const *columns, const profile *loaded, const group *threads)
{
    table facts = table_new(columns);
    columns_add_row(&facts, (row_source){.loaded = loaded, .threads = threads});
    return facts;
}

table facts_of_run(const profile *loaded, const group *whole)
{
    return one_row(RUN_COLUMNS, loaded, whole);
}

table facts_of_group(const profile *loaded, const group *threads)
{
    return one_row(GROUP_COLUMNS, loaded, threads);
}

size_t facts_count_nodes(const group *threads)
{
    index_map nodes = {0};
    for (size_t i = 0; i < threads->member_count; i++) {
        index_map_put(&nodes, (uintptr_t)threads->members[i].recorder->node, 0, 0);
    }
    size_t count = nodes.count;
    index_map_free(&nodes);
    return count;
}

size_t facts_count_ranks(const group *threads)
{
    number_set ranks = {0};
    for (size_t i = 0; i < threads->member_count; i++) {
        number_set_add(&ranks, (uint64_t)threads->members[i].process->rank);
    }
    size_t count = number_set_size(&ranks);
    ARRAY_FREE(&ranks);
    return count;
}

char *facts_describe_size(const group *threads)
{
    char *text = NULL;
    size_t ranks = facts_count_ranks(threads);
    size_t nodes = facts_count_nodes(threads);
    if (ranks && threads->level <= LEVEL_NODE) {
        text_append(&text, "%zu rank%s", ranks, text_plural(ranks));
        if (threads->level == LEVEL_CLUSTER) {
            text_append(&text, " on %zu node%s", nodes, text_plural(nodes));
        }
    }
    text_append(&text, "%s%zu working thread%s", text ? ", " : "", threads->working_count,
                text_plural(threads->working_count));
    return text;
}

char *facts_describe_span(const group *threads)
{
    char *text = text_format("%.2f s wall", threads->wall_s);
    if (threads->from_s > 0) {
        text_append(&text, " from %.2f s on", threads->from_s);
    }
    return text;
}

char *facts_describe_group(const group *threads)
{
    const grouped_thread *first = &threads->members[0];
    const char *node_name = first->recorder->node;
    char *text = NULL;
    if (threads->level == LEVEL_NODE) {
        text = text_format("Node %s: ", node_name);
    } else if (threads->level >= LEVEL_PROCESS) {
        text = first->process->rank != UNKNOWN
                   ? text_format("Rank %" PRId64, first->process->rank)
                   : text_format("Process %" PRId64, first->process->pid);
        if (threads->level == LEVEL_THREAD) {
            text_append(&text,
                        " thread %" PRIu32 " (%s, tid %" PRId64 " on %s): ", first->thread->ordinal,
                        name_of(threads), first->thread->tid, node_name);
        } else {
            text_append(&text, " (%s, pid %" PRId64 " on %s): ", name_of(threads),
                        first->process->pid, node_name);
        }
    } else {
        text = facts_describe_span(threads);
        text_append(&text, ", ");
    }
    text_append(&text, "%.2f s CPU, %" PRIu64 " sample%s", threads->cpu_s, threads->samples,
                text_plural(threads->samples));
    if (threads->level != LEVEL_THREAD) {
        char *size = facts_describe_size(threads);
        text_append(&text, "; %s", size);
        free(size);
    }
    return text;
}
