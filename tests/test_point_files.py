"""The files that loopscope-kmeans reads. NumPy writes the .npy ones."""
import bz2
import gzip
import io
import json
import lzma
import random
import re
import subprocess
from pathlib import Path

import numpy
import pytest

TABLE = [[1.5, -2.25], [300.0, 0.125], [-4.5, 6.0]]
CLEAN = "1.5,-2.25\n300,0.125\n-4.5,6\n"
# The name says nothing of the contents, which alone decide the format.
NAME = "points.csv"
MEDIA = {"file": f'loopscope-kmeans {NAME} "$@"',
         "pipe": f'cat {NAME} | loopscope-kmeans /dev/stdin "$@"'}


def run_on(work, content, *arguments, medium="file", status=0):
    (work.dir / NAME).write_bytes(content if isinstance(content, bytes) else content.encode())
    work.give(work.dir / NAME)
    return work.run("sh", "-c", MEDIA[medium], "sh", "--iterations", 0, "--json", *arguments,
                    status=status)


def read_back(work, content, count, *arguments, **options):
    """The `count` points of the file, which come out as the starting centroids."""
    result = run_on(work, content, "--centroids", count, "--output", "out", *arguments, **options)
    assert json.loads(result.stdout)["points"] == count
    return numpy.loadtxt(work.dir / "out", delimiter=",", ndmin=2).tolist()


def refusal(work, content, *arguments, **options):
    result = run_on(work, content, "--centroids", 1, *arguments, status=1, **options)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


SAVED_FORMS = {
    "clean": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "long preamble": "# remark\n" * 200000 + "x,y\n" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": " " + CLEAN.replace(",", " ,\t"),
    "aligned": "   1.5   -2.25\n 300.     .125\n  -4.5   +6  \n",
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": '"1,5","-2,25"\n300,"0,125"\n"-4,5",6\n',
    "header": "x,y\n" + CLEAN,
    "latin-1 header": ("x (µm),y (µm)\n" + CLEAN).encode("latin-1"),
    "title": "Positions after 20 steps; run 7, final\n\nx1,x2\n" + CLEAN,
    "comments": "# 3 2\n" + CLEAN + "% end\n",
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "fortran": "0.15D+01 -2.25d0\n3.0D2 1.25E-001\n-4.5D+00 6\n",
    "unicode minus": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(work, form):
    assert read_back(work, SAVED_FORMS[form], 3) == TABLE


@pytest.mark.parametrize("content, warns", [
    ("0,1,2\n1.5,2.0,3.5\n", True), ("0,1\n1,2\n", False), ("0,2\n1.5,2.5\n", False),
    ("0.0,1.0\n1.5,2.5\n", False), ("x,y\n0,1\n1.5,2.5\n", False)])
def test_a_header_of_column_numbers_gets_a_warning(work, content, warns):
    result = run_on(work, content, "--centroids", 1)
    assert json.loads(result.stdout)["points"] == 2
    assert ("line 1 counts 0, 1, ... and is read as a point" in result.stderr) == warns


def test_reads_a_long_pipe(work):
    command = "cat | loopscope-kmeans /dev/stdin --centroids 1 --iterations 1 --json"
    result = work.run("sh", "-c", command, input="1 0\n-1 0\n" * 50000)
    assert json.loads(result.stdout)["inertia"] == 100000


@pytest.mark.parametrize("content, cause", [
    ("1,2\r\n\r\n3,NaN\r\n", "line 3, column 2: 'NaN' is not a finite number"),
    ("nan nan\n1 2\n", "line 1, column 1: 'nan' is not a finite number"),
    ("1,2\n-inf,1\n", "line 2, column 1: '-inf' is not a finite number"),
    ("1,2\n#N/A,1\n", "line 2, column 1: '#N/A' is not a finite number"),
    ("1,2\n1e999,1\n", "line 2, column 1: '1e999' is not a finite number"),
    ("x,y\n1,2\n3\n", "line 3 has 1 value, but line 2 has 2"),
    ("1 2\n3 4 5\n", "line 2 has 3 values, but line 1 has 2"),
    ("1,2,3\n4,,6\n", "line 2, column 2: '' is empty"),
    ("x,y\n1,2o\n3,4\n", "line 2, column 2: '2o' is not a number"),
    ("?,2\n3,4\n", "line 1, column 1: '?' is not a number"),
    ("1,2\n0x10,4\n", "line 2, column 1: '0x10' is not a number"),
    ("x,y,kind\n1,2,rose\n3,4,iris\n", "line 2, column 3: 'rose' is not a number"),
    ("1,5;2\n1.234;3\n", "line 2, column 1: '1.234' mixes decimal points and commas"),
    ("12\t1,234\n7\t5\n", "line 1, column 2: '1,234' may have a decimal comma or a thousands"),
    (",x,y\n0,1.5,2\n1,3,4\n", "line 1 gives column 1 no name"),
    ('Title\n"";"x"\n"1";1,5\n"2";3\n', "line 2 gives column 1 no name"),
    ('"x" "y"\n"1" 1.5 2\n"2" 3 4\n', "line 1 gives column 1 no name"),
    (",0,1\n0,1.5,2\n1,3,4\n", "line 1, column 1: '' is empty"),
    ("", "no row of numbers"),
    ("x,y\n", "no row of numbers"),
    (b"\x93NUMPY\x01\x00v\x00", "binary data"),
    (b"\xff\xfe1", "cannot decode"),
    *((f"1,2\n3,{half}\n".encode("utf-16", "surrogatepass"), "as UTF-16 on line 2")
      for half in ("\ud83d", "\ude00", "\ud83d\ud83d")),
    ("1,2\n3,\ud83d".encode("utf-16", "surrogatepass"), "as UTF-16 on line 2"),
    (b"1,2\n3,\x004\n", "binary data, with a zero byte on line 2"),
    ("1,2\n3,\x1b[2J\x9b\n", r"line 2, column 2: '\x1B[2J\xC2\x9B' is not a number"),
    (gzip.compress(CLEAN.encode(), mtime=0), "compressed with gzip"),
    (bz2.compress(CLEAN.encode()), "compressed with bzip2"),
    (lzma.compress(CLEAN.encode()), "compressed with xz"),
])
def test_bad_files_get_line_and_cause(work, content, cause):
    message = refusal(work, content)
    assert NAME in message and cause in message


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_reads_like_utf_8_at_each_length_of_character(work, encoding):
    for word in ("\x7f\x80\u07ff", "\u0800\ud7ff", "\ue000\uffff", "\U00010000\U0010ffff"):
        text = f"\ufeff1,2\n3,{word}\n"
        assert refusal(work, text.encode(encoding)) == refusal(work, text)


def long_table():
    """Points, and lines for them that padding spreads over several of the reader's chunks."""
    draw = random.Random(1)
    points = [[draw.uniform(-9, 9), draw.uniform(-9, 9)] for _ in range(2000)]
    return points, [f"{x!r}{' ' * draw.randrange(1, 2000)}{y!r}" for x, y in points]


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("ending, encoding, threads", [
    ("\n", "utf-8", 1), ("\r\n", "utf-8", 3), ("\r", "utf-8", 2), ("\r\n", "utf-16", 4)])
def test_chunks_join_up(work, medium, ending, encoding, threads):
    points, lines = long_table()
    lines[700] += " " * 1200000
    lines.insert(900, "# \u0a0a\U0001f600")
    content = ending.join(lines).encode(encoding)
    assert read_back(work, content, 2000, "--threads", threads, medium=medium) == points


@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("damage, cause", [
    ("1 nan", "line 1201, column 2: 'nan' is not a finite"),
    ("1", "line 1201 has 1 value, but line 1 has 2"),
    ("1,5 2", "line 1201, column 1: '1,5' mixes decimal points and commas"),
    ("1 \0", "zero byte on line 1201"),
])
def test_the_first_fault_is_the_one_reported(work, threads, damage, cause):
    _, lines = long_table()
    lines[1200] = damage
    lines[1700:] = ["oops" + line for line in lines[1700:]]
    assert cause in refusal(work, "\r\n".join(lines), "--threads", threads)


@pytest.mark.parametrize("shift", [0, 1])
def test_a_chunk_never_ends_inside_crlf(work, shift):
    content = " " * shift + "1 2" + "\r\n" * 1000000 + "3\r\n"
    assert "line 1000001 has 1 value" in refusal(work, content, "--threads", 2)


def test_decimal_marks_are_judged_over_the_whole_file(work):
    filler = ("1" + " " * 1000 + "2\n") * 700
    assert "line 701, column 2: '1,234' may have" in refusal(work, filler + "1 1,234\n" + filler)
    assert read_back(work, "1 1,234\n" + filler + "2,5 1\n", 702)[0] == [1, 1.234]
    assert "line 702, column 1: '2,5' mixes" in refusal(work, "1 1.5\n" + filler + "2,5 1\n")


def test_rows_after_the_wanted_ones_are_not_judged(work):
    points, lines = long_table()
    lines[1300:] = ["nan 1,5" + " " * 1000] * 700
    found = read_back(work, "\n".join(lines), 1300, "--points", 1300, "--threads", 3)
    assert found == points[:1300]


def test_the_text_does_not_stay_in_memory(work):
    with work.start("loopscope-kmeans", "/dev/stdin", "--centroids", 1, "--iterations", 0,
                    "--threads", 2, "--json", stdin=subprocess.PIPE) as process:
        for _ in range(200):
            process.stdin.write(("1" + " " * 1000 + "2\n") * 1000)
        # All but the last of these 200 MB have been read, and the program waits for more.
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert json.loads(process.communicate()[0])["points"] == 200000
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 100000


def npy(array, version=None):
    stream = io.BytesIO()
    numpy.lib.format.write_array(stream, numpy.asanyarray(array), version)
    return stream.getvalue()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1".split())
def test_npy_types(work, order, code):
    kind = numpy.dtype(order + code)
    if kind.kind == "f":
        extremes = [max(float(numpy.finfo(kind).min), -1e100), 2.0 ** -24]
    else:
        extremes = [numpy.iinfo(kind).min, numpy.iinfo(kind).max] if code != "b1" else [0, 1]
    array = numpy.array([extremes, [0, 1], [100, 7]], kind)
    assert read_back(work, npy(array), 3) == array.astype(float).tolist()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(work, version):
    assert read_back(work, npy(TABLE, version), 3) == TABLE


def test_a_vector_is_one_column(work):
    assert read_back(work, npy([4.0, 5.0]), 2) == [[4], [5]]


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("order", "CF")
def test_npy_orders_over_several_blocks(work, medium, order):
    array = numpy.random.default_rng(1).normal(size=(301, 499)).copy(order)
    assert read_back(work, npy(array), 301, "--threads", 3, medium=medium) == array.tolist()
    wanted = array[:20].astype("f4")
    array[20:] = numpy.nan
    found = read_back(work, npy(array), 20, "--points", 20, "--precision", "f32", medium=medium)
    assert numpy.array_equal(numpy.array(found, "f4"), wanted)


def with_shape(shape):
    """TABLE's values under a header of the same length that gives another shape."""
    return npy(TABLE).replace(b"(3, 2), }".ljust(len(shape) + 1), shape.encode() + b"}")


def late_nans():
    array = numpy.zeros((200000, 2))
    array[70000, 1] = array[140000:] = numpy.nan
    return array


BAD_ARRAYS = {
    "objects": (npy([[None, 1]]), "holds Python objects"),
    "complex": (npy([[1j]]), "holds complex numbers ('<c16')"),
    "strings": (npy([["a"]]), "holds strings"),
    "dates": (npy(numpy.zeros(2, "datetime64[s]")), "unsupported type"),
    "structured": (npy(numpy.zeros(2, [("x", "f8"), ("y", "f8")])), "is structured"),
    "3-d": (npy(numpy.zeros((2, 2, 2))), "is 3-D"),
    "scalar": (npy(1.0), "is 0-D"),
    "empty": (npy(numpy.zeros((0, 2))), "is empty"),
    "nan": (npy(late_nans()), "the value at [70000, 1], nan, is not a finite number"),
    "infinity": (npy(numpy.array([[1, 2], [-numpy.inf, 4]], "f2", order="F")), "[1, 0], -inf,"),
    "short": (npy(TABLE)[:-9], "promises 3 x 2 values, but the file ends after 4"),
    "two arrays": (npy(TABLE) * 2, "more data follows the array"),
    "cut header": (npy(TABLE)[:30], "ends inside its .npy header"),
    "damaged header": (npy(TABLE).replace(b"shape", b"shope"), "header is damaged"),
    "later version": (npy(TABLE).replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
    "overflowing shape": (with_shape(f"({2 ** 63}, 2)"), "more values than any file holds"),
}


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("case", BAD_ARRAYS)
def test_bad_arrays(work, case, medium):
    content, cause = BAD_ARRAYS[case]
    assert cause in refusal(work, content, "--threads", 3, medium=medium)


def test_arrays_that_do_not_suit_the_run(work):
    huge = with_shape(f"({10 ** 14}, 2)")
    assert "but the file ends after 6" in refusal(work, huge)
    assert "not enough memory" in refusal(work, huge, medium="pipe")
    assert "has 2 columns" in refusal(work, npy(TABLE), "--dims", 3)
    assert "holds 3 points" in refusal(work, npy(TABLE), "--points", 4)
    assert "too large for f32" in refusal(work, npy([1e39]), "--precision", "f32")
    archive = io.BytesIO()
    numpy.savez(archive, TABLE)
    assert "zip archive, such as .npz" in refusal(work, archive.getvalue())
