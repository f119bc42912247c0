"""The choice of engine, and what only the ptrace engine has to get right.

The other files run their tests with both engines where they are marked `both_engines`.
"""
import math
import os
import pwd
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import mpi
from harness import (Experiment, assert_time, children, line_of, only, own_times, state_of,
                     wait_until)

RATE = 1000
CONTAINED = ["./refuse", "perf"]
PTRACE = ["--engine", "ptrace"]
CPU = min(os.sched_getaffinity(0))
LOOPS = ("roots", "quotients", "sums")


@pytest.fixture(scope="module")
def built(module_work):
    for source in ("engines/refuse.c", "engines/sleeps.c", "engines/upsets.c", "time/ledger.c",
                   "record/spinners.c"):
        name = Path(source).stem
        module_work.build(f"gcc -O2 -g -D_GNU_SOURCE -pthread -o {name} {name}.c", source)
    return module_work


def engine_of(experiment):
    return experiment.report("threads")["run"]["engine"]


def test_perf_comes_first(built):
    experiment = built.record("true")
    assert engine_of(experiment) == "perf" and "ptrace" not in experiment.result.stderr


@pytest.mark.parametrize("refused, barrier", [
    ("perf", "seccomp filter refuses perf_event_open (Operation not permitted)"),
    ("perf,enosys", "seccomp filter refuses perf_event_open (Function not implemented)"),
    ("perf,kill", "seccomp filter kills whoever calls perf_event_open"),
    ("perf,readv", "seccomp filter refuses perf_event_open")])
def test_auto_falls_back_and_names_the_barrier(built, refused, barrier):
    experiment = built.record("./spinners", "first", 0.2, under=["./refuse", refused], rate=RATE)
    assert engine_of(experiment) == "ptrace" and barrier in experiment.result.stderr
    assert "with the ptrace engine" in experiment.result.stderr
    assert_time(only(experiment.rows("functions"), function="main")["total_s"], 0.2, RATE)


@pytest.mark.parametrize("refused, engine, remedies", [
    ("perf,ptrace", "auto", {"PERFMON", "SYS_PTRACE"}),
    ("perf,ptrace,kill", "auto", {"PERFMON", "SYS_PTRACE"}),
    ("perf", "perf", {"PERFMON"}), ("perf,kill", "perf", {"PERFMON"}),
    ("ptrace", "ptrace", {"SYS_PTRACE"})])
def test_a_refusal_comes_before_the_launch_with_its_remedy(built, refused, engine, remedies):
    # The leak check of a sanitized loopscope needs ptrace itself.
    result = built.run("./refuse", refused, "loopscope", "record", "-o", "refused", "--engine",
                       engine, "--", "echo", "launched", status=125,
                       env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert {word for word in ("PERFMON", "SYS_PTRACE") if word in result.stderr} == remedies
    assert result.stdout == "" and not (built.dir / "refused").exists()


def test_a_study_names_the_barrier_once(built):
    result = built.run(*CONTAINED, "loopscope", "record", "-o", "study", "--repeat=2", "--", "true")
    assert result.stderr.count("seccomp filter refuses perf_event_open") == 1


def test_the_choice_reaches_ranks(built):
    assert engine_of(built.record("true", flags=[*PTRACE, "--launcher", "env"])) == "ptrace"


def test_an_event_gives_a_warning_and_no_column(built):
    experiment = built.record("./spinners", "first", 0.1, flags=[*PTRACE, "--event=page-faults"])
    assert "ptrace engine counts no events" in experiment.warnings()["unsupported-event"]
    assert "page-faults" not in only(experiment.rows("functions"), function="first")


def loop_shares(experiment):
    """Each loop's share of the three, which must lead the program's own; and their samples."""
    rows = [row for row in experiment.rows("loops") if row["module"] == "mix"][:len(LOOPS)]
    assert [row["line_first"] for row in rows] == [line_of("engines/mix.c", f"loop {name}")
                                                   for name in LOOPS]
    own = own_times(experiment.result.stdout)
    for name, row in zip(LOOPS, rows):
        assert_time(row["self_s"], own[name], RATE)
    samples = sum(row["samples"] for row in rows)
    return [row["samples"] / samples for row in rows], samples


@pytest.mark.parametrize("compiler, launcher", [
    pytest.param("gcc", [], id="threads"), pytest.param("gcc -static", [], id="static"),
    *(pytest.param(f"{kind.compiler} -DWITH_MPI", kind.command(2), id=kind.name)
      for kind in mpi.BOTH)])
def test_the_same_top_loops_as_perf(built, compiler, launcher):
    built.build(f"{compiler} -O2 -g -fno-math-errno -pthread -o mix mix.c", "engines/mix.c")
    by_perf = built.record("./mix", 1, rate=RATE, under=launcher)
    by_ptrace = built.record("./mix", 1, rate=RATE, under=[*CONTAINED, *launcher])
    assert (engine_of(by_perf), engine_of(by_ptrace)) == ("perf", "ptrace")
    (shares, samples), (others, other_samples) = loop_shares(by_perf), loop_shares(by_ptrace)
    for share, other in zip(shares, others):
        error = math.sqrt(share * (1 - share) * (1 / samples + 1 / other_samples))
        assert abs(share - other) <= 3 * error
    report = by_ptrace.report("functions", by="process")
    assert [group["rank"] for group in report["groups"]] == ([0, 1] if launcher else [None])
    assert report["run"]["complete_stacks_pct"] >= 99


def test_one_recorder_follows_a_launcher_to_its_ranks(built):
    built.build(f"{mpi.OPEN_MPI.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    experiment = built.record(*mpi.OPEN_MPI.command(2), "./ranks", 0.2, under=CONTAINED, rate=RATE)
    groups = experiment.report("functions", by="process")["groups"]
    for rank in (0, 1):
        work = only(only(groups, rank=rank)["rows"], function="work")
        assert_time(work["self_s"], 0.2 * (rank + 1), RATE)


def waits_of(output):
    """For each kind of call: its wrong results, and its least and most seconds overdue."""
    return {name: (int(wrong), float(least), float(most))
            for name, wrong, least, most in map(str.split, output.splitlines())}


def test_no_stray_interruption_in_10000_sleeps(built):
    experiment = built.record("./sleeps", "often", 10000, under=CONTAINED, rate=10000)
    waits = waits_of(experiment.result.stdout)
    assert len(waits) == 10 and experiment.report("threads")["run"]["samples"] > 200
    for name, (wrong, least, _) in waits.items():
        # The kernel counts a socket's timeout in ticks, and the first of them may be a short one.
        assert wrong == 0 and (least > -1e-5 or name in ("recv", "write", "accept")), name


def test_a_wait_that_an_ignored_signal_cuts_keeps_its_deadline(built):
    waits = waits_of(built.record("./sleeps", "long", under=CONTAINED).result.stdout)
    assert len(waits) == 10
    for name, (wrong, overdue, _) in waits.items():
        # One that started again from its beginning would be 0.8 s late.
        assert wrong == 0 and -0.01 < overdue < 0.5, name


def test_large_transfers_are_not_cut_short(built):
    output = built.record("./sleeps", "transfers", 40, under=CONTAINED, rate=5000).result.stdout
    assert output == "transfers 0 0 0\n"


def test_ignored_signals_that_other_threads_take_cut_no_wait(built):
    output = built.record("./upsets", "ignored", under=CONTAINED, rate=5000).result.stdout
    assert output == "0 cut\n"


def test_a_handler_gets_no_time_for_the_stops_at_its_signals(built):
    experiment = built.record("./upsets", "timer", under=["taskset", "-c", CPU, *CONTAINED],
                              rate=RATE)
    self_s = {row["function"]: row["self_s"] for row in experiment.rows("functions")}
    assert self_s.get("on_tick", 0) < 0.02 * self_s["work"] and self_s["work"] > 0.25


def test_an_exec_by_a_later_thread_counts_its_time_once(built):
    experiment = built.record("./upsets", "exec", under=CONTAINED, rate=RATE)
    own_s = float(experiment.result.stdout)
    assert experiment.report("functions")["run"]["cpu_s"] == pytest.approx(own_s, rel=0.05)


def test_time_in_the_kernel_brings_no_advice_to_count_events(built):
    experiment = built.record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=10000",
                              under=CONTAINED, rate=RATE)
    warning = experiment.warnings()["unsampled-time"]
    assert "ptrace" in warning and "--event" not in warning


def tracer_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("TracerPid:")[1].split()[0])


def start_traced(built, *command, flags=(), **options):
    return built.start("loopscope", "record", "-o", "exp", "--replace", "--rate", RATE, *PTRACE,
                       *flags, "--", *command, **options)


def test_threads_that_stop_all_the_time_starve_no_other(built):
    with start_traced(built, "./upsets", "storm", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        program = children(process)["upsets"]
        # As with many cores, a thread that goes on has stopped again before the tracer next looks.
        os.sched_setscheduler(tracer_of(program), os.SCHED_IDLE, os.sched_param(0))
        for pid in (program, tracer_of(program)):
            os.sched_setaffinity(pid, [CPU])
        assert int(process.communicate("\n")[0]) < 5000


def test_a_dead_recorder_frees_the_program(built):
    with start_traced(built, "./sleeps", "often", 3000) as process:
        wait_until(lambda: "sleeps" in children(process))
        family = children(process)
        tracer = tracer_of(family["sleeps"])
        time.sleep(0.2)
        os.kill(family["loop-recorder"], signal.SIGKILL)
        waits = waits_of(process.communicate()[0])
    assert process.returncode == 0 and [wrong for wrong, _, _ in waits.values()] == [0] * 10
    wait_until(lambda: state_of(tracer) == "Z")


def test_a_dead_tracer_leaves_the_program_its_time_and_a_warning(built):
    with start_traced(built, "./ledger", "spin", 1) as process:
        assert process.stdout.readline() == "ready\n"
        os.kill(tracer_of(children(process)["ledger"]), signal.SIGKILL)
        process.communicate()
    experiment = Experiment(built, "exp")
    assert process.returncode == 0 and "tracer-died" in experiment.warnings()
    assert experiment.rows("threads")[0]["cpu_s"] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("target", ["recorder", "tracer"])
def test_stopping_one_of_ours_does_not_stop_the_program(built, target):
    script = "echo ready; sleep 0.2; for i in 1 2 3; do ./spinners first 0.1; done"
    with start_traced(built, "sh", "-c", script) as process:
        assert process.stdout.readline() == "ready\n"
        family = children(process)
        os.kill(family["loop-recorder"] if target == "recorder" else tracer_of(family["sh"]),
                signal.SIGSTOP)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 0 and output.count("time first") == 3
    assert_time(only(Experiment(built, "exp").rows("functions"), function="first")["self_s"], 0.3,
                RATE)


def test_after_the_phase_the_program_is_not_traced(built):
    with start_traced(built, "sh", "-c", "echo ready; exec sleep 90",
                      flags=["--duration=0.1"]) as process:
        assert process.stdout.readline() == "ready\n"
        wait_until(lambda: "sleep" in children(process))
        wait_until(lambda: tracer_of(children(process)["sleep"]) == 0)
        process.terminate()
    assert process.returncode == -signal.SIGTERM


@pytest.mark.skipif(os.geteuid() != 0, reason="needs to give a file to another user")
def test_a_set_user_id_program_keeps_its_privileges(built):
    program = Path(shutil.copy("/usr/bin/id", built.dir / "id"))
    os.chown(program, pwd.getpwnam("daemon").pw_uid, -1)
    program.chmod(0o4755)
    if built.run("./id", "-un").stdout != "daemon\n":
        pytest.skip("set-user-id has no effect here")
    experiment = built.record("sh", "-c", "./id -un; ./spinners first 0.1", flags=PTRACE)
    assert experiment.result.stdout.startswith("daemon\n")
    assert "id has privileges" in experiment.warnings()["not-traced"]


def test_a_program_with_a_tracer_of_its_own_is_let_go(built):
    built.build("gcc -O2 -g -fsanitize=address -o checked spinners.c")
    experiment = built.record("./checked", "first", 0.1, flags=PTRACE)
    assert "LeakSanitizer" in experiment.warnings()["not-traced"]
    assert experiment.report("functions")["run"]["cpu_s"] >= 0.1
    sampled = built.record("./checked", "first", 0.1, flags=PTRACE,
                           env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert_time(only(sampled.rows("functions"), function="first")["total_s"], 0.1, 2000)

    built.write("debuggee.c", "#include <sys/ptrace.h>\n"
                              "int main(void) { return ptrace(PTRACE_TRACEME, 0, 0, 0) != 0; }\n")
    built.build("gcc -o debuggee debuggee.c")
    assert "uses ptrace itself" in built.record("./debuggee", flags=PTRACE).result.stderr
