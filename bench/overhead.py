"""What each engine costs a program at the default rate.

Where the program uses every core, the recorder's CPU time is in its gaps already.
"""
import os
from dataclasses import dataclass

import gaps
from profiler import RECORD, become_ordinary_user

ENGINES = ("perf", "ptrace")
LIMIT_PCT = 2.0
BUSY_SHARE = 0.1


@dataclass
class Layout:
    name: str
    threads: int
    cores: int


LAYOUTS = [Layout("1 thread, a core to spare", 1, 2), Layout("1 thread on 1 core", 1, 1),
           Layout("2 threads on 2 cores", 2, 2)]


def measure(layout: Layout) -> bool:
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:layout.cores]))
    pinned, load = ["taskset", "-c", cores], gaps.Load(layout.threads)
    if min(gaps.run_once(pinned, load, 0.25).gaps for _ in range(3)) > BUSY_SHARE:
        print(f"{layout.name:28}not measured: other work keeps the cores busy")
        return False
    prefixes = {engine: [*pinned, *RECORD[:-1], "--engine", engine, "--"] for engine in ENGINES}
    passed = True
    for engine, cost in gaps.costs({"bare": pinned, **prefixes}, load).items():
        total = 100 * (cost.gaps + (cost.outside if layout.cores > layout.threads else 0))
        passed &= total <= LIMIT_PCT
        print(f"{layout.name:28}{engine:8}{cost.gaps:8.2%}{cost.outside:10.2%}{total:9.2f}%"
              f"{LIMIT_PCT:7.0f}%{'' if total <= LIMIT_PCT else '  MISSED'}", flush=True)
    return passed


def run() -> bool:
    gaps.build_program()
    become_ordinary_user()
    print(f"{'Layout':28}{'Engine':8}{'Gaps':>8}{'Recorder':>10}{'Overhead':>10}{'Target':>8}")
    return all([measure(layout) for layout in LAYOUTS])
