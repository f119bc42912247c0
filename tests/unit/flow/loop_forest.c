/* Checks the forest against the definition in its header, worked out by brute force on bit sets. */
#include "flow/loop_forest.h"

#include "unit/check.h"

enum { MAX_NODES = 24, GRAPHS = 10000, LONG_CHAIN = 300000 };

typedef uint32_t node_set;

typedef struct {
    node_set nodes;
    node_set parent_nodes; /* 0 at the top */
    uint32_t header;       /* of a reducible loop */
    bool is_irreducible;
} naive_loop;

typedef struct {
    uint32_t count;
    node_set successors[MAX_NODES];
    uint32_t root[MAX_NODES];
    node_set natural[MAX_NODES]; /* by header */
    naive_loop loops[2 * MAX_NODES];
    uint32_t loop_count;
} model;

static node_set bit(uint32_t node)
{
    return 1U << node;
}

/* Where paths of one or more edges lead from `start` without leaving `allowed`. */
static node_set reach(const model *graph, uint32_t start, node_set allowed)
{
    node_set seen = graph->successors[start] & allowed;
    for (node_set before = 0; before != seen;) {
        before = seen;
        for (uint32_t node = 0; node < graph->count; node++) {
            seen |= seen & bit(node) ? graph->successors[node] & allowed : 0;
        }
    }
    return seen;
}

static void split_regions(model *graph, uint32_t entry)
{
    node_set entered = 0;
    for (uint32_t node = 0; node < graph->count; node++) {
        entered |= graph->successors[node];
    }
    node_set left = bit(graph->count) - 1;
    const node_set candidates[] = {bit(entry), ~entered, ~0U};
    for (uint32_t i = 0; i < 3 * graph->count; i++) {
        uint32_t root = i % graph->count;
        if (!(candidates[i / graph->count] & left & bit(root))) {
            continue;
        }
        node_set region = reach(graph, root, left) | bit(root);
        left &= ~region;
        for (uint32_t node = 0; node < graph->count; node++) {
            if (region & bit(node)) {
                graph->root[node] = root;
                graph->successors[node] &= region;
            }
        }
    }
}

static node_set natural_loop(const model *graph, uint32_t header)
{
    uint32_t root = graph->root[header];
    node_set bypassed = root == header ? 0 : reach(graph, root, ~bit(header)) | bit(root);
    node_set onward = reach(graph, header, ~bypassed);
    node_set body = 0;
    for (uint32_t node = 0; node < graph->count; node++) {
        body |= reach(graph, node, ~bypassed) & bit(header) ? onward & bit(node) : 0;
    }
    return body;
}

/* The loops among `inside`: a whole graph, or a reducible loop less its header. */
static void find_loops(model *graph, node_set inside, node_set parent)
{
    for (uint32_t node = 0; node < graph->count; node++) {
        node_set part = 0;
        for (uint32_t other = 0; other < graph->count; other++) {
            if ((inside & bit(node)) && (reach(graph, node, inside) & bit(other)) &&
                (reach(graph, other, inside) & bit(node))) {
                part |= bit(other);
            }
        }
        if (part == 0 || (part & (bit(node) - 1))) {
            continue;
        }
        bool is_reducible = false;
        for (uint32_t header = 0; header < graph->count; header++) {
            is_reducible = is_reducible || graph->natural[header] == part;
        }
        if (!is_reducible) {
            graph->loops[graph->loop_count++] = (naive_loop){part, parent, 0, true};
        }
        for (uint32_t header = 0; header < graph->count; header++) {
            bool is_outermost = (part & bit(header)) && graph->natural[header];
            for (uint32_t other = 0; other < graph->count; other++) {
                is_outermost &= other == header || !(part & bit(other)) ||
                                !(graph->natural[other] & bit(header));
            }
            if (is_outermost) {
                node_set body = graph->natural[header];
                graph->loops[graph->loop_count++] =
                    (naive_loop){body, is_reducible ? parent : part, header, false};
                find_loops(graph, body & ~bit(header), body);
            }
        }
    }
}

static node_set nodes_of(const loop_forest *forest, uint32_t loop, uint32_t node_count)
{
    if (loop == NO_INDEX) {
        return 0;
    }
    node_set nodes = 0;
    node_span all = loop_forest_all_nodes(forest, loop);
    for (uint32_t i = 0; i < all.count; i++) {
        nodes |= bit(all.items[i]);
    }
    for (uint32_t node = 0; node < node_count; node++) {
        assert_int_equal(loop_forest_holds(forest, loop, node), (nodes & bit(node)) != 0);
    }
    return nodes;
}

static void assert_same_loops(const model *graph, const loop_forest *forest)
{
    assert_int_equal(forest->count, graph->loop_count);
    for (uint32_t k = 0; k < graph->loop_count; k++) {
        const naive_loop *wanted = &graph->loops[k];
        unsigned found = 0;
        for (uint32_t i = 0; i < forest->count; i++) {
            const forest_loop *loop = &forest->loops[i];
            if (nodes_of(forest, i, graph->count) == wanted->nodes) {
                found++;
                assert_int_equal(loop->is_irreducible, wanted->is_irreducible);
                assert_true(loop->is_irreducible ? wanted->nodes & bit(loop->header)
                                                 : loop->header == wanted->header);
                assert_true(loop->parent == NO_INDEX || loop->parent < i);
                assert_int_equal(nodes_of(forest, loop->parent, graph->count),
                                 wanted->parent_nodes);
            }
        }
        assert_int_equal(found, 1);
    }
}

/* Mostly a chain with short jumps, like code; sometimes edges at random. */
static edge_list random_edges(uint64_t *seed, model *graph)
{
    edge_list edges = {0};
    bool is_like_code = random_below(seed, 4) > 0;
    for (uint32_t node = 0; is_like_code && node + 1 < graph->count; node++) {
        if (random_below(seed, 10) > 0) {
            ARRAY_PUSH(&edges, (edge){node, node + 1});
        }
    }
    for (uint32_t left = random_below(seed, (is_like_code ? 1 : 2) * graph->count + 1); left > 0;
         left--) {
        uint32_t from = random_below(seed, graph->count);
        uint32_t near = (from + 5 * graph->count + random_below(seed, 9) - 5) % graph->count;
        ARRAY_PUSH(&edges, (edge){from, is_like_code ? near : random_below(seed, graph->count)});
    }
    for (size_t i = 0; i < edges.count; i++) {
        graph->successors[edges.items[i].from] |= bit(edges.items[i].to);
    }
    return edges;
}

static void agrees_with_brute_force(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    unsigned nested_irreducible = 0;
    unsigned inside_irreducible = 0;
    for (unsigned trial = 0; trial < GRAPHS; trial++) {
        model graph = {.count = 1 + random_below(&seed, MAX_NODES)};
        edge_list edges = random_edges(&seed, &graph);
        uint32_t entry = random_below(&seed, 4) ? 0 : random_below(&seed, graph.count);
        split_regions(&graph, entry);
        for (uint32_t node = 0; node < graph.count; node++) {
            graph.natural[node] = natural_loop(&graph, node);
        }
        find_loops(&graph, bit(graph.count) - 1, 0);

        digraph built = digraph_build(graph.count, &edges);
        loop_forest forest = loop_forest_build(&built, entry);
        assert_same_loops(&graph, &forest);
        for (uint32_t i = 0; i < forest.count; i++) {
            nested_irreducible +=
                forest.loops[i].is_irreducible && forest.loops[i].parent != NO_INDEX;
            inside_irreducible += forest.loops[i].is_irreducible && forest.loops[i].end > i + 1;
        }
        loop_forest_free(&forest);
        digraph_free(&built);
        ARRAY_FREE(&edges);
    }
    assert_true(nested_irreducible > GRAPHS / 50 && inside_irreducible > GRAPHS / 50);
}

/* These would overflow the stack of a recursive search, and take hours in quadratic time. */
static void copes_with_deep_nests(void **unused)
{
    (void)unused;
    for (int has_second_entry = 0; has_second_entry < 2; has_second_entry++) {
        edge_list edges = {0};
        for (uint32_t node = 1; node < LONG_CHAIN; node++) {
            ARRAY_PUSH(&edges, (edge){node - 1, node});
            if (node >= LONG_CHAIN / 2 && node < LONG_CHAIN - 1) {
                ARRAY_PUSH(&edges, (edge){node, LONG_CHAIN - 1 - node});
            }
        }
        if (has_second_entry) {
            ARRAY_PUSH(&edges, (edge){0, LONG_CHAIN / 2});
        }
        digraph built = digraph_build(LONG_CHAIN, &edges);
        loop_forest forest = loop_forest_build(&built, 0);
        assert_int_equal(forest.count, has_second_entry ? 1 : LONG_CHAIN / 2 - 1);
        assert_int_equal(forest.loops[0].is_irreducible, has_second_entry);
        assert_int_equal(loop_forest_all_nodes(&forest, 0).count, LONG_CHAIN - 2);
        loop_forest_free(&forest);
        digraph_free(&built);
        ARRAY_FREE(&edges);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_brute_force),
        cmocka_unit_test(copes_with_deep_nests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
