"""Sets loopscope beside perf, interleaved in one run and as an ordinary user."""
import os
import pwd
import re
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import stacks
from timing import program

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
MPIRUN = ["mpirun.openmpi", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo",
          "--mca", "btl", "self,vader", "-n", "2"]
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]
RECORD = ["./loopscope", "record", "--replace", "-o", "exp", "--"]
PERF_RECORD = ["perf", "record", "--no-bpf-event", "-o", "perf.data"]


@dataclass
class Result:
    measure: str
    ours_s: float
    perf_s: float
    limit_s: float


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    elapsed = time.perf_counter() - start
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
    return elapsed


def medians(commands: list[list[str]], rounds: int) -> list[float]:
    """The commands take turns, so that a slow spell of the machine falls on all alike."""
    times = [[seconds_of(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def start_and_stop() -> Result:
    bare, ours, perf = medians([["true"], [*RECORD, "true"], [*PERF_RECORD, "true"]], rounds=31)
    return Result("Time added to `true`", ours - bare, perf - bare, max(0.010, (perf - bare) / 10))


def record_lammps(loopscope: str) -> None:
    """Into exp."""
    Path("in.melt").write_text(re.sub(r"(?m)^run\s+\d+", "run 5000", MELT.read_text()))
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    seconds_of([*MPIRUN, *as_root, loopscope, *RECORD[1:], *LAMMPS])


def lammps_table() -> Result:
    record_lammps("./loopscope")
    seconds_of([*PERF_RECORD, "-e", "cpu-clock", "-F", "250", "--", *MPIRUN, *LAMMPS])
    ours, perf = medians([["./loopscope", "report", "exp", "--view", "loops"],
                          ["perf", "report", "--stdio", "-i", "perf.data"]], rounds=9)
    return Result("LAMMPS loop table (perf: functions)", ours, perf, 1.0)


def become_ordinary_user() -> None:
    """Root hides permission faults, but may be alone in reaching the build: hence the copy."""
    directory = os.getcwd()
    shutil.copy(program("loopscope"), directory)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(directory, nobody.pw_uid, nobody.pw_gid)
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
    os.environ.update(HOME=directory, TMPDIR=directory, PATH="/usr/bin:/bin")


def run() -> bool:
    become_ordinary_user()
    results = [start_and_stop(), lammps_table()]
    completeness = stacks.measure_all(MPIRUN)
    print(f"{'Measure':38}{'loopscope':>11}{'perf':>11}{'Ratio':>7}{'Target':>11}")
    for result in results:
        print(f"{result.measure:38}{result.ours_s * 1000:8.1f} ms{result.perf_s * 1000:8.1f} ms"
              f"{result.ours_s / result.perf_s:7.2f}{result.limit_s * 1000:8.0f} ms"
              f"{'' if result.ours_s < result.limit_s else '  MISSED'}")
    print()
    stacks.print_table(completeness)
    print()
    return (all(result.ours_s < result.limit_s for result in results)
            and not any(result.is_missed() for result in completeness))
