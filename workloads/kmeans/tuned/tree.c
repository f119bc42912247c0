/* One counting sort into the cells of a grid does the work of many levels of a k-d tree. A cell
 * that stays crowded gets a grid of its own, so outliers and clumps cost one more pass each. */
#include "kmeans/tuned/tree.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/message.h"

enum {
    GRID_BITS = 13,
    GRID_CELLS = 1 << GRID_BITS,
    LOOK_AHEAD = 32,
    MOST_GRIDS = 8, /* within one another; below that, points are halved as they lie */
    CELL_POINTS = LEAF_POINTS * 3 / 4, /* on average, at most */
};

_Static_assert(TREE_POINTS / LEAF_POINTS < 1 << 16 && MOST_GRIDS * GRID_BITS + 16 < TREE_DEPTH,
               "the deepest node lies below every grid and the halving of all points");

typedef struct {
    tree *index;
    const tree_space *space;
    size_t capacity; /* of index->nodes */
} builder;

/* Points that are to become a node. Each grid moves them between the tree and the spare room. */
typedef struct {
    uint32_t first, count;
    uint32_t depth, grids;
} span;

typedef struct {
    real low[TREE_MOST_DIMS], high[TREE_MOST_DIMS];
} box;

/* Cells are numbered with the bits of each dimension side by side. */
typedef struct {
    real low[TREE_MOST_DIMS], scale[TREE_MOST_DIMS], last[TREE_MOST_DIMS];
    int shift[TREE_MOST_DIMS];
    int bits;
    int halved[GRID_BITS]; /* the dimension that each level of the tree cuts */
} grid;

bool tree_space_create(tree_space *space, size_t count, size_t dims)
{
    const char *what = "sorting the points";
    *space = (tree_space){.points = memory_array(count, dims, sizeof(real), what)};
    space->origins = space->points ? memory_array(count, 1, sizeof(uint32_t), what) : NULL;
    space->cells = space->origins ? memory_array(count, 1, sizeof(uint16_t), what) : NULL;
    space->tables =
        space->cells ? memory_array(MOST_GRIDS + 2, GRID_CELLS + 1, sizeof(uint32_t), what) : NULL;
    return space->tables != NULL;
}

void tree_space_free(tree_space *space)
{
    free(space->points);
    free(space->origins);
    free(space->cells);
    free(space->tables);
}

static uint32_t *table(const builder *build, size_t number)
{
    return &build->space->tables[number * (GRID_CELLS + 1)];
}

static real *points_after(const builder *build, uint32_t grids)
{
    return grids % 2 ? build->space->points : build->index->points;
}

static uint32_t *origins_after(const builder *build, uint32_t grids)
{
    return grids % 2 ? build->space->origins : build->index->origins;
}

/* Takes `dims` vectors at a time, so that each lane meets one dimension only. */
ALWAYS_INLINE box box_around(const real *rows, size_t count, size_t dims)
{
    lanes low[TREE_MOST_DIMS];
    lanes high[TREE_MOST_DIMS];
    box around;
    for (size_t d = 0; d < dims; d++) {
        low[d] = lanes_all(around.low[d] = INFINITY);
        high[d] = lanes_all(around.high[d] = -INFINITY);
    }
    for (size_t i = 0; i < count; i += LANES) {
        const real *group = &rows[(i + LANES < count ? i : count - LANES) * dims];
        UNROLLED
        for (size_t v = 0; v < dims; v++) {
            low[v] = lanes_min(low[v], lanes_load(&group[v * LANES]));
            high[v] = lanes_max(high[v], lanes_load(&group[v * LANES]));
        }
    }
    for (size_t at = 0; at < dims * LANES; at++) {
        real least = low[at / LANES][at % LANES];
        real most = high[at / LANES][at % LANES];
        size_t d = at % dims;
        around.low[d] = least < around.low[d] ? least : around.low[d];
        around.high[d] = most > around.high[d] ? most : around.high[d];
    }
    return around;
}

/* Halves the longest side until the cells are small enough. Equal points give no bits. */
static grid grid_over(const box *around, size_t count, size_t dims)
{
    grid cells = {0};
    int bits[TREE_MOST_DIMS] = {0};
    double side[TREE_MOST_DIMS] = {0};
    for (size_t d = 0; d < dims; d++) {
        side[d] = (double)around->high[d] - around->low[d];
    }
    while (cells.bits < GRID_BITS && count >> cells.bits > CELL_POINTS) {
        size_t longest = 0;
        for (size_t d = 1; d < dims; d++) {
            longest = side[d] > side[longest] ? d : longest;
        }
        if (side[longest] == 0) {
            break;
        }
        side[longest] /= 2;
        bits[longest]++;
        cells.halved[cells.bits++] = (int)longest;
    }
    for (size_t d = 0; d < dims; d++) {
        cells.low[d] = around->low[d];
        cells.scale[d] = bits[d] ? (real)(1 / side[d]) : 0;
        cells.last[d] = (real)((1 << bits[d]) - 1);
        cells.shift[d] = d ? cells.shift[d - 1] + bits[d - 1] : 0;
    }
    return cells;
}

/* The cells in the order of the tree's leaves. */
static void grid_order(const grid *cells, uint32_t *order)
{
    int used[TREE_MOST_DIMS] = {0};
    order[0] = 0;
    for (int bit = 0; bit < cells->bits; bit++) {
        int d = cells->halved[cells->bits - 1 - bit];
        uint32_t step = 1U << (cells->shift[d] + used[d]++);
        for (size_t i = 0; i < (size_t)1 << bit; i++) {
            order[((size_t)1 << bit) + i] = order[i] + step;
        }
    }
}

ALWAYS_INLINE void find_cells(grid cells, const real *rows, size_t count, uint16_t *found,
                              size_t dims)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int cell = 0;
        UNROLLED
        for (size_t d = 0; d < dims; d++) {
            /* Written so that the NaN of an overflow lands in the last cell. */
            real place = (rows[i * dims + d] - cells.low[d]) * cells.scale[d];
            cell |= (int)(place < cells.last[d] ? place : cells.last[d]) << cells.shift[d];
        }
        found[i] = (uint16_t)cell;
    }
}

ALWAYS_INLINE void scatter(const builder *build, span part, uint32_t *places, size_t dims)
{
    const uint16_t *cells = build->space->cells;
    const real *from = &points_after(build, part.grids)[part.first * dims];
    real *to = points_after(build, part.grids + 1);
    const uint32_t *from_origins = origins_after(build, part.grids);
    uint32_t *to_origins = build->index->origins ? origins_after(build, part.grids + 1) : NULL;
    for (size_t i = 0; i < part.count; i++) {
        size_t ahead = i + LOOK_AHEAD < part.count ? i + LOOK_AHEAD : i;
        __builtin_prefetch(&to[places[cells[ahead]] * dims], 1);
        size_t place = places[cells[i]]++;
        memcpy(&to[place * dims], &from[i * dims], dims * sizeof *to);
        if (to_origins) {
            to_origins[place] = from_origins[part.first + i];
        }
    }
}

/* Returns the number of cells, and leaves where each one starts in the table of this grid. With
 * only one cell, nothing has moved. */
ALWAYS_INLINE size_t sort_into_cells(const builder *build, span part, size_t dims)
{
    const real *rows = &points_after(build, part.grids)[part.first * dims];
    box around = box_around(rows, part.count, dims);
    grid cells = grid_over(&around, part.count, dims);
    size_t count = (size_t)1 << cells.bits;
    if (count == 1) {
        return count;
    }
    uint32_t *starts = table(build, part.grids);
    uint32_t *places = table(build, MOST_GRIDS);
    uint32_t *order = table(build, MOST_GRIDS + 1);
    uint16_t *found = build->space->cells;
    find_cells(cells, rows, part.count, found, dims);
    memset(places, 0, count * sizeof *places);
    for (size_t i = 0; i < part.count; i++) {
        places[found[i]]++;
    }
    grid_order(&cells, order);
    starts[0] = part.first;
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] = starts[i] + places[order[i]];
        places[order[i]] = starts[i];
    }
    scatter(build, part, places, dims);
    return count;
}

ALWAYS_INLINE void fill_leaf(const builder *build, span part, tree_node *leaf, size_t dims)
{
    const tree *index = build->index;
    real *rows = &build->space->points[part.first * dims];
    real *columns = &index->points[part.first * dims];
    size_t count = part.count;
    if (part.grids % 2 == 0) {
        memcpy(rows, columns, count * dims * sizeof *rows);
    } else if (index->origins) {
        memcpy(&index->origins[part.first], &build->space->origins[part.first],
               count * sizeof *index->origins);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        UNROLLED
        for (size_t d = 0; d < dims; d++) {
            columns[d * count + i] = rows[i * dims + d];
        }
    }
    for (size_t d = 0; d < dims; d++) {
        const real *column = &columns[d * count];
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
        leaf->axis[d].low = low[0];
        leaf->axis[d].high = high[0];
        leaf->axis[d].sum = sum;
    }
}

/* Appends a node without descendants or axes. Earlier nodes may move. NULL after a message. */
static tree_node *append_node(builder *build, span part)
{
    tree *index = build->index;
    if (index->node_count == build->capacity) {
        build->capacity += build->capacity / 2 + 4 * index->count / LEAF_POINTS + 1;
        char *grown = realloc(index->nodes, build->capacity * tree_node_bytes(index->dims));
        if (!grown) {
            message_fail("not enough memory for the index of the points; choose a smaller problem");
            return NULL;
        }
        index->nodes = grown;
    }
    tree_node *node = tree_node_at(index, index->node_count++, index->dims);
    *node = (tree_node){part.first, part.count, (uint32_t)index->node_count, part.depth};
    return node;
}

static void join_children(const tree *index, size_t parent)
{
    tree_node *node = tree_node_at(index, parent, index->dims);
    const tree_node *left = tree_node_at(index, parent + 1, index->dims);
    const tree_node *right = tree_node_at(index, left->next, index->dims);
    node->next = right->next;
    for (size_t d = 0; d < index->dims; d++) {
        node->axis[d].low = fmin(left->axis[d].low, right->axis[d].low);
        node->axis[d].high = fmax(left->axis[d].high, right->axis[d].high);
        node->axis[d].sum = left->axis[d].sum + right->axis[d].sum;
    }
}

/* `part` covers `cells` cells, which begin at `starts`. No cells means that sorting has ended. */
static bool add_subtree(builder *build, span part, const uint32_t *starts, size_t cells)
{
    size_t dims = build->index->dims;
    if (part.count <= LEAF_POINTS) {
        tree_node *leaf = append_node(build, part);
        if (leaf) {
            WITH_CONSTANT_DIMS(dims, fill_leaf, build, part, leaf);
        }
        return leaf != NULL;
    }
    if (cells == 1 && part.grids < MOST_GRIDS) {
        cells = WITH_CONSTANT_DIMS(dims, sort_into_cells, build, part);
        starts = table(build, part.grids);
        part.grids += cells > 1;
    }
    size_t half = cells / 2;
    uint32_t left = half ? starts[half] - part.first : part.count / 2;
    if (left == 0 || left == part.count) {
        return add_subtree(build, part, left ? starts : &starts[half], half);
    }
    size_t parent = build->index->node_count;
    span lower = {part.first, left, part.depth + 1, part.grids};
    span upper = {part.first + left, part.count - left, part.depth + 1, part.grids};
    if (!append_node(build, part) || !add_subtree(build, lower, starts, half) ||
        !add_subtree(build, upper, &starts[half], half)) {
        return false;
    }
    join_children(build->index, parent);
    return true;
}

bool tree_build(tree *index, const tree_space *space)
{
    for (size_t i = 0; index->origins && i < index->count; i++) {
        index->origins[i] = (uint32_t)i;
    }
    builder build = {index, space, 0};
    return add_subtree(&build, (span){.count = (uint32_t)index->count}, space->tables, 1);
}
