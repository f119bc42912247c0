/* The filtering algorithm of Kanungo and others. Each worker has trees of its own over runs of the
 * points, so that building needs neither a copy of them all nor a word with another thread. */
#include <stdlib.h>

#include "common/memory.h"
#include "kmeans/team.h"
#include "kmeans/tuned/tile.h"
#include "kmeans/tuned/tree.h"

enum {
    LEAF_VECTORS = (LEAF_POINTS + TILE_POINTS - 1) / TILE_POINTS * TILE_VECTORS,
    MOST_MASKED = 4, /* candidates up to which a masked pass for each beats one scalar pass */
    WAITING_LEAVES = 4,
    WAITING_CANDIDATES = 14, /* a leaf with more has enough arithmetic to hide its loads */
};

typedef double lane_sums __attribute__((vector_size(LANES * sizeof(double))));

typedef struct {
    tree *trees;
    size_t tree_count;
    uint32_t *labels; /* of one tree, in the order of the input; NULL if not wanted */
    uint32_t *lists;  /* the candidates of each node on the way down, end to end */
    const real *centroids;
    candidates everyone;
    double *sums; /* NULL in the last pass, which finds labels and inertia instead */
    double inertia;
} worker;

/* A leaf whose points are on their way from memory, while the walk goes on. */
typedef struct {
    const tree_node *node;
    uint32_t count;
    uint32_t index[WAITING_CANDIDATES];
} waiting_leaf;

ALWAYS_INLINE double square(double value)
{
    return value * value;
}

ALWAYS_INLINE uint32_t nearest_to_middle(const tree_node *node, const real *centroids,
                                         candidates among, size_t dims)
{
    uint32_t nearest = among.index[0];
    double shortest = INFINITY;
    for (size_t c = 0; c < among.count; c++) {
        const real *centroid = &centroids[among.index[c] * dims];
        double distance = 0;
        UNROLLED
        for (size_t d = 0; d < dims; d++) {
            distance += square((node->axis[d].low + node->axis[d].high) / 2 - centroid[d]);
        }
        nearest = distance < shortest ? among.index[c] : nearest;
        shortest = distance < shortest ? distance : shortest;
    }
    return nearest;
}

/* Whether `loser` is further than `winner` from every point of the box, by more than rounding can
 * undo. That lead is concave along each axis, so it is least at an end. */
ALWAYS_INLINE bool always_loses(const tree_node *node, const real *loser, const real *winner,
                                size_t dims)
{
    rounding error = rounding_in(dims);
    double handicap = 1 + 2 * (double)error.relative;
    double lead = 0;
    UNROLLED
    for (size_t d = 0; d < dims; d++) {
        double low = node->axis[d].low;
        double high = node->axis[d].high;
        double at_low = square(low - loser[d]) - handicap * square(low - winner[d]);
        double at_high = square(high - loser[d]) - handicap * square(high - winner[d]);
        lead += at_low < at_high ? at_low : at_high;
    }
    return lead > error.absolute;
}

/* Lists in `kept` those that may be nearest to a point of the node. */
ALWAYS_INLINE candidates filter(const tree_node *node, const real *centroids, candidates among,
                                uint32_t *kept, size_t dims)
{
    uint32_t favourite = nearest_to_middle(node, centroids, among, dims);
    const real *winner = &centroids[favourite * dims];
    size_t count = 0;
    for (size_t c = 0; c < among.count; c++) {
        const real *rival = &centroids[among.index[c] * dims];
        /* A copy of the favourite comes later in the list, and so loses every tie. */
        bool is_out = (memcmp(rival, winner, dims * sizeof *rival) == 0) |
                      always_loses(node, rival, winner, dims);
        kept[count] = among.index[c];
        count += (size_t)((among.index[c] == favourite) | !is_out);
    }
    return (candidates){kept, count};
}

ALWAYS_INLINE void add_members(double *sum, tile leaf, const lane_ints *nearest, uint32_t centroid)
{
    lane_sums totals[TREE_MOST_DIMS] = {0};
    lane_ints members = {0};
    for (size_t v = 0; v * LANES < leaf.stride; v++) {
        lane_ints is_member = nearest[v] == (lane_int)centroid;
        members -= is_member;
        UNROLLED
        for (size_t d = 0; d < leaf.dims; d++) {
            lanes values = lanes_load(&leaf.columns[d * leaf.stride + v * LANES]);
            totals[d] += __builtin_convertvector((lanes)((lane_ints)values & is_member), lane_sums);
        }
    }
    lane_int count = 0;
    UNROLLED
    for (size_t d = 0; d < leaf.dims; d++) {
        double total = 0;
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            total += totals[d][lane];
        }
        sum[d] += total;
    }
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        count += members[lane];
    }
    sum[leaf.dims] += (double)count;
}

ALWAYS_INLINE void add_leaf(double *sums, tile leaf, lane_ints *nearest, candidates among)
{
    if (among.count <= MOST_MASKED) {
        lane_ints lane_numbers;
        for (int lane = 0; lane < LANES; lane++) {
            lane_numbers[lane] = lane;
        }
        size_t last = (leaf.stride - 1) / LANES;
        nearest[last] |= lane_numbers >= (lane_int)(leaf.stride - last * LANES);
        for (size_t c = 0; c < among.count; c++) {
            add_members(&sums[among.index[c] * (leaf.dims + 1)], leaf, nearest, among.index[c]);
        }
        return;
    }
    for (size_t i = 0; i < leaf.stride; i++) {
        double *sum = &sums[(uint32_t)nearest[i / LANES][i % LANES] * (leaf.dims + 1)];
        UNROLLED
        for (size_t d = 0; d < leaf.dims; d++) {
            sum[d] += leaf.columns[d * leaf.stride + i];
        }
        sum[leaf.dims] += 1;
    }
}

static void finish_leaf(worker *self, const tree *index, const tree_node *leaf,
                        const lane_ints *nearest, const real *squares)
{
    double inertia = 0;
#pragma omp simd reduction(+ : inertia)
    for (size_t i = 0; i < leaf->count; i++) {
        inertia += squares[i];
    }
    self->inertia += inertia;
    for (size_t i = 0; index->content.origins && i < leaf->count; i++) {
        self->labels[index->content.origins[leaf->first + i]] =
            (uint32_t)nearest[i / LANES][i % LANES];
    }
}

ALWAYS_INLINE void visit_leaf(worker *self, const tree *index, const tree_node *node,
                              candidates among, size_t dims)
{
    tile leaf = {&index->content.points[node->first * dims], node->count, dims};
    /* The last tile reads past the leaf, which must not take it past the tree. */
    real padded[LEAF_POINTS * TREE_MOST_DIMS + TILE_POINTS];
    if (node->first + node->count + TILE_POINTS > index->count) {
        memset(&padded[node->count * dims], 0, TILE_POINTS * sizeof *padded);
        leaf.columns = memcpy(padded, leaf.columns, node->count * dims * sizeof *padded);
    }
    lane_ints nearest[LEAF_VECTORS];
    real squares[LEAF_VECTORS * LANES];
    for (size_t first = 0; first < leaf.stride; first += TILE_POINTS) {
        ranking ranks =
            tile_rank((tile){&leaf.columns[first], leaf.stride, dims}, self->centroids, among);
        UNROLLED
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            nearest[first / LANES + v] = ranks.nearest[v];
            lanes_store(&squares[first + v * LANES], ranks.best[v]);
        }
    }
    if (self->sums) {
        add_leaf(self->sums, leaf, nearest, among);
    } else {
        finish_leaf(self, index, node, nearest, squares);
    }
}

static void visit(worker *self, const tree *index, const tree_node *leaf, candidates among)
{
    WITH_CONSTANT_DIMS(index->content.dims, visit_leaf, self, index, leaf, among);
}

static void visit_waiting(worker *self, const tree *index, const waiting_leaf *slot)
{
    if (slot->node) {
        visit(self, index, slot->node, (candidates){slot->index, slot->count});
    }
}

/* Visits the leaf that waits in `slot`, and puts this one there. */
static void visit_later(worker *self, const tree *index, const tree_node *leaf, candidates among,
                        waiting_leaf *slot)
{
    if (among.count > WAITING_CANDIDATES) {
        visit(self, index, leaf, among);
        return;
    }
    const real *columns = &index->content.points[leaf->first * index->content.dims];
    for (size_t at = 0; at < leaf->count * index->content.dims;
         at += CACHE_LINE_BYTES / sizeof(real)) {
        __builtin_prefetch(&columns[at]);
    }
    visit_waiting(self, index, slot);
    slot->node = leaf;
    slot->count = (uint32_t)among.count;
    for (size_t c = 0; c < among.count; c++) {
        slot->index[c] = among.index[c];
    }
}

ALWAYS_INLINE void walk(worker *self, const tree *index, size_t dims)
{
    waiting_leaf waiting[WAITING_LEAVES] = {0};
    size_t leaves = 0;
    candidates lists[TREE_DEPTH + 1];
    size_t used[TREE_DEPTH + 1];
    lists[0] = self->everyone;
    used[0] = 0;
    for (size_t at = 0; at < index->node_count;) {
        const tree_node *node = tree_node_at(index, at, dims);
        __builtin_prefetch(tree_node_at(index, node->next, dims));
        candidates left = lists[node->depth];
        if (left.count > 1) {
            left = filter(node, self->centroids, left, &self->lists[used[node->depth]], dims);
        }
        lists[node->depth + 1] = left;
        used[node->depth + 1] = used[node->depth] + left.count;
        if (left.count == 1 && self->sums) {
            double *sum = &self->sums[left.index[0] * (dims + 1)];
            UNROLLED
            for (size_t d = 0; d < dims; d++) {
                sum[d] += node->axis[d].sum;
            }
            sum[dims] += node->count;
            at = node->next;
        } else {
            if (node->count <= LEAF_POINTS) {
                visit_later(self, index, node, left, &waiting[leaves++ % WAITING_LEAVES]);
            }
            at++;
        }
    }
    for (size_t slot = 0; slot < WAITING_LEAVES; slot++) {
        visit_waiting(self, index, &waiting[slot]);
    }
}

static void worker_pass(worker *self, double *sums, size_t dims)
{
    self->sums = sums;
    if (sums) {
        memset(sums, 0, self->everyone.count * (dims + 1) * sizeof *sums);
    }
    for (size_t t = 0; t < self->tree_count; t++) {
        const tree *index = &self->trees[t];
        WITH_CONSTANT_DIMS(dims, walk, self, index);
        /* The array of labels held the origins until now. */
        if (!sums && index->content.origins) {
            memcpy(index->content.origins, self->labels,
                   index->count * sizeof *index->content.origins);
        }
    }
}

/* Builds the trees over rows `first` to `end`. Returns false after a message. */
static bool worker_start(worker *self, point_set *points, uint32_t *labels, size_t first,
                         size_t end)
{
    size_t trees = (end - first + TREE_POINTS - 1) / TREE_POINTS;
    self->lists = memory_array(TREE_DEPTH, self->everyone.count, sizeof(uint32_t), "candidates");
    self->trees = self->lists ? memory_array(trees, 1, sizeof(tree), "the index") : NULL;
    bool ok = self->trees != NULL;
    if (ok && labels) {
        self->labels = memory_array((end - first) / trees + 1, 1, sizeof *labels, "the labels");
        ok = self->labels != NULL;
    }
    while (ok && first < end) {
        tree *index = &self->trees[self->tree_count];
        *index = (tree){.content = rows_from((rows){points->values, labels, points->dims}, first),
                        .count = (end - first) / (trees - self->tree_count++)};
        ok = tree_build(index);
        first += index->count;
    }
    return ok;
}

static void worker_free(worker *self)
{
    for (size_t t = 0; t < self->tree_count; t++) {
        free(self->trees[t].nodes);
    }
    free(self->trees);
    free(self->lists);
    free(self->labels);
}

static void iterate(const team *crew, worker *workers, size_t iterations, clustering *result)
{
    for (size_t left = iterations;; left--) {
#pragma omp parallel for schedule(static)
        for (size_t w = 0; w < crew->workers; w++) {
            /* A copy, so that no two threads write to one cache line. */
            worker self = workers[w];
            worker_pass(&self, left ? team_sums(crew, w) : NULL, result->centroids.dims);
            workers[w].inertia = self.inertia;
        }
        if (!left) {
            break;
        }
        team_move_centroids(crew, &result->centroids);
    }
    result->inertia = 0;
    for (size_t w = 0; w < crew->workers; w++) {
        result->inertia += workers[w].inertia;
    }
}

bool TUNED_NAME(kmeans_by_tree)(point_set *points, size_t iterations, clustering *result)
{
    team crew;
    worker *workers = NULL;
    if (team_create(&crew, points, result->centroids.count)) {
        workers = memory_array(crew.workers, 1, sizeof *workers, "the workers");
    }
    bool ok = workers != NULL;
    size_t count = ok ? crew.workers : 0;
#pragma omp parallel for schedule(static) reduction(&& : ok)
    for (size_t w = 0; w < count; w++) {
        workers[w] = (worker){.centroids = result->centroids.values,
                              .everyone = {crew.every_centroid, result->centroids.count}};
        ok = worker_start(&workers[w], points, result->labels, points->count * w / count,
                          points->count * (w + 1) / count) &&
             ok;
    }
    if (ok) {
        iterate(&crew, workers, iterations, result);
    }
    for (size_t w = 0; w < count; w++) {
        worker_free(&workers[w]);
    }
    free(workers);
    team_free(&crew);
    return ok;
}
