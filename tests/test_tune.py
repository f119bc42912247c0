"""The search over compilers and flags, on real builds and on scripts whose times are known."""
import csv
import hashlib
import io
import shlex
import shutil
import signal

import pytest

from harness import PROGRAMS, ROOT, only
from studies import as_json, calls, is_alive, wait_for, warning_codes

# A "build" whose flags are the script that its program runs.
SCRIPTED = (
    'echo "$CFLAGS" >>calls.log; case $CFLAGS in broken) echo "a.c:1: error: no" >&2; exit 1;; '
    'stuck) sleep 600;; esac; '
    'printf "#!/bin/sh\\n%s\\n" "${CFLAGS%#*}" >"$BUILD_DIR/app"; chmod +x "$BUILD_DIR/app"')


def scripted(sets, *options):
    return ["tune", "--build", SCRIPTED, "--compilers", "gcc", "--warmup", 0, *options,
            *(word for flags in sets for word in ("--flags", flags)), "--", "{build}/app"]


def test_every_fault_is_recorded_and_the_search_goes_on(work):
    sets = ["echo x=1.0 t=4", "broken", "stuck", "kill -SEGV $$", "sleep 600", "echo x=1.1 t=1",
            "echo x=nan t=1", "echo x=1.0 x=1.0 t=1", "echo x=1.0", "echo x=1.0 t=4#again",
            "echo x=1.0 t=9", "echo x=1.1 t=1#again", "echo x=0.10000001D+01 t=2"]
    result = as_json(work, *scripted(sets, "--check", "x=([^ ]+)", "--tolerance", 1e-6, "--metric",
                                     "t=([0-9.]+)", "--timeout", 4, "--build-timeout", 2))
    assert [variant["flags"] for variant in result["variants"]] == sets
    assert [variant["status"] for variant in result["variants"]] == [
        "ok", "build-failed", "build-failed", "run-failed", "run-failed", "wrong-result",
        "wrong-result", "wrong-result", "run-failed", "skipped", "ok", "wrong-result", "ok"]
    assert "a.c:1: error: no" in result["variants"][1]["note"]
    assert result["variants"][10]["runs"] == 1, "a loser is dropped after one run"
    best = result["best"]
    assert (best["compiler"], best["flags"], best["speedup"], best["verdict"]) == (
        "gcc", sets[-1], 2, "faster")
    assert best["confirming_runs"] == 5


def test_a_value_may_start_with_two_dashes(work):
    assert as_json(work, *scripted(["echo -- 1"], "--check", "-- (.*)"))["checked"]


def test_a_rate_is_maximised(work):
    best = as_json(work, *scripted(["echo 10", "echo 40", "echo 20"], "--metric", "[0-9]+",
                                   "--higher-is-better"))["best"]
    assert (best["flags"], best["speedup"], best["verdict"]) == ("echo 40", 4, "faster")


def test_a_winner_that_fails_its_confirmation_gives_way(work):
    fickle = "echo >>runs; [ $(wc -l <runs) -le 3 ] && echo 1"
    result = as_json(work, *scripted(["echo 4", fickle, "echo 3"], "--metric", "[0-9]+"))
    assert result["best"]["flags"] == "echo 3" and result["variants"][1]["status"] == "run-failed"


def test_a_winner_that_proves_slower_is_not_recommended(work):
    lucky = "[ -e seen ] && echo 9 || echo 1; touch seen"
    best = as_json(work, *scripted(["echo 4", lucky], "--metric", "[0-9]+", "--repeat", 1))["best"]
    assert (best["flags"], best["speedup"]) == ("echo 4", 1)


@pytest.mark.parametrize("tolerance, outputs", [
    (1e-3, ["1.0 J, 2.0", "1.0001 J,  2.0001", "1.0 J, 2.1"]),
    (1e-3, ["1.0 J", "1.0001 J", "1.0 kJ"]),
    (0, ["18014398509481985", "18014398509481985.0", "18014398509481984"])])
def test_each_number_of_a_result_is_held_to_the_tolerance(work, tolerance, outputs):
    result = as_json(work, *scripted([f"echo 'x={output}'" for output in outputs], "--check",
                                     "x=(.*)", "--tolerance", tolerance, "--repeat", 1))
    assert [variant["status"] for variant in result["variants"]] == ["ok", "ok", "wrong-result"]


@pytest.mark.parametrize("flags, statuses, warns", [
    ("$CFLAGS", ["ok", "ok"], False), ("-O1", ["ok", "skipped"], True)])
def test_libraries_tell_builds_apart_and_unused_flags_are_seen(work, flags, statuses, warns):
    work.write("app.c", "int main(void) { return 0; }\n")
    sets = ["-O1", "-O1 -Wl,--no-as-needed -lm"]
    result = as_json(work, "tune", "--build", f'$CC {flags} app.c -o "$BUILD_DIR/app"', "--flags",
                     sets[0], "--flags", sets[1], "--compilers", "gcc", "--", "{build}/app")
    assert [variant["status"] for variant in result["variants"]] == statuses
    assert ("same-code" in warning_codes(result)) == warns
    table = work.loopscope("report", "--format", "csv").stdout
    assert [row["flags"] for row in csv.DictReader(io.StringIO(table))] == sets


def test_a_killed_search_leaves_no_build_running(work):
    with work.start("loopscope", "tune", "--build", "sleep 600 & echo $! >new; mv new pid; wait",
                    "--", "{build}/app") as process:
        wait_for((work.dir / "pid").exists)
        process.kill()
    wait_for(lambda: not is_alive((work.dir / "pid").read_text().strip()))


def test_a_resumed_search_keeps_its_earlier_decisions(work):
    """The second run of -O3 alone would have made it the set to refine."""
    work.write("app", """#!/bin/sh
flags=$(cat "${0%/*}/flags")
echo "$flags" >>runs.log
[ $(grep -cx -- "-g -O3" runs.log) != 3 ] || [ -e waiting ] || { touch waiting; sleep 600; }
case $flags/$(grep -cx -- "$flags" runs.log) in
"-g -O3/1") echo 11;; "-g -O3/"*) echo 5;; "-g -O2/"*) echo 10;; *) echo 99;; esac
""", 0o755)
    command = ["tune", "-o", "study", "--compilers", "gcc", "--warmup", 0, "--metric", "[0-9]+",
               "--repeat", 3, "--build",
               'cp app "$BUILD_DIR"; echo "$CFLAGS" | tee -a calls.log >"$BUILD_DIR/flags"',
               "--", "{build}/app"]
    with work.start("loopscope", *command) as process:
        wait_for((work.dir / "waiting").exists)
        process.terminate()
    built = calls(work)
    assert as_json(work, *command)["best"]["flags"] == "-g -O3" and calls(work) == built


def test_the_budget_skips_what_does_not_fit(work):
    sets = [f"sleep 0.3; : {number}" for number in range(30)]
    result = as_json(work, *scripted(sets, "--budget", 3))
    last = result["variants"][-1]
    assert last["status"] == "skipped" and "budget" in last["note"]
    assert result["best"] and sum(run["wall_s"] for run in result["log"]) < 3


@pytest.mark.parametrize("sets, options, message", [
    (["broken", "true"], [], "build-failed"),
    (["echo y", "true"], ["--check", "x"], "matches nothing"),
    (["echo $$", "true"], ["--check", "[0-9]+"], "wrong-result")])
def test_without_a_sound_baseline_there_is_no_winner(work, sets, options, message):
    result = work.loopscope(*scripted(sets, *options), status=1)
    assert "the baseline" in result.stderr and message in result.stderr


def test_a_killed_search_builds_and_runs_nothing_twice(work):
    sets = ["echo 4; echo >>baseline-runs",
            "[ -e go ] || { touch waiting; sleep 600; }; echo 2", "echo 9"]
    command = scripted(sets, "--metric", "[0-9]+", "-o", "study", "--repeat", 1)
    with work.start("loopscope", *command) as process:
        wait_for((work.dir / "waiting").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == -signal.SIGTERM
    work.write("go", "")
    assert as_json(work, *command)["best"]["speedup"] == 2
    assert calls(work) == sets and len((work.dir / "baseline-runs").read_text()) == 1 + 5


def sources_hash(directory):
    return {path: hashlib.sha256(path.read_bytes()).digest()
            for path in directory.rglob("*") if path.is_file()}


def test_fast_maths_is_rejected_on_a_compensated_sum(work):
    project = work.dir / "my \"project\" it's"
    project.mkdir()
    shutil.copy(PROGRAMS / "studies/kahan.c", project)
    (project / "Makefile").write_text('all:\n\t$(CC) $(CFLAGS) kahan.c -o "$$BUILD_DIR/app"\n')
    before = sources_hash(project)
    search = ["tune", "--build", "make", "--repeat", 1, "--replace", "-o", work.dir / "a 'study'"]
    result = as_json(work, *search, "--check", "sum = (.*)",
                     "--tolerance", 1e-6, "--", "{build}/app", cwd=project)
    fast = [variant for variant in result["variants"] if "-ffast-math" in variant["flags"]]
    assert {(variant["compiler"], variant["status"]) for variant in fast} == {
        ("gcc", "wrong-result"), ("clang", "wrong-result")}
    assert "fast" not in result["best"]["flags"] and sources_hash(project) == before
    assert any("same code" in (variant["note"] or "") for variant in result["variants"])
    unchecked = as_json(work, *search, "--compilers", "gcc", "--", "{build}/app", cwd=project)
    assert not any("fast" in variant["flags"] for variant in unchecked["variants"])


def test_cmake_builds_fortran_and_equal_code_is_seen(work):
    work.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app Fortran)\n"
               "add_executable(app app.f90)\n")
    work.write("app.f90", "program app\n  print *, 'total', sum([(dble(i), i = 1, 100)])\nend\n")
    result = as_json(
        work, "tune", "--build", 'cmake -B "$BUILD_DIR" && cmake --build "$BUILD_DIR"',
        "--compilers", "gfortran", "--flags", "-O0", "--flags", "-O0 -g -Wall", "--flags", "-O2",
        "--check", "total +(.*)", "--repeat", 1, "--", "{build}/app")
    assert [variant["status"] for variant in result["variants"]] == ["ok", "skipped", "ok"]


def test_haccmk_keeps_its_checksum_and_its_loop_is_compared(work):
    shutil.copytree(ROOT / "workloads", work.dir / "workloads")
    common = [f"workloads/common/{name}.c"
              for name in ("arguments", "memory", "message", "option_table", "vector_path")]
    build = (f'$CC $CFLAGS -D_GNU_SOURCE -fopenmp -Iworkloads workloads/haccmk/*.c '
             f'{shlex.join(common)} -lm -o "$BUILD_DIR/haccmk"')
    result = as_json(
        work, "tune", "--build", build, "--compilers", "gcc", "--flags", "-g -O2", "--flags",
        "-g -O3 -ffast-math", "--check", '"checksum": ([^,]+)', "--tolerance", 1e-6, "--repeat", 3,
        "--rate", 4000, "--", "{build}/haccmk", "--kernel", "plain", "--threads", 1, "--count", 40,
        "--particles", 3000, "--json")
    assert {variant["status"] for variant in result["variants"]} == {"ok"}
    assert only(result["comparison"]["rows"], kind="function", module="libm.so.6", after_s=0,
                before_s=max(row["before_s"] for row in result["comparison"]["rows"]))
    loop = only(result["comparison"]["rows"], kind="loop", function="force_plain")
    assert loop["paired"] and loop["before_line"] == loop["after_line"]


@pytest.mark.parametrize("arguments, message", [
    (["--", "{build}/a"], "--build"), (["--build", "true", "--", "./a"], "{build}"),
    (["--build", "true", "--compilers", "icx", "--", "{build}/a"], "icx is not on PATH"),
    (["--build", "true", "--check", "(", "--", "{build}/a"], "POSIX"),
    (["--build", "true", "--tolerance", "0.1", "--", "{build}/a"], "--check")])
def test_wrong_usage_builds_nothing(work, arguments, message):
    assert message in work.loopscope("tune", *arguments, status=2).stderr
    assert not list(work.dir.iterdir())
