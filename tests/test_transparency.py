"""The program must not be able to tell that it is recorded."""
import fcntl
import os
import pty
import resource
import select
import signal
import termios
import time

import pytest

import mpi
from harness import Experiment, both_engines, children, only, state_of, wait_until

RECORD = ["loopscope", "record", "-o", "exp", "--replace", "--"]
PATIENCE_S = 20
GRACE_S = 0.1
pytestmark = both_engines


@pytest.fixture(scope="module")
def built(module_work):
    for name in ("spinners", "signals", "surroundings"):
        module_work.build(f"gcc -O2 -g -o {name} {name}.c", f"record/{name}.c")
    return module_work


@pytest.mark.parametrize("command", ["record", "run"])
@pytest.mark.parametrize("ending, code, status", [
    (["exit", 7], 7, 7), (["exit", 125], 125, 125), (["raise", 6], -6, 134),
    (["raise", 11], -11, 139), (["raise", 9], -9, 137)])
def test_ends_as_the_program_ended(built, command, ending, code, status):
    result = built.run("loopscope", command, *RECORD[2:], "./spinners", "first", 0.1, *ending,
                       status=code)
    assert result.stdout.split()[:2] == ["time", "first"] and result.stdout.count("\n") == 1
    assert result.stderr.count("Your experiment path is exp\n") == 1
    report = Experiment(built, "exp").report("functions")
    assert (report["run"]["exit_status"], report["run"]["complete"]) == (status, True)
    assert only(report["groups"][0]["rows"], function="first")["samples"] > 10


def test_leaves_no_core_of_its_own(built):
    def allow_cores():
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))
    with built.start(*RECORD, "./spinners", "raise", 6, preexec_fn=allow_cores) as process:
        ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (ended.si_code, ended.si_status) == (os.CLD_KILLED, signal.SIGABRT)


def test_piped_input_is_all_the_programs(built):
    text = "line \x01 \udcff\n" * 50000
    assert built.run(*RECORD, "cat", input=text).stdout == text


def surroundings(result, engine):
    return [line for line in result.stdout.split("\n")
            if engine != "ptrace" or "TracerPid" not in line]


def unusual_start():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 500))
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (32768, 65536))
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.umask(0o027)


@pytest.mark.parametrize("redirections", ["", "7</dev/null 9>/dev/null", "<&-", "2>&-"])
@pytest.mark.parametrize("start", [None, unusual_start])
def test_inherits_the_same(built, either_engine, redirections, start):
    arguments = ["./surroundings", "", "two words", "--help", "--", "-o", "$HOME", "\udcff"]
    shell = ["bash", "-c", f'"$@" {redirections}', "bash"]
    bare = built.run(*shell, *arguments, preexec_fn=start)
    recorded = built.run(*shell, *RECORD, *arguments, preexec_fn=start)
    assert surroundings(recorded, either_engine) == surroundings(bare, either_engine)
    assert "argument 3 <--help>" in bare.stdout
    assert Experiment(built, "exp").report("summary")["run"]["complete"]


def test_options_end_at_the_programs_name(built):
    result = built.loopscope("record", "-o", "exp", "--replace", "./surroundings", "--rate", "x")
    assert "argument 1 <--rate>" in result.stdout


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
def test_ranks_inherit_the_same(built, either_engine, kind):
    def lines(*command):
        result = built.run(*kind.command(2), *command, "./surroundings", "a")
        return set(surroundings(result, either_engine))

    def subject(line):
        return line.split("=")[0]
    bare, again, recorded = lines(), lines(), lines(*RECORD)
    changes_anyway = {subject(line) for line in bare ^ again}
    assert {subject(line) for line in bare ^ recorded} <= changes_anyway
    assert sum("Cpus_allowed_list" in line for line in recorded) == 2


def test_a_pipe_ends_when_the_program_closes_it(built):
    reading, writing = os.pipe()
    script = f"exec >&- {writing}>&-; read line"
    with built.start(*RECORD, "bash", "-c", script, stdin=-1, pass_fds=[writing]) as process:
        os.close(writing)
        for end in (reading, process.stdout.fileno()):
            assert select.select([end], [], [], PATIENCE_S)[0] and os.read(end, 1) == b""
        assert process.poll() is None
    os.close(reading)


def test_no_stray_interruption_and_no_clash_with_the_programs_timer(built):
    output = built.record("./signals", "quiet", rate=5000).result.stdout.split()
    assert output[output.index("interruptions") + 1] == "0"
    # One tick for each 20 ms of 0.5 s, and none of ours. A busy machine loses some.
    assert 5 <= int(output[output.index("ticks") + 1]) <= 35


def start_counting(built, *prefix, **options):
    process = built.start(*(prefix or RECORD), "./signals", "count", stdin=-1, **options)
    assert process.stdout.readline() == "ready\n"
    return process


def signals_received(process):
    """Waits for the first, then long enough for a second copy to show."""
    first = process.stdout.readline()
    time.sleep(3 * GRACE_S)
    process.stdin.close()
    return [int(line) for line in (first + process.stdout.read()).split()]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN])
@pytest.mark.parametrize("target", ["front", "group", "recorder", "each"])
def test_a_signal_arrives_once(built, number, target):
    with start_counting(built, start_new_session=True) as process:
        family = children(process)
        pids = {"front": [process.pid], "group": [-process.pid],
                "recorder": [family["loop-recorder"]],
                "each": [process.pid, *family.values()]}[target]
        for pid in pids:
            os.kill(pid, number)
        assert signals_received(process) == [number]
    assert process.returncode == 0
    assert Experiment(built, "exp").report("summary")["run"]["complete"]


def test_a_sender_that_takes_its_time_is_not_echoed(built):
    """As a batch system does, this signals one process after another, and does so again."""
    with start_counting(built, start_new_session=True) as process:
        pids = [process.pid, *children(process).values()]
        delayed = 0
        for _ in range(30):
            start = time.monotonic()
            for pid in pids:
                os.kill(pid, signal.SIGRTMIN)
                time.sleep(0.005)
            delayed += time.monotonic() - start > GRACE_S
        assert 30 <= len(signals_received(process)) <= 30 + 2 * delayed


def test_signals_that_are_passed_on_keep_their_order(built):
    with start_counting(built, preexec_fn=os.setpgrp) as process:
        for number in (signal.SIGTSTP, signal.SIGCONT, signal.SIGUSR1):
            process.send_signal(number)
            time.sleep(0.003)
        if not select.select([process.stdout], [], [], PATIENCE_S)[0]:
            process.kill()
            pytest.fail("the program stays stopped")
        assert signals_received(process) == [signal.SIGUSR1]


def test_a_group_signal_follows_a_program_that_left_the_group(built):
    with start_counting(built, *RECORD, "setsid", start_new_session=True) as process:
        os.killpg(process.pid, signal.SIGTERM)
        assert signals_received(process) == [signal.SIGTERM]


def test_killing_the_front_process_kills_the_program(built):
    with start_counting(built, "loopscope", "record", "--replace", "-o", "killed",
                        "--") as process:
        family = children(process)
        process.kill()
        wait_until(lambda: all(state_of(pid) == "Z" for pid in family.values()))
    run = Experiment(built, "killed").report("summary")["run"]
    assert (run["complete"], run["exit_status"]) == (False, None)


def test_the_program_outlives_its_recorder(built):
    with start_counting(built) as process:
        os.kill(children(process)["loop-recorder"], signal.SIGKILL)
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.readline() == f"{signal.SIGUSR1:02}\n"
        assert "recorder" in process.communicate("")[1]
    assert process.returncode == 0


def test_job_control_stops_and_continues_both(built):
    with start_counting(built, preexec_fn=os.setpgrp) as process:
        both = [process.pid, children(process)["signals"]]
        for pid in (process.pid, -process.pid):
            os.kill(pid, signal.SIGTSTP)
            wait_until(lambda: [state_of(pid).upper() for pid in both] == ["T", "T"])
            os.kill(pid, signal.SIGCONT)
            wait_until(lambda: "T" not in [state_of(pid).upper() for pid in both])
        process.communicate("")
    assert process.returncode == 0


def test_a_stopped_job_ends_if_only_the_program_is_continued(built):
    with start_counting(built, preexec_fn=os.setpgrp) as process:
        program = children(process)["signals"]
        os.killpg(process.pid, signal.SIGTSTP)
        wait_until(lambda: state_of(process.pid) == "T")
        os.kill(program, signal.SIGCONT)
        try:
            process.communicate("", timeout=PATIENCE_S)
        finally:
            process.kill()
    assert process.returncode == 0


def test_continuing_the_front_process_continues_the_recorder(built):
    with start_counting(built, preexec_fn=os.setpgrp) as process:
        family = [process.pid, children(process)["signals"], children(process)["loop-recorder"]]
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            wait_until(lambda: {state_of(pid).upper() for pid in family} == {"T"})
            process.send_signal(signal.SIGCONT)
            wait_until(lambda: "T" not in [state_of(pid).upper() for pid in family])
        finally:
            os.killpg(process.pid, signal.SIGCONT)


def test_the_terminal_is_the_programs(built):
    ours, theirs = pty.openpty()
    seen = bytearray()

    def has_shown(text):
        if select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 4096))
        return text in seen
    script = "test -t 0 -a -t 1 -a -t 2 && read word && echo got $word && exec ./signals count"
    with built.start(*RECORD, "sh", "-c", script, stdin=theirs, stdout=theirs, stderr=theirs,
                     start_new_session=True,
                     preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as process:
        os.write(ours, b"typed\n")
        wait_until(lambda: has_shown(b"got typed") and has_shown(b"ready"))
        os.write(ours, b"\x03")
        wait_until(lambda: has_shown(b"02\r\n"))
        time.sleep(3 * GRACE_S)
        os.write(ours, b"\x04")
        wait_until(lambda: has_shown(b"Your experiment path"))
    assert process.returncode == 0 and seen.count(b"02\r\n") == 1
    os.close(ours)
    os.close(theirs)
