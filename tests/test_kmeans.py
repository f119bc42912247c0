"""loopscope-kmeans against known answers and an independent Lloyd's algorithm."""
import json
import math
import random
import re
import statistics

import pytest

from harness import ROOT

DATA = ROOT.parent / "shared" / "data"
KERNELS = ("plain", "tuned")
TABLE = [[1.5, -2.25], [300.0, 0.125], [-4.5, 6.0]]


def kmeans(work, *arguments, **options):
    return work.run("loopscope-kmeans", *arguments, **options)


def solve(work, *arguments, command=("loopscope-kmeans",)):
    """The JSON object, with the final centroids and the labels added."""
    # Some tests have more threads than CPUs, where waiting threads must not spin.
    result = json.loads(work.run(*command, *arguments, "--json", "--output", "centroids.csv",
                                 "--labels", "labels.txt",
                                 env={"OMP_WAIT_POLICY": "passive"}).stdout)
    result["centres"] = [[float(word) for word in line.split(",")]
                         for line in (work.dir / "centroids.csv").read_text().splitlines()]
    result["labels"] = [int(word) for word in (work.dir / "labels.txt").read_text().split()]
    return result


def starting_centroids(work, k, *arguments):
    return solve(work, "--centroids", k, "--iterations", 0, *arguments)["centres"]


def save(work, points):
    return work.write("points.txt", "".join(" ".join(map(repr, row)) + "\n" for row in points))


def save_raw(work, content):
    path = work.dir / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return work.give(path).name


def lloyd(points, centres, iterations):
    def assign():
        return [min(range(len(centres)), key=lambda c: math.dist(point, centres[c]))
                for point in points]

    for _ in range(iterations):
        members = [[] for _ in centres]
        for point, label in zip(points, assign()):
            members[label].append(point)
        centres = [[statistics.fmean(column) for column in zip(*group)] or centre
                   for group, centre in zip(members, centres)]
    labels = assign()
    return centres, labels, sum(math.dist(p, centres[c]) ** 2 for p, c in zip(points, labels))


def assert_matches_lloyd(result, points, start, iterations, tolerance=1e-12):
    centres, labels, inertia = lloyd(points, start, iterations)
    assert result["labels"] == labels
    assert result["inertia"] == pytest.approx(inertia, rel=tolerance)
    assert sum(result["centres"], []) == pytest.approx(sum(centres, []), tolerance, tolerance)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("threads", [1, 3])
def test_reference_answers(work, threads, kernel):
    if not (DATA / "expected.json").exists():
        pytest.skip("the reference data is not beside the checkout")
    cases = json.loads((DATA / "expected.json").read_text())["kmeans"]
    assert cases
    for case in cases:
        path = work.write(case["file"], (DATA / case["file"]).read_text())
        result = solve(work, path, "--centroids", case["k"], "--iterations", case["iterations"],
                       "--init", "first", "--threads", threads, "--kernel", kernel)
        assert (result["points"], result["dims"]) == (case["rows"], case["dims"])
        assert result["inertia"] == pytest.approx(case["inertia"], rel=1e-12)
        assert [result["labels"].count(c) for c in range(case["k"])] == case["sizes"]


@pytest.mark.parametrize("precision, tolerance", [("f64", 1e-12), ("f32", 1e-5)])
@pytest.mark.parametrize("count, dims, k, threads",
                         [(1, 1, 1, 2), (50, 1, 4, 1), (301, 2, 7, 2), (97, 13, 5, 3)])
def test_plain_agrees_with_python(work, count, dims, k, threads, precision, tolerance):
    draw = random.Random(count)
    points = [[draw.uniform(-5, 5) for _ in range(dims)] for _ in range(count)]
    result = solve(work, save(work, points), "--centroids", k, "--iterations", 6,
                   "--threads", threads, "--precision", precision, "--kernel", "plain")
    assert_matches_lloyd(result, points, points[:k], 6, tolerance)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_tie_goes_to_the_lowest_index(work, kernel):
    result = solve(work, save(work, [[2], [0], [1]]), "--centroids", 2, "--iterations", 1,
                   "--kernel", kernel)
    assert (result["centres"], result["labels"]) == ([[1.5], [0]], [0, 1, 0])
    assert result["inertia"] == 0.5


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_empty_cluster_stays(work, kernel):
    result = solve(work, save(work, [[3], [3], [9]]), "--centroids", 2, "--iterations", 1,
                   "--kernel", kernel)
    assert (result["centres"], result["labels"]) == ([[5], [3]], [1, 1, 0])


@pytest.mark.parametrize("init", ["first", "random", "kmeans++"])
def test_more_centroids_than_points(work, init):
    result = solve(work, save(work, TABLE), "--centroids", 7, "--iterations", 2, "--init", init)
    assert result["inertia"] == 0
    assert len(result["centres"]) == 7 and all(row in TABLE for row in result["centres"])


def test_f32_rounds_the_coordinates(work):
    path = save(work, [[2 ** 24 + 1]])
    assert starting_centroids(work, 1, path) == [[2 ** 24 + 1]]
    assert starting_centroids(work, 1, path, "--precision", "f32") == [[2 ** 24]]


def test_positional_form(work):
    draw = random.Random(1)
    points = [[draw.uniform(0, 1000), draw.uniform(0, 1000)] for _ in range(120)]
    path = save(work, points)
    start = [[414, 339], [155, 67], [60, 741]]
    assert solve(work, path, 1000, 100, 3, 0)["centres"] == start
    assert_matches_lloyd(solve(work, path, 1000, 100, 3, 4), points[:100], start, 4)
    lines = kmeans(work, path, 1000, 100).stdout.splitlines()
    assert lines[0] == "Executing k-means with 20 iterations with 100 points and 5 centroids..."
    assert re.fullmatch(r"Time Elapsed: \d+\.\d+ s", lines[1])


def test_json(work):
    result = json.loads(kmeans(work, "--points", 20000, "--dims", 3, "--centroids", 1,
                               "--iterations", 2, "--kernel", "plain", "--json").stdout)
    assert result.pop("seconds") > 0
    # Each coordinate of the unit cube has a variance of 1/12.
    assert result == {"points": 20000, "dims": 3, "centroids": 1, "iterations": 2,
                      "inertia": pytest.approx(20000 * 3 / 12, rel=0.02)}


def test_blobs_have_unit_variance(work):
    result = solve(work, "--points", 4000, "--dims", 64, "--centroids", 2, "--iterations", 10,
                   "--distribution", "blobs", "--init", "kmeans++")
    assert result["inertia"] == pytest.approx(4000 * 64, rel=0.02)
    assert 1800 < result["labels"].count(0) < 2200


@pytest.mark.parametrize("distribution", ["uniform", "blobs"])
@pytest.mark.parametrize("init", ["first", "random", "kmeans++"])
def test_the_seed_decides_and_the_threads_do_not(work, distribution, init):
    def outcome(seed, threads):
        result = solve(work, "--points", 10000, "--centroids", 9, "--iterations", 0, "--init", init,
                       "--distribution", distribution, "--seed", seed, "--threads", threads)
        return result["centres"], result["labels"]

    assert outcome(5, 1) == outcome(5, 3) != outcome(6, 3)


def test_random_start_draws_distinct_rows(work):
    points = [[n] for n in range(40)]
    start = starting_centroids(work, 30, save(work, points), "--init", "random")
    assert len({x for x, in start}) == 30 and sorted(start) != points[:30]


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_kmeans_plus_plus_finds_lone_points(work, precision):
    lone = [[100 * (d == axis) for d in range(6)] for axis in range(6)]
    points = [[0] * 6] * 9000
    points[1499::1500] = lone
    start = starting_centroids(work, 7, save(work, points), "--init", "kmeans++",
                               "--precision", precision)
    assert sorted(start) == sorted([[0] * 6, *lone])


def test_labels_of_several_blocks_keep_their_order(work):
    rows = [row % 1234 for row in range(30000)]
    result = solve(work, save(work, [[row] for row in rows]), "--centroids", 1234,
                   "--iterations", 1, "--threads", 3)
    assert result["labels"] == rows


def test_a_full_disk_under_the_labels(work):
    result = kmeans(work, "--points", 50000, "--centroids", 2, "--iterations", 0, "--threads", 3,
                    "--labels", "/dev/full", status=1)
    assert "cannot write /dev/full: No space left" in result.stderr


CLEAN = "1.5,-2.25\n300,0.125\n-4.5,6\n"


@pytest.mark.parametrize("arguments, cause", [
    ("absent.csv", "cannot read absent.csv: No such file"),
    (".", "Is a directory"),
    ("points.csv --points 4", "holds 3 points"),
    ("points.csv --dims 3", "line 1 has 2 values"),
    ("points.csv --output points.csv", "is also the input"),
    ("points.csv --output a --labels ./a", "is also the file of --labels"),
    ("points.csv --labels absent/labels", "cannot write absent/labels"),
    ("points.csv --output /dev/full", "No space left"),
    ("--points 9000000000000000000 --dims 4096", "not enough memory for the points"),
])
def test_failures(work, arguments, cause):
    save_raw(work, CLEAN)
    result = kmeans(work, *arguments.split(), "--centroids", 2, "--iterations", 1, "--json",
                    status=1)
    assert cause in result.stderr and result.stdout == ""
    assert (work.dir / "points.csv").read_text() == CLEAN
    assert [path.name for path in work.dir.iterdir()] == ["points.csv"]


@pytest.mark.parametrize("option", ["--labels", "--output"])
def test_a_failed_write_leaves_the_old_file(work, option):
    old = work.write("old", "precious\n")
    result = work.run("sh", "-c", "trap '' XFSZ; ulimit -f 1; loopscope-kmeans --points 5000 "
                      f"--centroids 100 --iterations 1 {option} old", status=1)
    assert "cannot write old: File too large" in result.stderr
    assert (list(work.dir.iterdir()), old.read_text()) == ([old], "precious\n")


def test_a_writable_file_in_a_closed_directory(work):
    work.run("sh", "-c", "mkdir closed && seq 100 > closed/labels && chmod 555 closed")
    kmeans(work, "--points", 2, "--centroids", 2, "--iterations", 0, "--labels", "closed/labels")
    (work.dir / "closed").chmod(0o755)
    assert (work.dir / "closed" / "labels").read_text() == "0\n1\n"


def test_a_bad_output_is_refused_before_the_run(work):
    result = kmeans(work, "--centroids", 2, "--iterations", 10 ** 15, "--labels", "new",
                    "--output", ".", status=1)
    assert (result.stdout, list(work.dir.iterdir())) == ("", [])
    assert "cannot write .: Is a directory" in result.stderr


def test_results_may_go_to_standard_output(work):
    save_raw(work, CLEAN)
    work.run("sh", "-c", "loopscope-kmeans points.csv --centroids 3 --iterations 0 "
             "--output /dev/stdout > out")
    lines = (work.dir / "out").read_text().splitlines()
    assert lines[0].startswith("Executing") and lines[1:4] == CLEAN.split()
    assert lines[4].startswith("Time Elapsed")


@pytest.mark.parametrize("value, cause", [(1e39, "too large for f32"), (1e30, "overflow")])
def test_values_beyond_f32(work, value, cause):
    arguments = save(work, [[0], [value]]), "--centroids", 1, "--iterations", 1
    assert solve(work, *arguments)["centres"] == [[value / 2]]
    assert cause in kmeans(work, *arguments, "--precision", "f32", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("", "--centroids K and --iterations I are required"),
    ("--centroids 0 --iterations 1", "--centroids takes a whole number, 1 or more"),
    ("--centroids 2 --iterations -1", "--iterations takes a whole number"),
    ("--centroids 2 --iterations 1 --points 1e6", "not '1e6'"),
    ("--centroids 2 --iterations 1 --threads 99999", "--threads takes at most"),
    ("--centroids 2 --iterations 1 --init best", "first|random|kmeans++"),
    ("--centroids 2 --iterations 1 --kernel best", "tuned|plain"),
    ("--centroids 2 --iterations 1 --simd sse", "portable|neon|avx2|avx512"),
    ("--centroids 2 --iterations 1 --distribution blobs file", "for generated points"),
    ("--centriods 2", "--centriods"),
    ("--centroids", "requires an argument"),
    ("file 1000", "FILE SIDE N"),
    ("file 0 10", "SIDE takes"),
    ("file 1000 10 --seed 1", "--seed does not go with"),
])
def test_wrong_usage(work, arguments, cause):
    result = kmeans(work, *arguments.split(), status=2)
    assert cause in result.stderr and result.stdout == ""


def test_the_manual_has_every_option(work):
    options = set(re.findall(r"--[a-z]+", kmeans(work, "--help").stdout))
    assert "--centroids" in options
    assert options == set(re.findall(r"--[a-z]+", (ROOT / "docs" / "kmeans.md").read_text()))
