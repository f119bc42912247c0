"""scikit-learn's Lloyd iterations for bench/kmeans.py, in the Python of the peers' environment.

    kmeans_sklearn.py make FILE.npy POINTS DIMS f64|f32 uniform|blobs BLOBS
    kmeans_sklearn.py time FILE.npy CENTROIDS ITERATIONS
"""
import importlib
import json
import sys
import time

# By name, so that type checks pass where these are not installed.
numpy = importlib.import_module("numpy")
cluster = importlib.import_module("sklearn.cluster")


def make(path: str, count: int, dims: int, precision: str, shape: str, blobs: int) -> None:
    """Draws from the distributions that loopscope-kmeans generates."""
    draw = numpy.random.default_rng(0)
    if shape == "blobs":
        centres = draw.uniform(-10, 10, (blobs, dims))
        points = centres[draw.integers(blobs, size=count)] + draw.normal(size=(count, dims))
    else:
        points = draw.random((count, dims))
    numpy.save(path, points.astype({"f64": "float64", "f32": "float32"}[precision]))


def time_lloyd(path: str, centroids: int, iterations: int) -> None:
    points = numpy.load(path)
    model = cluster.KMeans(centroids, init=points[:centroids].copy(), n_init=1, tol=0,
                           max_iter=iterations, algorithm="lloyd", copy_x=False)
    began = time.perf_counter()
    model.fit(points)
    seconds = time.perf_counter() - began
    if model.n_iter_ != iterations:
        sys.exit(f"scikit-learn stopped after {model.n_iter_} of {iterations} iterations")
    # Its own inertia is summed in the precision of the points, which in f32 is too coarse.
    offsets = points - model.cluster_centers_[model.labels_]
    inertia = float(numpy.square(offsets).sum(dtype="float64"))
    print(json.dumps({"seconds": seconds, "inertia": inertia}))


def main(action: str, path: str, *words: str) -> None:
    if action == "make":
        make(path, int(words[0]), int(words[1]), words[2], words[3], int(words[4]))
    else:
        time_lloyd(path, int(words[0]), int(words[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
