/* Hamerly's algorithm: as centroids move, each point's bounds loosen by as much, and only a point
 * whose bounds cross is searched again. */
#include <stdlib.h>

#include "common/memory.h"
#include "kmeans/team.h"
#include "kmeans/tuned/methods.h"
#include "kmeans/tuned/search.h"

/* Workers take blocks of rows in turn, which spreads the hard parts of a sorted file. */
enum { LARGEST_BLOCK = 1024, LOOK_AHEAD = 16 };

typedef struct {
    ledger book;
    search *finder;
    bool *is_stale; /* for each cluster */
    double inertia;
} worker;

typedef struct {
    assignment state;
    size_t count, block;
    team crew;
    worker *workers;
    real *tiles;          /* state.centroid_tiles */
    bounds *drift;        /* for each centroid, its last move and the longest of the others */
    uint32_t *own_labels; /* if the caller wants none */
} run;

ALWAYS_INLINE real row_square(const real *a, const real *b, size_t dims)
{
    real sum = 0;
    size_t d = 0;
    if (dims >= LANES) {
        lanes sums = {0};
        for (; d + LANES <= dims; d += LANES) {
            lanes difference = lanes_load(&a[d]) - lanes_load(&b[d]);
            sums = lanes_multiply_add(difference, difference, sums);
        }
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            sum += sums[lane];
        }
    }
    for (; d < dims; d++) {
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    }
    return sum;
}

ALWAYS_INLINE real square_to_own(const assignment *state, size_t row)
{
    return row_square(&state->points[row * state->dims],
                      &state->centroids[state->labels[row] * state->dims], state->dims);
}

static size_t block_end(const run *job, size_t first)
{
    return first + job->block < job->count ? first + job->block : job->count;
}

static size_t list_all(const run *job, size_t first, size_t *rows)
{
    size_t count = block_end(job, first) - first;
    for (size_t i = 0; i < count; i++) {
        rows[i] = first + i;
        job->state.labels[first + i] = NO_CLUSTER;
    }
    return count;
}

/* Loosens the bounds of a block, and lists the rows where they cross. */
static size_t list_crossed(const run *job, size_t first, size_t *rows)
{
    bounds *known = job->state.known;
    const uint32_t *labels = job->state.labels;
    const bounds *drift = job->drift;
    size_t end = block_end(job, first);
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        bounds moved = drift[labels[row]];
        bounds loose = {(known[row].above + moved.above) * (1 + 2 * REAL_EPSILON),
                        (known[row].below - moved.below) * (1 - 2 * REAL_EPSILON)};
        known[row] = loose;
        rows[count] = row;
        count += loose.above < loose.below ? 0 : 1;
    }
    return count;
}

/* Measures each row's distance to its centroid, and keeps those whose bounds still cross. */
static size_t tighten(const assignment *state, size_t *rows, size_t count)
{
    real distances[LARGEST_BLOCK + LANES];
    for (size_t i = 0; i < count; i++) {
        prefetch_point(state, rows[i + LOOK_AHEAD < count ? i + LOOK_AHEAD : i]);
        distances[i] = square_to_own(state, rows[i]);
    }
    lanes_store(&distances[count], lanes_all(0));
    rounding error = rounding_in(state->dims);
    for (size_t i = 0; i < count; i += LANES) {
        lanes_store(&distances[i], distances_at_most(lanes_load(&distances[i]), error));
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        state->known[row].above = distances[i];
        rows[kept] = row;
        kept += distances[i] < state->known[row].below ? 0 : 1;
    }
    return kept;
}

static void assign_share(const run *job, size_t w, bool is_first)
{
    search *finder = job->workers[w].finder;
    for (size_t first = w * job->block; first < job->count;
         first += job->crew.workers * job->block) {
        size_t rows[LARGEST_BLOCK];
        size_t count = is_first ? list_all(job, first, rows)
                                : tighten(&job->state, rows, list_crossed(job, first, rows));
        search_submit(finder, rows, count);
    }
    search_finish(finder);
}

static void recount_stale(const run *job, size_t w)
{
    const assignment *state = &job->state;
    const worker *self = &job->workers[w];
    bool any = false;
    for (size_t c = 0; c < state->everyone.count; c++) {
        self->is_stale[c] = ledger_is_stale(&self->book, c);
        if (self->is_stale[c]) {
            ledger_clear(&self->book, c);
            any = true;
        }
    }
    for (size_t first = w * job->block; any && first < job->count;
         first += job->crew.workers * job->block) {
        for (size_t row = first, end = block_end(job, first); row < end; row++) {
            if (self->is_stale[state->labels[row]]) {
                ledger_post(&self->book, state->labels[row], &state->points[row * state->dims],
                            true);
            }
        }
    }
}

static double share_inertia(const run *job, size_t w)
{
    double inertia = 0;
    for (size_t first = w * job->block; first < job->count;
         first += job->crew.workers * job->block) {
        for (size_t row = first, end = block_end(job, first); row < end; row++) {
            inertia += square_to_own(&job->state, row);
        }
    }
    return inertia;
}

/* Copies a centroid into its tile, and returns the square of its distance from the last copy. */
static real retile(const run *job, size_t c)
{
    size_t dims = job->state.dims;
    real *copy = &job->tiles[c / TILE_POINTS * TILE_POINTS * dims + c % TILE_POINTS];
    real square = 0;
    for (size_t d = 0; d < dims; d++) {
        real value = job->state.centroids[c * dims + d];
        square += (value - copy[d * TILE_POINTS]) * (value - copy[d * TILE_POINTS]);
        copy[d * TILE_POINTS] = value;
    }
    return square;
}

/* Brings up to date all that derives from the centroids. */
static void follow_centroids(run *job)
{
    assignment *state = &job->state;
    size_t k = state->everyone.count;
    bool has_product = true;
#pragma omp parallel for schedule(static) reduction(&& : has_product)
    for (size_t c = 0; c < k; c++) {
        real square = retile(job, c);
        job->drift[c].above =
            square < REAL_MAX ? distances_at_most(lanes_all(square), rounding_in(state->dims))[0]
                              : INFINITY;
        has_product = product_set_centroid(&state->form, c, &state->centroids[c * state->dims]) &&
                      has_product;
    }
    state->has_product = has_product;
    real longest = 0;
    real runner_up = 0;
    for (size_t c = 0; c < k; c++) {
        real move = job->drift[c].above;
        runner_up = move > longest ? longest : move > runner_up ? move : runner_up;
        longest = move > longest ? move : longest;
    }
    for (size_t c = 0; c < k; c++) {
        job->drift[c].below = job->drift[c].above == longest ? runner_up : longest;
    }
}

static void iterate(run *job, size_t iterations, clustering *result)
{
    for (size_t done = 0;; done++) {
        follow_centroids(job);
#pragma omp parallel for schedule(static)
        for (size_t w = 0; w < job->crew.workers; w++) {
            assign_share(job, w, done == 0);
            if (done < iterations) {
                recount_stale(job, w);
            } else {
                job->workers[w].inertia = share_inertia(job, w);
            }
        }
        if (done == iterations) {
            break;
        }
        team_move_centroids(&job->crew, &result->centroids);
    }
    result->inertia = 0;
    for (size_t w = 0; w < job->crew.workers; w++) {
        result->inertia += job->workers[w].inertia;
    }
}

static bool worker_create(const run *job, size_t w)
{
    size_t k = job->state.everyone.count;
    size_t dims = job->state.dims;
    worker *self = &job->workers[w];
    *self = (worker){.book = {dims, team_sums(&job->crew, w), NULL}};
    self->book.credit = memory_array(k, dims, sizeof(double), "the clusters' sums");
    self->is_stale = self->book.credit ? memory_array(k, 1, sizeof(bool), "the clusters") : NULL;
    if (!self->is_stale) {
        return false;
    }
    for (size_t c = 0; c < k; c++) {
        ledger_clear(&self->book, c);
    }
    self->finder = search_create(&job->state, self->book, job->count / job->crew.workers);
    return self->finder != NULL;
}

static bool allocate_shared(run *job, size_t k)
{
    assignment *state = &job->state;
    if (!state->labels) {
        job->own_labels = memory_array(job->count, 1, sizeof(uint32_t), "the labels");
        state->labels = job->own_labels;
    }
    size_t padded = (k + TILE_POINTS - 1) / TILE_POINTS * TILE_POINTS;
    state->known = state->labels ? memory_array(job->count, 1, sizeof(bounds), "the bounds") : NULL;
    job->drift = state->known ? memory_array(k, 1, sizeof(bounds), "the centroids") : NULL;
    job->tiles =
        job->drift ? memory_array(padded, state->dims, sizeof(real), "the centroids") : NULL;
    /* Spare lanes are nobody's neighbours. */
    for (size_t at = 0; job->tiles && at < padded * state->dims; at++) {
        job->tiles[at] = INFINITY;
    }
    state->centroid_tiles = job->tiles;
    return job->tiles != NULL;
}

static bool run_create(run *job, const point_set *points, const clustering *result)
{
    size_t k = result->centroids.count;
    *job = (run){
        .state = {.points = points->values,
                  .dims = points->dims,
                  .labels = result->labels,
                  .centroids = result->centroids.values},
        .count = points->count,
    };
    if (!team_create(&job->crew, points, k) || !product_create(&job->state.form, points, k) ||
        !allocate_shared(job, k)) {
        return false;
    }
    size_t workers = job->crew.workers;
    size_t rounds = (job->count - 1) / (workers * LARGEST_BLOCK) + 1;
    job->block = (job->count - 1) / (workers * rounds) + 1;
    job->state.everyone = (candidates){job->crew.every_centroid, k};
    job->workers = memory_array(workers, 1, sizeof(worker), "the workers");
    if (!job->workers) {
        return false;
    }
    bool ok = true;
#pragma omp parallel for schedule(static) reduction(&& : ok)
    for (size_t w = 0; w < workers; w++) {
        ok = worker_create(job, w) && ok;
    }
    return ok;
}

static void run_free(run *job)
{
    for (size_t w = 0; job->workers && w < job->crew.workers; w++) {
        search_free(job->workers[w].finder);
        free(job->workers[w].book.credit);
        free(job->workers[w].is_stale);
    }
    free(job->workers);
    free(job->tiles);
    free(job->drift);
    free(job->state.known);
    free(job->own_labels);
    product_free(&job->state.form);
    team_free(&job->crew);
}

bool TUNED_NAME(kmeans_by_bounds)(point_set *points, size_t iterations, clustering *result)
{
    run job;
    bool ok = run_create(&job, points, result);
    if (ok) {
        iterate(&job, iterations, result);
    }
    run_free(&job);
    return ok;
}
