"""Whenever a run is killed, it leaves a report or says that nothing was recorded yet."""
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import progress
from harness import Experiment, is_sanitized, tool, wait_until
from streams import chunk_ends, chunks, only_stream, samples_in

RATE = 1000
NOTHING_YET = "nothing was recorded yet"
AT_ONCE = 6


@pytest.fixture(scope="module")
def built(module_work):
    """Static programs keep the reports quick: there is no debug file of libc to read."""
    module_work.build("gcc -O2 -g -static -o progress progress.c", "record/progress.c")
    module_work.build("gcc -O2 -g -static -o spinners spinners.c", "record/spinners.c")
    module_work.loopscope("run", "-o", "old", "--", "./spinners", "first", 0.1)
    return module_work


def report_of(work, path):
    """The functions, or None if nothing was recorded yet."""
    result = work.loopscope("report", path, "--view", "functions", "--format", "json", status=None)
    if result.returncode == 0:
        return json.loads(result.stdout)
    assert result.returncode == 1 and NOTHING_YET in result.stderr, result.stderr
    return None


def is_the_old_one(work, path, report):
    """A run that replaces an experiment leaves all of it, or none."""
    if report and report["run"]["command"][0] == "./spinners":
        assert report["groups"] == report_of(work, "old")["groups"]
        return True
    assert not (work.dir / path / "report.html").exists()
    assert not report or "spinners" not in {row["module"] for row in report["groups"][0]["rows"]}
    return False


def prepare(work, path, start):
    if start == "replace":
        work.run("cp", "-r", "old", path)
    elif start == "empty":
        work.run("mkdir", path)


def run_and_kill(work, path, start, delay_s):
    """The delay counts from the exec or, for a new directory, from when that appears. Returns the
    output, and the times before the start and of the kill."""
    prepare(work, path, start)
    program = shutil.copy(work.dir / "progress", work.dir / f"{path}.program")
    started_at = time.monotonic()
    with work.start("loopscope", "record", "-o", path, "--replace", "--rate", RATE, "--", program,
                    100, 0, start_new_session=True) as process:
        try:
            wait_until((work.dir / path).exists, pause_s=0)
            time.sleep(delay_s)
        finally:
            killed_at = time.monotonic()
            os.killpg(process.pid, signal.SIGKILL)
        output = process.communicate()[0]
    assert process.returncode == -signal.SIGKILL
    # So that names can come only from the experiment's own copy.
    os.unlink(program)
    return output, started_at, killed_at


def seconds_lost(work, number, start, delay_s):
    path = f"killed-{number}"
    output, started_at, killed_at = run_and_kill(work, path, start, delay_s)
    report = report_of(work, path)
    ran_s = killed_at - started_at
    if is_the_old_one(work, path, report) or not report:
        return ran_s
    run = report["run"]
    assert (run["complete"], run["exit_status"]) == (False, None)
    progress.assert_little_is_lost(report["groups"][0]["rows"], run["rate_hz"], output, killed_at)
    return ran_s - run["wall_s"]


def test_a_hundred_kills(built):
    draw = random.Random(8)
    delays = [*(10 ** draw.uniform(-6, -1.3) for _ in range(45)),
              *(draw.uniform(0.05, 1) for _ in range(35)),
              *(draw.uniform(2.5, 4.5) for _ in range(20))]
    kills = [(number, draw.choice(["new", "empty", "replace"]), delay_s)
             for number, delay_s in enumerate(delays)]
    # The earliest run alone, or they would be late.
    losses = [seconds_lost(built, *kill) for kill in kills[:45]]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        losses += pool.map(lambda kill: seconds_lost(built, *kill), reversed(kills[45:]))
    print(f"The largest loss of {len(losses)} was {max(losses):.2f} s")
    assert max(losses) <= progress.LOSS_LIMIT_S


@pytest.mark.parametrize("start", ["empty", "replace"])
def test_a_kill_before_each_change_to_the_directory(built, start):
    """Chance seldom finds the microseconds between two steps, so strace stops at each."""
    if built.run("strace", "-o", "/dev/null", "true", status=None).returncode:
        pytest.skip("ptrace is refused here")
    kills = 0
    for call in ("mkdir", "write", "rename", "unlink"):
        for count in itertools.count(1):
            path = f"{start}-{call}-{count}"
            prepare(built, path, start)
            record = ["loopscope", "record", "-o", path, "--replace", "./progress", 0, 0]
            if built.run("strace", "-o", "/dev/null", f"--inject=/^{call}:signal=KILL:when={count}",
                         *record, status=None,
                         env={"ASAN_OPTIONS": "detect_leaks=0"}).returncode == 0:
                break
            kills += 1
            is_the_old_one(built, path, report_of(built, path))
            built.run(*record)
            assert Experiment(built, path).report("summary")["run"]["complete"]
            assert len(list((built.dir / path).glob("nodes/*/*"))) == 1
    assert kills >= 6


class KnownStream:
    """A real recording, with the number of samples up to the end of each chunk."""

    def __init__(self, work):
        self.experiment = work.record("./progress", 0.25, 0, rate=RATE)
        self.path = only_stream(self.experiment)
        self.content = self.path.read_bytes()
        self.samples_until = dict(zip(chunk_ends(self.content), itertools.accumulate(
            samples_in(*chunk) for chunk in chunks(self.content))))
        assert self.samples_within(len(self.content)) > 100

    def samples_within(self, size):
        return max((count for end, count in self.samples_until.items() if end <= size), default=0)

    def outcomes(self, harm):
        """For each offset, what profile-cuts says and the samples of the chunks before it."""
        # Thousands of loads are quick only with no binary to open.
        shutil.rmtree(self.experiment.path / "modules")
        program = self.experiment.work.dir / "progress"
        away = program.rename(program.with_name("away"))
        try:
            lines = subprocess.run([tool("profile-cuts"), harm, self.experiment.path, self.path],
                                   check=True, capture_output=True, text=True).stdout.splitlines()
        finally:
            away.rename(program)
        assert len(lines) == len(self.content)
        return [(line, self.samples_within(offset)) for offset, line in enumerate(reversed(lines))]


def test_reports_of_a_stream_cut_at_and_before_the_end_of_each_chunk(built):
    if is_sanitized():
        pytest.skip("too long under the sanitizers, which see every offset in the next test")
    stream = KnownStream(built)
    path = stream.experiment.path
    for size in sorted({end - short for end in stream.samples_until for short in (0, 1)}):
        stream.path.write_bytes(stream.content[:size])
        report = report_of(built, path)
        assert (report["run"]["samples"] if report else 0) == stream.samples_within(size)
        if size in stream.samples_until:
            assert built.loopscope("report", path, status=None).returncode == (not report)


def test_a_stream_cut_at_every_offset(built):
    for outcome, samples in KnownStream(built).outcomes("cut"):
        assert outcome == f"{samples} incomplete" or (NOTHING_YET in outcome and not samples)


def test_a_stream_damaged_at_every_offset(built):
    stream = KnownStream(built)
    outcomes = stream.outcomes("flip")
    # This bit turns the format's number from 1 to 0, and no sample is the worse for it.
    assert outcomes.pop(len("LOOPSCOP"))[0] == f"{max(stream.samples_until.values())} complete"
    for outcome, samples in outcomes:
        # A damaged length looks like a cut, and a damaged version like a newer one.
        is_refused = any(cause in outcome for cause in (NOTHING_YET, "damaged", "newer format"))
        assert (outcome in (f"{samples} incomplete", f"{samples} damaged-stream")
                or (is_refused and not samples))
