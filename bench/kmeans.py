"""The tuned k-means kernel beside scikit-learn, on the same points and from the same start."""
import functools
from dataclasses import dataclass
from typing import Any

import peers
from timing import (SOURCES, THREADS, Case, Contender, Sample, Unavailable, compare, json_of,
                    output_of, program)

ITERATIONS = 25
DRIVER = SOURCES / "peers" / "kmeans_sklearn.py"
# In f32, rounding settles near ties differently, and the two runs drift apart a little.
TOLERANCES = {"f64": 1e-9, "f32": 1e-4}


@dataclass(frozen=True)
class Problem:
    points: int
    dims: int
    centroids: int
    precision: str
    distribution: str
    target: float


PROBLEMS = (
    Problem(10_000_000, 2, 50, "f64", "uniform", target=50),
    Problem(1_000_000, 32, 256, "f32", "blobs", target=4),
    Problem(1_000_000, 32, 256, "f32", "uniform", target=1.3),
)


@functools.cache
def points_file(problem: Problem) -> str:
    path = f"{problem.distribution}-{problem.dims}.npy"
    output_of([peers.python_with("scikit-learn"), DRIVER, "make", path, problem.points,
               problem.dims, problem.precision, problem.distribution, problem.centroids])
    return path


def tuned(problem: Problem, threads: int) -> Sample:
    """Each run is a new process, so it pays for its index and for first touching that memory."""
    source: list[object]
    try:
        source = [points_file(problem)]
    except Unavailable:
        source = ["--points", problem.points, "--dims", problem.dims,
                  "--distribution", problem.distribution]
    result = json_of([program("loopscope-kmeans"), *source, "--centroids", problem.centroids,
                      "--iterations", ITERATIONS, "--precision", problem.precision,
                      "--init", "first", "--json"], threads)
    return Sample(result["seconds"], result["inertia"])


def driver(action: str, problem: Problem, threads: int) -> Any:
    return json_of([peers.python_with("scikit-learn"), DRIVER, action, points_file(problem),
                    problem.centroids, ITERATIONS], threads)


@functools.cache
def inertia_if_empty_clusters_stay(problem: Problem) -> float:
    return float(driver("check", problem, max(THREADS))["inertia"])


def scikit_learn(problem: Problem, threads: int) -> Sample:
    """On blobs a few clusters empty. scikit-learn then moves them, and ends elsewhere for the same
    work, so there the answer to match comes from a run of its own that is not timed."""
    result = driver("time", problem, threads)
    if problem.distribution == "blobs":
        return Sample(result["seconds"], inertia_if_empty_clusters_stay(problem))
    return Sample(result["seconds"], result["inertia"])


def case(problem: Problem) -> Case:
    return Case(f"k-means, {problem.points:,} x {problem.dims}, k={problem.centroids}, "
                f"{problem.precision}, {problem.distribution}, {ITERATIONS} iterations",
                [Contender("tuned", functools.partial(tuned, problem), problem.target)],
                [Contender("scikit-learn lloyd", functools.partial(scikit_learn, problem))],
                TOLERANCES[problem.precision], rounds=3)


def run() -> bool:
    return compare([case(problem) for problem in PROBLEMS])
