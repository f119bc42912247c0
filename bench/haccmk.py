"""Sets the kernels of loopscope-haccmk beside clang's build of the plain force loop."""
import functools
from collections.abc import Callable
from pathlib import Path

import peers
from timing import SOURCES, Case, Contender, Rate, Sample, compare, json_of, program

WORKLOADS = SOURCES.parent / "workloads"
PARTICLES = 15000
# The count with a published checksum, and that of the reference run, each with its rounds.
ROUNDS = {327: 7, 3000: 3}


@functools.cache
def clang_build() -> Path:
    return peers.build("haccmk-clang", "clang", "-O3", "-march=native", "-ffast-math", "-fopenmp",
                       "-D_GNU_SOURCE", f"-I{WORKLOADS}", "-include", "haccmk_sqrt.h",
                       *WORKLOADS.glob("haccmk/*.c"), *WORKLOADS.glob("common/*.c"), "-lm")


def runner(find: Callable[[], Path], kernel: str, count: int) -> Callable[[int], Sample]:
    def sample(threads: int) -> Sample:
        result = json_of([find(), "--kernel", kernel, "--count", count, "--particles", PARTICLES,
                          "--json"], threads)
        return Sample(result["seconds"], result["checksum"])
    return sample


def case(count: int) -> Case:
    ours = functools.partial(program, "loopscope-haccmk")
    pairs = count * sum(range(400, PARTICLES, 20))
    return Case(f"HACCmk, count {count}, N {PARTICLES}; skipped pairs are counted",
                [Contender("vector", runner(ours, "vector", count), target=1.2),
                 Contender("tuned", runner(ours, "tuned", count), target=3.5)],
                [Contender("clang -ffast-math, sqrt", runner(clang_build, "plain", count))],
                tolerance=1e-6, rounds=ROUNDS[count], rate=Rate(pairs / 1e9, "G pairs/s"))


def run() -> bool:
    return compare([case(count) for count in ROUNDS])
