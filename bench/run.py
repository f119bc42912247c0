"""Runs the benchmark's suites, or those that the arguments name.

Exits with 1 when a target is missed. Run it on a machine that is otherwise idle.
"""
import importlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

# Each is a module here; timing.py says what it provides.
SUITES = ("recording", "reporting", "overhead", "stacks", "page", "limits", "kmeans", "haccmk",
          "spmv", "model", "rates", "studies", "rates", "counting")


def enter(suite: str, directory: str) -> None:
    # The tests' own reader and writer of streams, and their browser.
    sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
    module = importlib.import_module(suite)
    os.chdir(directory)
    sys.exit(0 if module.run() else 1)


def passes(suite: str) -> bool:
    """In a process of its own, a suite may give up root or fail without stopping the others."""
    print(f"== {suite}", flush=True)
    with tempfile.TemporaryDirectory(prefix="loopscope-bench-") as directory:
        process = multiprocessing.Process(target=enter, args=(suite, directory))
        process.start()
        process.join()
    return process.exitcode == 0


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in SUITES]:
        print(f"No suite is called {unknown[0]}. Choose from: {' '.join(SUITES)}", file=sys.stderr)
        return 2
    failed = [suite for suite in names or SUITES if not passes(suite)]
    if failed:
        print(f"Missed a target or failed: {' '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
