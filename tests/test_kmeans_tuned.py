"""The tuned k-means kernel against the plain one and Python, on every vector path."""
import functools
import os
import random

import pytest

from test_kmeans import assert_matches_lloyd, save, solve

PRECISIONS = {"f64": 1e-12, "f32": 1e-5}
# Trees up to 5 dimensions, bounds above; groups of neighbours from 24 centroids.
DIMENSIONS = ((1, 2), (3, 4, 5), (6, 7, 8, 9), (16, 19, 35))
CENTROIDS = (1, 2, 3, 9, 13, 30, 41, 70)


def rows(count, dims, coordinate):
    return [[coordinate(d) for d in range(dims)] for _ in range(count)]


def coarse(value):
    """Sums of these are exact, so the order of addition cannot move a centroid or break a tie."""
    return round(value * 4096) / 4096


def blobs(draw, count, dims):
    centres = rows(12, dims, lambda _: draw.uniform(-20, 20))
    return [[coarse(draw.gauss(x, 1)) for x in draw.choice(centres)] for _ in range(count)]


def scaled(draw, count, dims, factor):
    return [[x * factor for x in row] for row in blobs(draw, count, dims)]


def with_outliers(draw, count, dims, _):
    points = blobs(draw, count, dims)
    for power in (14, 20, 27, 27):
        draw.choice(points)[draw.randrange(dims)] = draw.choice((-1, 1)) * 2.0 ** power
    return points


def far_apart(draw, count, dims, is_single):
    """No one origin is near them all."""
    gap = 2.0 ** (12 if is_single else 28)
    return [[x + offset for x in row] for row in blobs(draw, count, dims)
            for offset in [gap * draw.randrange(3)]]


# Each takes a random source, the count, the dimensions and whether the precision is single.
SHAPES = {
    "uniform": lambda draw, n, dims, _: rows(n, dims, lambda _: coarse(draw.random())),
    "blobs": lambda draw, n, dims, _: blobs(draw, n, dims),
    "sorted": lambda draw, n, dims, _: sorted(blobs(draw, n, dims)),
    "ties": lambda draw, n, dims, _: rows(n, dims, lambda _: draw.randrange(4)),
    "duplicates": lambda draw, n, dims, _: draw.choices(blobs(draw, 7, dims), k=n),
    "all equal": lambda draw, n, dims, _: blobs(draw, 1, dims) * n,
    "constant coordinates": lambda draw, n, dims, _: rows(
        n, dims, lambda d: coarse(draw.random()) if d % 3 == 1 else 1000),
    "far from the origin": lambda draw, n, dims, is_single: rows(
        n, dims, lambda _: 2.0 ** (16 if is_single else 28) + coarse(draw.random())),
    "far apart": far_apart,
    "outliers": with_outliers,
    "huge": lambda draw, n, dims, is_single: scaled(
        draw, n, dims, 2.0 ** (54 if is_single else 496)),
    "squares that underflow": lambda draw, n, dims, is_single: scaled(
        draw, n, dims, 2.0 ** (-74 if is_single else -536)),
}


@pytest.fixture(scope="module")
def plain(module_work):
    """Solves each problem once for all the paths."""
    @functools.cache
    def solved(points, arguments):
        source = [save(module_work, points)] if points else []
        return solve(module_work, *source, *arguments, "--kernel", "plain", "--threads", 1)

    return lambda points, *arguments: solved(tuple(map(tuple, points)), arguments)


def tuned(work, simd, points, *arguments):
    source = [save(work, points)] if points else []
    return solve(work, *source, *arguments, command=simd.command("loopscope-kmeans"))


def assert_same(result, expected, precision, tolerance=0):
    """`tolerance` is for centroids whose sums are not exact."""
    moved = [row for row, pair in enumerate(zip(result["labels"], expected["labels"]))
             if pair[0] != pair[1]]
    assert moved[:10] == [] and len(result["labels"]) == len(expected["labels"])
    for centre, wanted in zip(result["centres"], expected["centres"]):
        assert centre == pytest.approx(wanted, rel=tolerance, abs=0)
    assert result["inertia"] == pytest.approx(expected["inertia"], rel=PRECISIONS[precision],
                                              abs=0)


@functools.cache
def problems(shape, precision):
    draw = random.Random(f"{shape} {precision}")
    drawn = []
    for dims in map(draw.choice, DIMENSIONS):
        count = draw.randrange(900, 1800) if dims <= 5 else draw.randrange(200, 500)
        arguments = ("--centroids", draw.choice(CENTROIDS), "--iterations", draw.randrange(3, 9),
                     "--precision", precision)
        drawn.append((SHAPES[shape](draw, count, dims, precision == "f32"), arguments,
                      draw.randint(1, 3)))
    return drawn


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shapes(work, simd, plain, shape, precision):
    for points, arguments, threads in problems(shape, precision):
        assert_same(tuned(work, simd, points, *arguments, "--threads", threads),
                    plain(points, *arguments), precision)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("dims", [3, 9])
def test_near_ties_fall_as_in_the_plain_kernel(work, simd, plain, dims, precision):
    """Tenths are inexact, so distances that should be equal differ in the last bit, or do not."""
    draw = random.Random(dims)
    points = rows(1500, dims, lambda _: draw.randrange(7) / 10)
    arguments = "--centroids", 25, "--iterations", 0, "--precision", precision
    assert_same(tuned(work, simd, points, *arguments), plain(points, *arguments), precision)


@pytest.mark.parametrize("count, dims, k, iterations", [
    (1, 1, 1, 2), (1, 40, 3, 2), (5, 2, 60, 3), (5, 11, 60, 3), (193, 1, 4, 0), (400, 2, 7, 6),
    (400, 6, 20, 4), (65, 8, 9, 0), (300, 13, 26, 5), (40, 301, 10, 3)])
def test_agrees_with_python(work, simd, count, dims, k, iterations):
    draw = random.Random(count * dims)
    points = rows(count, dims, lambda _: draw.uniform(-5, 5))
    result = tuned(work, simd, points, "--centroids", k, "--iterations", iterations, "--threads", 3)
    assert_matches_lloyd(result, points, (points * k)[:k], iterations)


@pytest.mark.parametrize("dims", [1, 8])
def test_outliers_that_leave_a_cluster_take_no_digits_along(work, simd, dims):
    """Cluster 0 holds both of -far and far for one iteration, and after that only 1, 2 and 6."""
    far = 2.0 ** 70
    line = [1, 3 * far, -3 * far, 2, 6, far, -far] + [1.625 * far, -1.625 * far] * 8
    result = tuned(work, simd, [[x] * dims for x in line], "--centroids", 3, "--iterations", 2)
    assert result["centres"][0] == [3] * dims


@pytest.mark.parametrize("dims", [2, 8])
@pytest.mark.parametrize("precision, far", [("f64", 2.0 ** 1000), ("f32", 2.0 ** 126)])
def test_distances_that_overflow_but_are_never_the_least(work, simd, plain, precision, far, dims):
    points = [[far] * dims, [-far] * dims] + blobs(random.Random(dims), 600, dims)
    arguments = "--centroids", 30, "--iterations", 4, "--precision", precision
    assert_same(tuned(work, simd, points, *arguments), plain(points, *arguments), precision)


def test_centroids_that_arrive_from_outside_the_neighbourhood(work, simd, plain):
    """On a line, searches leave most centroids out, and sorted points make them travel far."""
    draw = random.Random(0)
    points = sorted(rows(1500, 7, lambda d: coarse(draw.expovariate(1)) if d == 0 else 0))
    arguments = "--centroids", 60, "--iterations", 40
    assert_same(tuned(work, simd, points, *arguments, "--threads", 1), plain(points, *arguments),
                "f64")


def test_more_scales_than_the_tree_has_grids(work, simd, plain):
    draw = random.Random(0)
    points = rows(3000, 1, lambda _: draw.uniform(1, 2) * 2.0 ** draw.randrange(-200, 200))
    arguments = "--centroids", 12, "--iterations", 3
    assert_same(tuned(work, simd, points, *arguments), plain(points, *arguments), "f64", 1e-12)


@pytest.mark.parametrize("dims, k, count, precision", [
    (2, 5, 270000, "f64"), (6, 9, 10000, "f32"), (10, 60, 6000, "f32")])
def test_enough_points_to_sort_in_place_and_to_fill_groups(work, simd, plain, dims, k, count,
                                                           precision):
    arguments = ("--points", count, "--dims", dims, "--centroids", k, "--iterations", 4,
                 "--distribution", "blobs", "--precision", precision)
    assert_same(tuned(work, simd, [], *arguments, "--threads", 1), plain([], *arguments),
                precision, PRECISIONS[precision])


def test_a_crowd_too_large_for_the_spare_rows(work, plain):
    draw = random.Random(0)
    points = [[round(draw.paretovariate(0.7)) if draw.random() < 0.1 else 5] for _ in range(330000)]
    arguments = "--centroids", 40, "--iterations", 3
    assert_same(solve(work, save(work, points), *arguments, "--threads", 1),
                plain(points, *arguments), "f64")


def test_several_trees_for_a_thread_in_little_memory(work):
    count = 2 ** 24 + 3
    arguments = ("loopscope-kmeans", "--points", count, "--centroids", 2, "--iterations", 1,
                 "--precision", "f32", "--labels")
    work.run(*arguments, "plain.txt", "--kernel", "plain")
    with work.start(*arguments, "tuned.txt", "--threads", 1) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and usage.ru_maxrss * 1024 < 3 * count * 8
    work.run("cmp", "plain.txt", "tuned.txt")
