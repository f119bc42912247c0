"""loopscope-spmv: its answers, its mesh, its check and what it prints."""
import itertools
import json
import math
import random
import shutil

import pytest

from harness import ROOT, tool

PROGRAM = "loopscope-spmv"
DATA = ROOT.parent / "shared" / "data"
LAYOUTS = {"tuned": [], "CSR": ["-m", "csr"], "ELLPACK": ["-m", "ep"]}
NUMBERINGS = ("hierarchical", "lexicographic")


def spmv(work, *arguments, command=(PROGRAM,)):
    return json.loads(work.run(*command, "-r", 2, "--x", "mod7", "--json", *arguments).stdout)


def write_matrix(work, cols, rows):
    """`rows` holds a map from column to value for each row."""
    lines = [f"{r + 1} {c + 1} {value!r}\n"
             for r, row in enumerate(rows) for c, value in row.items()]
    return work.write("a.txt", f"% {len(rows)}x{cols} {len(lines)} nonzeros\n" + "".join(lines))


def written_mesh(work, side, *options):
    """The result, and the entries by row and column."""
    result = spmv(work, "--mesh", side, "--write", "mesh.txt", *options)
    lines = map(str.split, (work.dir / "mesh.txt").read_text().splitlines()[1:])
    return result, {(int(r) - 1, int(c) - 1): float(value) for r, c, value in lines}


def assert_product(result, cols, rows):
    y = [math.fsum(value * (1 + c % 7) for c, value in row.items()) for row in rows]
    assert (result["rows"], result["cols"], result["nnz"]) == (len(rows), cols, sum(map(len, rows)))
    assert result["sum"] == pytest.approx(math.fsum(y), abs=1e-12 * sum(map(abs, y)))
    assert result["norm2"] == pytest.approx(math.hypot(*y), rel=1e-12)


def anywhere(rng, cols, count):
    return rng.sample(range(cols), count)


# Rows, columns, and the columns of row r. Between them they reach every form of the tuned layout.
SHAPES = {
    "one entry": (1, 1, lambda rng, r: [0]),
    "no entries": (20, 3, lambda rng, r: []),
    "tiny": (7, 5, lambda rng, r: anywhere(rng, 5, r % 6)),
    "one column": (1001, 1, lambda rng, r: [0] if r % 3 else []),
    "one row": (1, 30000, lambda rng, r: anywhere(rng, 30000, 20001)),
    "band with holes": (3003, 3003, lambda rng, r: [
        c for c in (r - 70, r - 1, r, r + 1, r + 70) if 0 <= c < 3003 and rng.random() < 0.9]),
    "local": (4001, 4100, lambda rng, r: [r + c for c in anywhere(rng, 99, rng.randint(5, 14))]),
    "scattered": (2005, 200000, lambda rng, r: anywhere(rng, 200000, rng.randint(4, 8))),
    "empty rows": (40000, 500, lambda rng, r: anywhere(rng, 500, 3) if rng.random() < 0.02 else []),
    "power law": (1500, 5000, lambda rng, r: anywhere(
        rng, 5000, min(5000, int(rng.paretovariate(0.9))))),
    "one very long row": (300, 20000, lambda rng, r: anywhere(
        rng, 20000, 20000 if r == 150 else 2)),
    "at the length limit": (18, 2100, lambda rng, r: anywhere(rng, 2100, 2047 + r % 3)),
}


def write_shape(work, shape):
    rng = random.Random(shape)
    count, cols, columns = SHAPES[shape]
    rows = [{c: rng.uniform(-1, 1) for c in columns(rng, r)} for r in range(count)]
    return write_matrix(work, cols, rows), cols, rows


@pytest.mark.parametrize("shape", SHAPES)
def test_tuned_product(work, simd, shape):
    path, cols, rows = write_shape(work, shape)
    for threads in (1, 3):
        result = spmv(work, "-f", path, "-t", threads, command=simd.command(PROGRAM))
        assert (result["layout"], result["simd"]) == ("tuned", simd.name)
        assert_product(result, cols, rows)


@pytest.mark.parametrize("shape", SHAPES)
def test_plain_products(work, shape):
    path, cols, rows = write_shape(work, shape)
    for layout in ("CSR", "ELLPACK"):
        result = spmv(work, "-f", path, "-t", 3, *LAYOUTS[layout])
        assert result["layout"] == layout
        assert_product(result, cols, rows)


def test_fewer_threads_than_asked_for_do_all_the_work(work):
    path, cols, rows = write_shape(work, "local")
    limited = ("env", "OMP_THREAD_LIMIT=2", PROGRAM)
    result = spmv(work, "-f", path, "-t", 5, command=limited)
    assert_product(result, cols, rows)
    assert result["threads"] == 2


@pytest.mark.skipif(not DATA.is_dir(), reason="the public matrices are absent")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_matrices(work, layout):
    matrices = json.loads((DATA / "expected.json").read_text())["matrices"]
    real = {name: facts for name, facts in matrices.items() if facts["field"] != "complex"}
    assert real
    for name, facts in real.items():
        result = spmv(work, "-f", shutil.copy(DATA / name, work.dir), *LAYOUTS[layout])
        for key in ("rows", "cols", "nnz", "sum", "norm2"):
            assert result[key] == pytest.approx(facts[key], rel=1e-11), (name, key)


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("side, rows, nnz", [(1, 1, 1), (39, 59319, 853747), (79, 493039, 7246747)])
def test_mesh_counts(work, numbering, side, rows, nnz):
    result = spmv(work, "--mesh", side, "--numbering", numbering)
    assert (result["rows"], result["cols"], result["nnz"]) == (rows, rows, nnz)


def grid(values):
    """Points with the first coordinate running fastest."""
    return [point[::-1] for point in itertools.product(values, repeat=3)]


def refined_nodes(cubes, levels):
    """Every node, in the order in which a serial refinement, level by level, meets it."""
    size = 2 ** levels
    nodes = dict.fromkeys(grid(range(0, cubes * size + 1, size)))
    cells = [[tuple(origin[axis] + size * (axis in axes[:n]) for axis in range(3))
              for n in range(4)]
             for origin in grid(range(0, cubes * size, size))
             for axes in itertools.permutations(range(3))]
    children = "00 01 02 03, 01 11 12 13, 02 12 22 23, 03 13 23 33, " \
               "01 02 03 13, 01 02 12 13, 02 03 13 23, 02 12 13 23".split(",")
    for _ in range(levels):
        parents, cells = cells, []
        for corners in parents:
            middle = {f"{i}{j}": tuple((a + b) // 2 for a, b in zip(corners[i], corners[j]))
                      for i, j in itertools.combinations_with_replacement(range(4), 2)}
            nodes.update(dict.fromkeys(middle.values()))
            cells += [[middle[name] for name in child.split()] for child in children]
    return list(nodes)


def by_nodes(entries, order):
    return {(order[r], order[c]): value for (r, c), value in entries.items()}


@pytest.mark.parametrize("side, cubes, levels", [(4, 5, 0), (5, 3, 1), (12, 4, 2), (19, 5, 2)])
def test_mesh_in_both_numberings(work, side, cubes, levels):
    nodes = grid(range(1, side + 1))
    inside = set(nodes)
    _, entries = written_mesh(work, side, "--numbering", "lexicographic", "-t", 1)
    mesh = by_nodes(entries, nodes)
    steps = grid((0, 1)) + grid((0, -1))
    assert set(mesh) == {(p, q) for p in nodes for step in steps
                         if (q := tuple(map(sum, zip(p, step)))) in inside}
    assert len(set(mesh.values())) == len(mesh), "no value repeats, so none is symmetric"

    result, entries = written_mesh(work, side, "-t", 3)
    assert by_nodes(entries, [p for p in refined_nodes(cubes, levels) if p in inside]) == mesh
    rows = [{} for _ in nodes]
    for (r, c), value in entries.items():
        rows[r][c] = value
    assert_product(result, len(nodes), rows)


@pytest.mark.parametrize("name, start", [("m.mtx", "%%MatrixMarket matrix coordinate real general"),
                                         ("m.mtx.txt", "% 27x27 223 nonzeros\n")])
def test_written_matrix_reads_back(work, name, start):
    made = spmv(work, "--mesh", 3, "--write", name)
    assert (work.dir / name).read_text().startswith(start)
    assert spmv(work, "-f", name)["norm2"] == made["norm2"]


def test_write_spares_the_input(work):
    path = write_matrix(work, 1, [{0: 1.0}])
    before = path.read_text()
    result = work.run(PROGRAM, "-f", path, "--write", "./a.txt", status=1)
    assert "would replace the input" in result.stderr
    assert path.read_text() == before


@pytest.mark.parametrize("layout", LAYOUTS)
def test_printed_lines(work, layout):
    write_matrix(work, 2, [{0: 1.0, 1: 2.0}, {1: 3.0}]).rename(work.dir / "a\033[2J")
    lines = work.run(PROGRAM, "-f", "a\033[2J", "-t", 2, "-r", 5, *LAYOUTS[layout]).stdout
    lines = [line for line in lines.splitlines() if line and not line.startswith("Vector path")]
    assert lines[:11] == [
        r"reading matrix in matlab format from a\x1b[2J", "Loaded Matrix and random RHS",
        f"Using {layout} format", "Correctness check", "Success, correct result.", "Configuration",
        "Number of Threads: 2", "Number of Repetitions: 5", r"Input filename: a\x1b[2J",
        "Matrix value array size: 24", "Time measurements"]
    figures = dict(line.partition(": ")[::2] for line in lines[11:])
    assert list(figures) == [
        "Set-up time", "Total experiment time", "Minimum kernel time", "Maximum kernel time",
        "Arithm. Mean kernel time", "Performance results", "Total GFlops/s", "Minimum GFlops/s",
        "Maximum GFlops/s", "Arithm. Mean GFlops/s", "Arithm. Median GFlops/s"]
    _, total, least, most, mean, whole, slowest, fastest, *middles = map(
        float, filter(None, figures.values()))
    assert least <= mean <= most
    assert all(slowest <= middle <= fastest for middle in middles)
    assert [whole * total / 5, slowest * most, fastest * least] == pytest.approx([6e-9] * 3, 1e-4)


@pytest.mark.parametrize("fault, row, passes_at_first", [
    ("skip", "1 of 4 rows: row 4 is nan", False),
    ("nudge", "1 of 4 rows: row 3 is 3.0000000000002", False),
    ("once", "4 of 4 rows: row 1 is nan", True)])
def test_check_catches_a_broken_kernel(work, fault, row, passes_at_first):
    path = write_matrix(work, 1, [{0: 1.0}, {0: 1e9}, {0: 3.0}, {}])
    broken = shutil.copy(tool("spmv-broken"), work.dir)
    result = work.run(broken, fault, "-f", path, "--x", "mod7", status=1)
    assert f"wrong result in {row}" in result.stderr
    assert ("Success" in result.stdout) == passes_at_first
    assert "GFlops" not in result.stdout


def test_extreme_values(work):
    for value in (1e300, 1e-310):
        path = write_matrix(work, 1, [{0: 3 * value}, {0: 4 * value}])
        assert spmv(work, "-f", path)["norm2"] == pytest.approx(5 * value, rel=1e-9, abs=0)
    assert spmv(work, "-f", write_matrix(work, 1, [{0: 1e308}] * 2))["sum"] is None
    path = write_matrix(work, 2, [{0: 1.0}, {1: 1e308}])
    result = work.run(PROGRAM, "-f", path, "--x", "mod7", "--json", status=1)
    assert (result.stdout, "row 2 of the product overflows" in result.stderr) == ("", True)


def test_ellpack_refuses_what_padding_makes_too_large(work):
    rows = [dict.fromkeys(range(400000), 1.0)] + [{}] * 3999999
    result = work.run(PROGRAM, "-f", write_matrix(work, 400000, rows), "-m", "ep", status=1)
    assert "pads all 4000000 rows to the 400000 entries of the longest" in result.stderr


@pytest.mark.parametrize("arguments, complaint", [
    ("", "give either -f FILE or --mesh SIDE"),
    ("-f a --mesh 3", "give either"),
    ("a.mtx", "a file goes after -f"),
    ("--mesh 0", "--mesh takes a whole number, 1 or more"),
    ("--mesh 1291", "--mesh takes at most 1290"),
    ("--mesh 3 -r 0", "--repetitions takes a whole number"),
    ("--mesh 3 -t x", "--threads takes a whole number"),
    ("--mesh 3 -m coo", "takes csr|ep, not 'coo'"),
    ("-f a --numbering lexicographic", "--numbering is for --mesh"),
    ("--mesh 3 --colour", "--help lists the options")])
def test_wrong_usage(work, arguments, complaint):
    result = work.run(PROGRAM, *arguments.split(), status=2)
    assert (result.stdout, complaint in result.stderr) == ("", True), result.stderr


@pytest.mark.parametrize("options, layout", [
    ("--kernel plain", "CSR"), ("--kernel plain -m ep", "ELLPACK"),
    ("--kernel tuned -m csr", "tuned"), ("-m ep --kernel tuned", "tuned")])
def test_kernel_and_layout(work, options, layout):
    assert spmv(work, "--mesh", 2, *options.split())["layout"] == layout


def test_the_original_lines_appear_with_any_x(work):
    output = work.run(PROGRAM, "--mesh", 2, "--x", "mod7").stdout
    assert output.startswith("Loaded Matrix and random RHS\nRHS set to 1 + (j mod 7) instead\n")


def test_a_name_in_a_message_cannot_drive_the_terminal(work):
    result = work.run(PROGRAM, "-f", "größe\033[2J\n\x9b\x7f.mtx", status=1)
    assert r"größe\x1b[2J\x0a\xc2\x9b\x7f.mtx" in result.stderr
    assert result.stderr.count("\n") == 1
