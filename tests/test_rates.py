"""Trip counts and rates from the counters in samples. The oracle is the program's own count, which
noise cannot move, or its own CPU clock."""
import csv
import io
import json
import platform

import pytest

import records
import streams
from fuzz_seeds import stored_records
from harness import both_engines, line_of, only

NESTS = 13
SCALAR = {"gcc": "gcc -O2 -fno-tree-vectorize",
          "clang": "clang -O2 -fno-vectorize -fno-unroll-loops", "unoptimised": "gcc -O0"}
KERNELS = {"gcc": "gcc -O3 -march=native rate_kernels.c", "clang": "clang -O2 rate_kernels.c",
           "g++": "g++ -O2 rate_kernels.cpp", "gfortran": "gfortran -O2 rate_kernels.f90"}


@pytest.fixture(scope="module")
def built(module_work):
    for name, compiler in SCALAR.items():
        module_work.build(f"{compiler} -g -pthread rate_traps.c -o traps-{name}", "rate_traps.c")
    for name, command in KERNELS.items():
        module_work.build(f"{command} -g -o kernels-{name}", command.split()[-1])
    return module_work


def explained(experiment, *options):
    return json.loads(experiment.work.loopscope("explain", experiment.path, "--no-model",
                                                "--format", "json", *options).stdout)["loops"]


def trap(built, compiler, case, **options):
    """The loop in `target`, with the true numbers of its iterations and entries."""
    experiment = built.record(f"./traps-{compiler}", case, rate=1000, **options)
    iterations, entries = map(int, experiment.result.stdout.split())
    return only(explained(experiment), function="target"), iterations, entries


def assert_iterations(loop, iterations):
    measured = loop["measured"]
    own_ns = measured["ns_per_iteration"] * (1 - measured["set_up_pct"] / 100)
    assert loop["total_s"] * 1e9 / own_ns == pytest.approx(
        iterations, rel=0.05 + 2 * measured["error_pct"] / 100)


@pytest.mark.parametrize("compiler", SCALAR)
@pytest.mark.parametrize("case, method", [("plain", "nest"), ("shared_driver", "nest"),
                                          ("by_size", "nest")])
def test_a_regular_nest_is_counted(built, compiler, case, method):
    loop, iterations, entries = trap(built, compiler, case)
    assert loop["line_first"] == line_of("rate_traps.c", "the target")
    assert loop["measured"]["method"] == method and loop["measured_obstacle"] is None
    assert loop["measured"]["trip_count"] == iterations / entries == 300
    assert_iterations(loop, iterations)
    assert loop["measured"]["gflops"] == pytest.approx(1 / loop["measured"]["ns_per_iteration"])


@pytest.mark.parametrize("case", ["single", "threads"])
def test_long_loops_and_threads_are_counted(built, case):
    loop, iterations, entries = trap(built, "gcc", case)
    assert loop["trip_count"] == iterations / entries
    assert_iterations(loop, iterations)


@both_engines
def test_either_engine_gives_counts(built):
    loop, iterations, _ = trap(built, "gcc", "plain")
    assert_iterations(loop, iterations)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("case", ["by_data", "skip_thirds", "every_tenth", "first_part",
                                  "by_pointer", "by_argument", "ragged", "elimination",
                                  "early_exit", "recursive", "strobe", "downwards", "lower_half",
                                  "by_filled_local", "by_sign", "by_flag", "by_flag_in_callee",
                                  "by_passed_flag", "by_twin_field", "by_checked_flag"])
def test_a_count_is_right_or_absent_with_a_reason(built, compiler, case):
    loop, iterations, _ = trap(built, compiler, case)
    if loop["measured"]:
        assert_iterations(loop, iterations)
    else:
        assert loop["measured_obstacle"] and loop["measured_note"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("case", ["whole", "thrown", "at_random", "in_callee", "jumped",
                                  "triangle"])
def test_a_bound_counts_only_if_it_is_reached(work, compiler, case):
    work.build(f"{compiler} -O1 -g rate_exits.cpp -o exits", "rate_exits.cpp")
    experiment = work.record("./exits", case)
    iterations, entries = map(int, experiment.result.stdout.split())
    loop = max(explained(experiment), key=lambda loop: loop["self_s"])
    if case == "whole":
        assert loop["trip_count"] == iterations / entries
    if loop["trip_count"]:
        assert loop["trip_count"] == pytest.approx(iterations / entries, rel=0.25)
    if loop["measured"]:
        assert_iterations(loop, iterations)
    else:
        assert loop["measured_obstacle"] and loop["measured_note"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the nests are x86-64 assembly")
@pytest.mark.parametrize("case", ["kept", "changed"])
def test_integers_are_followed_through_vector_registers(work, case):
    work.build("gcc -O2 -g rate_parked.c -o parked", "rate_parked.c")
    experiment = work.record("./parked", case, rate=1000)
    iterations, entries = map(int, experiment.result.stdout.split())
    loop = only(explained(experiment), function=case, level="innermost")
    if case == "kept":
        assert loop["trip_count"] == iterations / entries
        assert_iterations(loop, iterations)
    else:
        assert (loop["measured"], loop["measured_obstacle"]) == (None, "conditional")


@pytest.mark.parametrize("compiler, kernel", [
    ("gcc", "triad"), ("gcc", "stencil2"), ("gcc", "triangle"), ("gcc", "short_rows"),
    ("clang", "backwards"), ("clang", "product_ikj"), ("clang", "forces"),
    ("g++", "swapped_stencil"), ("g++", "nested_vectors"), ("gfortran", "multiply")])
def test_flops_agree_with_the_kernels_own(built, compiler, kernel):
    experiment = built.record(f"./kernels-{compiler}", kernel, 0.4)
    flops, seconds = map(float, experiment.result.stdout.split())
    measured = explained(experiment)[0]["measured"]
    sampled_s = only(experiment.rows("threads"), name=f"kernels-{compiler}"[:15])
    # A busy machine takes samples away, and the program's clock runs on.
    lost = 1 - sampled_s["sampled_s"] / sampled_s["cpu_s"]
    assert measured["gflops"] == pytest.approx(
        flops / seconds / 1e9, rel=0.1 + measured["error_pct"] / 100 + abs(lost))


@pytest.mark.parametrize("compiler, kernel, is_countable", [
    ("gcc -O3 -ffast-math", "short_sums", True), ("clang -O2 -ffast-math", "short_sums", True),
    ("clang -O2", "row_pointers", True), ("clang -O2", "two_kinds", False),
    ("gcc -O2", "escapes", False), ("gcc -O1", "uneven_calls", False),
    ("gcc -O1", "even_calls", True)])
def test_reshaped_kernels_have_the_flops_of_their_source(work, compiler, kernel, is_countable):
    work.build(f"{compiler} -g rate_shapes.c -o shapes", "rate_shapes.c")
    experiment = work.record("./shapes", kernel)
    loops = explained(experiment)
    measured = loops[0]["measured"]
    if measured and measured["gflops"]:
        seconds = sum(loop["self_s"] for loop in loops)
        assert measured["gflops"] * 1e9 * seconds == pytest.approx(
            float(experiment.result.stdout), rel=0.15 + measured["error_pct"] / 100)
    elif is_countable:
        assert loops[0]["measured_obstacle"] in ("few-samples", "short", "nested")


def test_an_openmp_team_is_rated_by_its_first_thread(work):
    work.write("team.c", """
        #include <stdlib.h>
        static double a[200000], b[200000];
        /* Sweeps that beat with the sampling period would be sampled unevenly. */
        __attribute__((noinline)) void dawdle(void) {
            for (volatile int left = rand() % 1000000; left > 0; left--) {}
        }
        __attribute__((noinline)) void sweep(int n) {
        #pragma omp parallel
            {
                dawdle();
        #pragma omp for nowait
                for (int i = 0; i < n; i++) a[i] = a[i] / 3 + b[i];
            }
        }
        int main(int count, char **words) {
            for (int r = 0; r < 2000; r++) sweep(200000 * count);
        }""")
    work.build("gcc -O1 -g -fopenmp team.c -o team")
    experiment = work.record("./team", env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    loop = next(loop for loop in explained(experiment) if loop["flops"] == 2)
    assert loop["trip_count"] == pytest.approx(100000, rel=0.02)
    assert loop["total_s"] * loop["measured"]["gflops"] == pytest.approx(0.8, rel=0.3)


def test_flops_behind_a_branch_on_data_are_not_guessed(work):
    work.write("some.c", """
        double x[1000], sum;
        __attribute__((noinline)) void some(int n) {
            for (int i = 0; i < n; i++) if (x[i] > 0.5) sum += 1 / (x[i] * x[i] + 1);
        }
        int main(int count, char **words) {
            for (int i = 0; i < 1000; i++) x[i] = i % 2;
            for (int r = 0; r < 200000; r++) some(1000 * count);
        }""")
    work.build("gcc -O1 -g some.c -o some")
    loop = explained(work.record("./some"))[0]
    assert (loop["measured"]["gflops"], loop["measured_obstacle"]) == (None, "branches")
    assert_iterations(loop, 2e8)


@pytest.mark.parametrize("flags", [["--no-registers"], ["--stacks", "off"]])
def test_the_switch_leaves_no_trace_of_counters(built, flags):
    experiment = built.record("./traps-gcc", "plain", flags=flags)
    assert NESTS not in dict(streams.chunks(streams.only_stream(experiment).read_bytes()))
    loop = only(explained(experiment), function="target")
    assert (loop["measured"], loop["trip_count"]) == (None, None)
    assert loop["measured_obstacle"] == "not-recorded"


def test_every_format_shows_the_rate_and_a_time_filter_has_none(built):
    experiment = built.record("./traps-gcc", "plain")
    loop = only(explained(experiment), function="target")
    text = built.loopscope("explain", experiment.path, "--no-model", "--loop", loop["id"]).stdout
    assert "300 iterations an entry" in text and "GFLOP/s" in text
    table = built.loopscope("explain", experiment.path, "--no-model", "--format", "csv").stdout
    row = only(list(csv.DictReader(io.StringIO(table))), function="target")
    (key,) = [key for key in row if key.endswith("gflops")]
    assert float(row[key]) == pytest.approx(loop["measured"]["gflops"], rel=1e-3)
    part = only(explained(experiment, "--from", 0.15), function="target")
    assert (part["measured"], part["measured_obstacle"]) == (None, "time-filter")


def test_a_phase_has_the_rate_of_its_own_time(built):
    experiment = built.record("./kernels-gcc", "dot", 1, flags=["--delay", 0.2, "--duration", 0.4])
    loop = explained(experiment)[0]
    assert loop["measured"]["method"] == "nest" and loop["total_s"] < 0.5


def test_the_stream_holds_counts_and_no_address(built):
    experiment = built.record("./kernels-gcc", "pointers", 0.3)
    payload = b"".join(payload for kind, payload
                       in streams.chunks(streams.only_stream(experiment).read_bytes())
                       if kind == NESTS)
    assert 0 < len(payload) < 2000
    numbers = io.BytesIO(payload)
    while numbers.tell() < len(payload):
        assert streams.read_number(numbers) < 1 << 40


def test_a_binary_alone_has_no_rate(built):
    (loop,) = json.loads(built.loopscope("explain", "traps-gcc", "--function", "target",
                                         "--no-model", "--format", "json").stdout)["loops"]
    assert (loop["measured"], loop["measured_obstacle"]) == (None, "no-run")


@pytest.fixture(scope="module")
def replace_nests(built):
    """A function that gives the loop in `target`, and one around it, other sums."""
    experiment = built.record("./traps-gcc", "plain")
    stream = streams.only_stream(experiment)
    content = stream.read_bytes()
    header = int(only(explained(experiment), function="target")["address"], 16)
    modules = [body for kind, body in stored_records(stream) if kind == 2]
    own = next(index for index, body in enumerate(modules) if b"traps-gcc" in body)

    def replace(around, **inner):
        made = records.nests(records.nest(header + 1, 1000, own, **around),
                             records.nest(header, 1000, own, **{"parent": 1, **inner}))
        stream.write_bytes(content + streams.make_chunk(NESTS, records.sized(made)))
        return experiment
    return replace


STEADY = {"own": (1, 999, 99900), "rises": 999}
FOLLOWED = {"outer": (1, 1, 999, 99900), "trips": 5000}


def test_known_sums_give_a_known_rate(replace_nests):
    experiment = replace_nests(STEADY, **FOLLOWED)
    period_ns = 1e9 / experiment.report("loops")["run"]["rate_hz"]
    measured = only(explained(experiment), function="target")["measured"]
    assert measured["ns_per_iteration"] == pytest.approx(period_ns / (100 * 5000), rel=1e-3)
    assert (measured["trip_count"], measured["method"]) == (5000, "nest")


@pytest.mark.parametrize("outer, inner, obstacle", [
    ({"own": (101, 899, 899), "rises": 899, "falls": 100},
     {"outer": (1, 101, 899, 899), "trips": 50}, "no-outer-count"),
    (STEADY, {**FOLLOWED, "unsafe": 1}, "conditional"),
    (STEADY, {**FOLLOWED, "entry": 1, "stride": 10}, "conditional"),
    (STEADY, {**FOLLOWED, "trips": 0, "own": (1000, 0, 1)}, "irregular")])
def test_known_sums_give_a_known_obstacle(replace_nests, outer, inner, obstacle):
    loop = only(explained(replace_nests(outer, **inner)), function="target")
    assert (loop["measured"], loop["measured_obstacle"]) == (None, obstacle)


@pytest.mark.parametrize("trip_spread, is_known", [(0, True), (0.75, False)])
def test_unseen_ends_are_not_guessed_where_trip_counts_drift(replace_nests, trip_spread, is_known):
    """A quarter of the outer loop's iterations lie before or after the samples of their entry."""
    experiment = replace_nests({"own": (250, 750, 75000), "rises": 750, "falls": 1}, trips=5000,
                               outer=(1, 250, 750, 75000), trip_spread=trip_spread)
    assert (only(explained(experiment), function="target")["measured"] is not None) == is_known


def test_a_nest_with_no_such_parent_is_damage(replace_nests):
    assert "damaged-stream" in replace_nests(STEADY, parent=2, **FOLLOWED).warnings()
