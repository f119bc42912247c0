/* Rows are sorted into families: the loops of one source function, or its namesakes and OpenMP
 * regions. The two sides of a family are aligned in order, as diff aligns lines, with a score for
 * how alike two rows are. What is left over goes on to the looser families of the next pass. */
#include "report/study/pairing.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* A larger family is not aligned. */
enum { MOST_CELLS = 1 << 24 };

/* More than all other evidence together. */
static const double TWIN_SCORE = 20;

typedef struct member {
    const series_row *row;
    bool is_after;
    double share; /* of its side's CPU time */
    char *family; /* NULL for none */
    const series_row *partner;
    struct member *twin; /* the one loop of the family's other side with the same code */
    const char *heir;    /* of a function: the one that holds the partner of its hottest loop */
} member;

typedef ARRAY(member) member_list;

/* The same loop of the same build, though one side may be stripped. */
static char *family_by_id(const series_row *row)
{
    return text_copy(row->id);
}

/* Without the region, whose number depends on the compiler and on the regions before it. */
static int name_length(const char *name)
{
    const char *region = strstr(name, " [OpenMP");
    return (int)(region ? (size_t)(region - name) : strlen(name));
}

static char *name_family(const series_row *row, const char *name, int length)
{
    bool is_region = row->origin[name_length(row->origin)];
    return text_format("%d %.*s %s", is_region && !row->is_loop, length, name,
                       row->is_loop && row->file ? "" : row->module);
}

/* Lambdas are numbered too, so their names prove nothing. */
static char *family_by_name(const series_row *row)
{
    return strstr(row->origin, "lambda") || strstr(row->origin, "$_")
               ? NULL
               : name_family(row, row->origin, name_length(row->origin));
}

/* Without parameters and template arguments, which compilers spell differently. Loops that have
 * lines do without scopes too. */
static char *family_by_stem(const series_row *row)
{
    bool drops_scopes = row->is_loop && row->file;
    int length = name_length(row->origin);
    char *stem = memory_new((size_t)length + 1, 1);
    int kept = 0;
    for (int i = 0, depth = 0; i < length; i++) {
        char next = row->origin[i];
        depth += strchr("<({", next) != NULL;
        /* What stands before a space is the type of the result. */
        bool ends_prefix = next == ' ' ? !text_starts_with(row->origin + i, " const")
                                       : next == ':' && drops_scopes;
        if (depth == 0 && ends_prefix) {
            kept = 0;
        } else if (depth == 0 && next != ' ') {
            stem[kept++] = next;
        }
        depth -= depth > 0 && strchr(">)}", next);
    }
    char *family = name_family(row, stem, kept);
    free(stem);
    return family;
}

static char *family_by_file(const series_row *row)
{
    return row->file ? text_copy(text_base_name(row->file)) : NULL;
}

static char *family_by_module(const series_row *row)
{
    return text_copy(row->module);
}

/* With neither names nor lines in common, only the very same code will do. */
static double likeness_by_code(const member *a, const member *b)
{
    return a->twin == b || text_equal(a->heir, b->row->function) ? TWIN_SCORE : 0;
}

static double likeness_by_name(const member *a, const member *b)
{
    if (a->twin || b->twin) {
        return likeness_by_code(a, b);
    }
    const series_row *x = a->row;
    const series_row *y = b->row;
    double score = 1 + 3 * fmin(a->share, b->share) + 0.25 * text_equal(x->origin, y->origin);
    score +=
        x->file && y->file && text_equal(text_base_name(x->file), text_base_name(y->file)) ? 4 : 0;
    bool keeps_place = x->file ? x->line_first == y->line_first ||
                                     (x->function_line && x->line_first - x->function_line ==
                                                              y->line_first - y->function_line)
                               : x->address == y->address;
    score += keeps_place ? 1 : 0;
    if (!x->is_loop) {
        return score + likeness_by_code(a, b);
    }
    score += 2 * (x->has_children == y->has_children) + 0.5 * (x->depth == y->depth);
    score += x->line_last - x->line_first == y->line_last - y->line_first ? 1 : 0;
    score += (a->share > 0) == (b->share > 0) ? 1 : 0;
    score += 5 * likeness_of_mix(&x->code, &y->code);
    return score + (fmin((double)x->code.bytes, (double)y->code.bytes) + 1) /
                       (fmax((double)x->code.bytes, (double)y->code.bytes) + 1);
}

/* With no name in common, only the very same lines will do. */
static double likeness_by_file(const member *a, const member *b)
{
    return a->row->line_first == b->row->line_first && a->row->line_last == b->row->line_last &&
           a->row->has_children == b->row->has_children;
}

typedef double likeness(const member *a, const member *b);

static void join(member *before, member *after)
{
    before->partner = after->row;
    after->partner = before->row;
}

/* NULL unless just one of them has that code. */
static member *find_same_code(const member *own, member *others, size_t count)
{
    member *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (others[i].row->code.pattern == own->row->code.pattern) {
            if (found) {
                return NULL;
            }
            found = &others[i];
        }
    }
    return found;
}

/* Without floating-point work or calls, unrelated loops too often look the same. */
static void find_twins(member *before, size_t rows, member *after, size_t columns)
{
    for (size_t i = 0; i < rows; i++) {
        member *twin = find_same_code(&before[i], after, columns);
        if (twin && find_same_code(twin, before, rows) &&
            likeness_of_mix(&twin->row->code, &(code_portrait){0}) == 0) {
            before[i].twin = twin;
            twin->twin = &before[i];
        }
    }
}

static void align(member *before, size_t rows, member *after, size_t columns, likeness *score)
{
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
            join(&before[i++], &after[j++]);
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
                          memcmp(x->code.mix, y->code.mix, sizeof x->code.mix),
                          text_compare(x->origin, y->origin),
                          COMPARE(x->address, y->address)};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i]) {
            return orders[i];
        }
    }
    return 0;
}

typedef struct {
    char *(*family_of)(const series_row *row);
    likeness *score;
} pass;

static const pass PASSES[] = {{family_by_id, likeness_by_name},
                              {family_by_name, likeness_by_name},
                              {family_by_stem, likeness_by_name},
                              {family_by_file, likeness_by_file},
                              {family_by_module, likeness_by_code}};

/* Twins pair even where they have changed places with other loops. */
static void pair_family(member *before, size_t rows, member *after, size_t columns, likeness *score)
{
    if (!rows || !columns || rows * columns > MOST_CELLS) {
        return;
    }
    if (score != likeness_by_file) {
        find_twins(before, rows, after, columns);
    }
    align(before, rows, after, columns, score);
    for (size_t i = 0; i < rows; i++) {
        if (before[i].twin) {
            join(&before[i], before[i].twin);
        }
    }
}

static void pair_families(member_list *all, bool of_loops, const pass *how)
{
    for (size_t i = 0; i < all->count; i++) {
        member *own = &all->items[i];
        own->family =
            own->partner || own->row->is_loop != of_loops ? NULL : how->family_of(own->row);
    }
    ARRAY_SORT(all, compare_members);
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        member *family = &all->items[first];
        size_t before = 0;
        for (; end < all->count && text_equal(all->items[end].family, family->family); end++) {
            before += !all->items[end].is_after;
        }
        if (family->family) {
            pair_family(family, before, family + before, end - first - before, how->score);
        }
    }
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i].family);
        all->items[i].twin = NULL;
    }
}

static void find_heir(const member_list *all, member *function)
{
    double most = 0;
    for (size_t i = 0; i < all->count; i++) {
        const member *loop = &all->items[i];
        if (!loop->is_after && loop->partner && loop->share > most &&
            loop->row->function == function->row->function) {
            most = loop->share;
            function->heir = loop->partner->function;
        }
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
    for (size_t i = 0; i < COUNT_OF(PASSES); i++) {
        pair_families(&all, true, &PASSES[i]);
    }
    for (size_t i = 0; i < all.count; i++) {
        if (!all.items[i].row->is_loop && !all.items[i].is_after && all.items[i].share > 0) {
            find_heir(&all, &all.items[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(PASSES); i++) {
        pair_families(&all, false, &PASSES[i]);
    }
    for (size_t i = 0; i < all.count; i++) {
        const member *own = &all.items[i];
        if (!own->is_after || !own->partner) {
            ARRAY_PUSH(&pairs, own->is_after ? (row_pair){NULL, own->row}
                                             : (row_pair){own->row, own->partner});
        }
    }
    ARRAY_FREE(&all);
    return pairs;
}
