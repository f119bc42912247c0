"""What `record` follows, and whether its time is right."""
import os
import platform
import resource
import shutil

import pytest

from harness import LEVELS, assert_time, both_engines, line_of, only, own_times
from streams import chunks, only_stream

RATE = 2000
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="x86 machine code")


@pytest.fixture
def spinners(work):
    work.build("gcc -O2 -g -o spinners spinners.c", "record/spinners.c")
    return "./spinners"


def assert_own_times(experiment, *names):
    times = own_times(experiment.result.stdout)
    rows = experiment.rows("functions")
    for name in names:
        assert_time(only(rows, function=name)["self_s"], times[name], RATE)


def assert_loops_within_5_percent(experiment, source):
    rows = experiment.rows("loops")
    times = own_times(experiment.result.stdout)
    assert len(times) >= 2
    for name, own_s in times.items():
        line = line_of(source, f"loop {name}")
        sampled_s = sum(row["nest_s"] for row in rows
                        if row["line_first"] == line and row["parent"] is None)
        assert sampled_s == pytest.approx(own_s, rel=0.05), name


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O3 -march=native", "clang -O2"])
def test_loops_agree_with_their_own_timers(work, compiler):
    work.build(f"{compiler} -g -o timed timed_loops.c -lm", "record/timed_loops.c")
    assert_loops_within_5_percent(work.record("./timed"), "record/timed_loops.c")


@both_engines
def test_fortran_openmp_loops_agree_with_their_own_timers(work):
    work.build("gfortran -O2 -g -fopenmp -o timed timed_loops.f90", "record/timed_loops.f90")
    experiment = work.record("./timed", env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    assert_loops_within_5_percent(experiment, "record/timed_loops.f90")


@both_engines
def test_cpu_time_is_the_kernels(work, spinners):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    experiment = work.record(spinners, "first", 1.0, "fork", 0.5, "first", 0.5, rate=250)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    with_recorder_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    run = experiment.report("functions")["run"]
    own_s = sum(own_times(experiment.result.stdout).values())
    assert own_s <= run["cpu_s"] <= min(1.02 * own_s, with_recorder_s)
    assert run["wall_s"] >= own_s
    assert (run["complete"], run["exit_status"], run["lost_samples"]) == (True, 0, 0)
    assert run["rate_hz"] == pytest.approx(250, rel=0.05) and run["rate_hz"] != 250


@both_engines
def test_fork_then_exec_keeps_the_images_apart(work):
    for name in ("one", "two"):
        work.build(f"gcc -O2 -no-pie -DFIRST=in_{name} -o {name} spinners.c", "record/spinners.c")
    experiment = work.record("./one", "fork", 0.1, "first", 0.2, "exec", "./two", "first", 0.3)
    assert_own_times(experiment, "in_one", "in_two", "second")
    parent, child = experiment.report("functions", by="process")["groups"]
    assert parent["rows"][0]["function"] == "second"
    assert [(row["function"], row["module"]) for row in child["rows"][:2]] == [
        ("in_two", "two"), ("in_one", "one")]


@both_engines
def test_exec_from_a_second_thread_counts_no_time_twice(work, spinners):
    work.build("gcc -O2 -pthread -o threads threads.c", "record/threads.c")
    experiment = work.record("./threads", "exec", spinners, "first", 0.6)
    assert_own_times(experiment, "own_work", "first")
    report = experiment.report("functions", by="process")
    assert len(report["groups"]) == 1
    assert report["run"]["cpu_s"] == pytest.approx(0.8, abs=0.05)


@both_engines
def test_threads_give_min_mean_and_max_and_name_the_slowest(work):
    work.build("gcc -O2 -g -pthread -o threads threads.c", "record/threads.c")
    experiment = work.record("./threads", "uneven")
    rows = experiment.rows("functions")
    shared, own = only(rows, function="shared_work"), only(rows, function="own_work")
    for row, key, seconds in [(shared, "min_s", 0.2), (shared, "mean_s", 0.4),
                              (shared, "max_s", 0.6), (own, "mean_s", 0.2 / 3)]:
        assert_time(row[key], seconds, RATE)
    assert own["min_s"] == 0
    threads = experiment.report("functions", by="thread")["groups"]
    assert len(threads) == 5
    assert (shared["max_tid"], shared["max_at"]) == (threads[3]["tid"], "thread 3")
    for level in LEVELS:
        report = experiment.report("functions", by=level)
        assert sum(row["samples"] for group in report["groups"] for row in group["rows"]) \
            == report["run"]["samples"]
    summary = experiment.report("summary")
    assert summary["metrics"]["working_threads"] == 3
    assert summary["metrics"]["imbalance_pct"] == pytest.approx(71, abs=5)
    assert summary["metrics"]["slowest_tid"] == threads[3]["tid"]
    for code in ("imbalance", "serial-loop"):
        assert "thread 3" in only(summary["actions"], code=code)["message"]


@both_engines
def test_a_wrapper_shell_does_not_dilute_means(work, spinners):
    script = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; ./spinners first 0.3; true"
    report = work.record("sh", "-c", script).report("functions", by="process")
    shell, program = report["groups"]
    assert shell["cpu_s"] > 0.01 * program["cpu_s"]
    row = only(work.record("sh", "-c", script).rows("functions"), function="first")
    assert row["min_s"] == row["mean_s"] == row["max_s"] > 0


@both_engines
def test_each_sample_goes_to_the_library_of_its_moment(work):
    for name in "ab":
        work.build(f"gcc -O2 -shared -fPIC -DNAME=in_{name} -o lib{name}.so plugin.c",
                   "record/plugin.c")
    work.build("gcc -O2 -D_GNU_SOURCE -o loader loader.c -ldl", "record/loader.c")
    experiment = work.record("./loader")
    assert len({line for line in experiment.result.stdout.splitlines() if "address" in line}) == 1
    assert_own_times(experiment, "in_a", "in_b")


@both_engines
@needs_x86
def test_anonymous_code_keeps_its_time(work):
    work.build("gcc -O2 -D_GNU_SOURCE -o generated generated.c", "record/generated.c")
    experiment = work.record("./generated")
    row = only(experiment.rows("functions"), function="[unknown]", module="[anonymous]")
    assert_time(row["self_s"], own_times(experiment.result.stdout)["generated"], RATE)


@both_engines
@needs_x86
def test_a_32_bit_child_keeps_its_time(work):
    work.build("gcc -m32 -nostdlib -static -o child32 child32.s", "record/child32.s")
    if work.run("sh", "-c", "./child32", status=None).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    experiment = work.record("sh", "-c", "./child32; true")
    child = only(experiment.report("functions", by="process")["groups"], name="child32")
    row = only(child["rows"], function="count_down", module="child32")
    assert_time(row["self_s"], child["cpu_s"], RATE)
    assert "child32" in experiment.warnings()["unsupported-isa"]


BUILD_IDS = ["-Wl,--build-id", "-Wl,--build-id=none"]


def build_as(work, name, flags, output="app"):
    work.build(f"gcc -O2 -g {flags} -DFIRST={name} -o {output} spinners.c", "record/spinners.c")


@pytest.mark.parametrize("flags", BUILD_IDS)
def test_the_recorded_build_outlives_a_rebuild_and_a_move(work, flags):
    build_as(work, "old_name", flags)
    experiment = work.record("./app", "first", 0.2)
    build_as(work, "new_name", flags)
    assert_own_times(experiment, "old_name")
    (work.dir / "app").unlink()
    experiment.path = shutil.move(experiment.path, work.dir / "moved")
    assert_own_times(experiment, "old_name")
    assert experiment.rows("loops")[0]["line_first"] == line_of("record/spinners.c", "SPIN(NAME")


@pytest.mark.parametrize("flags", BUILD_IDS)
def test_another_build_is_never_accepted(work, flags):
    build_as(work, "old_name", flags)
    experiment = work.record("./app", "first", 0.2, flags=["--no-keep-binaries"])
    assert_own_times(experiment, "old_name")
    assert os.listdir(experiment.path / "modules") == []
    build_as(work, "new_name", flags)
    top = experiment.rows("functions")[0]
    assert (top["function"], top["module"]) == ("[unknown]", "app")
    assert str(work.dir / "app") in experiment.warnings()["missing-binary"]


@both_engines
@pytest.mark.parametrize("flags", BUILD_IDS)
@pytest.mark.parametrize("replace", ["cp", "mv"])
def test_two_builds_under_one_path_in_one_run(work, flags, replace):
    build_as(work, "old_name", flags)
    build_as(work, "new_name", flags, "next")
    experiment = work.record("sh", "-c", f"./app first 0.2; {replace} next app; ./app first 0.3")
    assert_own_times(experiment, "old_name", "new_name")
    builds = {row["module_id"] for row in experiment.rows("loops") if row["module"] == "app"}
    assert len(builds) == 2


def test_loop_ids_hold_across_runs_levels_and_names(work, spinners):
    shutil.copy(work.dir / "spinners", work.dir / "renamed")
    first = work.record(spinners, "first", 0.1, "second", 0.05)
    second = work.record("./renamed", "first", 0.1)
    hottest = first.rows("loops")[0]["id"]
    assert second.report("loops", by="thread")["groups"][0]["rows"][0]["id"] == hottest
    ids = [row["id"] for row in first.rows("loops")]
    assert len(ids) == len(set(ids)) >= 2


@both_engines
def test_a_process_left_running_is_mentioned_and_unharmed(work, spinners):
    experiment = work.record("sh", "-c", "./spinners first 0.5 & sleep 0.1")
    assert "first" in own_times(experiment.result.stdout)
    assert "still-running" in experiment.warnings()


def test_only_performance_variables_are_stored(work):
    experiment = work.record("true", env={"OMP_PLACES": "cores", "SECRET": "hunter2"})
    content = b"".join(payload for _, payload in chunks(only_stream(experiment).read_bytes()))
    assert b"OMP_PLACES=cores" in content and b"hunter2" not in content
