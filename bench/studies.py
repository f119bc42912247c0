"""How often `compare` sees a change where there is none, and what `tune` finds for HACCmk."""
import json
import shlex
from typing import Any

from timing import SOURCES, output_of, program

COMPARISONS = 40
MOST_FALSE_ALARMS = 3
LEAST_SPEEDUP = 5
KMEANS = [program("loopscope-kmeans"), "--kernel", "plain", "--threads", 1, "--points", 150_000,
          "--centroids", 50, "--iterations", 10]


def loopscope(*arguments: object) -> Any:
    return json.loads(output_of([program("loopscope"), arguments[0], "--format", "json",
                                 *arguments[1:]]))


def has_verdict(before: str, after: str) -> bool:
    result = loopscope("compare", before, after)
    return any(row["verdict"] != "unclear" for row in [result["wall"], *result["rows"]])


def count_false_alarms() -> bool:
    """Each side is a study of its own, made after the other, as a user's would be."""
    of_studies = of_single_runs = 0
    for _ in range(COMPARISONS):
        for side in ("before", "after"):
            output_of([program("loopscope"), "record", "--replace", "--repeat", 3, "--warmup", 0,
                       "-o", side, "--", *KMEANS])
        of_studies += has_verdict("before", "after")
        of_single_runs += has_verdict("before/runs/0", "after/runs/0")
    for name, count in (("studies of 3 runs", of_studies), ("single runs", of_single_runs)):
        print(f"k-means against itself, {name}: {count} of {COMPARISONS} have a verdict; target "
              f"{MOST_FALSE_ALARMS}{'  MISSED' if count > MOST_FALSE_ALARMS else ''}", flush=True)
    return max(of_studies, of_single_runs) <= MOST_FALSE_ALARMS


def tune_haccmk() -> bool:
    workloads = SOURCES.parent / "workloads"
    common = ("arguments", "memory", "message", "option_table", "vector_path")
    sources = [*workloads.glob("haccmk/*.c"), *(workloads / f"common/{name}.c" for name in common)]
    words = shlex.join(map(str, ["-D_GNU_SOURCE", "-fopenmp", "-I", workloads, *sources, "-lm"]))
    best = loopscope("tune", "--build", f'$CC $CFLAGS {words} -o "$BUILD_DIR/haccmk"', "--check",
                     '"checksum": ([^,]+)', "--tolerance", 1e-6, "--", "{build}/haccmk", "--kernel",
                     "plain", "--threads", 1, "--count", 100, "--particles", 4000, "--json")["best"]
    is_met = best["speedup"] >= LEAST_SPEEDUP and best["verdict"] == "faster"
    print(f"tune on plain HACCmk: {best['speedup']:.1f}x with {best['name']}; target "
          f"{LEAST_SPEEDUP}{'' if is_met else '  MISSED'}")
    return bool(is_met)


def run() -> bool:
    return all([count_false_alarms(), tune_haccmk()])
