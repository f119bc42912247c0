"""scikit-learn's Lloyd iterations for bench/kmeans.py, in the Python of the peers' environment.

    kmeans_sklearn.py make FILE.npy POINTS DIMS f64|f32 uniform|blobs BLOBS
    kmeans_sklearn.py time|check FILE.npy CENTROIDS ITERATIONS
"""
import importlib
import json
import sys
import time
from typing import Any

# By name, so that type checks pass where these are not installed.
numpy = importlib.import_module("numpy")
cluster = importlib.import_module("sklearn.cluster")
metrics = importlib.import_module("sklearn.metrics")


def make(path: str, count: int, dims: int, precision: str, shape: str, blobs: int) -> None:
    """Draws from the distributions that loopscope-kmeans generates."""
    draw = numpy.random.default_rng(0)
    if shape == "blobs":
        centres = draw.uniform(-10, 10, (blobs, dims))
        points = centres[draw.integers(blobs, size=count)] + draw.normal(size=(count, dims))
    else:
        points = draw.random((count, dims))
    numpy.save(path, points.astype({"f64": "float64", "f32": "float32"}[precision]))


def inertia(points: Any, centres: Any, labels: Any) -> float:
    """scikit-learn sums its own in the precision of the points, which in f32 is too coarse."""
    return float(numpy.square(points - centres[labels]).sum(dtype="float64"))


def time_lloyd(path: str, centroids: int, iterations: int) -> None:
    points = numpy.load(path)
    model = cluster.KMeans(centroids, init=points[:centroids].copy(), n_init=1, tol=0,
                           max_iter=iterations, algorithm="lloyd", copy_x=False)
    began = time.perf_counter()
    model.fit(points)
    seconds = time.perf_counter() - began
    if model.n_iter_ != iterations:
        sys.exit(f"scikit-learn stopped after {model.n_iter_} of {iterations} iterations")
    print(json.dumps({"seconds": seconds,
                      "inertia": inertia(points, model.cluster_centers_, model.labels_)}))


def check(path: str, centroids: int, iterations: int) -> None:
    """Lloyd's algorithm on scikit-learn's distances, but an empty cluster stays where it is."""
    points = numpy.load(path)
    columns = points.T.copy()
    centres = points[:centroids].copy()
    for _ in range(iterations):
        labels = metrics.pairwise_distances_argmin(points, centres)
        sizes = numpy.bincount(labels, minlength=centroids)
        sums = numpy.array([numpy.bincount(labels, column, centroids) for column in columns])
        centres[sizes > 0] = (sums[:, sizes > 0] / sizes[sizes > 0]).T
    labels = metrics.pairwise_distances_argmin(points, centres)
    print(json.dumps({"inertia": inertia(points, centres, labels)}))


def main(action: str, path: str, *words: str) -> None:
    if action == "make":
        make(path, int(words[0]), int(words[1]), words[2], words[3], int(words[4]))
    else:
        {"time": time_lloyd, "check": check}[action](path, int(words[0]), int(words[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
