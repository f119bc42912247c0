"""Each piece of advice is raised by a kernel that deserves it, and not by the mended one."""
import json

import pytest

from harness import line_of

SOURCE = "advice/faults.c"
AVX2 = "gcc -O3 -march=haswell"
SCALAR = "gcc -O2 -march=haswell -fno-tree-vectorize"
ARM = "aarch64-linux-gnu-gcc -O3"


@pytest.fixture(scope="module")
def explain(module_work):
    """The loops of a function, built by a compiler line and explained for a CPU."""
    libraries = {}

    def loops(build, function, source=SOURCE, cpu="haswell"):
        if (build, source) not in libraries:
            libraries[build, source] = name = f"lib{len(libraries)}.so"
            module_work.build(f"{build} -g -shared -fPIC -nostdlib {source.split('/')[1]} -o {name}",
                              source)
        return json.loads(module_work.loopscope(
            "explain", libraries[build, source], "--function", function, "--format", "json",
            "--cpu", "neoverse-v1" if "aarch64" in build else cpu).stdout)["loops"]

    return loops


def advice_of(loops):
    assert loops
    return {item["code"]: item for loop in loops for item in loop["advice"]}


@pytest.mark.parametrize("code, faulty, mended, marker", [
    ("not-vectorised", (SCALAR, "triad"), (AVX2, "triad"), "triad's loop"),
    ("scalar-reduction", (AVX2, "sum"), (AVX2 + " -fopenmp-simd", "sum_declared"), "the sum"),
    ("scalar-reduction", ("clang -O2", "sum"), ("clang -O2 -ffast-math", "sum"), "the sum"),
    ("scalar-reduction", (ARM + " -march=armv8.2-a+sve", "sum"),
     (ARM + " -march=armv8.2-a+sve -ffast-math", "sum"), "the sum"),
    ("narrow-vectors", ("gcc -O3", "triad"), (AVX2, "triad"), "triad's loop"),
    ("narrow-vectors", (ARM, "triad"), (ARM + " -march=armv8.2-a+sve", "triad"), "triad's loop"),
    ("no-fma", (AVX2 + " -ffp-contract=off", "triad"), (AVX2, "triad"), None),
    ("no-fma", (ARM + " -ffp-contract=off", "triad"), (ARM, "triad"), None),
    ("divide-sqrt", (AVX2, "divide"), (AVX2, "divide_mended"), "the divide"),
    ("math-call", (AVX2, "power"), (AVX2, "power_mended"), "the call"),
    ("math-call", (AVX2 + " -fno-plt", "power"), (AVX2 + " -ffast-math", "power"), "the call"),
    ("math-call", (ARM, "power"), (ARM, "power_mended"), "the call"),
    ("indirect-access", (SCALAR, "gather"), (SCALAR, "triad"), "the index"),
    ("indirect-access", ("gcc -O3 -march=skylake", "gather"), (AVX2, "triad"), "the index"),
    ("indirect-access", (AVX2, "follow"), (AVX2, "sum"), None),
    ("strided-access", (AVX2, "by_columns"), (AVX2, "by_rows"), "the column"),
    ("strided-access", (ARM, "by_columns"), (ARM, "by_rows"), "the column"),
    ("conversions", (AVX2, "mixed"), (AVX2, "mixed_mended"), "the constants"),
    ("spills", (SCALAR, "crowded"), (SCALAR, "crowded_mended"), None),
    ("branches", (SCALAR, "clip"), (AVX2, "clip_mended"), "the condition"),
    ("function-call", (AVX2, "apply"), (AVX2, "triad"), "the function"),
    ("atomics", (AVX2, "count_shared"), (AVX2, "count_own"), None),
    ("dependency-chain", (AVX2 + " -ffast-math", "sum"), (AVX2, "sum_in_parts"), "the sum"),
    ("compiler-flags", ("gcc", "triad"), (AVX2, "triad"), "triad's loop"),
    ("compiler-flags", ("clang -O0 -grecord-command-line", "triad"), ("clang -O0", "triad"), None),
])
def test_advice_is_raised_and_mended(explain, code, faulty, mended, marker):
    item = advice_of(explain(*faulty))[code]
    assert item["evidence"] and item["remedy"] and item["file"].endswith("faults.c")
    assert f"faults.c:{item['line']}" in item["message"]
    assert marker is None or item["line"] == line_of(SOURCE, marker)
    assert code not in advice_of(explain(*mended))


@pytest.mark.parametrize("build", [AVX2, "clang -O3 -march=haswell",
                                   ARM + " -march=armv8.2-a+sve"])
def test_a_good_loop_gets_no_advice(explain, build):
    assert advice_of(explain(build, "triad")) == {}


def test_a_running_sum_is_no_reduction(explain):
    advice = advice_of(explain(AVX2, "running_sum"))
    assert list(advice) == ["not-vectorised"]
    assert "recurrence" in advice["not-vectorised"]["remedy"]


def test_the_errno_fallback_of_sqrt_is_no_call_and_no_branch(explain):
    for build in (AVX2, "clang -O2", ARM):
        advice = advice_of(explain(build, "root"))
        assert set(advice) == {"divide-sqrt", "not-vectorised"}
        assert "-fno-math-errno" in advice["divide-sqrt"]["remedy"]


def test_only_remedies_that_change_rounding_say_so(explain):
    assert "changes rounding" in advice_of(explain(AVX2, "sum"))["scalar-reduction"]["message"]
    reciprocal = advice_of(explain(AVX2, "divide"))["divide-sqrt"]
    assert reciprocal["changes_rounding"] and "reciprocal" in reciprocal["remedy"]
    assert not advice_of(explain("gcc -O3", "triad"))["narrow-vectors"]["changes_rounding"]


def test_remedies_suit_the_compiler_and_language(explain):
    by_gcc = advice_of(explain("gcc -O2", "triad"))["not-vectorised"]["message"]
    assert "-fopt-info" in by_gcc and "-Rpass" not in by_gcc and "at -O2" in by_gcc
    by_clang = advice_of(explain("clang -O2 -fno-vectorize", "triad"))["not-vectorised"]["message"]
    assert "-Rpass" in by_clang and "-fopt-info" not in by_clang
    assert "-mcpu=native" in advice_of(explain(ARM, "triad"))["narrow-vectors"]["remedy"]
    assert "last index" in advice_of(explain(AVX2, "by_columns"))["strided-access"]["remedy"]
    fortran = ("gfortran -O2", "advice/faults.f90")
    assert "!$omp simd reduction(+" in advice_of(
        explain(fortran[0], "TOTAL", fortran[1]))["scalar-reduction"]["remedy"]
    assert "first index" in advice_of(
        explain(fortran[0], "along_row", fortran[1]))["strided-access"]["remedy"]


def test_flags_that_are_not_recorded_are_unknown(explain):
    for build in ("clang -O2", "gcc -O2 -gno-record-gcc-switches"):
        for loop in explain(build, "triad"):
            assert loop["flags"] is None and loop["compiler"] and loop["language"] == "C"
            assert "compiler-flags" not in loop["advice_codes"]
    assert "-O3" in explain(AVX2, "triad")[0]["flags"].split()


def test_width_is_judged_against_the_chosen_cpu(explain):
    assert "narrow-vectors" in advice_of(explain(AVX2, "triad", cpu="skylake-avx512"))
    assert advice_of(explain("gcc -O3", "triad", cpu="nehalem")) == {}


def test_a_short_loop_spends_its_time_in_the_remainder(work):
    work.build("clang -O2 -g short.c -o short", "advice/short.c")

    def advice_for(length):
        run = work.record("./short", length)
        return advice_of(json.loads(work.loopscope("explain", run.path, "--format",
                                                   "json").stdout)["loops"])

    short = advice_for(31)
    assert "16 elements" in short["remainder-loop"]["evidence"]
    assert "not-vectorised" not in short
    assert "remainder-loop" not in advice_for(2048)
