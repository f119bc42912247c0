/* Rows are sorted into families: the loops of one source function, or its namesakes and OpenMP
 * regions. The two sides of a family are aligned in order, as diff aligns lines, with a score for
 * how alike two rows are. What is left over is paired again by file, which finds renamed functions.
 */
#include "report/study/pairing.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* A larger family is not aligned. */
enum { MOST_CELLS = 1 << 24 };

typedef struct {
    const series_row *row;
    bool is_after;
    double share; /* of its side's CPU time */
    char *family; /* NULL for none */
    bool is_paired;
} member;

typedef ARRAY(member) member_list;

/* Without parameters, scopes and region, since compilers and inlining spell those differently. */
static char *family_by_name(const series_row *row)
{
    const char *name = row->origin;
    const char *region = strstr(name, " [");
    const char *start = name;
    const char *at = name;
    for (int depth = 0; *at && at != region && (depth > 0 || *at != '(' || at == start); at++) {
        depth += (*at == '<') - (depth > 0 && *at == '>');
        start = depth == 0 && (*at == ':' || (*at == ' ' && name[0] != '[')) ? at + 1 : start;
    }
    /* Scopes do tell apart loops that have no lines, and functions. */
    start = row->is_loop && row->file ? start : name;
    return text_format("%c %.*s %s",
                       row->is_loop ? 'L'
                       : region     ? 'R'
                                    : 'F',
                       (int)(at - start), start,
                       start != name || (row->is_loop && row->file) ? "" : row->module);
}

static char *family_by_file(const series_row *row)
{
    return row->file ? text_format("%d %s", row->is_loop, text_base_name(row->file)) : NULL;
}

static double likeness_by_name(const member *a, const member *b)
{
    const series_row *x = a->row;
    const series_row *y = b->row;
    double score = 1 + 4 * text_equal(x->origin, y->origin) + fmin(a->share, b->share);
    score +=
        x->file && y->file && text_equal(text_base_name(x->file), text_base_name(y->file)) ? 4 : 0;
    bool keeps_place = x->file ? x->line_first == y->line_first ||
                                     (x->function_line && x->line_first - x->function_line ==
                                                              y->line_first - y->function_line)
                               : x->address == y->address;
    score += keeps_place ? 1 : 0;
    if (x->is_loop) {
        score += 2 * (x->has_children == y->has_children) + 0.5 * (x->depth == y->depth);
        score += x->line_last - x->line_first == y->line_last - y->line_first ? 1 : 0;
        score += (a->share > 0) == (b->share > 0) ? 1 : 0;
        score += x->use.float_instructions == y->use.float_instructions ? 0.5 : 0;
        score += 1.5 * (fmin((double)x->code_bytes, (double)y->code_bytes) + 1) /
                 (fmax((double)x->code_bytes, (double)y->code_bytes) + 1);
    }
    return score;
}

/* With no name in common, only the very same lines will do. */
static double likeness_by_file(const member *a, const member *b)
{
    return a->row->line_first == b->row->line_first && a->row->line_last == b->row->line_last &&
           a->row->has_children == b->row->has_children;
}

typedef double likeness(const member *a, const member *b);

static void align(member *before, size_t rows, member *after, size_t columns, likeness *score,
                  pair_list *pairs)
{
    if (!rows || !columns || rows * columns > MOST_CELLS) {
        return;
    }
    size_t width = columns + 1;
    double *best = memory_new((rows + 1) * width, sizeof *best);
    for (size_t i = rows; i-- > 0;) {
        for (size_t j = columns; j-- > 0;) {
            best[i * width + j] =
                fmax(fmax(best[(i + 1) * width + j], best[i * width + j + 1]),
                     best[(i + 1) * width + j + 1] + score(&before[i], &after[j]));
        }
    }
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
        double own = score(&before[i], &after[j]);
        if (own > 0 && best[(i + 1) * width + j + 1] + own >= best[i * width + j]) {
            before[i].is_paired = after[j].is_paired = true;
            ARRAY_PUSH(pairs, (row_pair){before[i++].row, after[j++].row});
        } else if (best[(i + 1) * width + j] >= best[i * width + j + 1]) {
            i++;
        } else {
            j++;
        }
    }
    free(best);
}

static int compare_members(const void *left, const void *right)
{
    const member *a = left;
    const member *b = right;
    const series_row *x = a->row;
    const series_row *y = b->row;
    const int orders[] = {text_compare(a->family, b->family),
                          COMPARE(a->is_after, b->is_after),
                          text_compare(x->file ? text_base_name(x->file) : NULL,
                                       y->file ? text_base_name(y->file) : NULL),
                          COMPARE(x->line_first, y->line_first),
                          COMPARE(y->has_children, x->has_children),
                          text_compare(x->origin, y->origin),
                          COMPARE(x->address, y->address)};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i]) {
            return orders[i];
        }
    }
    return 0;
}

static void pair_families(member_list *all, char *(*family_of)(const series_row *), likeness *score,
                          pair_list *pairs)
{
    for (size_t i = 0; i < all->count; i++) {
        all->items[i].family = all->items[i].is_paired ? NULL : family_of(all->items[i].row);
    }
    ARRAY_SORT(all, compare_members);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        member *family = &all->items[first];
        size_t before = 0;
        for (; end < all->count && text_equal(all->items[end].family, family->family); end++) {
            before += !all->items[end].is_after;
        }
        if (family->family) {
            align(family, before, family + before, end - first - before, score, pairs);
        }
    }
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i].family);
    }
}

static void add_side(member_list *all, const series *side, bool is_after)
{
    for (size_t i = 0; i < side->rows.count; i++) {
        member added = {.row = &side->rows.items[i], .is_after = is_after};
        for (size_t run = 0; run < side->run_count; run++) {
            added.share += added.row->times[run].self_s / fmax(side->runs[run].cpu_s, 1e-9) /
                           (double)side->run_count;
        }
        ARRAY_PUSH(all, added);
    }
}

pair_list pairing_find(const series *before, const series *after)
{
    member_list all = {0};
    pair_list pairs = {0};
    add_side(&all, before, false);
    add_side(&all, after, true);
    pair_families(&all, family_by_name, likeness_by_name, &pairs);
    pair_families(&all, family_by_file, likeness_by_file, &pairs);
    for (size_t i = 0; i < all.count; i++) {
        const member *left = &all.items[i];
        if (!left->is_paired) {
            ARRAY_PUSH(&pairs,
                       left->is_after ? (row_pair){NULL, left->row} : (row_pair){left->row, NULL});
        }
    }
    ARRAY_FREE(&all);
    return pairs;
}
