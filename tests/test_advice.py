"""Each piece of advice is raised by a kernel that deserves it, and not by the mended one."""
import json
import re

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
            module_work.build(
                f"{build} -g -shared -fPIC -nostdlib {source.split('/')[1]} -o {name}", source)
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
    ("strided-access", (AVX2, "shift_field"), (AVX2, "triad"), None),
    ("strided-access", ("gcc -O3 -march=znver3", "shift_field"),
     ("clang -Ofast -march=znver3", "reverse"), None),
    ("branches", (AVX2, "add_positive"), (AVX2 + " -ffast-math", "add_positive"), None),
    ("unoptimised", ("clang -O0", "triad"), ("clang -O1", "triad"), "triad's loop"),
    ("unoptimised", ("aarch64-linux-gnu-gcc -gno-record-gcc-switches", "power"),
     ("clang -O2", "power"), None),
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


@pytest.mark.parametrize("build, function, code", [
    ("gcc -O2", "complex_product", "not-vectorised"),
    ("clang -O2", "complex_product", "not-vectorised"),
    ("gcc -O2", "root", "not-vectorised"),
    (AVX2, "round_down", "not-vectorised"),
    (AVX2, "choose", "not-vectorised"),
    (AVX2, "choose", "branches"),
    ("clang -O2", "largest", "scalar-reduction"),
])
def test_the_flags_of_a_remedy_vectorise_the_loop(explain, build, function, code):
    before = explain(build, function)
    assert not any(loop["vectorised"] for loop in before)
    flags = re.search(r"[Bb]uild with((?: -[\w=-]+)+)", advice_of(before)[code]["remedy"])[1]
    after = explain(build + flags.replace("native", "haswell"), function)
    assert any(loop["vectorised"] for loop in after) and code not in advice_of(after)


@pytest.mark.parametrize("build", ["gcc -O2", "clang -O2"])
def test_a_check_for_nan_is_no_branch_on_the_data(explain, build):
    assert advice_of(explain(build, "search")) == {}
    (product,) = explain(build, "complex_product")
    assert product["elements"] == 1 and "branches" not in advice_of([product])


def test_vectors_that_only_feed_scalar_calls_are_no_vector_code(explain):
    loops = explain("clang -O2", "round_down")
    assert not any(loop["vectorised"] for loop in loops)
    assert set(advice_of(loops)) == {"math-call", "not-vectorised"}


def test_one_field_of_four_has_a_stride_of_four(explain):
    (loop,) = explain("gcc -O3 -march=znver3", "shift_field")
    assert loop["vectorised"] and [stream["stride"] for stream in loop["streams"]] == [4]


def test_a_bounds_check_is_named(explain):
    assert "bounds check" in advice_of(explain(AVX2, "checked"))["not-vectorised"]["evidence"]


def test_unoptimised_code_is_not_short_of_registers(explain):
    assert "spills" not in advice_of(explain("clang -O0", "triad"))


def test_a_vector_loop_with_no_line_of_its_statement_takes_its_remainders(explain):
    assert [loop["line_first"] for loop in explain("clang -O2", "difference")] == [
        line_of(SOURCE, "difference's loop")] * 2


def test_an_object_file_is_refused_with_the_remedy(work):
    work.build("gcc -O2 -c faults.c -o faults.o", SOURCE)
    result = work.loopscope("explain", "faults.o", "--function", "triad", status=1)
    assert "-shared" in result.stderr


def test_flags_that_are_not_recorded_are_unknown(explain):
    for build in ("clang -O2", "gcc -O2 -gno-record-gcc-switches"):
        for loop in explain(build, "triad"):
            assert loop["flags"] is None and loop["compiler"] and loop["language"] == "C"
            assert "compiler-flags" not in loop["advice_codes"]
    assert "-O3" in explain(AVX2, "triad")[0]["flags"].split()


def test_width_is_judged_against_the_chosen_cpu(explain):
    assert "narrow-vectors" in advice_of(explain(AVX2, "triad", cpu="skylake-avx512"))
    assert advice_of(explain("gcc -O3", "triad", cpu="nehalem")) == {}


def advice_of_run(work, *command):
    run = work.record(*command, rate=1000)
    return advice_of(json.loads(work.loopscope("explain", run.path, "--format",
                                               "json").stdout)["loops"])


@pytest.mark.parametrize("build, length, elements", [
    ("clang -O2", 31, 16),
    # gcc unrolls the remainder, which then lies in no loop, or in the caller's.
    ("gcc -O3", 1, 2),
    ("gcc -O3 -Dnoinline=always_inline -w", 1, 4),
])
def test_a_short_loop_spends_its_time_in_the_remainder(work, build, length, elements):
    work.build(f"{build} -g short.c -o short", "advice/short.c")
    short = advice_of_run(work, "./short", length)
    assert f"the {elements} elements" in short["remainder-loop"]["evidence"]
    assert "not-vectorised" not in short
    assert "remainder-loop" not in advice_of_run(work, "./short", 2048)


def test_samples_show_that_computed_addresses_miss_the_caches(work):
    work.build("gcc -O2 -g scattered.c -o scattered", "advice/scattered.c")
    assert "hash(i)" in advice_of_run(work, "./scattered")["indirect-access"]["evidence"]
