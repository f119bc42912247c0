"""Rows of a table that sets a figure of loopscope's beside those of its peers, and a target."""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Usage:
    """Of a command and all that it waited for. `peak_mb` is that of the largest process."""
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str


def usage_of(command: Sequence[object]) -> Usage:
    """GNU time gives the peak, because a child of Python starts with Python's."""
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        with subprocess.Popen(["time", "-f", "%M", "-o", peak.name, *words], stdout=output,
                              stderr=log) as process:
            _, status, used = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{log.read()}")
        output.seek(0)
        return Usage(wall_s, used.ru_utime + used.ru_stime, int(peak.read()) * 1024 / 1e6,
                     output.read())


def medians(commands: Sequence[Sequence[object]], rounds: int) -> list[Usage]:
    """The commands take turns, so that a slow spell of the machine falls on all alike."""
    table = [[usage_of(command) for command in commands] for _ in range(rounds)]
    return [Usage(statistics.median(one.wall_s for one in column),
                  statistics.median(one.cpu_s for one in column),
                  statistics.median(one.peak_mb for one in column), column[-1].output)
            for column in zip(*table)]


def show(measure: str, unit: str, ours: float, most: float | None = None,
         peers: dict[str, float] | None = None) -> bool:
    """Prints a row, and returns whether `ours` is within the target, if there is one."""
    def figure(value: float) -> str:
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
    is_met = most is None or ours <= most
    print(f"{measure:50}{figure(ours):>8} {unit:10}"
          + ("" if most is None else f"target {figure(most)}").ljust(14)
          + ", ".join(f"{name} {figure(value)}" for name, value in (peers or {}).items())
          + ("" if is_met else "  MISSED"), flush=True)
    return is_met
