/* A run is a stretch of entries with the same row and column. It belongs to the part of the list in
 * which it begins. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/message.h"
#include "spmv/files/entries.h"

typedef struct {
    size_t end;
    double sum;
    bool has_both_halves; /* written in the file, and implied by symmetry too */
} run;

typedef struct {
    const entry_list *list;
    bool keeps_zeros;
    size_t parts;
    size_t *places; /* parts + 1 positions among the non-zeros */
} compressor;

static bool same_place(const matrix_entry *a, const matrix_entry *b)
{
    return a->row == b->row && a->column == b->column;
}

static inline run sum_run(const entry_list *list, size_t first)
{
    const matrix_entry *head = &list->entries[first];
    run found = {first + 1, head->value, false};
    for (; found.end < list->count && same_place(head, &list->entries[found.end]); found.end++) {
        found.sum += list->entries[found.end].value;
        found.has_both_halves |= list->entries[found.end].is_mirrored != head->is_mirrored;
    }
    return found;
}

static size_t first_run(const compressor *work, size_t part)
{
    const entry_list *list = work->list;
    size_t at = entry_list_share(list, part, work->parts);
    while (at > 0 && at < list->count && same_place(&list->entries[at - 1], &list->entries[at])) {
        at++;
    }
    return at;
}

/* Fills `places`. Returns where the first faulty run begins, or the count of entries. */
static size_t count_runs(const compressor *work)
{
    size_t faulty = work->list->count;
#pragma omp parallel for reduction(min : faulty)
    for (size_t part = 0; part < work->parts; part++) {
        size_t kept = 0;
        size_t last = first_run(work, part + 1);
        for (size_t at = first_run(work, part); at < last;) {
            run found = sum_run(work->list, at);
            if ((found.has_both_halves || !isfinite(found.sum)) && at < faulty) {
                faulty = at;
            }
            kept += work->keeps_zeros || found.sum != 0;
            at = found.end;
        }
        work->places[part + 1] = kept;
    }
    work->places[0] = 0;
    for (size_t part = 0; part < work->parts; part++) {
        work->places[part + 1] += work->places[part];
    }
    return faulty;
}

static void fill_part(const compressor *work, size_t part, csr_matrix *matrix)
{
    const matrix_entry *entries = work->list->entries;
    size_t at = first_run(work, part);
    size_t last = first_run(work, part + 1);
    size_t place = work->places[part];
    size_t next_row = at > 0 ? (size_t)entries[at - 1].row + 1 : 0;
    while (at < last) {
        for (; next_row <= entries[at].row; next_row++) {
            matrix->row_start[next_row] = place;
        }
        run found = sum_run(work->list, at);
        if (work->keeps_zeros || found.sum != 0) {
            matrix->column[place] = entries[at].column;
            matrix->value[place++] = found.sum;
        }
        at = found.end;
    }
}

static void fill(const compressor *work, csr_matrix *matrix)
{
    const entry_list *list = work->list;
#pragma omp parallel for
    for (size_t part = 0; part < work->parts; part++) {
        fill_part(work, part, matrix);
    }
    size_t used_rows = list->count ? (size_t)list->entries[list->count - 1].row + 1 : 0;
#pragma omp parallel for
    for (size_t row = used_rows; row <= list->rows; row++) {
        matrix->row_start[row] = matrix->nnz;
    }
}

static bool refuse_run(const entry_list *list, size_t first, const char *path)
{
    size_t row = (size_t)list->entries[first].row + 1;
    size_t column = (size_t)list->entries[first].column + 1;
    if (sum_run(list, first).has_both_halves) {
        return message_fail("%s: both (%zu, %zu) and (%zu, %zu) are listed, but by the banner's "
                            "symmetry one implies the other; keep one triangle, or write general",
                            path, row, column, column, row);
    }
    return message_fail("%s: the entries at (%zu, %zu) add up to more than a double holds", path,
                        row, column);
}

bool entry_list_compress(const entry_list *list, bool keeps_zeros, const char *path,
                         csr_matrix *matrix)
{
    compressor work = {list, keeps_zeros, (size_t)omp_get_max_threads(), NULL};
    work.places = memory_array(work.parts + 1, 1, sizeof *work.places, "the rows");
    if (!work.places) {
        return false;
    }
    size_t faulty = count_runs(&work);
    *matrix = (csr_matrix){.rows = list->rows, .cols = list->cols, .nnz = work.places[work.parts]};
    bool ok = faulty < list->count ? refuse_run(list, faulty, path) : csr_matrix_allocate(matrix);
    if (ok) {
        fill(&work, matrix);
    }
    free(work.places);
    return ok;
}
