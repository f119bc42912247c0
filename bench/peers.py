"""Finds the programs and libraries that the benchmark compares with.

Those in conda-packages.txt live in an environment that micromamba creates on first use, in
BUILD/peers or where LOOPSCOPE_PEERS says. Whatever is absent raises Unavailable.
"""
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from timing import BUILD, SOURCES, Unavailable

PREFIX = Path(os.environ.get("LOOPSCOPE_PEERS", BUILD / "peers")).resolve()


def is_installed(package: str) -> bool:
    return any(record.name.rsplit("-", 2)[0] == package
               for record in PREFIX.glob("conda-meta/*.json"))


def listed_with(package: str) -> list[str]:
    lines = (SOURCES / "conda-packages.txt").read_text().splitlines()
    (group,) = [words for line in lines if package in (words := line.partition("#")[0].split())]
    return group


def last_line(result: "subprocess.CompletedProcess[str]") -> str:
    return (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[-1]


@functools.cache
def install(package: str) -> str | None:
    """Returns the reason for a failure. Cached, so that each package is tried only once."""
    if not shutil.which("micromamba"):
        return f"{package} comes from conda-forge, and micromamba is not on PATH"
    print(f"Installing {package} in {PREFIX}", file=sys.stderr, flush=True)
    result = subprocess.run(
        ["micromamba", "install" if (PREFIX / "conda-meta").is_dir() else "create", "--yes",
         "--quiet", "--root-prefix", f"{PREFIX}-cache", "--prefix", str(PREFIX),
         "--override-channels", "--channel", "conda-forge", *listed_with(package)],
        capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        return f"micromamba could not install {package}: {last_line(result)}"
    return None


def conda(package: str) -> Path:
    """The environment that holds `package`, with its bin/, include/ and lib/."""
    if not all(map(is_installed, listed_with(package))) and (reason := install(package)):
        raise Unavailable(reason)
    return PREFIX


def python_with(package: str) -> Path:
    return conda(package) / "bin" / "python"


def build(name: str, compiler: str, *arguments: str | Path) -> Path:
    """Runs a compiler in bench/ and returns the program, which is BUILD/bench/NAME."""
    if not shutil.which(compiler):
        raise Unavailable(f"{compiler} is not on PATH")
    program = BUILD / "bench" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    result = subprocess.run([compiler, "-o", program, *arguments], cwd=SOURCES,
                            capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        print(result.stderr, file=sys.stderr)
        raise Unavailable(f"{compiler} could not build {name}")
    return program
