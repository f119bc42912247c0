#include "kmeans/tuned/search.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    LARGEST_GROUP = 192,
    LEAST_GROUP = 4, /* fewer points do not repay a look at their centroid's neighbours */
    LEAST_GROUPED_CENTROIDS = 24,
    LEAST_PRODUCT_CANDIDATES = 8, /* with fewer, direct distances are as quick */
};

/* Rows that wait for a search of every centroid. */
typedef struct {
    size_t rows[TILE_POINTS];
    size_t count;
} queue;

/* Rows of one cluster that wait. */
typedef struct {
    size_t count;
    real furthest;  /* from their centroid */
    bool is_futile; /* the last group ruled out little, so until the next pass rows skip the wait */
} group;

/* Where to look, and the least distance from the group's centroid to any that is left out. */
typedef struct {
    candidates among;
    real beyond;
} neighbourhood;

struct search {
    const assignment *state;
    ledger book;
    size_t group_capacity;
    group *groups;      /* for each cluster */
    size_t *group_rows; /* group_capacity for each */
    uint32_t *neighbours;
    real *columns;
    queue mixed, doubtful; /* the product could not decide the doubtful ones */
};

search *search_create(const assignment *state, ledger book, size_t share)
{
    const char *what = "the search for centroids";
    search *self = memory_array(1, 1, sizeof *self, what);
    if (!self) {
        return NULL;
    }
    size_t k = state->everyone.count;
    size_t capacity = 2 * share / k < LARGEST_GROUP ? 2 * share / k + 1 : LARGEST_GROUP;
    *self = (search){.state = state, .book = book, .group_capacity = capacity};
    self->groups = memory_array(k, 1, sizeof(group), what);
    self->group_rows = self->groups ? memory_array(k, capacity, sizeof(size_t), what) : NULL;
    self->neighbours = self->group_rows ? memory_array(k, 1, sizeof(uint32_t), what) : NULL;
    self->columns =
        self->neighbours ? memory_array(state->dims, TILE_POINTS, sizeof(real), what) : NULL;
    if (!self->columns) {
        search_free(self);
        return NULL;
    }
    for (size_t c = 0; c < k; c++) {
        self->groups[c] = (group){0};
    }
    return self;
}

void search_free(search *self)
{
    if (self) {
        free(self->groups);
        free(self->group_rows);
        free(self->neighbours);
        free(self->columns);
        free(self);
    }
}

/* Spare lanes repeat the last row. */
static void gather(const search *self, const size_t *rows, size_t count)
{
    size_t dims = self->state->dims;
    for (size_t first = 0; first < TILE_POINTS; first += LANES) {
        const real *points[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t row = rows[first + lane < count ? first + lane : count - 1];
            points[lane] = &self->state->points[row * dims];
        }
        real *columns = &self->columns[first];
        for (size_t d = 0; d < dims; d++) {
            lanes column = {0};
            UNROLLED
            for (size_t lane = 0; lane < LANES; lane++) {
                column[lane] = points[lane][d];
            }
            lanes_store(&columns[d * TILE_POINTS], column);
        }
    }
}

static void settle(const search *self, size_t row, uint32_t nearest, bounds found, real beyond)
{
    const assignment *state = self->state;
    uint32_t former = state->labels[row];
    if (beyond < INFINITY) {
        real outside = (beyond - state->known[row].above) * (1 - 2 * REAL_EPSILON);
        found.below = outside < found.below ? outside : found.below;
    }
    state->known[row] = found;
    if (nearest != former) {
        const real *point = &state->points[row * state->dims];
        if (former != NO_CLUSTER) {
            ledger_post(&self->book, former, point, false);
        }
        ledger_post(&self->book, nearest, point, true);
        state->labels[row] = nearest;
    }
}

static void enqueue(search *self, queue *waiting, size_t row);

static void search_tile(search *self, const size_t *rows, size_t count, neighbourhood near,
                        bool may_use_product)
{
    const assignment *state = self->state;
    bool by_product =
        may_use_product && state->has_product && near.among.count >= LEAST_PRODUCT_CANDIDATES;
    gather(self, rows, count);
    ranking ranks = by_product ? product_rank(&state->form, self->columns, near.among)
                               : tile_rank((tile){self->columns, TILE_POINTS, state->dims},
                                           state->centroids, near.among);
    rounding error = rounding_in(state->dims);
    lane_ints is_sure[TILE_VECTORS];
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        is_sure[v] = ranks.best[v] < ranks.second[v];
        ranks.best[v] = distances_at_most(ranks.best[v], error);
        ranks.second[v] = distances_at_least(ranks.second[v], error);
    }
    for (size_t i = 0; i < count; i++) {
        size_t v = i / LANES;
        size_t lane = i % LANES;
        if (!by_product || is_sure[v][lane]) {
            settle(self, rows[i], (uint32_t)ranks.nearest[v][lane],
                   (bounds){ranks.best[v][lane], ranks.second[v][lane]}, near.beyond);
        } else {
            enqueue(self, &self->doubtful, rows[i]);
        }
    }
}

static void drain(search *self, queue *waiting)
{
    if (waiting->count > 0) {
        search_tile(self, waiting->rows, waiting->count,
                    (neighbourhood){self->state->everyone, INFINITY}, waiting == &self->mixed);
        waiting->count = 0;
    }
}

static void enqueue(search *self, queue *waiting, size_t row)
{
    waiting->rows[waiting->count++] = row;
    if (waiting->count == TILE_POINTS) {
        drain(self, waiting);
    }
}

static neighbourhood neighbours_within(const search *self, size_t cluster, real radius)
{
    const assignment *state = self->state;
    size_t dims = state->dims;
    size_t k = state->everyone.count;
    rounding error = rounding_in(dims);
    real limit = radius * radius * (1 + 4 * error.relative) + error.absolute;
    lanes beyond = lanes_all(INFINITY);
    size_t count = 0;
    for (size_t first = 0; first < k; first += TILE_POINTS) {
        lanes squares[TILE_VECTORS];
        tile_squares((tile){&state->centroid_tiles[first * dims], TILE_POINTS, dims},
                     &state->centroids[cluster * dims], squares);
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            lane_ints is_near = ~(squares[v] > limit);
            beyond = lanes_min(
                beyond, (lanes)lanes_choose(is_near, (lane_ints)beyond, (lane_ints)squares[v]));
            size_t c = first + v * LANES;
            for (size_t lane = 0; lanes_any(is_near) && lane < LANES && c + lane < k; lane++) {
                self->neighbours[count] = (uint32_t)(c + lane);
                count += is_near[lane] != 0;
            }
        }
    }
    for (int lane = 1; lane < LANES; lane++) {
        beyond = lanes_min(beyond, lanes_all(beyond[lane]));
    }
    return (neighbourhood){{self->neighbours, count}, distances_at_least(beyond, error)[0]};
}

static void prefetch_rows(const assignment *state, const size_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_point(state, rows[i]);
        __builtin_prefetch(&state->labels[rows[i]]);
        __builtin_prefetch(&state->known[rows[i]]);
    }
}

static size_t tile_share(size_t count, size_t first)
{
    return count - first < TILE_POINTS ? count - first : TILE_POINTS;
}

static void search_group(search *self, size_t cluster)
{
    const assignment *state = self->state;
    group *members = &self->groups[cluster];
    const size_t *rows = &self->group_rows[cluster * self->group_capacity];
    size_t count = members->count;
    size_t k = state->everyone.count;
    prefetch_rows(state, rows, tile_share(count, 0));
    neighbourhood near = count >= LEAST_GROUP
                             ? neighbours_within(self, cluster, 2 * members->furthest)
                             : (neighbourhood){state->everyone, INFINITY};
    *members = (group){.is_futile = near.among.count > k / 4 * 3};
    for (size_t first = 0; first < count; first += TILE_POINTS) {
        size_t filled = tile_share(count, first);
        prefetch_rows(state, &rows[first + filled], tile_share(count, first + filled));
        /* A tile costs the same however full it is. */
        if (near.among.count * TILE_POINTS <= k * filled) {
            search_tile(self, &rows[first], filled, near, true);
        } else {
            for (size_t i = 0; i < filled; i++) {
                enqueue(self, &self->mixed, rows[first + i]);
            }
        }
    }
}

void search_submit(search *self, const size_t *rows, size_t count)
{
    const assignment *state = self->state;
    bool may_group = state->everyone.count >= LEAST_GROUPED_CENTROIDS;
    for (size_t i = 0; i < count; i++) {
        uint32_t cluster = state->labels[rows[i]];
        if (!may_group || cluster == NO_CLUSTER || self->groups[cluster].is_futile) {
            enqueue(self, &self->mixed, rows[i]);
            continue;
        }
        group *members = &self->groups[cluster];
        real above = state->known[rows[i]].above;
        members->furthest = above < members->furthest ? members->furthest : above;
        self->group_rows[cluster * self->group_capacity + members->count++] = rows[i];
        if (members->count == self->group_capacity) {
            search_group(self, cluster);
        }
    }
}

void search_finish(search *self)
{
    for (size_t c = 0; c < self->state->everyone.count; c++) {
        search_group(self, c);
        self->groups[c].is_futile = false;
    }
    drain(self, &self->mixed);
    drain(self, &self->doubtful);
}
