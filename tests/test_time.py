"""Every second is accounted for: on a CPU or off it, sampled or not, in a phase or outside."""
import os
import re
import signal
import time

import pytest

from harness import Experiment, assert_time, both_engines, children, line_of, only, own_times

RATE = 2000
UNSAMPLED = "[system or unsampled]"
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def built(module_work):
    module_work.build("gcc -O2 -g -D_GNU_SOURCE -pthread -o ledger ledger.c", "time/ledger.c")
    return module_work


@both_engines
def test_system_calls_are_unsampled_for_an_ordinary_user(built):
    experiment = built.record("./ledger", "half")
    if experiment.report("summary")["run"]["kernel_sampled"]:
        pytest.skip("this machine lets every user sample the kernel")
    for view, row in [("functions", {"function": UNSAMPLED}),
                      ("categories", {"category": "system"})]:
        rows = experiment.rows(view)
        assert only(rows, **row)["self_pct"] == pytest.approx(50, abs=6)
        assert sum(row["self_pct"] for row in rows) == pytest.approx(100)
    assert experiment.rows("functions")[0]["kernel_s"] is None
    assert "kernel" in experiment.warnings()["unsampled-time"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs the right to sample the kernel")
def test_kernel_samples_go_to_the_code_that_caused_them(built):
    experiment = built.record("./ledger", "half", user=0, group=0)
    built.run("chown", "-R", "--reference=.", experiment.path, user=0, group=0)
    rows = experiment.rows("functions")
    own_s = own_times(experiment.result.stdout)["system_calls"]
    assert_time(only(rows, function="system_calls")["total_s"], own_s, RATE)
    assert_time(sum(row["kernel_s"] for row in rows), own_s, RATE)
    assert_time(only(experiment.rows("categories"), category="system")["self_s"], own_s, RATE)
    assert only(rows, function=UNSAMPLED)["self_pct"] < 5


@both_engines
@pytest.mark.parametrize("case", [["half"], ["brief"], ["team", "5"], ["touch", "100000"]])
def test_cpu_time_is_within_2_percent_of_rusage(built, case):
    experiment = built.record("bash", "-c", 'TIMEFORMAT="rusage %3U %3S"; time "$@"', "bash",
                              "./ledger", *case, rate=250)
    user_s, system_s = re.search(r"rusage (\S+) (\S+)", experiment.result.stderr).groups()
    group = only(experiment.report("functions", by="process")["groups"], name="ledger")
    assert group["cpu_s"] == pytest.approx(float(user_s) + float(system_s), rel=0.02)


def test_a_threads_life_adds_up(built, either_engine):
    (row,) = built.record("./ledger", "nap").rows("threads")
    assert row["cpu_s"] == pytest.approx(0.4, abs=0.03)
    assert_time(row["sampled_s"], 0.4, RATE)
    assert row["wall_s"] == pytest.approx(row["cpu_s"] + row["off_cpu_s"])
    asleep_s = row["off_cpu_s"] - row["preempted_s"]
    # On a busy machine, a traced thread also stands still while its tracer waits for a CPU.
    assert asleep_s >= 0.39 and (asleep_s <= 0.6 or either_engine == "ptrace")
    assert (row["name"], row["rank"], row["pid"]) == ("ledger", None, row["tid"])


def test_the_threads_view_as_csv_and_text(built):
    experiment = built.record("./ledger", "nap")
    header, row = built.loopscope("report", experiment.path, "--view=threads",
                                  "--format=csv").stdout.splitlines()
    assert header.startswith("node,rank,pid,tid,name,wall_s,cpu_s,sampled_s,off_cpu_s,cpus,migrat")
    tid = experiment.rows("threads")[0]["tid"]
    assert f",,{tid},{tid},ledger," in row
    assert f"{tid}  ledger" in built.loopscope("report", experiment.path, "--view=threads").stdout


def test_thousands_of_short_threads_are_named_with_a_better_rate(built):
    experiment = built.record("./ledger", "brief", rate=250)
    assert len(experiment.rows("threads")) == 5001
    assert sum(path.stat().st_size for path in experiment.path.glob("nodes/*/*")) < 300_000
    warning = experiment.warnings()["short-threads"]
    share, rate = re.search(r"(\d+)% .* --rate (\d+)", warning).groups()
    assert int(share) > 50 and int(rate) >= 5000
    assert only(experiment.rows("functions"), function=UNSAMPLED)["self_pct"] >= int(share) - 1
    again = built.record("./ledger", "brief", rate=rate, flags=["--stacks=off"])
    assert only(again.rows("functions"), function="brief_thread")["self_pct"] > 25


def test_the_ptrace_engine_samples_short_threads_by_chance(built):
    experiment = built.record("./ledger", "brief", rate=250, flags=["--engine=ptrace"])
    assert len(experiment.rows("threads")) == 5001
    sampled_s = only(experiment.rows("functions"), function="brief_thread")["total_s"]
    # They spin for a second in all. On a busy machine the tracer comes too late for some.
    assert 0.7 < sampled_s < 1.6 or (sampled_s < 1 and "short-threads" in experiment.warnings())


@both_engines
@pytest.mark.parametrize("period, rate", [(0.001, 1000), (0.004, 250), (0.001, 250)])
def test_a_rhythm_gives_true_shares(built, period, rate):
    rows = built.record("./ledger", "rhythm", period, rate=rate).rows("functions")
    short, long = (only(rows, function=name)["total_s"] for name in ("short_beat", "long_beat"))
    assert short / (short + long) == pytest.approx(0.3, abs=0.08)


def test_a_longer_run_is_no_remedy_for_what_ptrace_misses(built):
    experiment = built.record("./ledger", "calls", rate=2000, flags=["--engine", "ptrace"])
    warnings = experiment.warnings()
    assert "Use the perf engine" in warnings["few-samples"]
    assert "before a system call" in warnings["unsampled-time"]


@both_engines
@needs_two_cpus
def test_a_program_that_repins_itself_loses_nothing(built):
    experiment = built.record("./ledger", "visit", under=["taskset", "-c", CPUS[0]])
    assert_time(only(experiment.rows("functions"), function="arithmetic")["self_s"], 0.6, RATE)
    (row,) = experiment.rows("threads")
    assert row["cpus"] >= 2 and 3 <= row["migrations"] <= 4


@pytest.mark.parametrize("spin_s", [0.7, 2.0], ids=["ends-meanwhile", "goes-on"])
def test_a_stopped_recorder_loses_nothing_silently(built, either_engine, spin_s):
    command = ["loopscope", "record", "-o", "stopped", "--replace", "--rate", 5000, "--"]
    with built.start(*command, "./ledger", "spin", spin_s) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.1)
        recorder = children(process)["loop-recorder"]
        os.kill(recorder, signal.SIGSTOP)
        # When the program ends, loopscope itself lets the recorder go on.
        if spin_s > 1.2:
            time.sleep(1.2)
            os.kill(recorder, signal.SIGCONT)
        process.communicate()
    experiment = Experiment(built, "stopped")
    run = experiment.report("functions")["run"]
    assert run["cpu_s"] == pytest.approx(spin_s, rel=0.03)
    if either_engine == "perf":  # the other's buffer is large enough
        assert run["lost_samples"] > 0 and "lost-samples" in experiment.warnings()
    assert run["samples"] + run["lost_samples"] >= 0.85 * spin_s * run["rate_hz"]


def thread_warnings(experiment):
    return {warning["code"] for warning in experiment.report("threads")["run"]["warnings"]}


@needs_two_cpus
@pytest.mark.parametrize("case, cpus, expected", [
    (["team", 4], 2, {"oversubscribed", "unbound-threads"}), (["team", 2], 1, {"oversubscribed"}),
    (["team", 2], 2, {"unbound-threads"}), (["relay"], 1, set()), (["relay"], 2, set())])
def test_warnings_about_placement(built, case, cpus, expected):
    under = ["taskset", "-c", ",".join(map(str, CPUS[:cpus]))]
    assert thread_warnings(built.record("./ledger", *case, under=under)) - {"busy-machine"} \
        == expected


def test_a_rival_for_the_cpu_is_noticed(built):
    pinned = ["taskset", "-c", CPUS[0]]
    with built.start(*pinned, "./ledger", "spin", 60) as rival:
        rival.stdout.readline()
        experiment = built.record("./ledger", "spin", 0.8, under=pinned)
        rival.kill()
    assert thread_warnings(experiment) == {"busy-machine"}
    (row,) = experiment.rows("threads")
    assert row["preempted_s"] == pytest.approx(row["off_cpu_s"], rel=0.2)


def test_threads_that_follow_one_another_are_not_uneven(built):
    summary = built.record("./ledger", "relay").report("summary")
    assert summary["metrics"]["balance"] is None and summary["actions"] == []


def test_a_main_thread_that_only_joins_is_no_idle_worker(built):
    metrics = built.record("./ledger", "join").report("summary")["metrics"]
    assert metrics["imbalance_pct"] < 12 and metrics["speedup_balanced"] < 1.1


def test_teams_made_for_each_step_show_their_imbalance(built):
    summary = built.record("./ledger", "steps").report("summary")
    assert summary["metrics"]["imbalance_pct"] == pytest.approx(100 * (0.1 / 0.06 - 1), abs=10)
    assert summary["actions"][0]["code"] == "imbalance"


def test_page_faults_by_loop(built):
    experiment = built.record("./ledger", "touch", 30000, rate=250,
                              flags=["--event", "page-faults,no-such-event,page-faults"])
    loop = experiment.rows("loops", "--sort", "page-faults")[0]
    assert loop["line_first"] == line_of("time/ledger.c", "loop touch")
    assert loop["page-faults"] == pytest.approx(30000, abs=20)
    assert only(experiment.rows("functions"), function="arithmetic")["page-faults"] < 20
    assert "no-such-event" not in loop
    assert experiment.result.stderr.count("no-such-event") == 1
    assert "no-such-event" in experiment.warnings()["unsupported-event"]
    text = built.loopscope("report", experiment.path, "--view=loops", "--sort=page-faults",
                           env={"COLUMNS": "80"}).stdout
    assert "page-faults" in text and f" {loop['page-faults']} " in text


def test_an_event_by_its_libpfm4_name(built):
    name = "PERF_COUNT_SW_PAGE_FAULTS"
    experiment = built.record("./ledger", "touch", 5000, flags=["--event", name])
    assert 5000 <= only(experiment.rows("functions"), function="touch_pages")[name] < 5020


def phases_of(experiment, *options):
    report = experiment.report("functions", *options)
    names = {row["function"] for row in report["groups"][0]["rows"] if row["self_pct"] > 2}
    assert report["run"]["cpu_s"] <= report["run"]["wall_s"] * 1.03
    return names - {UNSAMPLED}, report["run"]


@both_engines
@pytest.mark.parametrize("launcher", [[], ["--launcher", "env"]])
def test_delay_and_duration_record_one_phase(built, launcher):
    experiment = built.record("./ledger", "phases",
                              flags=["--delay=0.8", "--duration=0.45", *launcher])
    assert experiment.result.stdout.split() == ["set_up", "solve", "write_out"]
    names, run = phases_of(experiment)
    assert names == {"solve"} and (run["complete"], run["exit_status"]) == (True, 0)
    assert (run["from_s"], run["wall_s"]) == (0.8, 0.45)
    assert experiment.rows("threads")[0]["wall_s"] == pytest.approx(0.45, abs=0.015)


def test_a_delay_that_outlasts_the_program(built):
    experiment = built.record("true", flags=["--delay", "5"])
    assert "before --delay 5" in experiment.result.stderr
    assert "before --delay 5" in built.loopscope("report", experiment.path, status=1).stderr


def test_from_and_to_select_a_phase_afterwards(built):
    experiment = built.record("./ledger", "phases")
    assert phases_of(experiment, "--to", "0.45")[0] == {"set_up"}
    assert phases_of(experiment, "--from", "1.6")[0] == {"write_out"}
    names, run = phases_of(experiment, "--from", "0.8", "--to", "1.25")
    assert names == {"solve"}
    assert (run["from_s"], run["wall_s"]) == pytest.approx((0.8, 0.45), abs=0.15)
    parts = [phases_of(experiment, option, "1")[1]["samples"] for option in ("--to", "--from")]
    assert sum(parts) == phases_of(experiment)[1]["samples"]
    refusal = built.loopscope("report", experiment.path, "--from=9", status=1).stderr
    assert "select nothing" in refusal
