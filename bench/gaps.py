"""Measures a profiler's cost on a noisy machine, where whole runs vary by far more than that.

Spinning threads sum the gaps in their clocks. The CPU time that is used outside the program is
taken too. Both leave out a warm-up, in which a recorder does what it does only once.
"""
import shutil
import statistics
from dataclasses import dataclass

import peers
from figures import usage_of

SECONDS = 1.0


@dataclass
class Load:
    threads: int = 1
    stack_bytes: int = 4096
    warm_up_s: float = 0.4


@dataclass
class Cost:
    """Shares of the threads' time."""
    gaps: float
    outside: float


def build_program() -> None:
    shutil.copy(peers.build("gaps", "cc", "-O2", "-pthread", "cost/gaps.c"), ".")


def run_once(prefix: list[str], load: Load, seconds: float = SECONDS) -> Cost:
    usage = usage_of([*prefix, "./gaps", load.threads, load.warm_up_s, seconds, load.stack_bytes])
    gaps, own_s = map(float, usage.output.split())
    return Cost(gaps, (usage.cpu_s - own_s) / (SECONDS * load.threads))


def costs(prefixes: dict[str, list[str]], load: Load, rounds: int = 7) -> dict[str, Cost]:
    """Medians for each prefix to the command, less the gaps under the one that is named "bare"."""
    def one_round() -> dict[str, Cost]:
        bare = run_once(prefixes["bare"], Load(load.threads, warm_up_s=0))
        found = {}
        for name in prefixes.keys() - {"bare"}:
            whole, start = run_once(prefixes[name], load), run_once(prefixes[name], load, 0.001)
            found[name] = Cost(whole.gaps - bare.gaps, whole.outside - start.outside)
        return found
    table = [one_round() for _ in range(rounds)]
    return {name: Cost(statistics.median(one[name].gaps for one in table),
                       statistics.median(one[name].outside for one in table))
            for name in prefixes if name != "bare"}
