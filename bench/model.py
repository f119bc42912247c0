"""Sets the cycle model beside the measured cycles of loops whose data fit in L1."""
import json
import platform
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers
from timing import output_of, program

TARGET_ERROR = 0.15
ROUNDS = 30
COMMON = ("-g", "-fno-math-errno")
NATIVE = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
# Skylake's tuning makes both compilers use gather instructions.
GATHERS = ("-mtune=skylake",) if platform.machine() == "x86_64" else ()
BUILDS = {
    "gcc-scalar": ("gcc", "-O2", "-fno-tree-vectorize", NATIVE),
    "gcc-baseline": ("gcc", "-O3"),
    "gcc-native": ("gcc", "-O3", "-ffast-math", NATIVE, *GATHERS),
    "clang-scalar": ("clang", "-O2", "-fno-vectorize", "-fno-slp-vectorize", NATIVE),
    "clang-baseline": ("clang", "-O3"),
    "clang-native": ("clang", "-O3", "-ffast-math", NATIVE, *GATHERS),
}
# The model must decline the first in every build, and the second where it is a gather.
CALL, GATHER = "logarithm", "lookup"


@dataclass
class Loop:
    """Cycles are for one iteration of the source loop."""
    measured: float
    facts: dict[str, Any]

    def modelled(self) -> float | None:
        model, elements = self.facts["model"], self.facts["elements"]
        return model["cycles"] / elements if model and elements else None

    def error(self) -> float | None:
        cycles = self.modelled()
        return None if cycles is None else cycles / self.measured - 1


def main_loops(binary: Path, kernels: list[str]) -> dict[str, Any]:
    loops = json.loads(output_of([program("loopscope"), "explain", binary, "--format", "json",
                                  *(f"--function={kernel}" for kernel in kernels)]))["loops"]
    return {kernel: max((loop for loop in loops if loop["function"] == kernel),
                        key=lambda loop: (loop["role"] == "main", loop["elements"] or 0))
            for kernel in kernels}


def cycles_of(timings: list[dict[str, float]]) -> float:
    """The difference of two lengths leaves out what a call costs before and after its loop."""
    least = {key: min(timing[key] for timing in timings) for key in timings[0]}
    return (least["whole"] - least["half"]) / least["cycle"] / (least["iterations"] / 2)


def measure() -> dict[str, dict[str, Loop]]:
    """The builds take turns, so that each meets the quiet spells of a shared machine."""
    binaries = {name: peers.build(f"model-{name}", compiler, *COMMON, *flags, "model_loops/main.c",
                                  "model_loops/kernels.c", "-lm")
                for name, (compiler, *flags) in BUILDS.items()}
    rounds = [{name: json.loads(output_of([binary])) for name, binary in binaries.items()}
              for _ in range(ROUNDS)]
    return {name: {kernel: Loop(cycles_of([each[name][kernel] for each in rounds]), facts)
                   for kernel, facts in main_loops(binary, list(rounds[0][name])).items()}
            for name, binary in binaries.items()}


def print_loops(name: str, loops: dict[str, Loop]) -> None:
    print(f"{name:18}{'Measured':>9}{'Model':>8}{'Error':>8}  Bottleneck")
    for kernel, loop in loops.items():
        start = f"  {kernel:16}{loop.measured:9.2f}"
        if (model := loop.facts["model"]) and not loop.facts["elements"]:
            print(f"{start}{'-':>8}{'-':>8}  not compared: its unrolling is unknown")
        elif model:
            print(f"{start}{loop.modelled():8.2f}{loop.error():+8.0%}  "
                  f"{'; '.join([model['bottleneck'], *model['caveats']])}")
        else:
            print(f"{start}{'-':>8}{'-':>8}  flagged: {loop.facts['model_note']}")
    print(flush=True)


def summarise(subject: str, errors: dict[str, float]) -> float:
    """Returns the median."""
    sizes = [abs(error) for error in errors.values()]
    worst = max(errors, key=lambda name: abs(errors[name]))
    print(f"{subject}: median error {statistics.median(sizes):.1%} over {len(sizes)} loops, "
          f"{sum(size <= TARGET_ERROR for size in sizes)} within {TARGET_ERROR:.0%}, "
          f"worst {errors[worst]:+.0%} ({worst})")
    return statistics.median(sizes)


def gain_errors(results: dict[str, dict[str, Loop]]) -> dict[str, float]:
    """Each scalar loop's estimated gain against that of its vector build, where there is one."""
    errors = {}
    print(f"{'Gain from vectorising':24}{'Measured':>9}{'Estimate':>9}{'Error':>8}")
    for compiler in ("gcc", "clang"):
        for kernel, scalar in results[f"{compiler}-scalar"].items():
            vector = results[f"{compiler}-native"][kernel]
            estimate = scalar.facts["gain_vectorised"]
            if estimate and vector.facts["vectorised"] and vector.facts["model"]:
                name, gain = f"{compiler} {kernel}", scalar.measured / vector.measured
                errors[name] = estimate / gain - 1
                print(f"  {name:22}{gain:9.1f}{estimate:9.1f}{errors[name]:+8.0%}")
    print()
    return errors


def unflagged(results: dict[str, dict[str, Loop]]) -> list[str]:
    cases = [(name, CALL) for name in results]
    cases += [(name, GATHER) for name in results if GATHERS and name.endswith("-native")]
    return [f"{name} {kernel}" for name, kernel in cases if results[name][kernel].facts["model"]]


def run() -> bool:
    results = measure()
    for name, loops in results.items():
        print_loops(name, loops)
    errors = {f"{name} {kernel}": error for name, loops in results.items()
              for kernel, loop in loops.items() if (error := loop.error()) is not None}
    if not errors:
        print("No loop was modelled.")
        return False
    if gains := gain_errors(results):
        summarise("Gain from vectorising", gains)
    median = summarise("Cycles", errors)
    print(f"The target for the median is {TARGET_ERROR:.0%}."
          f"{'  MISSED' if median > TARGET_ERROR else ''}")
    missed = unflagged(results)
    print(f"NOT FLAGGED: {', '.join(missed)}\n" if missed else "Calls and gathers are flagged.\n")
    return median <= TARGET_ERROR and not missed
