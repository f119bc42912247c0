"""Builds small programs and runs loopscope on them, always as an ordinary user."""
import functools
import json
import math
import os
import pwd
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LOOPSCOPE_BUILD", ROOT / "build")).resolve()
PROGRAMS = ROOT / "tests" / "programs"
TIMEOUT_S = 180
LEVELS = ("cluster", "node", "process", "thread")
both_engines = pytest.mark.usefixtures("either_engine")


def ordinary_user():
    """Arguments for subprocess that drop root, which hides permission and locked-memory faults."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@functools.cache
def is_sanitized():
    return "LOOPSCOPE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


def only_in_the_plain_pass():
    """For tests that run builds of their own, and so gain nothing from a sanitized one."""
    if is_sanitized():
        pytest.skip("runs a build of its own, which the pass without sanitizers covers")


def tool(name):
    """The program built from tests/tools/MODULE/NAME.c, asked for as MODULE-NAME."""
    return BUILD / "tests" / "tools" / name


def line_of(source, marker):
    """The number of the one line that holds `marker`, in a file under tests/programs."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [n for n, text in enumerate(lines, 1) if marker in text]
    return number


def child_pids(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def children(process):
    """The pids of a running process's children, by name."""
    return {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in child_pids(process.pid)}


def wait_until(condition, describe=str, pause_s=0.01):
    """`describe` gives the message if the condition never holds."""
    deadline = time.monotonic() + TIMEOUT_S / 2
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(pause_s)


def state_of(pid):
    """A process's state letter; Z once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def only(rows, **wanted):
    """The one row with these values."""
    found = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    assert len(found) == 1, f"{len(found)} rows match {wanted} among {rows[:12]}"
    return found[0]


def own_times(output):
    """The `time NAME SECONDS` lines that a program printed from its own CPU clock, summed."""
    times = {}
    for words in map(str.split, output.splitlines()):
        if len(words) == 3 and words[0] == "time":
            times[words[1]] = times.get(words[1], 0) + float(words[2])
    return times


def assert_time(sampled_s, own_s, rate_hz):
    """Sampled time equals the program's own, within 5% and four standard errors."""
    allowed = 0.05 * own_s + 4 * math.sqrt(max(own_s * rate_hz, 1)) / rate_hz
    assert abs(sampled_s - own_s) <= allowed, f"sampled {sampled_s:.4f} s, own {own_s:.4f} s"


class Experiment:
    def __init__(self, work, path, result=None):
        self.work, self.path, self.result = work, path, result

    def report(self, view, *options, by="cluster"):
        return json.loads(self.work.loopscope(
            "report", self.path, "--view", view, "--by", by, "--format", "json", *options).stdout)

    def rows(self, view, *options):
        return self.report(view, *options)["groups"][0]["rows"]

    def warnings(self, *options):
        """The loop view's warnings, as a map from code to text."""
        texts = {}
        for warning in self.report("loops", *options)["run"]["warnings"]:
            texts[warning["code"]] = texts.get(warning["code"], "") + warning["message"] + "\n"
        return texts


class Workspace:
    """A directory that the ordinary user owns, with the product's programs on PATH."""

    engine = None  # that of every recording; the fixture `either_engine` sets it

    def __init__(self, directory, programs):
        self.dir = directory
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(directory), "TMPDIR": str(directory), "LANG": "C.UTF-8",
            # By default a sanitized loopscope would lower the core limit that programs inherit.
            "ASAN_OPTIONS": "disable_coredump=0",
        }
        self.experiments = 0
        self.give(directory)

    def give(self, path):
        """Makes the ordinary user the owner of something that the test created."""
        if user := ordinary_user():
            os.chown(path, user["user"], user["group"], follow_symlinks=False)
        return path

    def write(self, name, text, mode=0o644):
        path = self.dir / name
        path.write_text(text)
        path.chmod(mode)
        return self.give(path)

    def start(self, *command, env=None, **options):
        """A Popen with pipes for output. `env` adds to the workspace's environment."""
        defaults = {"cwd": self.dir, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "text": True, "errors": "surrogateescape"}
        words = [str(word) for word in command]
        for at in range(1, len(words) if self.engine == "ptrace" else 0):
            if words[at - 1] == "loopscope" and words[at] in ("record", "run"):
                words.insert(at + 1, "--engine=ptrace")
        return subprocess.Popen(words, env={**self.env, **(env or {})},
                                **{**defaults, **ordinary_user(), **options})

    def run(self, *command, status=0, input=None, **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*command, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=TIMEOUT_S)
            finally:
                process.kill()
        assert status in (None, process.returncode), \
            f"{command} ended with {process.returncode}:\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def build(self, command, *sources):
        """Copies `sources` and spin.h from tests/programs to here, then runs a compiler line."""
        for source in ("spin.h", *sources):
            self.give(shutil.copy(PROGRAMS / source, self.dir))
        return self.run(*shlex.split(command))

    def loopscope(self, *arguments, **options):
        return self.run("loopscope", *arguments, **options)

    def record(self, *command, rate=2000, flags=(), under=(), **options):
        """Records a command into a new experiment. `under` is a launcher to start it with."""
        self.experiments += 1
        path = self.dir / f"experiment-{self.experiments}"
        result = self.run(*under, "loopscope", "record", "-o", path, "--rate", rate, *flags, "--",
                          *command, **options)
        return Experiment(self, path, result)
