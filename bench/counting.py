"""Measures what a counting run costs, in the CPU time of all its processes."""
import json
import os
import resource
import shutil
import statistics

from profiler import LAMMPS, MPIRUN, RECORD, become_ordinary_user, write_melt
from timing import SOURCES, output_of, program

ROUNDS = 3
COUNT = ["./loopscope", "count", "exp", "--"]
KMEANS = ["./loopscope-kmeans", "--centroids", "50", "--kernel"]
HACCMK = ["./loopscope-haccmk", "--kernel"]
SPMV = ["./loopscope-spmv", "--mesh", "50", "--kernel"]
# A name, a launcher and a command.
CASES: list[tuple[str, list[str], list[str]]] = [
    ("An empty loop", [], ["./tight"]),
    ("k-means, plain", [], [*KMEANS, "plain", "--iterations", "10"]),
    ("k-means, tuned", [], [*KMEANS, "tuned", "--iterations", "40", "--dims", "8"]),
    ("HACCmk, plain", [], [*HACCMK, "plain", "--count", "40"]),
    ("HACCmk, tuned", [], [*HACCMK, "tuned", "--count", "400"]),
    ("SpMV, plain", [], [*SPMV, "plain", "--repetitions", "500"]),
    ("SpMV, tuned", [], [*SPMV, "tuned", "--repetitions", "1000"]),
    ("LAMMPS", [], LAMMPS),
    ("LAMMPS, 2 ranks", MPIRUN, LAMMPS),
]


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(command, threads=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def counted_pct() -> float:
    """Of the time in loops."""
    explain = ["./loopscope", "explain", "exp", "--no-model", "--format", "json"]
    loops = json.loads(output_of(explain))["loops"]
    counted_s = sum(loop["self_s"] for loop in loops if loop["counted_iterations"] is not None)
    return float(100 * counted_s / sum(loop["self_s"] for loop in loops))


def run() -> bool:
    if os.uname().machine != "x86_64":
        print("Not run: counting works on x86-64 only")
        return True
    output_of(["gcc", "-O2", SOURCES / "cost" / "tight.c", "-o", "tight"])
    for workload in ("kmeans", "haccmk", "spmv"):
        shutil.copy(program(f"loopscope-{workload}"), ".")
    become_ordinary_user()
    write_melt(500)
    print(f"{f'CPU time, median of {ROUNDS}':26}{'Alone':>9}{'Counted':>10}{'Ratio':>8}"
          f"{'Loop time counted':>20}")
    for name, launcher, command in CASES:
        output_of([*launcher, *RECORD, *command], threads=1)
        pairs = [(cpu_seconds([*launcher, *command]), cpu_seconds([*launcher, *COUNT, *command]))
                 for _ in range(ROUNDS)]
        alone_s, counted_s = (statistics.median(side) for side in zip(*pairs))
        print(f"{name:26}{alone_s:7.2f} s{counted_s:8.2f} s{counted_s / alone_s:8.2f}"
              f"{counted_pct():19.0f}%", flush=True)
    return True
