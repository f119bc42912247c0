"""What each engine costs a program at the default rate.

Whole runs vary by far more than that. So a spinning program sums the gaps in its clock, and the
recorder's CPU time is added. Where the program uses every core, that time is in the gaps already.
"""
import os
import resource
import shutil
import statistics
from dataclasses import dataclass

import peers
from profiler import become_ordinary_user
from timing import output_of

ENGINES = ("perf", "ptrace")
LIMIT_PCT = 2.0
BUSY_SHARE = 0.1
ROUNDS = 5
SECONDS = 1.0
# By then the recorder has read the topology and copied the binaries, which it does once.
WARM_UP_S = 0.4


@dataclass
class Layout:
    name: str
    threads: int
    cores: int


LAYOUTS = [Layout("1 thread, a core to spare", 1, 2), Layout("1 thread on 1 core", 1, 1),
           Layout("2 threads on 2 cores", 2, 2)]


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(layout: Layout, engine: str | None, seconds: float) -> tuple[float, float]:
    """The share of the time that was in gaps, and the CPU seconds used outside the program."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:layout.cores]))
    record = ["./loopscope", "record", "--replace", "-o", "exp", "--engine", engine, "--"]
    warm_up_s = WARM_UP_S if engine else 0
    before_s = children_cpu_s()
    gaps, own_s = map(float, output_of(["taskset", "-c", cores, *(record if engine else []),
                                        "./gaps", layout.threads, warm_up_s, seconds]).split())
    return gaps, children_cpu_s() - before_s - own_s


def one_round(layout: Layout) -> dict[str, tuple[float, float]]:
    """Percentages beyond a bare run's gaps, and beyond the CPU time of the warm-up alone."""
    bare_gaps = run_once(layout, None, SECONDS)[0]
    costs = {}
    for engine in ENGINES:
        gaps, cpu_s = run_once(layout, engine, SECONDS)
        cpu_s -= run_once(layout, engine, SECONDS / 1000)[1]
        costs[engine] = 100 * (gaps - bare_gaps), 100 * cpu_s / (SECONDS * layout.threads)
    return costs


def run() -> bool:
    shutil.copy(peers.build("overhead-gaps", "cc", "-O2", "-pthread", "overhead_gaps.c"), "gaps")
    become_ordinary_user()
    print(f"{'Layout':28}{'Engine':8}{'Gaps':>8}{'Recorder':>10}{'Overhead':>10}{'Target':>8}")
    passed = True
    for layout in LAYOUTS:
        if min(run_once(layout, None, SECONDS / 4)[0] for _ in range(3)) > BUSY_SHARE:
            print(f"{layout.name:28}not measured: other work keeps the cores busy")
            passed = False
            continue
        rounds = [one_round(layout) for _ in range(ROUNDS)]
        for engine in ENGINES:
            gaps = statistics.median(costs[engine][0] for costs in rounds)
            recorder = statistics.median(costs[engine][1] for costs in rounds)
            total = gaps + (recorder if layout.cores > layout.threads else 0)
            passed &= total <= LIMIT_PCT
            print(f"{layout.name:28}{engine:8}{gaps:7.2f}%{recorder:9.2f}%{total:9.2f}%"
                  f"{LIMIT_PCT:7.0f}%{'' if total <= LIMIT_PCT else '  MISSED'}", flush=True)
    print()
    return passed
