"""Records in booted aarch64 kernels, and reads the experiments on this machine."""
import csv
import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from guest import RIG, SHIFT, Guest, cross_build
from harness import assert_time, line_of, only, only_in_the_plain_pass
from test_engines import waits_of
from test_stacks import CUT, Stacks, assert_first_and_second

SIGNED = "-mbranch-protection=standard"
NO_POINTER = "-fomit-frame-pointer"
CLANG = "clang --target=aarch64-linux-gnu -fuse-ld=lld"
VDSO = "__kernel_clock_gettime"
RATE = 1000
TURNS = 10_000_000
INSTRUCTIONS = {"two_a_turn": 2 * TURNS, "four_a_turn": 4 * TURNS, "six_a_turn": 6 * TURNS}
BOTH_EVENTS = ["--event", "cycles,instructions"]
# Ends in the sleep before the program takes counters. The program gives way to the recorder, so
# its loops begin tenths of a second sooner or later.
WITH_FREE_COUNTERS = ["--to", 3]
# Debian builds no such kernel. This is a folder with its `Image` and any modules.
KERNEL_64K = os.environ.get("LOOPSCOPE_KERNEL_64K")


@pytest.fixture(scope="module")
def product():
    only_in_the_plain_pass()
    if "ID=debian" not in Path("/etc/os-release").read_text().splitlines():
        pytest.skip("the guest is made of Debian's packages")
    return cross_build()


@contextmanager
def booted(work, product, kernel, page_kib):
    with Guest(work, product, kernel) as guest:
        pages = guest.run("grep", "-m1", "KernelPageSize", "/proc/self/smaps").stdout
        assert int(pages.split()[1]) == page_kib
        assert guest.run("id", "-u").stdout == "1000\n"
        yield guest


@pytest.fixture(scope="module")
def guest(module_work, product):
    with booted(module_work, product, RIG / "kernels" / "4k", 4) as running:
        yield running


def record_counted(guest):
    return guest.record(guest.build("time/counted_aarch64.c", SIGNED), TURNS,
                        flags=["--event", "cycles,ref-cycles,instructions"])


@pytest.fixture(scope="module")
def counted(guest):
    return record_counted(guest)


def assert_counts(rows, event, per_instruction, names=INSTRUCTIONS, within=0.1):
    """qemu counts a part of each interrupt for the program, which adds a few percent."""
    for name in names:
        assert only(rows, function=name)[event] == pytest.approx(
            INSTRUCTIONS[name] * per_instruction, rel=within), name


def assert_stacks_and_cycles(counted):
    stacks = Stacks(counted)
    stacks.assert_complete(100)
    for name, instructions in INSTRUCTIONS.items():
        stacks.assert_callers("main", name)
        assert_time(stacks.under("main", name), instructions * 2 ** SHIFT / 1e9, RATE)
    assert_counts(counted.rows("functions"), "cycles", 2 ** SHIFT)
    assert set(counted.warnings()) == {"unsupported-event"}


def test_a_known_program_has_complete_stacks_and_cycles(counted):
    assert_stacks_and_cycles(counted)


def test_the_guest_reports_the_same(guest, counted):
    for view in ("functions", "tree"):
        own = guest.run("loopscope", "report", counted.path.name, "--view", view, "--format=json")
        assert json.loads(own.stdout)["groups"] == counted.report(view)["groups"]


@pytest.mark.parametrize("view", ["functions", "loops", "lines"])
def test_instructions_per_cycle(counted, view):
    rows = counted.rows(view)
    assert_counts(rows, "instructions", 1)
    for name in INSTRUCTIONS:
        row = only(rows, function=name)
        assert row["ipc"] == pytest.approx(2 ** -SHIFT, rel=0.05)
        assert row["ipc"] == pytest.approx(row["instructions"] / row["cycles"])
    brief = only(rows, function="brief")
    assert brief["cycles"] > 0 and (brief["ipc"], brief["ipc_error"]) == (None, None)
    report = ["report", counted.path, "--view", view]
    table = csv.DictReader(counted.work.loopscope(*report, "--format=csv").stdout.splitlines())
    assert float(next(table)["ipc"]) == pytest.approx(rows[0]["ipc"], rel=1e-3)
    text = counted.work.loopscope(*report).stdout
    assert " ipc " in text and f" {rows[0]['ipc']:.2f} " in text


def test_an_unsupported_event_gives_one_warning(counted):
    assert counted.result.stderr.count("warning") == 1
    assert "'ref-cycles' cannot be counted" in counted.result.stderr
    assert "ref-cycles" not in counted.rows("functions")[0]


def test_counts_are_scaled_only_while_events_take_turns(guest):
    """Of 7 counters the program leaves 3 for 6 events. Four of those are other names of one."""
    aliases = ["INSTRUCTIONS", "perf::INSTRUCTIONS", "PERF_COUNT_HW_INSTRUCTIONS",
               "perf::instructions"]
    experiment = guest.record(guest.build("time/counted_aarch64.c", SIGNED), TURNS, 4, rate=500,
                              flags=[*BOTH_EVENTS, "--event", ",".join(aliases)])
    rows = experiment.rows("functions")
    for event in ("instructions", *aliases):
        assert_counts(rows, event, 1, within=0.2)
    assert only(rows, function="six_a_turn")["ipc"] == pytest.approx(2 ** -SHIFT, rel=0.1)
    assert "instructions" in experiment.warnings()["multiplexed"]
    assert "multiplexed" not in experiment.warnings(*WITH_FREE_COUNTERS)
    assert_counts(experiment.rows("functions", *WITH_FREE_COUNTERS), "instructions", 1,
                  ["two_a_turn"])


def test_the_instructions_event_gives_the_time_of_an_iteration(counted):
    """qemu's clock counts instructions, so the true time is known."""
    loops = json.loads(counted.work.loopscope("explain", counted.path, "--no-model", "--format",
                                              "json").stdout)["loops"]
    for name, instructions in INSTRUCTIONS.items():
        assert only(loops, function=name)["measured"]["ns_per_iteration"] == pytest.approx(
            instructions / TURNS * 2 ** SHIFT, rel=0.2)


# A long caller has its turn after the stencil has spent the budget for analysis.
@pytest.mark.parametrize("compiler, flags", [("aarch64-linux-gnu-gcc", ""), (CLANG, ""),
                                             ("aarch64-linux-gnu-gcc", "-O3 -DLONG_CALLER")])
@pytest.mark.parametrize("number, nest", enumerate(["pointers", "stencil", "short_rows"]))
def test_counters_give_the_flops_of_a_nest(guest, compiler, flags, number, nest):
    experiment = guest.record(guest.build("rate_nests.c", flags, compiler), number, rate=2000)
    loops = json.loads(guest.work.loopscope("explain", experiment.path, "--no-model", "--format",
                                            "json").stdout)["loops"]
    hottest = next(loop for loop in loops if loop["flops"])
    assert (hottest["function"], hottest["measured_obstacle"]) == (nest, None)
    assert hottest["measured"]["method"] == "nest"
    seconds = only(experiment.rows("functions"), function=nest)["self_s"]
    assert hottest["measured"]["gflops"] * 1e9 * seconds == pytest.approx(
        float(experiment.result.stdout), rel=0.15)


def test_an_event_that_gets_no_counter_has_no_figures(guest):
    experiment = guest.record(guest.build("time/counted_aarch64.c", SIGNED), TURNS, 7,
                              flags=BOTH_EVENTS)
    row = only(experiment.rows("functions"), function="two_a_turn")
    assert (row["cycles"], row["instructions"], row["ipc"]) == (None, None, None)
    assert "'cycles' had no counter" in experiment.warnings()["uncounted-event"]
    assert_counts(experiment.rows("functions", *WITH_FREE_COUNTERS), "instructions", 1,
                  ["two_a_turn"])


def test_unlike_cores_are_kept_apart(guest):
    """A mock of the sysfs folder calls each CPU a type, and leads both to the real counters."""
    folder = "/sys/bus/event_source/devices"
    mock = "".join(f"mkdir -p /tmp/mock/{name}; echo {cpu} >/tmp/mock/{name}/cpus; "
                   f"cat {folder}/armv8*/type >/tmp/mock/{name}/type; "
                   for cpu, name in enumerate(["armv8_big", "armv8_little"]))
    with guest.second_cpu(), guest.setting(f"{mock} mount --bind /tmp/mock {folder}",
                                           f"umount {folder}"):
        experiment = guest.record(guest.build("time/counted_aarch64.c", SIGNED), TURNS, "move",
                                  flags=BOTH_EVENTS)
    big, both, little = (only(experiment.rows("functions"), function=name) for name in INSTRUCTIONS)
    assert (big["cycles@armv8_big"], big["cycles@armv8_little"]) == (big["cycles"], 0)
    assert (little["cycles@armv8_big"], little["cycles@armv8_little"]) == (0, little["cycles"])
    assert little["ipc"] == little["ipc@armv8_little"] == pytest.approx(2 ** -SHIFT, rel=0.1)
    assert both["cycles@armv8_big"] + both["cycles@armv8_little"] == both["cycles"]
    assert both["ipc"] is None and both["ipc@armv8_big"] and both["ipc@armv8_little"]
    warnings = experiment.warnings()
    assert "armv8_little" in warnings["mixed-cores"]
    # The time on one CPU is not taken for time that the other's counter missed.
    assert not {"multiplexed", "uncounted-event"} & set(warnings)


@pytest.mark.parametrize("compiler, flags, stacks_mode", [
    ("aarch64-linux-gnu-gcc", SIGNED, "fp"),
    ("aarch64-linux-gnu-gcc", f"-mbranch-protection=pac-ret+leaf {NO_POINTER} -no-pie", "dwarf"),
    (CLANG, "-mbranch-protection=pac-ret+b-key", "dwarf")])
def test_prologues_leaves_threads_and_the_vdso(guest, compiler, flags, stacks_mode):
    program = guest.build("stacks/short_calls.c", flags, compiler)
    stacks = Stacks(guest.record(program, 0.1, rate=2 * RATE, flags=["--stacks", stacks_mode]))
    assert stacks.under(CUT, "outer") + stacks.under(CUT, "inner") + stacks.under(CUT, "leaf") == 0
    stacks.assert_complete(99 if stacks_mode == "dwarf" else 95)
    stacks.assert_callers("outer", "inner", "leaf")
    stacks.assert_callers("clock_gettime", VDSO)
    assert stacks.under("main", "reads_clock", "clock_gettime", VDSO) > 0.7 * stacks.under(VDSO)
    for caller in ("main", "in_thread"):
        assert_time(stacks.under(caller, "outer"), stacks.own[caller], 2 * RATE)


def test_the_ptrace_engine(guest):
    program = guest.build("stacks/short_calls.c", SIGNED)
    stacks = Stacks(guest.record(program, 0.3, rate=250, flags=["--engine", "ptrace"]))
    assert stacks.run["engine"] == "ptrace"
    stacks.assert_complete()
    stacks.assert_callers("outer", "inner", "leaf")
    for caller in ("main", "in_thread"):
        assert_time(stacks.under(caller, "outer"), stacks.own[caller], 250)


def test_the_ptrace_engine_mends_calls(guest):
    program = guest.build("engines/sleeps.c")
    traced = {"flags": ["--engine", "ptrace"]}
    guest.as_root("ip link set lo up")
    for case in (["often", 200], ["long"]):
        waits = waits_of(guest.record(program, *case, **traced).result.stdout)
        assert len(waits) == 10
        for name, (wrong, _, overdue) in waits.items():
            assert wrong == 0 and overdue < 0.5, name
    assert guest.record(program, "transfers", 1, **traced).result.stdout == "transfers 0 0 0\n"


def test_the_kernels_settings_choose_the_engine(guest):
    def setting(name, value, usual):
        return guest.setting(*(f"echo {n} >/proc/sys/kernel/{name}" for n in (value, usual)))
    program = guest.build("record/spinners.c")
    with setting("perf_event_paranoid", 3, 2):
        with setting("yama/ptrace_scope", 1, 0):
            experiment = guest.record("sh", "-c", f"{program} first 0.1; true", rate=250)
        with setting("yama/ptrace_scope", 2, 0):
            refusal = guest.run("loopscope", "record", "--", "true", status=125).stderr
    assert "perf_event_paranoid is 3, so the ptrace engine" in experiment.result.stderr
    assert_time(only(experiment.rows("functions"), function="main")["total_s"], 0.1, 250)
    assert "perf_event_paranoid is 3" in refusal and "ptrace_scope is 2" in refusal


def test_signal_frames_and_odd_calls(guest):
    program = guest.build("stacks/odd_calls.c stacks/odd_calls_aarch64.s", SIGNED)
    stacks = Stacks(guest.record(program, 0.15))
    for path in [("main", "ends_in_call", "never_returns", "before_exit"),
                 ("handler", "in_handler"),
                 ("main", "calls_assembly", "bare_assembly", "under_assembly")]:
        stacks.assert_callers(*path)
        assert_time(stacks.under(*path), stacks.own[path[-1]], RATE)
    assert_time(stacks.under("main", "raises"), stacks.own["in_handler"], RATE)
    assert stacks.under("bystander") == 0


def test_large_frames_are_completed_from_the_live_stack(guest):
    program = guest.build("stacks/large_frames.c", f"{SIGNED} {NO_POINTER}")
    stacks = Stacks(guest.record(program, "threads", 0.4))
    stacks.assert_complete(97)
    assert stacks.run["inferred_stacks_pct"] > 80
    stacks.assert_callers("in_thread", "first", "large", "leaf_of_first")
    stacks.assert_callers("main", "second", "large", "leaf_of_second")


@pytest.mark.parametrize("callee, stacks_mode", [("large", "dwarf"), ("automatic", "fp")])
def test_frame_records_give_the_true_split(guest, callee, stacks_mode):
    program = guest.build("stacks/large_frames.c", f"{SIGNED} -DCALLEE={callee}")
    stacks = Stacks(guest.record(program, 50, 0.3, flags=["--stacks", stacks_mode]))
    assert_first_and_second(stacks, callee)
    assert stacks.under("main", "take_turns") == stacks.under("take_turns")
    assert_time(stacks.under("main", "take_turns"), stacks.own["both"], RATE)


def test_a_frame_with_no_record_is_never_skipped(guest):
    program = guest.build("stacks/large_frames.c", f"{SIGNED} {NO_POINTER}", CLANG)
    stacks = Stacks(guest.record(program, 50, 0.2))
    assert_first_and_second(stacks)
    assert_time(stacks.under("large"), stacks.own["both"], RATE)


def test_frame_pointers_alone(guest):
    program = guest.build("stacks/pointers.c", SIGNED)
    stacks = Stacks(guest.record(program, 0.15, flags=["--stacks", "fp"]))
    for path in [("main", "with_pointer"), ("in_thread",), (CUT, "without_pointer")]:
        assert_time(stacks.under(*path, "spin", "leaf"), stacks.own[path[-1]], RATE)
    assert stacks.under("main", "spin") == 0 and stacks.under(CUT, "main") == 0


def sve_program(guest):
    return guest.build("stacks/sve_frame.c", f"-O3 -march=armv8-a+sve {NO_POINTER}")


def assert_sve_length(experiment, bits):
    stacks = Stacks(experiment)
    stacks.assert_complete()
    stacks.assert_callers("main", "holds_vectors", "scale_and_add")
    loop = experiment.rows("loops")[0]
    assert (loop["line_first"], loop["vector_bits"], loop["vector_pct"]) == (
        line_of("stacks/sve_frame.c", "loop sve"), bits, 100)
    explained = json.loads(experiment.work.loopscope(
        "explain", experiment.path, "--format=json").stdout)["loops"][0]
    assert (explained["id"], explained["vector_bits"], explained["flops"]) == (
        loop["id"], bits, 2 * bits // 32)


def test_the_sve_length_of_the_node(guest):
    bits = 1024
    setting = "/proc/sys/abi/sve_default_vector_length"
    with guest.setting(f"echo {bits // 8} >{setting}", f"echo 64 >{setting}"):
        assert_sve_length(guest.record(sve_program(guest), 0.05), bits)


def test_the_sve_length_that_a_program_chooses(guest):
    assert_sve_length(guest.record(sve_program(guest), 0.1, 16, flags=["--event=cycles"]), 128)


def assert_eight_recorders_share_the_locked_memory(guest):
    """With no allowance of its own, each has an eighth of 516 KiB, in pages of any size."""
    program = guest.build("stacks/short_calls.c", SIGNED)
    guest.run("sh", "-c", "ulimit -l 64; for rank in 0 1 2 3 4 5 6 7; do PMIX_NAMESPACE=job "
              "OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=8 "
              f"loopscope record -o ranks -- {program} 0.04 & done; wait")
    report = guest.fetch("ranks").report("functions", by="process")
    assert [group["rank"] for group in report["groups"]] == list(range(8))
    assert all(only(group["rows"], function="inner")["samples"] for group in report["groups"])


@pytest.mark.parametrize("page_kib", [16, 64])
def test_larger_pages(work, product, page_kib):
    """They change the size of the rings, and of the address space and so of the signatures."""
    kernel = KERNEL_64K if page_kib == 64 else RIG / "kernels" / "16k"
    if not kernel or not Path(kernel).exists():
        pytest.skip(f"no kernel with {page_kib} KiB pages; see docs/aarch64.md")
    with booted(work, product, Path(kernel).resolve(), page_kib) as guest:
        assert_stacks_and_cycles(record_counted(guest))
        assert_eight_recorders_share_the_locked_memory(guest)
