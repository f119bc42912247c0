"""Comparisons pair loops across builds, and judge only what is beyond noise."""
import csv
import io

import pytest

from harness import only
from studies import as_json, warning_codes

KERNELS = """\
#include "spin.h"
double a[2048], b[2048];
{head}
__attribute__((noinline)) void {name}(int steady, int changed)
{{
    {extra}
    for (int i = 0; i < steady; i++) {{ /* steady */
        a[i] = a[i] * 0.5 + b[i];
    }}
{gap}
    for (int i = 0; i < changed; i++) {{ /* changed */
        double x = b[i];
        b[i] = (x + 1) / (x + 2);
    }}
}}

int main(void)
{{
    REPEAT_FOR("steady", 0.15, for (int r = 0; r < 200; r++) {name}(2048, 0));
    REPEAT_FOR("changed", {seconds}, for (int r = 0; r < 100; r++) {name}(0, 2048));
    return 0;
}}
"""


def make(work, label, build="gcc -O2 -fno-tree-vectorize -g", repeat=3, **parts):
    """Builds and records a version. Returns the lines of its two loops."""
    text = KERNELS.format(
        **{"head": "", "extra": "", "gap": "", "name": "relax", "seconds": 0.15, **parts})
    (work.dir / f"{label}.src").mkdir(mode=0o755)
    work.write(f"{label}.src/app.c", text)
    work.build(f"{build} -I. {label}.src/app.c -o {label}.exe")
    study = ("--repeat", repeat, "--warmup", 0) if repeat else ()
    work.loopscope("record", "--rate", 2000, *study, "-o", label, "--", f"./{label}.exe")
    lines = text.splitlines()
    return [next(n for n, line in enumerate(lines, 1) if f"/* {mark} */" in line)
            for mark in ("steady", "changed")]


@pytest.fixture(scope="module")
def before(module_work):
    return make(module_work, "before")


def loop_at(result, line):
    return only(result["rows"], kind="loop", before_line=line)


@pytest.mark.parametrize("label, parts", [
    ("function-moved", {"head": "\n" * 40}), ("loop-moved", {"gap": "\n" * 40}),
    ("loop-added", {"head": "\n" * 40,
                    "extra": "for (int i = 0; i < steady / 64; i++) b[i] *= a[i];"}),
    ("renamed-and-moved", {"head": "\n" * 40, "name": "smooth"})])
def test_a_moved_loop_that_takes_twice_as_long_is_slower(module_work, before, label, parts):
    after = make(module_work, label, seconds=0.3, **parts)
    result = as_json(module_work, "compare", "before", label)
    steady, changed = (loop_at(result, line) for line in before)
    assert [steady["after_line"], changed["after_line"]] == after
    assert (steady["verdict"], changed["verdict"]) == ("unclear", "slower")
    assert (changed["before_s"], changed["after_s"]) == pytest.approx((0.15, 0.3), rel=0.15)
    backwards = as_json(module_work, "compare", label, "before")
    assert loop_at(backwards, after[1])["verdict"] == "faster"


def test_another_compiler_is_paired_and_its_vectors_are_shown(module_work, before):
    after = make(module_work, "clang", build="clang -O2 -g", head="\n" * 7)
    result = as_json(module_work, "compare", "before", "clang")
    assert [loop_at(result, line)["after_line"] for line in before] == after
    row = loop_at(result, before[1])
    assert (row["before_vector_bits"], row["after_vector_bits"]) == (0, 128)
    assert "scalar -> 128b" in module_work.loopscope("compare", "before", "clang").stdout


def test_a_renamed_function_is_paired_by_its_lines(module_work, before):
    make(module_work, "renamed", name="smooth", repeat=None)
    row = loop_at(as_json(module_work, "compare", "before", "renamed"), before[1])
    assert row["paired"] and row["function"] == "smooth"


def test_loops_without_lines_are_paired_by_order(work):
    make(work, "old", build="gcc -O1", repeat=None)
    make(work, "new", build="gcc -O1", repeat=None,
         seconds=0.6, head="int pad(int x) { return x; }")
    result = as_json(work, "compare", "old", "new")
    loops = [row for row in result["rows"] if row["kind"] == "loop" and row["function"] == "relax"]
    assert [(row["paired"], row["verdict"])
            for row in loops] == [(True, "slower"), (True, "unclear")]
    assert "noise-unknown" in warning_codes(result) and not result["wall"]["noise_known"]


REGIONS = """\
template <class T, class F> __attribute__((always_inline)) inline T sum(int count, F term)
{{
    T total = 0;
    for (int i = 0; i < count; i++) total += term(T(i));
    return total;
}}
int main(int argc, char **)
{{
    int count = 20000000 * argc;
    double s = sum<double>(count, [](double x) {{ return 1 / (x + 1); }});
{}
    return s < 0;
}}
"""
TERMS = {"divide": "1 / (i + 2.0)", "root": "__builtin_sqrt(i + 3.0)", "square": "1.0 * i * i"}


def record_regions(work, label, compiler, names):
    """Returns the line of each named loop, and of the template's."""
    lines = [f'_Pragma("omp parallel for reduction(+:s)") '
             f'for (int i = 0; i < count; i++) s += {TERMS[name]};' for name in names]
    work.write(f"{label}.cpp", REGIONS.format("\n".join(lines)))
    work.build(f"{compiler} -O2 -g -fno-math-errno -fopenmp {label}.cpp -o {label}.exe")
    work.loopscope("record", "--rate", 4000, "-o", label, "--", f"./{label}.exe",
                   env={"OMP_NUM_THREADS": "1"})
    return {"template": 4, **{name: 11 + index for index, name in enumerate(names)}}


@pytest.mark.parametrize("compiler, names", [
    ("g++", ["square", "divide", "root"]), ("clang++", ["square", "divide", "root"]),
    ("g++", ["root", "divide"])])
def test_regions_and_templates_pair_by_their_code_and_not_their_numbers(work, compiler, names):
    old = record_regions(work, "old", "g++", ["divide", "root"])
    new = record_regions(work, "new", compiler, names)
    result = as_json(work, "compare", "old", "new")
    assert {name: loop_at(result, line)["after_line"] for name, line in old.items()} == {
        name: new[name] for name in old}
    for name in ("divide", "root"):
        loop = loop_at(result, old[name])
        function = only(result["rows"], kind="function", function=loop["function"])
        assert function["before_s"] == pytest.approx(loop["before_s"], rel=0.1)


@pytest.mark.parametrize("label, build, pairs", [
    ("stripped", "gcc -O2 -fno-tree-vectorize -s", True), ("foreign", "clang -O2 -s", False)])
def test_stripped_code_is_paired_or_gets_no_verdict(module_work, before, label, build, pairs):
    make(module_work, label, build=build, repeat=None)
    result = as_json(module_work, "compare", "before", label)
    rows = [loop_at(result, line) for line in before]
    assert [(row["paired"], row["verdict"]) for row in rows] == [(pairs, "unclear")] * 2


def test_a_study_equals_itself(module_work, before):
    result = as_json(module_work, "compare", "before", "before", "--fail-on-regression", 0)
    assert {row["verdict"] for row in [result["wall"], *result["rows"]]} == {"unclear"}
    assert all(row["paired"] for row in result["rows"])
    assert "noise-unknown" not in warning_codes(result)
    rows = csv.DictReader(io.StringIO(
        module_work.loopscope("compare", "before", "before", "--format", "csv").stdout))
    assert [float(row["after_s"]) for row in rows] == [row["after_s"] for row in result["rows"]]


def test_a_side_that_failed_is_pointed_out(work):
    good, bad = work.record("true").path, work.record("false", status=1).path
    assert "failed-runs" in warning_codes(as_json(work, "compare", good, bad))
    assert "failed-runs" not in warning_codes(as_json(work, "compare", good, good))


def test_only_a_certain_and_large_regression_fails(work):
    for name, seconds in (("quick", 0.2), ("slow", 0.6)):
        work.loopscope("record", "--repeat", 3, "--warmup", 0, "-o", name, "--", "sleep", seconds)
    result = work.loopscope("compare", "quick", "slow", "--fail-on-regression", "10%", status=3)
    assert "slower" in result.stdout and "regression" in result.stderr
    work.loopscope("compare", "quick", "slow")
    work.loopscope("compare", "quick", "slow", "--fail-on-regression", 400)
    work.loopscope("compare", "slow", "quick", "--fail-on-regression", 10)
    assert "absent" in work.loopscope("compare", "quick", "absent", status=1).stderr
    work.loopscope("compare", "quick", status=2)
