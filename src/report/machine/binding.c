/* Where each rank, or each process that worked, was allowed to run and did run. */
#include "base/memory.h"
#include "report/machine/sections.h"

enum { ROWS_SHOWN = 32 };

/* From the narrowest to the widest. */
typedef enum {
    BOUND_UNKNOWN,
    BOUND_CPU,
    BOUND_CORE,
    BOUND_CPUS,
    BOUND_NUMA,
    BOUND_PACKAGE,
    BOUND_NONE,
    BOUND_COUNT,
} confinement;

static const struct {
    const char *name;
    const char *phrase;
} CONFINEMENTS[BOUND_COUNT] = {
    {NULL, "unknown"},
    {"cpu", "each thread to one CPU"},
    {"core", "each thread to one core"},
    {"cpus", "to some of the CPUs"},
    {"numa", "to a NUMA node"},
    {"package", "to a package"},
    {"none", "not bound"},
};

static const column COLUMN_TABLE[] = {
    {"node", "Node", STYLE_NAME, .expendability = 2},
    {"rank", "Rank", .style = STYLE_COUNT},
    {"pid", "Pid", STYLE_COUNT, .expendability = 4},
    {"threads", "Threads", .style = STYLE_COUNT},
    {"bound_to", "Bound to", .style = STYLE_LABEL},
    {"allowed_cpus", "Allowed CPUs", .style = STYLE_NAME},
    {"cores", "Cores", .style = STYLE_COUNT},
    {"packages", "Packages", STYLE_NAME, .expendability = 5},
    {"numa_nodes", "NUMA", STYLE_NAME, .expendability = 1},
    {"cpu_list", "Ran on", STYLE_NAME, .expendability = 3},
    {"migrations", "Moves", .style = STYLE_COUNT},
};

static const column *const COLUMNS[] = {&COLUMN_TABLE[0], &COLUMN_TABLE[1],  &COLUMN_TABLE[2],
                                        &COLUMN_TABLE[3], &COLUMN_TABLE[4],  &COLUMN_TABLE[5],
                                        &COLUMN_TABLE[6], &COLUMN_TABLE[7],  &COLUMN_TABLE[8],
                                        &COLUMN_TABLE[9], &COLUMN_TABLE[10], NULL};

static const char *const CSV_PATHS[] = {"node",       "rank",         "pid",        "threads",
                                        "bound_to",   "allowed_cpus", "cores",      "packages",
                                        "numa_nodes", "cpu_list",     "migrations", NULL};

/* Whether the CPUs are all those of one package, or of one NUMA node. */
static bool fills(const node_map *node, size_t cpus, const number_set *numbers, part_kind kind)
{
    int64_t number = number_set_next(numbers, 0);
    size_t held = 0;
    for (size_t i = 0; i < node->cores.count; i++) {
        const node_core *core = &node->cores.items[i];
        held += (kind == PART_PACKAGE ? core->package : core->numa) == number ? core->threads : 0;
    }
    return number_set_size(numbers) == 1 && held == cpus;
}

static confinement confinement_of(const node_map *node, const number_set *allowed)
{
    number_set online = {0};
    number_set_parse_below(&online, node->recorder->online_cpus, NODE_CPU_LIMIT);
    size_t cpus = number_set_size(allowed);
    number_set_add_all(&online, allowed);
    node_reach reach = node_map_reach(node, allowed);
    confinement found = cpus == 1                                          ? BOUND_CPU
                        : reach.cores == 1                                 ? BOUND_CORE
                        : cpus == number_set_size(&online)                 ? BOUND_NONE
                        : fills(node, cpus, &reach.packages, PART_PACKAGE) ? BOUND_PACKAGE
                        : fills(node, cpus, &reach.numa_nodes, PART_NUMA)  ? BOUND_NUMA
                                                                           : BOUND_CPUS;
    node_reach_free(&reach);
    ARRAY_FREE(&online);
    return found;
}

typedef struct {
    size_t threads;
    confinement widest;
    number_set allowed;
    number_set used;
    uint64_t migrations;
} placement;

/* A library's idle threads are often left unbound, so only those that worked count, if any did. */
static placement place(const node_map *node, const group *process)
{
    placement found = {0};
    const char *previous = NULL;
    for (size_t i = 0; i < process->member_count; i++) {
        const profile_thread *thread = process->members[i].thread;
        if (process->working_count && !process->members[i].is_working) {
            continue;
        }
        found.threads++;
        found.migrations += thread->migrations;
        number_set_add_all(&found.used, &thread->cpus);
        number_set allowed = {0};
        if (thread->allowed_cpus && thread->allowed_cpus != previous &&
            number_set_parse_below(&allowed, thread->allowed_cpus, NODE_CPU_LIMIT)) {
            confinement own = confinement_of(node, &allowed);
            found.widest = own > found.widest ? own : found.widest;
            number_set_add_all(&found.allowed, &allowed);
            previous = thread->allowed_cpus;
        }
        ARRAY_FREE(&allowed);
    }
    return found;
}

static cell list_cell(page *sheet, const number_set *set)
{
    return cell_unless_empty(page_take(sheet, number_set_format(set)));
}

static confinement add_process(page *sheet, datum *list, table *rows, const node_map *node,
                               const group *process)
{
    placement found = place(node, process);
    node_reach reach = node_map_reach(node, &found.allowed);
    const cell cells[COUNT_OF(COLUMN_TABLE)] = {
        cell_text(node->recorder->node),
        cell_integer(process->members[0].process->rank),
        cell_integer(process->members[0].process->pid),
        cell_unless_zero(found.threads),
        cell_text(CONFINEMENTS[found.widest].name),
        list_cell(sheet, &found.allowed),
        cell_unless_zero(reach.cores),
        list_cell(sheet, &reach.packages),
        list_cell(sheet, &reach.numa_nodes),
        list_cell(sheet, &found.used),
        cell_integer((int64_t)found.migrations),
    };
    datum *entry = datum_add_object(list, NULL);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        datum_add(entry, COLUMNS[i]->key, cells[i]);
    }
    if (rows->row_count < ROWS_SHOWN) {
        table_add_row(rows, cells);
    }
    node_reach_free(&reach);
    ARRAY_FREE(&found.allowed);
    ARRAY_FREE(&found.used);
    return found.widest;
}

static char *sum_up(const size_t counts[BOUND_COUNT])
{
    char *text = NULL;
    for (size_t i = 0; i < BOUND_COUNT; i++) {
        if (counts[i]) {
            text_append(&text, "%s%zu process%s: %s", text ? "; " : "", counts[i],
                        counts[i] == 1 ? "" : "es", CONFINEMENTS[i].phrase);
        }
    }
    return text;
}

/* The processes of the report that matter: launchers, shells and the idle only if there is none. */
static number_set choose_processes(const report *made)
{
    number_set chosen = {0};
    for (int pass = 0; pass < 2 && chosen.count == 0; pass++) {
        for (size_t i = 0; i < made->whole->member_count; i++) {
            const grouped_thread *member = &made->whole->members[i];
            if (pass || member->is_working || member->process->rank != UNKNOWN) {
                number_set_add(&chosen, member->thread->process);
            }
        }
    }
    return chosen;
}

void machine_add_binding(page *sheet, const report *made, const node_maps *nodes)
{
    number_set chosen = choose_processes(made);
    grouping processes = grouping_make(made->loaded, LEVEL_PROCESS, NULL);
    datum *list = datum_add_list(&sheet->data, "processes");
    table rows = table_new(COLUMNS);
    size_t counts[BOUND_COUNT] = {0};
    for (size_t i = 0; i < processes.groups.count; i++) {
        const group *process = &processes.groups.items[i];
        if (number_set_contains(&chosen, process->members[0].thread->process)) {
            const node_map *node = node_maps_find(nodes, process->members[0].recorder);
            counts[add_process(sheet, list, &rows, node, process)]++;
        }
    }
    page_add_gap(sheet);
    page_add_heading(sheet, "Binding");
    page_add_note(sheet, page_take(sheet, sum_up(counts)));
    page_add_table(sheet, rows);
    if (list->members.count > ROWS_SHOWN) {
        page_add_note(sheet, page_text(sheet, "%zu more are in --format csv; --rank picks some.",
                                       list->members.count - ROWS_SHOWN));
    }
    sheet->csv_rows = list;
    sheet->csv_paths = CSV_PATHS;
    grouping_free(&processes);
    ARRAY_FREE(&chosen);
}
