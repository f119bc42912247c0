#include "spmv/refinement.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"

/* A root is a tetrahedron of the coarse mesh. A node first appears within the lowest root that
 * touches it, its owner, so once the owners are known the roots can be numbered side by side. */
enum { MOST_COARSE_CUBES = 5, ROOTS_PER_CUBE = 6, CORNERS = 4, EDGES = 6, CHILDREN = 8 };

#define NONE UINT32_MAX

/* In units of the finest mesh. Interior nodes run from 1 to the side. */
typedef struct {
    size_t at[3];
} point;

/* Each corner is the one before plus a step along one axis. */
typedef struct {
    point corner[CORNERS];
} tetrahedron;

typedef enum { PASS_CLAIM, PASS_COUNT, PASS_NUMBER } pass;

typedef struct {
    size_t side;
    size_t cubes, levels, roots; /* the coarse cubes along an axis, and the times they are halved */
    uint32_t *number;
    _Atomic uint32_t *owner;
    uint32_t *next; /* levels x roots: a count after PASS_COUNT, then the next number to give */
} refinement;

static bool find_node(const refinement *mesh, point p, size_t *node)
{
    *node = 0;
    for (size_t axis = 3; axis-- > 0;) {
        if (p.at[axis] < 1 || p.at[axis] > mesh->side) {
            return false;
        }
        *node = *node * mesh->side + p.at[axis] - 1;
    }
    return true;
}

/* One root's walk through its descendants. */
typedef struct {
    const refinement *mesh;
    pass pass;
    uint32_t root;
    uint32_t next[32]; /* by level: a copy, since neighbouring roots share cache lines */
} walk;

static void visit_midpoint(walk *w, point midpoint, size_t level)
{
    enum { COUNTED = 0 };
    size_t node = 0;
    if (!find_node(w->mesh, midpoint, &node)) {
        return;
    }
    _Atomic uint32_t *owner = &w->mesh->owner[node];
    uint32_t known = atomic_load_explicit(owner, memory_order_relaxed);
    if (w->pass == PASS_CLAIM) {
        while (w->root < known && !atomic_compare_exchange_weak(owner, &known, w->root)) {
        }
    } else if (known == w->root && w->pass == PASS_NUMBER) {
        w->mesh->number[node] = w->next[level]++;
        atomic_store_explicit(owner, NONE, memory_order_relaxed);
    } else if (known == w->root && w->mesh->number[node] != COUNTED) {
        w->mesh->number[node] = COUNTED;
        w->next[level]++;
    }
}

/* Bey's rule, under which the children of a Kuhn tetrahedron are Kuhn tetrahedra. Points 0 to 3 are
 * the corners, and the rest are the midpoints of the edges. */
static void refine(walk *w, const tetrahedron *parent, size_t level)
{
    static const uint8_t ENDS[EDGES][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
    static const uint8_t CHILD[CHILDREN][CORNERS] = {{0, 4, 5, 6}, {4, 1, 7, 8}, {5, 7, 2, 9},
                                                     {6, 8, 9, 3}, {4, 5, 6, 8}, {4, 5, 7, 8},
                                                     {5, 6, 8, 9}, {5, 7, 8, 9}};
    const point *corner = parent->corner;
    point points[CORNERS + EDGES] = {corner[0], corner[1], corner[2], corner[3]};
    for (size_t edge = 0; edge < EDGES; edge++) {
        for (size_t axis = 0; axis < 3; axis++) {
            points[CORNERS + edge].at[axis] =
                (corner[ENDS[edge][0]].at[axis] + corner[ENDS[edge][1]].at[axis]) / 2;
        }
        visit_midpoint(w, points[CORNERS + edge], level);
    }
    for (size_t c = 0; c < CHILDREN && level + 1 < w->mesh->levels; c++) {
        const uint8_t *pick = CHILD[c];
        tetrahedron child = {{points[pick[0]], points[pick[1]], points[pick[2]], points[pick[3]]}};
        refine(w, &child, level + 1);
    }
}

static point cube_origin(const refinement *mesh, size_t cube)
{
    size_t n = mesh->cubes;
    return (point){
        {cube % n << mesh->levels, cube / n % n << mesh->levels, cube / n / n << mesh->levels}};
}

static tetrahedron root_tetrahedron(const refinement *mesh, size_t root)
{
    static const uint8_t AXES[ROOTS_PER_CUBE][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                                    {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    tetrahedron t = {{cube_origin(mesh, root / ROOTS_PER_CUBE)}};
    for (size_t step = 0; step < 3; step++) {
        t.corner[step + 1] = t.corner[step];
        t.corner[step + 1].at[AXES[root % ROOTS_PER_CUBE][step]] += (size_t)1 << mesh->levels;
    }
    return t;
}

static void walk_roots(const refinement *mesh, pass which)
{
#pragma omp parallel for schedule(dynamic)
    for (size_t root = 0; root < mesh->roots; root++) {
        walk w = {mesh, which, (uint32_t)root, {0}};
        for (size_t level = 0; which == PASS_NUMBER && level < mesh->levels; level++) {
            w.next[level] = mesh->next[level * mesh->roots + root];
        }
        tetrahedron t = root_tetrahedron(mesh, root);
        refine(&w, &t, 0);
        for (size_t level = 0; level < mesh->levels; level++) {
            mesh->next[level * mesh->roots + root] = w.next[level];
        }
    }
}

/* Returns how many there are. Every interior one is the origin of a cube. */
static uint32_t number_coarse_nodes(const refinement *mesh)
{
    uint32_t count = 0;
    for (size_t cube = 0; cube < mesh->roots / ROOTS_PER_CUBE; cube++) {
        size_t node = 0;
        if (find_node(mesh, cube_origin(mesh, cube), &node)) {
            mesh->number[node] = count++;
        }
    }
    return count;
}

static void number_all_nodes(const refinement *mesh)
{
#pragma omp parallel for schedule(static)
    for (size_t node = 0; node < mesh->side * mesh->side * mesh->side; node++) {
        mesh->number[node] = NONE;
        atomic_init(&mesh->owner[node], NONE);
    }
    uint32_t used = number_coarse_nodes(mesh);
    if (mesh->levels == 0) {
        return;
    }
    walk_roots(mesh, PASS_CLAIM);
    walk_roots(mesh, PASS_COUNT);
    for (size_t i = 0; i < mesh->levels * mesh->roots; i++) {
        uint32_t count = mesh->next[i];
        mesh->next[i] = used;
        used += count;
    }
    walk_roots(mesh, PASS_NUMBER);
}

bool refinement_number_nodes(uint32_t *number, size_t side)
{
    refinement mesh = {.side = side, .cubes = side + 1, .number = number};
    for (; mesh.cubes > MOST_COARSE_CUBES; mesh.levels++) {
        mesh.cubes = (mesh.cubes + 1) / 2;
    }
    mesh.roots = ROOTS_PER_CUBE * mesh.cubes * mesh.cubes * mesh.cubes;
    void *owner = memory_array(side * side, side, sizeof *mesh.owner, "the numbering");
    mesh.owner = owner;
    if (owner) {
        mesh.next = memory_array(mesh.levels, mesh.roots, sizeof *mesh.next, "the numbering");
    }
    bool ok = mesh.next != NULL;
    if (ok) {
        number_all_nodes(&mesh);
    }
    free(mesh.next);
    free(owner);
    return ok;
}
