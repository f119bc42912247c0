/* Deals the blocks to threads. Each has a share of its own, in memory that it touched first, and
 * helps with the others' when that is done. */
#include <omp.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"
#include "spmv/layout.h"
#include "spmv/tuned/encode.h"
#include "spmv/tuned/long_rows.h"

/* Below this a thread takes longer to wake than to do its work. */
enum { LEAST_SHARE_COST = 8192 };

typedef struct {
    alignas(CACHE_LINE_BYTES) atomic_size_t taken;
    block_list list;
    double *stage;
} share;

typedef struct {
    const csr_matrix *matrix;
    const tuned_kernel *kernel;
    long_rows long_rows;
    size_t share_count;
    share shares[];
} tuned_matrix;

static void tuned_release(void *stored)
{
    tuned_matrix *a = stored;
    for (size_t i = 0; i < a->share_count; i++) {
        free(a->shares[i].list.blocks);
        free(a->shares[i].stage);
    }
    free(a->long_rows.pieces);
    free(a);
}

static bool build_share(share *s, const csr_matrix *matrix, size_t index, size_t count)
{
    size_t begin = rows_cut(matrix, 0, matrix->rows, index, count);
    size_t end = rows_cut(matrix, 0, matrix->rows, index + 1, count);
    *s = (share){.stage = memory_array(STAGE_SLOTS, 1, sizeof *s->stage, "the tuned layout")};
    return s->stage && blocks_encode(&s->list, matrix, begin, end);
}

static void *tuned_build(const csr_matrix *matrix, vector_path path)
{
    static const tuned_kernel *const KERNELS[PATH_COUNT] = PATH_TABLE(TUNED_KERNEL);
    size_t worthwhile = 1 + rows_cost(matrix, 0, matrix->rows) / LEAST_SHARE_COST;
    size_t threads = (size_t)omp_get_max_threads();
    size_t count = threads < worthwhile ? threads : worthwhile;
    tuned_matrix *a = memory_array(1, 1, sizeof *a + count * sizeof(share), "the tuned layout");
    if (!a) {
        return NULL;
    }
    *a = (tuned_matrix){.matrix = matrix, .kernel = KERNELS[path], .share_count = count};
    bool ok = true;
#pragma omp parallel for schedule(static) reduction(&& : ok)
    for (size_t i = 0; i < count; i++) {
        ok = build_share(&a->shares[i], matrix, i, count) && ok;
    }
    if (!ok || !long_rows_find(&a->long_rows, matrix)) {
        tuned_release(a);
        return NULL;
    }
    return a;
}

static const row_block *take_block(share *s)
{
    size_t count = s->list.count;
    /* Looking first leaves the line shared among all who find nothing left. */
    if (atomic_load_explicit(&s->taken, memory_order_relaxed) >= count) {
        return NULL;
    }
    size_t turn = atomic_fetch_add_explicit(&s->taken, 1, memory_order_relaxed);
    return turn < count ? &s->list.blocks[turn] : NULL;
}

static void tuned_multiply(void *stored, const double *x, double *y)
{
    tuned_matrix *a = stored;
    for (size_t i = 0; i < a->share_count; i++) {
        atomic_store_explicit(&a->shares[i].taken, 0, memory_order_relaxed);
    }
#pragma omp parallel num_threads((int)a->share_count)
    {
        size_t own = (size_t)omp_get_thread_num();
        for (size_t i = 0; i < a->share_count; i++) {
            share *s = &a->shares[(own + i) % a->share_count];
            for (const row_block *block; (block = take_block(s));) {
                a->kernel->multiply_block(block, a->matrix, x, a->shares[own].stage, y);
            }
        }
        long_rows_multiply(&a->long_rows, a->kernel, a->matrix, x, y);
    }
}

const matrix_layout TUNED_LAYOUT = {"tuned", tuned_build, tuned_multiply, tuned_release};
