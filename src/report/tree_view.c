/* The call tree, top-down or as the callers of one function or loop. */
#include <string.h>

#include "base/memory.h"
#include "report/plain_tree.h"
#include "report/tally_view.h"

/* People see no node below this share, unless they ask for a number of rows. */
static const double LEAST_SHARE_SHOWN = 0.005;

/* A tree needs this many times the rows of a flat table. */
enum { ROWS_FACTOR = 3 };

typedef struct {
    const view_inputs *inputs;
    call_tree tree;
    uint32_t *categories; /* of its nodes; NULL in the callers' tree */
    tally *totals;
    tally *selves; /* of the callers' tree, where every node has the wanted code's own time */
} tree_view;

typedef struct {
    uint32_t node;
    uint32_t parent;
    const tree_entity *entity;
    double self_s;
    double total_s;
    size_t depth;
} tree_row;

typedef ARRAY(tree_row) tree_rows;

static const tree_row *row_of(const row_source *row)
{
    return row->detail;
}

static cell id(const row_source *row)
{
    return cell_integer(row_of(row)->node);
}

static cell parent(const row_source *row)
{
    return row_of(row)->parent == NO_INDEX ? UNKNOWN_CELL : cell_integer(row_of(row)->parent);
}

static cell kind(const row_source *row)
{
    static const char *const names[] = {"function", "inlined", "loop"};
    return cell_text(names[row_of(row)->entity->kind]);
}

static cell function(const row_source *row)
{
    return cell_text(row_of(row)->entity->name);
}

static cell loop(const row_source *row)
{
    return cell_text(row->loop ? row->loop->id : NULL);
}

static cell category(const row_source *row)
{
    return cell_text(row->label);
}

static cell self_s(const row_source *row)
{
    return cell_real(row_of(row)->self_s);
}

static cell self_pct(const row_source *row)
{
    return columns_percent(row, row_of(row)->self_s);
}

static cell total_s(const row_source *row)
{
    return cell_real(row_of(row)->total_s);
}

static cell total_pct(const row_source *row)
{
    return columns_percent(row, row_of(row)->total_s);
}

static cell total_pct_error(const row_source *row)
{
    return columns_error(row, row_of(row)->total_s);
}

static cell branch(const row_source *row)
{
    const tree_entity *entity = row_of(row)->entity;
    char *text = text_format("%*s%s%s%s", (int)row_of(row)->depth, "", row->loop ? "loop " : "",
                             row->loop ? row->loop->id : entity->name,
                             entity->kind == NODE_INLINED ? " [inl]" : "");
    return cell_text(text_pool_take(row->texts, text));
}

static const column TOTAL_S = {"total_s", "Total s", STYLE_SECONDS, 4, .read = total_s};
static const column TOTAL_PCT = {"total_pct", "Total %", STYLE_PERCENT, 0, .read = total_pct};
static const column ERROR = {"total_pct_error", "+/-", STYLE_PERCENT, 1, .read = total_pct_error};
static const column SELF_PCT = {"self_pct", "Self %", STYLE_PERCENT, 1, .read = self_pct};
static const column SOURCE = {NULL, "Source", STYLE_NAME, 2, .read = columns_source};
static const column BRANCH = {NULL, "Function or loop", STYLE_BRANCH, 0, .read = branch};

static const column *const DATA_COLUMNS[] = {KEY("id", id),
                                             KEY("parent", parent),
                                             KEY("kind", kind),
                                             KEY("function", function),
                                             &COLUMN_MODULE,
                                             &COLUMN_FILE,
                                             &COLUMN_LINE,
                                             KEY("self_s", self_s),
                                             &TOTAL_S,
                                             &TOTAL_PCT,
                                             &ERROR,
                                             &SELF_PCT,
                                             KEY("loop", loop),
                                             &COLUMN_MODULE_ID,
                                             KEY("category", category),
                                             NULL};

static const column *const TEXT_COLUMNS[] = {&TOTAL_PCT, &ERROR,  &TOTAL_S,       &SELF_PCT,
                                             &BRANCH,    &SOURCE, &COLUMN_MODULE, NULL};

/* Siblings end up together, the hottest last. */
static int compare_by_parent(const void *left, const void *right)
{
    const tree_row *a = left;
    const tree_row *b = right;
    if (a->parent != b->parent) {
        return COMPARE(a->parent, b->parent);
    }
    return a->total_s != b->total_s ? COMPARE(a->total_s, b->total_s) : COMPARE(b->node, a->node);
}

static tree_rows sum_nodes(tree_view *self, const group *threads)
{
    tally_rows totals = tally_group(self->totals, threads);
    tally_rows selves = self->selves ? tally_group(self->selves, threads) : (tally_rows){0};
    index_map self_by_node = {0};
    for (uint32_t i = 0; i < selves.count; i++) {
        index_map_put(&self_by_node, selves.items[i].key, 0, i);
    }
    tree_rows rows = {0};
    for (size_t i = 0; i < totals.count; i++) {
        const tally_row *sums = &totals.items[i];
        tree_node node = self->tree.nodes.items[sums->key];
        uint32_t own = index_map_get(&self_by_node, sums->key, 0);
        double own_s = !self->selves        ? sums->self_s
                       : own < selves.count ? selves.items[own].nest_s
                                            : 0;
        ARRAY_PUSH(&rows,
                   (tree_row){sums->key, node.parent, &self->tree.entities.items[node.entity],
                              own_s, sums->nest_s, 0});
    }
    index_map_free(&self_by_node);
    ARRAY_FREE(&selves);
    ARRAY_FREE(&totals);
    ARRAY_SORT(&rows, compare_by_parent);
    return rows;
}

/* Parents first, and each subtree whole. */
static tree_rows order_depth_first(const tree_rows *by_parent)
{
    index_map first_child = {0};
    for (uint32_t i = 0; i < by_parent->count; i++) {
        index_map_intern(&first_child, by_parent->items[i].parent, 0, i);
    }
    tree_rows ordered = {0};
    tree_rows pending = {0};
    for (tree_row next = {.node = NO_INDEX, .depth = SIZE_MAX};;) {
        for (size_t i = index_map_get(&first_child, next.node, 0);
             i < by_parent->count && by_parent->items[i].parent == next.node; i++) {
            ARRAY_PUSH(&pending, by_parent->items[i]);
            ARRAY_LAST(&pending)->depth = next.depth + 1;
        }
        if (pending.count == 0) {
            break;
        }
        next = pending.items[--pending.count];
        ARRAY_PUSH(&ordered, next);
    }
    ARRAY_FREE(&pending);
    index_map_free(&first_child);
    return ordered;
}

static int compare_by_total(const void *left, const void *right)
{
    const tree_row *a = left;
    const tree_row *b = right;
    return a->total_s != b->total_s ? COMPARE(b->total_s, a->total_s) : COMPARE(a->node, b->node);
}

/* The last of the `limit` hottest. A parent is never cooler than its child, so they form a tree. */
static tree_row find_coolest_shown(const tree_rows *rows, size_t limit, double least_s)
{
    tree_row *by_total = memory_copy(rows->items, rows->count, sizeof *by_total);
    array_sort(by_total, rows->count, sizeof *by_total, compare_by_total);
    tree_row coolest = {.node = NO_INDEX, .total_s = least_s};
    if (limit < rows->count && by_total[limit - 1].total_s >= least_s) {
        coolest = by_total[limit - 1];
    }
    free(by_total);
    return coolest;
}

static void fill(void *shared, const group *threads, size_t limit, table *shown)
{
    tree_view *self = shared;
    const profile *loaded = self->inputs->loaded;
    tree_rows by_parent = sum_nodes(self, threads);
    tree_rows rows = order_depth_first(&by_parent);
    bool is_default = shown->has_usual_limit;
    tree_row coolest = find_coolest_shown(&rows, is_default ? limit * ROWS_FACTOR : limit,
                                          is_default ? LEAST_SHARE_SHOWN * threads->base_s : 0);
    for (size_t i = 0; i < rows.count; i++) {
        const tree_entity *entity = rows.items[i].entity;
        if (compare_by_total(&rows.items[i], &coolest) > 0) {
            shown->omitted_rows++;
            continue;
        }
        const char *label = self->categories ? category_name(self->inputs->categories,
                                                             self->categories[rows.items[i].node])
                                             : NULL;
        columns_add_row(shown, (row_source){.loaded = loaded,
                                            .label = label,
                                            .threads = threads,
                                            .function = &loaded->functions.items[entity->function],
                                            .position = entity->position,
                                            .loop = entity->loop == NO_INDEX
                                                        ? NULL
                                                        : &loaded->loops.items[entity->loop],
                                            .detail = &rows.items[i]});
    }
    ARRAY_FREE(&rows);
    ARRAY_FREE(&by_parent);
}

static tally_keys keys_of(const profile *loaded, const call_tree *tree)
{
    tally_keys keys = tally_keys_new(loaded, tree->nodes.count);
    memcpy(keys.of_frame, tree->node_of_frame, loaded->frames.count * sizeof *keys.of_frame);
    keys.parent = memory_new(tree->nodes.count, sizeof *keys.parent);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        keys.parent[i] = tree->nodes.items[i].parent;
    }
    return keys;
}

/* Whether the frame's own instructions are the wanted code's: a function's loops are, but a loop's
 * nested loops are not. */
static bool is_own_time(const call_tree *tree, uint32_t node, const bool *is_wanted)
{
    for (bool is_in_loop = false;; node = tree->nodes.items[node].parent) {
        uint32_t entity = tree->nodes.items[node].entity;
        node_kind kind_here = tree->entities.items[entity].kind;
        if (is_wanted[entity] && !(is_in_loop && kind_here == NODE_LOOP)) {
            return true;
        }
        if (kind_here == NODE_FUNCTION) {
            return false;
        }
        is_in_loop |= kind_here == NODE_LOOP;
    }
}

static bool turn_to_callers(tree_view *self, error *err)
{
    const profile *loaded = self->inputs->loaded;
    bool *is_wanted = call_tree_select(loaded, &self->tree, self->inputs->callers_of, err);
    if (!is_wanted) {
        return false;
    }
    call_tree callers = call_tree_invert(loaded, &self->tree, is_wanted);
    tally_keys keys = keys_of(loaded, &callers);
    for (size_t i = 0; i < loaded->frames.count; i++) {
        if (!is_own_time(&self->tree, self->tree.node_of_frame[i], is_wanted)) {
            keys.of_frame[i] = NO_INDEX;
        }
    }
    self->selves = tally_new(loaded, keys);
    call_tree_free(&self->tree);
    self->tree = callers;
    free(is_wanted);
    return true;
}

static void close_view(void *shared)
{
    tree_view *self = shared;
    tally_free(self->totals);
    tally_free(self->selves);
    call_tree_free(&self->tree);
    free(self->categories);
    free(self);
}

static void *open_view(const view_inputs *inputs, error *err)
{
    tree_view *self = memory_new(1, sizeof *self);
    *self = (tree_view){.inputs = inputs, .tree = call_tree_build(inputs->loaded)};
    if (inputs->callers_of && !turn_to_callers(self, err)) {
        close_view(self);
        return NULL;
    }
    if (!inputs->callers_of && inputs->hides_plumbing) {
        call_tree plain = plain_tree_make(inputs, &self->tree);
        call_tree_free(&self->tree);
        self->tree = plain;
    }
    self->categories = inputs->callers_of ? NULL : plain_tree_classify(inputs, &self->tree);
    self->totals = tally_new(inputs->loaded, keys_of(inputs->loaded, &self->tree));
    return self;
}

const view TREE_VIEW = {"tree",    "Call tree", DATA_COLUMNS, TEXT_COLUMNS,
                        open_view, fill,        close_view,   .needs_stacks = true};
