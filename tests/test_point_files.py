"""The files that loopscope-kmeans reads."""
import json

import pytest

from test_kmeans import CLEAN, TABLE, kmeans, save_raw, solve

SAVED_FORMS = {
    "clean": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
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
    result = solve(work, save_raw(work, SAVED_FORMS[form]), "--centroids", 3, "--iterations", 0)
    assert (result["points"], result["centres"]) == (3, TABLE)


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
    ("", "no row of numbers"),
    ("x,y\n", "no row of numbers"),
    (b"\x93NUMPY\x01\x00v\x00", "binary data"),
    (b"\xff\xfe1", "cannot decode"),
])
def test_bad_files_get_line_and_cause(work, content, cause):
    result = kmeans(work, save_raw(work, content), "--centroids", 1, "--iterations", 1, status=1)
    assert "points.csv" in result.stderr and cause in result.stderr
    assert result.stdout == ""
