/* A grid of cells gives many levels of the tree at once. A cell that stays crowded gets a grid of
 * its own, so outliers and clumps cost one more pass each. */
#include "kmeans/tuned/tree.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    MOST_GRIDS = 8,        /* within one another; below that, points are halved as they lie */
    MOST_COARSE_GRIDS = 4, /* the first of those, which may sort in place */
    CELL_POINTS = LEAF_POINTS * 3 / 4,
};

_Static_assert(MOST_GRIDS *(GRID_BITS + 1) + TREE_BITS < TREE_DEPTH,
               "the deepest node lies below every grid and the halving of all points");

typedef struct {
    tree *index;
    size_t capacity; /* of index->nodes */
    sort_space space;
    uint32_t (*starts)[GRID_CELLS + 1]; /* for each grid on the way down */
} builder;

/* Points that are to become a node. */
typedef struct {
    uint32_t first, count;
    uint32_t depth, grids;
    const uint32_t *starts; /* of its cells, if it has several */
    size_t cells;
    bool is_away;         /* whether a sort has left them in the spare rows */
    uint32_t spare_first; /* their place there */
} span;

static rows rows_of(const builder *build, span part, bool is_away)
{
    return is_away ? rows_from(build->space.spare, part.spare_first)
                   : rows_from(build->index->content, part.first);
}

ALWAYS_INLINE void measure_column(const real *column, size_t count, tree_axis *axis)
{
    lanes low = lanes_all(column[0]);
    lanes high = low;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        low = lanes_min(low, lanes_load(&column[i]));
        high = lanes_max(high, lanes_load(&column[i]));
    }
    for (; i < count; i++) {
        low = lanes_min(low, lanes_all(column[i]));
        high = lanes_max(high, lanes_all(column[i]));
    }
    for (int lane = 1; lane < LANES; lane++) {
        low = lanes_min(low, lanes_all(low[lane]));
        high = lanes_max(high, lanes_all(high[lane]));
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < count; j++) {
        sum += column[j];
    }
    axis->low = low[0];
    axis->high = high[0];
    axis->sum = sum;
}

ALWAYS_INLINE void fill_leaf(const builder *build, span part, tree_node *leaf, size_t dims)
{
    rows home = rows_of(build, part, false);
    rows away = rows_of(build, part, true);
    size_t count = part.count;
    if (!part.is_away) {
        rows_copy(away, home, count);
    } else if (home.origins && away.origins) {
        memcpy(home.origins, away.origins, count * sizeof *home.origins);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        UNROLLED
        for (size_t d = 0; d < dims; d++) {
            home.points[d * count + i] = away.points[i * dims + d];
        }
    }
    for (size_t d = 0; d < dims; d++) {
        measure_column(&home.points[d * count], count, &leaf->axis[d]);
    }
}

/* Appends a node without descendants or axes. Earlier nodes may move. NULL after a message. */
static tree_node *append_node(builder *build, span part)
{
    tree *index = build->index;
    size_t bytes = tree_node_bytes(index->content.dims);
    if (index->node_count == build->capacity) {
        build->capacity += build->capacity + 6 * index->count / LEAF_POINTS + 1;
        char *grown = memory_array(build->capacity, 1, bytes, "the index of the points");
        if (!grown) {
            return NULL;
        }
        if (index->nodes) {
            memcpy(grown, index->nodes, index->node_count * bytes);
        }
        free(index->nodes);
        index->nodes = grown;
    }
    tree_node *node = tree_node_at(index, index->node_count++, index->content.dims);
    *node = (tree_node){part.first, part.count, (uint32_t)index->node_count, part.depth};
    return node;
}

static void join_children(const tree *index, size_t parent)
{
    size_t dims = index->content.dims;
    tree_node *node = tree_node_at(index, parent, dims);
    const tree_node *left = tree_node_at(index, parent + 1, dims);
    const tree_node *right = tree_node_at(index, left->next, dims);
    node->next = right->next;
    for (size_t d = 0; d < dims; d++) {
        node->axis[d].low = fmin(left->axis[d].low, right->axis[d].low);
        node->axis[d].high = fmax(left->axis[d].high, right->axis[d].high);
        node->axis[d].sum = left->axis[d].sum + right->axis[d].sum;
    }
}

/* Sorts points that are in one cell into several, if it can. */
static void subdivide(builder *build, span *part)
{
    uint32_t *starts = build->starts[part->grids];
    rows from = rows_of(build, *part, part->is_away);
    if (part->count <= SPARE_POINTS) {
        part->cells = sort_across(&build->space, from, rows_of(build, *part, !part->is_away),
                                  part->count, CELL_POINTS, starts);
        part->is_away = part->is_away != (part->cells > 1);
    } else if (part->grids < MOST_COARSE_GRIDS) {
        part->cells = sort_in_place(&build->space, from, part->count, starts);
    }
    part->starts = starts;
    if (part->cells > 1) {
        part->grids++;
    } else if (part->count <= SPARE_POINTS) {
        part->grids = MOST_GRIDS;
    }
}

/* Either half may be empty. */
static void split(span part, span *lower, span *upper)
{
    *lower = *upper = part;
    if (part.cells == 1) {
        lower->count = part.count / 2;
    } else if (part.starts[part.cells] - part.starts[0] < part.count) {
        /* The remainder of a sort in place. */
        lower->count = part.starts[part.cells];
        upper->cells = 1;
    } else {
        lower->cells = upper->cells = part.cells / 2;
        upper->starts += lower->cells;
        lower->count = *upper->starts - *lower->starts;
    }
    upper->first += lower->count;
    upper->count -= lower->count;
    /* Points that fit have the spare rows to themselves, until their subtree is done. */
    upper->spare_first += part.count <= SPARE_POINTS ? lower->count : 0;
}

static bool add_subtree(builder *build, span part)
{
    if (part.count <= LEAF_POINTS) {
        tree_node *leaf = append_node(build, part);
        if (leaf) {
            WITH_CONSTANT_DIMS(build->index->content.dims, fill_leaf, build, part, leaf);
        }
        return leaf != NULL;
    }
    if (part.cells == 1 && part.grids < MOST_GRIDS) {
        subdivide(build, &part);
    }
    span lower;
    span upper;
    split(part, &lower, &upper);
    if (lower.count == 0 || upper.count == 0) {
        return add_subtree(build, lower.count ? lower : upper);
    }
    size_t parent = build->index->node_count;
    lower.depth = upper.depth = part.depth + 1;
    if (!append_node(build, part) || !add_subtree(build, lower) || !add_subtree(build, upper)) {
        return false;
    }
    join_children(build->index, parent);
    return true;
}

bool tree_build(tree *index)
{
    uint32_t *origins = index->content.origins;
    for (size_t i = 0; origins && i < index->count; i++) {
        origins[i] = (uint32_t)i;
    }
    builder build = {.index = index};
    if (sort_space_create(&build.space, index->count, index->content.dims, origins != NULL)) {
        build.starts = memory_array(MOST_GRIDS, 1, sizeof *build.starts, "sorting the points");
    }
    bool ok =
        build.starts && add_subtree(&build, (span){.count = (uint32_t)index->count, .cells = 1});
    free(build.starts);
    sort_space_free(&build.space);
    return ok;
}
