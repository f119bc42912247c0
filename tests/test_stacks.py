"""Call stacks of programs whose callers are known, above all beyond the kernel's copy."""
import platform
import re
from collections import Counter

import pytest

from harness import assert_time, both_engines, is_sanitized, only, own_times
from mpi import BOTH

DEFAULT_HZ = 250
# With every core busy, a sanitized recorder falls behind at higher rates.
BUSY_HZ = 500 if is_sanitized() else 2000
# The kernel's work for a tracer's stop, up to 50 us, is on a thread's clock but in no sample.
TRACED_HZ = 1000
FRAME_POINTER = "-fno-omit-frame-pointer"
POINTER = "-DTHROUGH_POINTER"
CUT = "[truncated]"


class Stacks:
    """The sampled seconds of each stack of a recording. A stack is a tuple, outermost first."""

    def __init__(self, experiment):
        report = experiment.report("tree")
        self.run = report["run"]
        self.own = own_times(experiment.result.stdout)
        self.seconds = Counter()
        paths = {None: ()}
        for row in report["groups"][0]["rows"]:
            path = paths[row["parent"]] + ((row["function"],) if row["kind"] == "function" else ())
            paths[row["id"]] = path
            if row["self_s"] and path != ("[system or unsampled]",):
                self.seconds[path] += row["self_s"]
        self.causes = {cause["cause"] for cause in self.run["truncated_stacks"]}

    def under(self, *functions):
        """The seconds of the stacks in which these functions call each other."""
        return sum(seconds for path, seconds in self.seconds.items()
                   if any(path[at:at + len(functions)] == functions for at in range(len(path))))

    def assert_callers(self, *true_path):
        """Every stack through the last of these functions has the others above it, or is cut."""
        assert self.under(true_path[-1]) > 0
        for path in self.seconds:
            if true_path[-1] in path:
                seen = path[:path.index(true_path[-1]) + 1]
                known = seen[1:] if seen[0] == CUT else seen
                assert known[-len(true_path):] == true_path[-len(known):], path
                assert seen[0] == CUT or len(known) >= len(true_path), path

    def assert_complete(self, percent=99):
        """A few samples are let off: those of the first and last moments cannot be read in time."""
        allowed = max(self.run["samples"] * (100 - percent) / 100, 3)
        cut = sum(cause["samples"] for cause in self.run["truncated_stacks"])
        assert cut <= allowed, self.run["truncated_stacks"]
        assert self.run["lost_samples"] == 0


@pytest.fixture(scope="module")
def build(module_work):
    names = {}

    def program(source, flags="", compiler="gcc -O2"):
        command = f"{compiler} -g {source} {flags} -pthread -lm"
        if command not in names:
            names[command] = f"./program-{len(names)}"
            sources = [f"stacks/{name}" for name in ("apart.h", *source.split())]
            module_work.build(f"{command} -o {names[command]}", *sources)
        return names[command]
    return program


@pytest.fixture
def record(module_work):
    return lambda *command, **options: Stacks(module_work.record(*command, **options))


def assert_first_and_second(stacks, callee="large"):
    stacks.assert_callers("first", callee, "leaf_of_first")
    stacks.assert_callers("second", callee, "leaf_of_second")


@pytest.mark.parametrize("rate", [DEFAULT_HZ, 2000])
def test_a_large_local_array(build, record, either_engine, rate):
    rate = min(rate, TRACED_HZ) if either_engine == "ptrace" else rate
    stacks = record(build("large_frames.c"), "steady", 1.5, rate=rate)
    stacks.assert_complete()
    inferred = stacks.run["inferred_stacks_pct"]
    assert inferred > 80 if either_engine == "perf" else inferred == 0
    assert_time(stacks.under("main", "first", "large", "leaf_of_first"), stacks.own["first"], rate)


def test_each_thread_has_its_own_callers(build, record):
    stacks = record(build("large_frames.c"), "threads", 1.5, rate=1000)
    stacks.assert_complete()
    stacks.assert_callers("in_thread", "first", "large", "leaf_of_first")
    stacks.assert_callers("main", "second", "large", "leaf_of_second")


@both_engines
@pytest.mark.parametrize("flags", ["", FRAME_POINTER])
def test_recursion_300_deep(build, record, flags):
    stacks = record(build("large_frames.c", flags), "recursion", 1, rate=1000)
    stacks.assert_complete()
    stacks.assert_callers("main", *["recurse"] * 300, "leaf_of_first")


@both_engines
@pytest.mark.parametrize("flags, rate", [
    ("-O3", DEFAULT_HZ), ("-Ofast", DEFAULT_HZ), ("-O3", 2000), ("-Ofast", 2000),
    ("-Ofast -march=native", 1000)])
def test_nested_fortran_with_large_arrays(build, record, flags, rate):
    stacks = record(build("nested.f90", flags, "gfortran -fno-inline"), 1, rate=rate)
    stacks.assert_complete()
    routines = {tuple(re.findall(r"nest::(\w+)", " ".join(path)))
                for path in stacks.seconds if path[0] != CUT}
    assert ("outer", "middle", "inner", "kernel") in routines
    for path in routines:
        assert re.fullmatch("(outer ?(middle ?((descend ?){1,12}|inner ?(kernel ?)?)?)?(fill)?)?",
                            " ".join(path))


@pytest.mark.parametrize("share", [50, 95])
@pytest.mark.parametrize("flags", ["", POINTER])
@pytest.mark.parametrize("rate", [DEFAULT_HZ, 2000])
def test_short_calls_from_two_callers_are_truncated(build, record, share, flags, rate):
    stacks = record(build("large_frames.c", flags), share, 1 if rate == DEFAULT_HZ else 0.5,
                    rate=rate)
    assert_first_and_second(stacks)
    assert "callers-change" in stacks.causes
    assert_time(stacks.under("large"), stacks.own["both"], rate)


@pytest.mark.parametrize("flags", ["", POINTER])
def test_the_ptrace_engine_gives_the_true_split_of_short_calls(build, module_work, flags):
    stacks = Stacks(module_work.record(build("large_frames.c", flags), 50, 0.5, rate=TRACED_HZ,
                                       flags=["--engine=ptrace"]))
    assert_first_and_second(stacks)
    stacks.assert_complete()
    assert_time(stacks.under("first") + stacks.under("second"), stacks.own["both"], TRACED_HZ)


@pytest.mark.parametrize("share", [50, 95])
@pytest.mark.parametrize("flags", [FRAME_POINTER, f"{FRAME_POINTER} {POINTER}",
                                   "-DCALLEE=automatic"])
def test_a_frame_pointer_gives_the_true_split(build, record, share, flags):
    stacks = record(build("large_frames.c", flags), share, 0.5)
    callee = "automatic" if "automatic" in flags else "large"
    assert_first_and_second(stacks, callee)
    assert_time(stacks.under("first") + stacks.under("second"), stacks.own["both"], 2000)
    assert stacks.under("second", callee, "leaf_of_second") == stacks.under("leaf_of_second")


@pytest.mark.parametrize("flags, rate, percent", [("", DEFAULT_HZ, 80), (POINTER, 2000, 93)])
def test_callers_that_take_turns_in_long_phases(build, record, flags, rate, percent):
    stacks = record(build("large_frames.c", flags), "phases", 1.6, rate=rate)
    assert_first_and_second(stacks)
    # Each change of caller costs the samples between two reads, which a busy machine delays.
    stacks.assert_complete(percent)


def test_a_return_address_left_by_a_call_to_another_function(build, record):
    stacks = record(build("large_frames.c"), "stale", 0.6)
    stacks.assert_callers("stale_first", "large", "leaf_of_first")
    stacks.assert_callers("stale_second", "other_large", "leaf_of_second")


def test_a_call_from_the_slot_of_a_function_that_has_returned(build, record):
    stacks = record(build("large_frames.c"), "barrier", 0.6)
    stacks.assert_callers("main", "run_region", "region", "large")
    stacks.assert_complete(80)  # a second caller would cut two thirds


def test_more_depths_than_the_recorder_remembers(build, record):
    stacks = record(build("large_frames.c"), "restless", 1.5, rate=10000)
    assert_first_and_second(stacks)
    assert_time(stacks.under("large"), stacks.own["both"], 1000)


def test_two_sites_in_one_caller_give_the_caller(build, record):
    stacks = record(build("large_frames.c"), "two-sites", 1)
    stacks.assert_complete()
    stacks.assert_callers("main", "two_sites", "large")


@pytest.mark.parametrize("turn_s, rate", [(0.002, 2000), (0.015, 2000), (0.15, DEFAULT_HZ)])
def test_random_paths_get_no_wrong_caller(build, record, turn_s, rate):
    stacks = record(build("maze.c"), 1, turn_s, rate=rate)
    leaves = {path[-1] for path in stacks.seconds if path[-1].startswith("leaf_")}
    assert len(leaves) >= 4
    for leaf in leaves:
        stacks.assert_callers("main", "wander", *leaf.removeprefix("leaf_"), leaf)
    assert turn_s < 0.1 or stacks.under("main") > 0.05


def test_a_program_that_may_not_be_read(build, module_work):
    experiment = module_work.record(build("large_frames.c"), "unreadable", 0.3)
    stacks = Stacks(experiment)
    assert_time(stacks.under(CUT, "large", "leaf_of_first"), stacks.own["first"], 2000)
    assert "no-access" in stacks.causes and stacks.run["inferred_stacks_pct"] == 0
    assert "not allowed" in experiment.warnings()["truncated-stacks"]


@pytest.mark.parametrize("size", [0, 128 << 10])
def test_odd_calls(build, record, either_engine, size):
    # Each engine gets a frame that is larger than its copy.
    flags = f"-DLARGE={size * (5 if either_engine == 'ptrace' else 1)}" if size else ""
    source = f"odd_calls.c odd_calls_{platform.machine()}.s"
    stacks = record(build(source, f"{flags} -falign-functions=1"), 0.2)
    for path in [("main", "ends_in_call", "never_returns", "before_exit"),
                 ("main", "after_tail_call"), ("handler", "in_handler"),
                 ("main", "calls_assembly", "bare_assembly", "under_assembly")]:
        stacks.assert_callers(*path)
        assert_time(stacks.under(*path), stacks.own[path[-1]], 2000)
    assert_time(stacks.under("main", "raises"), stacks.own["in_handler"], 2000)
    assert_time(stacks.under(CUT, "lying_assembly"), stacks.own["lying_assembly"], 2000)
    assert "bad-unwind-data" in stacks.causes and stacks.under("bystander") == 0


@both_engines
@pytest.mark.parametrize("compiler, rate", [("gcc", DEFAULT_HZ), ("clang", BUSY_HZ)])
def test_openmp_runtimes(build, record, compiler, rate):
    program = build("hybrid.c", compiler=f"{compiler} -O2 -fopenmp")
    stacks = record(program, 1, rate=rate, env={"OMP_NUM_THREADS": "2"})
    stacks.assert_complete()
    assert stacks.under("main", "sweep") > 0 and stacks.under("tabulate") > stacks.under("main") / 4


@pytest.mark.parametrize("mpi", BOTH, ids=lambda mpi: mpi.name)
def test_mpi_libraries(build, record, mpi):
    program = build("hybrid.c", compiler=f"{mpi.compiler} -O2 -fopenmp -DWITH_MPI")
    stacks = record(program, 1, rate=1000, under=mpi.command(2), env={"OMP_NUM_THREADS": "1"})
    stacks.assert_complete()
    assert stacks.under("main", "sweep") > 0.2


@both_engines
@pytest.mark.parametrize("flags", ["", "-static"])
def test_frame_pointers_alone(build, record, flags):
    stacks = record(build("pointers.c", f"{FRAME_POINTER} {flags}"), 0.2, flags=["--stacks", "fp"])
    for path in [("main", "with_pointer"), ("in_thread",), (CUT, "without_pointer")]:
        assert_time(stacks.under(*path, "spin", "leaf"), stacks.own[path[-1]], 2000)
    assert stacks.under("main", "spin") == 0 and stacks.causes == {"no-frame-pointer"}
    assert_time(stacks.under(CUT), stacks.own["without_pointer"], 2000)
    assert stacks.run["inferred_stacks_pct"] == 0


@both_engines
def test_a_chain_of_frame_pointers_has_a_limit(build, record):
    stacks = record(build("large_frames.c", FRAME_POINTER), "recursion", 0.2,
                    flags=["--stacks", "fp"])
    # A sample on the way down is still shallow, and rightly complete.
    at_bottom = [path for path in stacks.seconds if "leaf_of_first" in path]
    assert "too-deep" in stacks.causes and {path[0] for path in at_bottom} == {CUT}


@both_engines
def test_no_stacks(build, module_work):
    experiment = module_work.record(build("large_frames.c"), "steady", 0.2,
                                    flags=["--stacks", "off"])
    rows = experiment.rows("functions")
    assert_time(only(rows, function="leaf_of_first")["self_s"],
                own_times(experiment.result.stdout)["first"], 2000)
    assert not [row for row in rows if row["function"] == CUT]
