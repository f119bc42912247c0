"""Times a workload beside its peers, and prints the table.

A suite is a module, named in SUITES in run.py, with

    def run() -> bool

which prints its results and returns False if it missed a target. It starts in an empty directory
of its own. A workload's suite builds a Case for each problem and returns `compare(cases)`:

    def ours(threads: int) -> Sample:
        result = json_of([program("loopscope-kmeans"), ..., "--json"], threads)
        return Sample(result["seconds"], result["inertia"])

    def scikit_learn(threads: int) -> Sample:
        result = json_of([peers.python_with("scikit-learn"), SOURCES / "driver.py"], threads)
        ...

    compare([Case("10 M x 2", [Contender("tuned", ours, target=50)],
                  [Contender("scikit-learn", scikit_learn)], tolerance=1e-6)])

A peer that raises Unavailable gets a row that says why, and the rest goes on.
"""
import json
import math
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("LOOPSCOPE_BUILD", SOURCES.parent / "build")).resolve()
THREADS = (1, 2)
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Unavailable(Exception):
    """A peer cannot run here. The text says why."""


@dataclass
class Sample:
    """One run. `answer` is a number that all contenders must agree on, such as a checksum."""
    seconds: float
    answer: float
    setup_seconds: float | None = None


@dataclass
class Contender:
    """`run` takes a number of threads. `target` is the least speed-up over the fastest peer."""
    name: str
    run: Callable[[int], Sample]
    target: float | None = None


@dataclass
class Rate:
    """Shows `amount` / seconds in place of seconds: Rate(2 * nnz / 1e9, "GFlop/s")."""
    amount: float
    unit: str


@dataclass
class Case:
    """`tolerance` is the relative difference that the answers may have."""
    name: str
    ours: list[Contender]
    peers: list[Contender]
    tolerance: float
    rounds: int = 5
    rate: Rate | None = None


@dataclass
class Series:
    contender: Contender
    samples: list[Sample] = field(default_factory=list)
    absence: str | None = None

    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)


def program(name: str) -> Path:
    return BUILD / "bin" / name


def output_of(command: Sequence[object], threads: int | None = None) -> str:
    """Runs a command, which must succeed, with OpenMP and BLAS held to `threads`."""
    words = [str(word) for word in command]
    limits = dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}
    result = subprocess.run(words, env={**os.environ, **limits}, capture_output=True, text=True,
                            errors="replace", check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout


def json_of(command: Sequence[object], threads: int) -> Any:
    return json.loads(output_of(command, threads))


def measure(contenders: list[Contender], threads: int, rounds: int) -> list[Series]:
    """The contenders take turns, so that a slow spell of the machine falls on all alike."""
    results = [Series(contender) for contender in contenders]
    for _ in range(rounds):
        for series in results:
            try:
                if not series.absence:
                    series.samples.append(series.contender.run(threads))
            except Unavailable as reason:
                series.absence = str(reason)
    return results


def figure(case: Case, series: Series) -> str:
    if case.rate:
        return f"{case.rate.amount / series.seconds():.2f} {case.rate.unit}"
    return f"{series.seconds():.3f} s"


def setup_note(series: Series) -> str:
    times = [sample.setup_seconds for sample in series.samples if sample.setup_seconds is not None]
    return f"  set-up {statistics.median(times):.3f} s" if times else ""


def verdict(case: Case, series: Series, peer: Series) -> str:
    """Empty if all is well."""
    expected = peer.samples[0].answer
    for sample in series.samples:
        if not math.isclose(sample.answer, expected, rel_tol=case.tolerance):
            return f"  WRONG: {sample.answer:.12g} against {expected:.12g}"
    target = series.contender.target
    return "  MISSED" if target and peer.seconds() / series.seconds() < target else ""


def print_row(case: Case, threads: int, series: Series, peer: Series | None) -> bool:
    start = f"  {series.contender.name:28}{threads:8}"
    if series.absence:
        print(f"{start}  not run: {series.absence}")
        return True
    target = series.contender.target
    ratio = f"{peer.seconds() / series.seconds():.2f}" if peer else "-"
    fault = verdict(case, series, peer) if peer else ""
    unjudged = "  not judged: no peer ran" if target and not peer else ""
    print(f"{start}{figure(case, series):>18}{ratio:>9}{f'{target:g}' if target else '':>8}"
          f"{setup_note(series)}{fault}{unjudged}".rstrip(), flush=True)
    return not fault


def compare(cases: Sequence[Case]) -> bool:
    """Prints a table for each case, with each ratio taken to the fastest peer that ran.

    Returns False if a target is missed or an answer differs from that peer's.
    """
    passed = True
    for case in cases:
        print(f"{case.name}\n{'Threads':>38}{f'Median of {case.rounds}':>18}{'Speed-up':>9}"
              f"{'Target':>8}", flush=True)
        for threads in THREADS:
            results = measure(case.ours + case.peers, threads, case.rounds)
            peers = [series for series in results[len(case.ours):] if not series.absence]
            best = min(peers, key=Series.seconds, default=None)
            for series in results:
                passed &= print_row(case, threads, series, best)
        print()
    return passed
