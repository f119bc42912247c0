"""Scaling studies of programs whose serial, uneven and repeated work is known."""
import os
import shlex

import pytest

from harness import LEVELS, only
from mpi import BOTH
from studies import AMDAHL, as_json, build_amdahl, calls, logging_script, warning_codes

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
QUICK = ("--rate", 2000, "--warmup", 0, "--env", "OMP_WAIT_POLICY=passive")


def loops_of(result):
    return [row for row in result["rows"] if row["kind"] == "loop"]


def test_a_serial_third_is_fitted(work):
    build_amdahl(work)
    result = as_json(work, "scale", "--threads", "1,2", *QUICK,
                     "--", "./amdahl", "wall", 0.4, 0.8, 0, 0)
    assert result["serial_fraction"] == pytest.approx(1 / 3, abs=0.06)
    one, two = result["runs"]
    assert (one["threads"], one["ranks"], one["speedup"], one["efficiency"]) == (1, 1, 1, 1)
    assert two["speedup"] == pytest.approx(one["wall_s"] / two["wall_s"])
    assert two["efficiency"] == pytest.approx(two["speedup"] / 2)
    assert two["speedup"] == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_loop_gets_its_own_efficiency_and_cause(work, compiler):
    work.build(f"{compiler} -O2 -g -fopenmp amdahl.c -o amdahl", AMDAHL)
    result = as_json(work, "scale", "--threads", "1,2", "--repeat", 1,
                     *QUICK, "--", "./amdahl", "cpu", 0.5, 0.5, 0.4, 0.2)
    assert {row["function"] for row in result["rows"][:2]} == {"serial_part"}
    for name, efficiency, lost_s, cause in [
            ("serial_part", 0.5, 0.25, "serial"), ("shared_part", 1, 0, None),
            ("uneven_part", 2 / 3, 0.1, "imbalanced"),
            ("repeated_part", 0.5, 0.1, "more-cpu-time")]:
        row = only(loops_of(result), function=name)
        assert row["efficiency"] == pytest.approx([1, efficiency], abs=0.12)
        assert row["lost_s"] == pytest.approx(lost_s, abs=0.04) and row["cause"] == cause
    lost = [row["lost_s"] for row in result["rows"]]
    assert lost == sorted(lost, reverse=True)


def test_weak_scaling_expects_a_constant_time(work):
    build_amdahl(work)
    script = work.write(
        "weak", '#!/bin/sh\nexec ./amdahl $1 $(($2 * 2))e-1 $(($2 * 6))e-1 0 0\n', 0o755)
    study = ("scale", "--weak", "--threads", "1,2", *QUICK)
    by_wall = as_json(work, *study, "--", script, "wall", "{threads}")
    assert [run["efficiency"] for run in by_wall["runs"]] == pytest.approx([1, 0.8], abs=0.05)
    assert by_wall["runs"][1]["speedup"] == pytest.approx(1.6, abs=0.1)
    assert by_wall["serial_fraction"] == pytest.approx(0.25, abs=0.08)
    loops = loops_of(as_json(work, *study, "--repeat", 1, "--", script, "cpu", "{threads}"))
    assert only(loops, function="shared_part")["efficiency"][1] == pytest.approx(1, abs=0.12)
    assert only(loops, function="serial_part")["efficiency"][1] == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("mpi", BOTH, ids=lambda mpi: mpi.name)
def test_ranks_scale_under_a_launcher(work, mpi):
    work.build(f"{mpi.compiler} -O2 -g -fopenmp -DWITH_MPI amdahl.c -o amdahl", AMDAHL)
    result = as_json(work, "scale", "-o", "study", "--ranks", "1,2", "--repeat", 1, *QUICK,
                     "--bind", "compact", "--launcher", shlex.join(mpi.launcher) + " -n {ranks}",
                     "--", "./amdahl", "cpu", 0.5, 0.6, 0, 0)
    assert [(run["ranks"], run["threads"]) for run in result["runs"]] == [(1, 1), (2, 1)]
    first = loops_of(result)[0]
    assert (first["function"], first["cause"]) == ("serial_part", "serial")
    assert only(loops_of(result), function="shared_part")[
        "efficiency"][1] == pytest.approx(1, abs=0.12)
    threads = as_json(work, "report", "study", "--run", 1, "--view", "threads")["groups"][0]["rows"]
    cpus = {row["rank"]: row["allowed_cpus"] for row in threads if row["thread"] == 0}
    assert cpus[0] != cpus[1]


def test_kmeans_over_eight_thread_counts_has_eight_tables_for_each(work):
    counts = [1, 2, 3, 4, 6, 8, 12, 16]
    # In a sanitized k-means, the leak check would be one more thread.
    result = as_json(work, "scale", "-o", "study", "--threads", ",".join(map(str, counts)),
                     "--repeat", 1, "--rate", 1000, "--env", "OMP_WAIT_POLICY=passive",
                     "--env", "ASAN_OPTIONS=detect_leaks=0", "--", "loopscope-kmeans", "--kernel",
                     "plain", "--points", 40000, "--centroids", 50, "--iterations", 5)
    assert [run["threads"] for run in result["runs"]] == counts
    assert ("oversubscribed" in warning_codes(result)) == (len(os.sched_getaffinity(0)) < 16)
    for number, count in enumerate(counts):
        for level in LEVELS:
            for view in ("functions", "loops"):
                groups = as_json(work, "report", "study", "--run", number, "--view", view, "--by",
                                 level)["groups"]
                assert any(row["function"] == "nearest_centroid"
                           for group in groups for row in group["rows"])
        assert len(groups) == count


def test_runs_take_turns_and_get_their_counts(work):
    app = logging_script(work, 'echo "$OMP_NUM_THREADS $OMP_PROC_BIND $SIZE"')
    work.loopscope("scale", "-o", "study", "--threads", "2,1", "--repeat", 2, "--bind",
                   "spread", "--env", "SIZE={threads}0", "--", app, "a {threads}; $(b)")
    assert calls(work) == [f"a {count}; $(b)" for count in (1, 2, 1, 2, 1)]
    assert (work.dir / "study/runs/0.stdout").read_text() == "2 spread 20\n"
    assert as_json(work, "report")["runs"][1]["speedup"] == 1


def test_a_point_that_fails_leaves_the_others(work):
    app = logging_script(work, '[ "$1" != 2 ] || kill -SEGV $$')
    result = as_json(work, "scale", "--threads", "1-3", "--repeat", 1, "--", app, "{threads}")
    assert [run["status"] for run in result["runs"]] == ["ok", "run-failed", "ok"]
    assert result["runs"][1]["wall_s"] is None and "failed-runs" in warning_codes(result)
    assert "signal 11" in result["log"][1]["note"]


@pytest.mark.parametrize("arguments, message", [
    ([], "--threads"), (["--threads", "0,1"], "above 0"), (["--threads", "2,2"], "different"),
    (["--ranks", "1,2"], "{ranks}"), (["--threads", "1", "--launcher", "env {ranks}"], "--ranks"),
    (["--threads", "1-1000", "--repeat", "11"], "at most 10000")])
def test_wrong_usage_runs_nothing(work, arguments, message):
    assert message in work.loopscope(
        "scale", *arguments, "--", logging_script(work), status=2).stderr
    assert os.listdir(work.dir) == ["app"]
