"""Source ranges, versions and vector figures, against the marks in tests/programs/loops."""
import json
import re
import subprocess

import pytest

from harness import PROGRAMS, TIMEOUT_S, tool

CROSS = "aarch64-linux-gnu-gcc"
AVX2 = "-O3 -march=haswell"
OPTIONS = ("-O0", "-O2", AVX2, "-Ofast -march=skylake-avx512")
# A reduction ends in a compare-and-swap loop, and push_back holds a copy loop.
IMPLICIT = "reduction|push_back"
BUILDS = [
    *[(source, compiler, options) for source in ("kernels.c", "parallel.c")
      for compiler in ("gcc", "clang") for options in OPTIONS],
    *[("containers.cpp", compiler, options) for compiler in ("g++", "clang++")
      for options in ("-O2", AVX2)],
    *[("kernels.f90", "gfortran", options) for options in OPTIONS],
    *[("kernels.c", CROSS, options) for options in ("-O0", "-O3", "-Ofast -march=armv8.2-a+sve")],
]


def functions_of(path, *symbols):
    result = subprocess.run([tool("analysis-loops"), path, *symbols], text=True,
                            capture_output=True, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def build(module_work):
    built = {}

    def once(source, compiler, options):
        if (key := (source, compiler, options)) not in built:
            built[key] = module_work.dir / f"program-{len(built)}"
            module_work.build(f"{compiler} -g -fopenmp {options} {source} -o {built[key]} -lm",
                              f"loops/{source}")
        return built[key]
    return once


def marks_of(source):
    """For each marked loop, its first line and the lines that may be its last."""
    firsts, lasts = {}, {}
    for number, text in enumerate((PROGRAMS / "loops" / source).read_text().splitlines(), 1):
        comment = re.split(r" // | ! ", text + " // ")[1]
        firsts.update(dict.fromkeys(re.findall(r"(\w+)\{", comment), number))
        for name in re.findall(r"\}(\w+)", comment):
            lasts.setdefault(name, set()).add(number)
    return {name: (first, lasts[name]) for name, first in firsts.items()}


def loops_of(path, symbol):
    (function,) = functions_of(path, symbol)
    return function["loops"]


@pytest.mark.parametrize("source, compiler, options", BUILDS)
def test_every_loop_has_the_range_of_its_statement(build, source, compiler, options):
    marks = marks_of(source)
    lines = (PROGRAMS / "loops" / source).read_text().splitlines()
    wrong, found = [], set()
    for function in functions_of(build(source, compiler, options)):
        for loop in function["loops"]:
            first, last = loop["lines"]
            names = {name for name, mark in marks.items() if mark[0] == first and last in mark[1]}
            is_ours = loop["file"] and loop["file"].endswith(source)
            is_implicit = is_ours and first == last and re.search(IMPLICIT, lines[first - 1])
            if is_ours and names:
                found |= names
            elif not is_implicit and (is_ours or not function["symbol"].startswith("_Z")):
                wrong.append((function["symbol"], loop["file"], first, last))
    assert wrong == []
    assert found == set(marks)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_plain_loops_need_no_source_file(work, compiler):
    work.build(f"{compiler} -g -O2 kernels.c -o kernels -lm", "loops/kernels.c")
    (work.dir / "kernels.c").unlink()
    marks = marks_of("kernels.c")
    ranges = {tuple(loop["lines"]) for function in functions_of(work.dir / "kernels")
              for loop in function["loops"]}
    # These have no test on their first line. A range must still lie inside its statement.
    for name in marks.keys() - {"newton", "escape", "run", "head"}:
        assert any(first == marks[name][0] and last in marks[name][1] for first, last in ranges)
    for name in ("newton", "escape", "head"):
        assert any(marks[name][0] <= first <= last <= max(marks[name][1]) for first, last in ranges)


@pytest.mark.parametrize("compiler, options, bits", [
    ("gcc", AVX2, 256), ("clang", AVX2, 256), (CROSS, "-O3", 128)])
def test_a_vector_body_and_its_copies_are_versions_of_one_loop(build, compiler, options, bits):
    path = build("kernels.c", compiler, options)
    for symbol in ("triad", "scale_or_shift"):
        loops = loops_of(path, symbol)
        assert len(loops) > 1 and {loop["first_version"] for loop in loops} == {0}
        assert max(loop["bits"] for loop in loops) == bits
    remainders = [loop for loop in loops_of(path, "triad") if loop["packed"] == 0]
    assert remainders and all(loop["float"] > 0 and loop["bits"] == 0 for loop in remainders)
    assert len({loop["first_version"] for loop in loops_of(path, "two_passes")}) == 2


def test_sve_loops_take_the_recorded_length(build):
    loops = loops_of(build("kernels.c", CROSS, "-Ofast -march=armv8.2-a+sve"), "triad")
    vector = [loop for loop in loops if loop["packed"]]
    assert vector and all((loop["bits"], loop["bits_sve512"]) == (128, 512) for loop in vector)


@pytest.mark.parametrize("compiler", ["gcc", "clang", CROSS])
def test_scalar_loops_have_no_vector_bits(work, compiler):
    work.build(f"{compiler} -O2 -fno-tree-vectorize -fno-tree-slp-vectorize scalar.c -o scalar -lm",
               "loops/scalar.c")
    for symbol in ("signs", "from_unsigned"):
        loops = loops_of(work.dir / "scalar", symbol)
        assert loops
        assert all(loop["float"] > 0 and loop["packed"] == loop["bits"] == 0 for loop in loops)
