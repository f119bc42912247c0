"""The files that loopscope-spmv reads and writes, against SciPy and Python's own numbers."""
import gzip
import json
import math
import os
import random
import resource
import signal
import struct
from fractions import Fraction

import numpy
import pytest
import scipy.io
import scipy.sparse

from harness import ROOT

DATA = ROOT.parent / "shared" / "data"
BANNER = "%%MatrixMarket matrix coordinate real general\n"
SIZES = "2 3 3\n"
BODY = "1 1 1.5\n1 3 -2.25\n2 2 300\n"
CLEAN = BANNER + SIZES + BODY
MATLAB = "% 2x3 3 nonzeros\n" + BODY


def banner(words):
    return f"%%MatrixMarket matrix {words}\n"


def save(work, content):
    path = work.dir / "in"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return work.give(path).name


def spmv(work, *arguments, **options):
    return work.run("loopscope-spmv", "-r", 1, "--kernel", "plain", "--json", *arguments, **options)


def rewrite(work, content, *arguments):
    """The matrix as it was read, in Matrix Market form."""
    spmv(work, "-f", save(work, content), "--write", "out.mtx", *arguments)
    return (work.dir / "out.mtx").read_text()


def refusal(work, *arguments, **options):
    result = spmv(work, *arguments, status=1, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


def general(rows, cols, entries):
    """What the writer gives for (row, column, value) triples in this order."""
    return f"{BANNER}{rows} {cols} {len(entries)}\n" + "".join("%d %d %.17g\n" % e for e in entries)


def assert_same_text(found, wanted):
    """Spares pytest a comparison of megabytes."""
    for number, (a, b) in enumerate(zip(found.split("\n"), wanted.split("\n"), strict=True), 1):
        assert a == b, f"line {number}"


def test_reference_files(work):
    if not (DATA / "expected.json").exists():
        pytest.skip("the reference data is not beside the checkout")
    cases = json.loads((DATA / "expected.json").read_text())["matrices"]
    assert cases
    for name, case in cases.items():
        path = save(work, (DATA / name).read_bytes())
        if case["field"] == "complex":
            assert "line 1: the matrix is complex" in refusal(work, "-f", path)
            continue
        result = json.loads(spmv(work, "-f", path, "--x", "mod7").stdout)
        for key in "rows", "cols", "nnz":
            assert result[key] == case[key], name
        for key in "sum", "norm2":
            assert result[key] == pytest.approx(case[key], rel=1e-11), name


@pytest.mark.parametrize("storage, field, symmetry", [
    (storage, field, symmetry) for storage in ("coordinate", "array")
    for field in ("real", "integer", "pattern")
    for symmetry in ("general", "symmetric", "skew-symmetric")
    if field != "pattern" or (storage == "coordinate" and symmetry != "skew-symmetric")])
def test_what_scipy_writes(work, storage, field, symmetry):
    draw = numpy.random.default_rng(1)
    shape = (23, 31 if symmetry == "general" else 23)
    dense = draw.integers(-9, 9, shape) * (draw.random(shape) < 0.2)
    dense = dense / 8 if field == "real" else dense
    if symmetry != "general":
        dense = dense + (dense.T if symmetry == "symmetric" else -dense.T)
    if field == "pattern":
        dense = 1 * (dense != 0)
    scipy.io.mmwrite(work.dir / "scipy.mtx", field=field, symmetry=symmetry,
                     a=dense if storage == "array" else scipy.sparse.coo_matrix(dense))
    text = (work.dir / "scipy.mtx").read_text()
    assert text.startswith(banner(f"{storage} {field} {symmetry}"))
    rewrite(work, text, "-t", 3)
    found = scipy.io.mmread(work.dir / "out.mtx")
    assert numpy.array_equal(found.toarray(), dense) and found.nnz == numpy.count_nonzero(dense)


SAVED_FORMS = {
    "clean": CLEAN,
    "matlab": MATLAB,
    "matlab with remarks": "% by hand\n%  2 x 3  3 nonzeros\n% more\n" + BODY,
    "matlab heading as a comment": "% 9x9 1 nonzeros\n" + CLEAN,
    "save -ascii": "% 2x3 3 nonzeros\n 1.0e+00 1.0e+00 1.5\n 1.0e+00 3.0e+00 -2.25\n 2. 2. 3e2\n",
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": MATLAB.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(" ", "\t"),
    "free format": "  " + CLEAN.replace(" ", "  \t").replace("\n", " \n\n% note\n  "),
    "upper case": CLEAN.upper(),
    "one percent sign": CLEAN[1:],
    "remark after the banner": CLEAN.replace("general", "general (K\u00f6ln)"),
    "commas": CLEAN.replace(" ", ","),
    "decimal commas": CLEAN.replace(".", ","),
    "semicolons": CLEAN.replace(" ", ";").replace(".", ",").replace("\n", ";;\n"),
    "quotes": '"' + CLEAN.replace(" ", '","').replace("\n", '"\n"')[:-1],
    "title": "Stiffness, run 7\n\n" + CLEAN,
    "header row": BANNER + "rows cols entries\n" + SIZES + "row col value\n" + BODY,
    "long comment": BANNER + "% remark\n" * 200000 + SIZES + BODY,
    "fortran": BANNER + SIZES + "1 1 0.15D+01\n1 3 -2.25d0\n2 2 3D2\n",
    "unsorted, with duplicates": BANNER + "2 3 4\n2 2 100\n1 3 -2.25\n1 1 1.5\n2 2 200\n",
    "array": banner("array real general") + "2 3\n1.5\n0\n0\n300\n-2.25\n0\n",
    "array with decimal commas": banner("array real general") + "2 3\n1,5\n0\n0\n300\n-2,25\n0\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(work, form):
    assert rewrite(work, SAVED_FORMS[form]) == CLEAN


@pytest.mark.parametrize("symmetry", ["symmetric", "hermitian"])
def test_either_triangle_may_hold_an_entry(work, symmetry):
    text = banner(f"coordinate real {symmetry}") + "3 3 4\n2 1 5\n2 3 6\n2 2 0\n2 1 2\n"
    assert rewrite(work, text) == general(3, 3, [(1, 2, 7), (2, 1, 7), (2, 2, 0), (2, 3, 6),
                                                 (3, 2, 6)])


def test_a_matrix_with_no_entries(work):
    assert rewrite(work, BANNER + "4 5 0") == general(4, 5, [])


BAD_FILES = [
    ("", "line 1 should be '%%MatrixMarket"),
    (SIZES + BODY, "line 1 should be '%%MatrixMarket"),
    (gzip.compress(CLEAN.encode(), mtime=0), "compressed with gzip"),
    (CLEAN.replace("real", "complex"), "line 1: the matrix is complex"),
    (CLEAN.replace("matrix", "vector"), "line 1: the banner has 'vector' in place of matrix"),
    (CLEAN.replace("general", "\x1b[1m"), r"has '\x1B[1m' in place of general, symmetric"),
    (CLEAN.replace(" general", ""), "has '' in place of general"),
    (banner("array pattern general") + "1 1\n", "cannot be an array"),
    (banner("coordinate pattern skew-symmetric") + "1 1 0\n", "cannot be skew-symmetric"),
    (BANNER, "no line of ROWS COLS ENTRIES follows"),
    (BANNER + "2 3\n" + BODY, "line 2: '2 3' should be ROWS COLS ENTRIES"),
    (BANNER + "2 3 -3\n" + BODY, "line 2: '2 3 -3' should be"),
    (BANNER + "2,000 3 3\n" + BODY, "line 2: '2,000 3 3' should be"),
    (BANNER + BODY, "line 2: '1 1 1.5' should be"),
    (BANNER + "0 3 0\n", "line 2: the matrix is 0 x 3"),
    (BANNER + "2 4294967299 3\n" + BODY, "limit of 2147483647"),
    (BANNER + "2 100000000 3\n" + BODY, "line 2: a side of 100000000 with 3 entries"),
    (BANNER + "2 3 99999999999\n" + BODY, "line 2 promises 99999999999 entries, but the file has"),
    (banner("array real general") + "90000 90000\n1\n", "promises 8100000000 entries"),
    (CLEAN.replace("general", "symmetric"), "line 2: the matrix is 2 x 3, but only a square"),
    (BANNER + "2 3 4\n" + BODY, "line 2 promises 4 entries, but the file ends after 3, on line 5"),
    (MATLAB + "\n2 1 4\n", "line 6 holds one entry more than the 3 that line 1 promises"),
    (CLEAN.replace("300", "NaN"), "line 5, column 3: 'NaN' is not a finite number"),
    (CLEAN.replace("1.5", "1.5i"), "line 3, column 3: '1.5i' is not a number"),
    (banner("array real general") + "1 2\n1.o\n2\n", "line 3, column 1: '1.o' is not a number"),
    (banner("array real general") + "2 2\n1 2\n3 4\n", "line 3 has 2 values"),
    (CLEAN.replace(" 300", ""), "line 5 has 2 values, but each entry of this file is ROW COL"),
    (CLEAN.replace("300", "300 1"), "line 5 has 4 values"),
    (CLEAN.replace("real", "pattern"), "line 3 has 3 values"),
    (CLEAN.replace("real", "integer"), "line 3, column 3: '1.5' is not a whole number"),
    (CLEAN.replace("2 2 300", "3 2 300"), "line 5, column 1: '3' is out of range: line 2 gives"),
    (CLEAN.replace("2 2 300", "2 4294967298 300"), "line 5, column 2: '4294967298' is out of"),
    (CLEAN.replace("2 2 300", "-1 2 300"), "line 5, column 1: '-1' is out of range"),
    (CLEAN.replace("2 2 300", "2 0 300"), "line 5, column 2: '0' is out of range: columns count "
                                          "from 1; if the file is 0-based"),
    (CLEAN.replace("2 2 300", "1.5 2 300"), "'1.5' is not a whole number, as a row index must be"),
    (CLEAN.replace("300", "1,300"), "line 5, column 3: '1,300' mixes decimal points and commas"),
    (BANNER + "1 1 1\n1 1 1,300\n", "line 3, column 3: '1,300' may have a decimal comma"),
    (BANNER + "1 1 2\n1 1 1e308\n1 1 1e308\n", "the entries at (1, 1) add up to more"),
    (banner("coordinate real symmetric") + "2 2 2\n2 1 5\n1 2 5\n", "both (1, 2) and (2, 1)"),
]


@pytest.mark.parametrize("content, cause", BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_bad_files_get_line_and_cause(work, content, cause):
    assert cause in refusal(work, "-f", save(work, content))


def test_pipes_and_directories(work):
    command = 'cat | loopscope-spmv -f /dev/stdin -r 1 --x mod7 --json'
    assert json.loads(work.run("sh", "-c", command, input=CLEAN).stdout)["sum"] == 594.75
    result = work.run("sh", "-c", command, input=BANNER + f"9 9 {10 ** 14}\n" + BODY, status=1)
    assert "line 2 promises a matrix that needs" in result.stderr
    assert "Is a directory" in refusal(work, "-f", ".")


@pytest.mark.parametrize("rows, cols", [(1, 1), (1, 70000), (300, 200), (5000000, 3)])
def test_duplicates_are_summed_in_file_order(work, rows, cols):
    draw = random.Random(rows)
    places = [(draw.randint(1, rows), draw.randint(1, cols)) for _ in range(20000)]
    # With such a spread of sizes, any other order gives other sums.
    entries = [(*draw.choice(places), draw.uniform(-1, 1) * 10 ** draw.randint(-9, 9))
               for _ in range(60000)]
    sums = {}
    for row, column, value in entries:
        sums[row, column] = sums.get((row, column), 0) + value
    wanted = general(rows, cols, [(*place, sums[place]) for place in sorted(sums)])
    for threads in 1, 5:
        assert_same_text(rewrite(work, general(rows, cols, entries), "-t", threads), wanted)


@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_fault_is_the_one_reported(work, threads):
    def message(promised):
        text = f"{BANNER}9 9 {promised}\n" + "1 1 1\n" * 300000 + "0 1 1\n" + "x 1 1\n" * 200000
        return refusal(work, "-f", save(work, text), "-t", threads)

    assert "line 300003, column 1: '0' is out of range" in message(400000)
    assert "line 200003 holds one entry more" in message(200000)


def spellings(draw):
    """Numbers in every range that the conversions treat apart, and some right beside a tie."""
    value = draw.uniform(-1, 1) * 10 ** draw.randint(-12, 22)
    yield from (repr(value), f"{value:.18e}", f"{value:.{draw.randint(0, 25)}f}")
    yield f"{draw.randrange(10 ** draw.randint(1, 20))}e{draw.randint(-30, 30)}"
    tie = (Fraction(value) + Fraction(math.nextafter(value, 0))) / 2
    power = 18 - math.floor(math.log10(abs(value)))
    yield f"{math.floor(tie * Fraction(10) ** power) + draw.randint(0, 1)}e{-power}"
    places = draw.randint(0, 3)
    yield f"{(2 ** 53 + 2 * draw.getrandbits(50) + 1) * 5 ** places}e-{places}"
    yield repr(draw.getrandbits(53) / 2 ** draw.randint(1, 12))
    yield repr(math.nextafter(10.0 ** draw.randint(-6, 17), draw.choice([0, math.inf])))
    yield repr(struct.unpack("<d", struct.pack("<Q", draw.randrange(0x5F << 56)))[0])


def test_numbers_are_read_and_written_exactly(work):
    draw = random.Random(1)
    words = ["-0.0", "5e-324", "1e-999", "0.0001", "1000", "0." + "0" * 30 + "7", "1e23"]
    words += [word for _ in range(8000) for word in spellings(draw)]
    text = f"{BANNER}{len(words)} 1 {len(words)}\n" + "".join(
        f"{row} 1 {word}\n" for row, word in enumerate(words, 1))
    wanted = general(len(words), 1, [(row, 1, float(word)) for row, word in enumerate(words, 1)])
    assert_same_text(rewrite(work, text), wanted)


def test_the_matlab_form_is_written(work):
    spmv(work, "-f", save(work, CLEAN), "--write", "out.txt")
    assert (work.dir / "out.txt").read_text() == MATLAB


def test_a_failed_write_keeps_the_old_file(work):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    old = work.write("old.mtx", "precious")
    message = refusal(work, "--mesh", 7, "--write", "old.mtx", preexec_fn=limit_file_size)
    assert "cannot write old.mtx: File too large" in message
    old.chmod(0o444)
    assert "Permission denied" in refusal(work, "--mesh", 7, "--write", "old.mtx")
    assert old.read_text() == "precious" and os.listdir(work.dir) == ["old.mtx"]
    assert "No such file" in refusal(work, "--mesh", 7, "--write", "absent/new.mtx")
    assert "No space left" in refusal(work, "--mesh", 7, "--write", "/dev/full")


def test_a_rewritten_file_keeps_its_link_and_mode(work):
    old = work.write("old.mtx", "stale", mode=0o660)
    (work.dir / "out.mtx").symlink_to("old.mtx")
    work.give(work.dir / "out.mtx")
    rewrite(work, CLEAN)
    assert old.read_text() == CLEAN and old.stat().st_mode & 0o777 == 0o660


def test_writing_to_a_redirected_standard_output_loses_nothing(work):
    log = work.write("log", "before\n")
    work.run("sh", "-c", f"loopscope-spmv -f {save(work, CLEAN)} --json --write /dev/stdout >>log")
    assert log.read_text().startswith("before\n" + MATLAB + "{")
