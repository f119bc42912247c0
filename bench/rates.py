"""Sets the measured rates of loops beside those that programs work out from their own timers."""
import json
import os
import re
import shutil
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from figures import show
from profiler import LAMMPS, MPIRUN, become_ordinary_user, write_melt
from timing import SOURCES, output_of, program

Loop = dict[str, Any]

KERNELS = SOURCES.parent / "tests" / "programs" / "rate_kernels"
COMPILERS = {"gcc": "c", "clang": "c", "g++": "cpp", "clang++": "cpp", "gfortran": "f90"}
FLAGS = {"O2": ["-O2"], "O3": ["-O3", "-march=native"]}
SECONDS = 1
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
# FLOPs and bytes loaded for an element. Copy is a call to memcpy.
STREAM = {"Scale": (1, 8), "Add": (1, 16), "Triad": (2, 16)}


def record(command: Sequence[object], launcher: Sequence[str] = ()) -> str:
    return output_of([*launcher, "./loopscope", "record", "-q", "--replace", "-o", "exp", "--rate",
                      1000, "--", *command], threads=1)


def count(command: Sequence[object], launcher: Sequence[str] = ()) -> None:
    output_of([*launcher, "./loopscope", "count", "exp", "--", *command], threads=1)


def loops() -> list[Loop]:
    explain = ["./loopscope", "explain", "exp", "--no-model", "--format", "json"]
    return list(json.loads(output_of(explain))["loops"])


def kernels(binaries: list[str]) -> bool:
    errors = []
    cases = [(binary, name) for binary in binaries for name in output_of([binary]).split()]
    for binary, name in cases:
        flops, seconds = map(float, record([binary, name, SECONDS]).split())
        hottest = loops()[0]
        if gflops := (hottest["measured"] or {}).get("gflops"):
            errors.append(abs(gflops * seconds * 1e9 / flops - 1))
        if not gflops or errors[-1] > 0.1:
            print(f"  {binary} {name}:",
                  f"off by {errors[-1]:.0%}" if gflops else hottest["measured_obstacle"])
    close = sum(error <= 0.1 for error in errors)
    print(f"{len(cases)} cases: {close} within 10%, {len(cases) - len(errors)} with no rate")
    show("Median error", "%", 100 * statistics.median(errors))
    return (show("Cases not within 10%", "%", 100 - 100 * close / len(cases), 20)
            & show("Largest error", "%", 100 * max(errors), 25))


def per_distance(result: dict[str, float], found: list[Loop]) -> tuple[Loop, float]:
    """The time includes a last pass, which labels the points."""
    loop = next(loop for loop in found
                if (loop["function"], loop["level"]) == ("nearest_centroid", "outermost"))
    return loop, result["points"] * result["centroids"] * (result["iterations"] + 1)


def per_pair(result: dict[str, float], found: list[Loop]) -> tuple[Loop, float]:
    sources = sum(range(400, int(result["particles"]), 20))
    return found[0], result["count"] * sources / (found[0]["elements"] or 1)


def per_entry(result: dict[str, float], found: list[Loop]) -> tuple[Loop, float]:
    return found[0], result["nnz"] * result["repetitions"] / (found[0]["flops"] / 2)


def workload(name: str, words: str,
             locate: Callable[[dict[str, float], list[Loop]], tuple[Loop, float]]) -> bool:
    """`locate` gives the kernel's loop, and its iterations in the time that the workload prints."""
    command = [f"./loopscope-{name}", *words.split(), "--json"]
    result = json.loads(record(command))
    if not locate(result, loops())[0]["measured"]:
        count(command)
    loop, iterations = locate(result, loops())
    if not loop["measured"]:
        print(f"{name} {words}: no rate: {loop['measured_note']}")
        return False
    own_ns = result["seconds"] * 1e9 / iterations
    return show(f"{name} {words.split()[1]}, by {loop['measured']['method']}: error", "%",
                100 * abs(loop["measured"]["ns_per_iteration"] / own_ns - 1), 10)


def print_shares(title: str) -> None:
    shares: Counter[str] = Counter()
    found = loops()
    for loop in found:
        has_rate = loop["measured"] is not None
        shares["a rate" if has_rate else loop["measured_obstacle"]] += loop["self_s"]
    whole = sum(loop["self_s"] for loop in found)
    print(f"{title}:", ", ".join(f"{reason} {seconds / whole:.0%}"
                                 for reason, seconds in shares.most_common()
                                 if seconds >= 0.005 * whole), flush=True)


def stream_kernels() -> bool:
    """hpcc is stripped, so its loops are told by their length and their work."""
    output = Path("hpccoutf.txt").read_text()
    size = int(re.findall(r"STREAM_VectorSize=(\d+)", output)[0])
    is_met = True
    for name, work in STREAM.items():
        own_s = statistics.mean(map(float, re.findall(rf"(?m)^{name}: +\S+ +(\S+)", output)))
        times = [loop["measured"]["ns_per_iteration"] * 1e-9 * size / elements for loop in loops()
                 if loop["measured"] and (elements := loop["store_bytes"] / 8)
                 and (loop["flops"] / elements, loop["load_bytes"] / elements) == work
                 and abs((loop["trip_count"] or size / elements) * elements / size - 1) < 0.2]
        is_met &= show(f"hpcc's STREAM {name}: error", "%",
                       100 * abs(times[0] / own_s - 1) if times else float("inf"), 15)
    return is_met


def real_programs() -> bool:
    write_melt(10000)
    record(LAMMPS, MPIRUN)
    print_shares("LAMMPS, loop time by samples")
    count(LAMMPS, MPIRUN)
    print_shares("LAMMPS, with a counting run")
    problem = re.sub(r"(?m)^2(\s+[PQ]s)", r"1\1", HPCC_INPUT.read_text())
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^1000(\s+Ns)", r"5000\1", problem))
    alone = [*MPIRUN[:-1], "1"]
    record(["hpcc"], alone)
    print_shares("hpcc, loop time by samples")
    return stream_kernels()


def run() -> bool:
    binaries = []
    for compiler, suffix in COMPILERS.items():
        for level, flags in FLAGS.items():
            binaries.append(f"./{compiler}-{level}")
            output_of([compiler, "-g", *flags, f"{KERNELS}.{suffix}", "-o", binaries[-1]])
    for name in ("kmeans", "haccmk", "spmv"):
        shutil.copy(program(f"loopscope-{name}"), ".")
    become_ordinary_user()
    results = [kernels(binaries),
               workload("kmeans", "--kernel plain --centroids 50 --iterations 20", per_distance),
               workload("haccmk", "--kernel plain --count 20", per_pair),
               workload("haccmk", "--kernel vector --count 1000", per_pair)]
    if os.uname().machine == "x86_64":
        results += [workload("spmv", "--kernel plain --mesh 50 --repetitions 1000", per_entry),
                    real_programs()]
    return all(results)
