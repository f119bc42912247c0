"""Runs the workloads on every vector path, whatever this CPU has.

A test that takes the fixture `simd` runs once for each of PATHS:

    def test_answer(work, simd):
        work.run(*simd.command("loopscope-kmeans"), "--centroids", 3, ...)

A path that the CPU has uses the build under test. Otherwise NEON is cross-compiled and run under
qemu-user, and AVX-512, which qemu lacks, is compiled against SIMDe. That checks the source's logic
but not the instructions. Both are slow, so keep their problems small.

For this a kernel takes its intrinsics from common/intrinsics.h, and asks `#ifdef VECTOR_AVX512`,
never `__AVX512F__`. An intrinsic that SIMDe lacks fails to compile with "target specific option
mismatch": define it in emulated_avx512.h.
"""
import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import BUILD, ROOT, only_in_the_plain_pass

PATHS = ("portable", "avx2", "avx512", "neon")
CPU_FLAGS = {"portable": set(), "neon": {"asimd"}, "avx2": {"avx2", "fma"},
             "avx512": {"avx512f", "avx512vl", "avx512bw", "avx512dq"}}
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
# None of these has MPI.
VARIANTS = {
    "aarch64": ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
                "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc", "-DCMAKE_C_FLAGS=-O2"],
    "emulated": ["-DLOOPSCOPE_EMULATE_AVX512=ON", "-DCMAKE_C_FLAGS=-O1"],
}


def cpu_runs(path):
    return CPU_FLAGS[path] <= set(Path("/proc/cpuinfo").read_text().split())


def cmake(*arguments):
    # Under `make test`, these would tie the inner build to the outer one.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    result = subprocess.run(["cmake", *map(str, arguments)], env=env, text=True, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout


class Variants:
    """Builds a program when it is first asked for, and copies it to where any user can run it."""

    def __init__(self, directory):
        self.dir = directory
        self.configured = set()

    def program(self, variant, name):
        only_in_the_plain_pass()
        build, copy = BUILD / "variants" / variant, self.dir / variant / name
        if variant not in self.configured:
            cmake("-S", ROOT, "-B", build, "-DLOOPSCOPE_PROFILER=OFF", "-DLOOPSCOPE_MPI=OFF",
                  "-DLOOPSCOPE_STRICT=ON", "-DCMAKE_BUILD_TYPE=None", *VARIANTS[variant])
            copy.parent.mkdir()
            copy.parent.chmod(0o755)
            self.configured.add(variant)
        if not copy.exists():
            cmake("--build", build, "--parallel", len(os.sched_getaffinity(0)), "--target", name)
            shutil.copy(build / "bin" / name, copy)
        return copy


@dataclass
class VectorPath:
    name: str
    variants: Variants

    def command(self, program):
        """The words that start `program` on this path, --simd included."""
        if cpu_runs(self.name):
            start = [program]
        elif self.name == "neon":
            start = [*QEMU, self.variants.program("aarch64", program)]
        elif self.name == "avx512" and cpu_runs("avx2"):
            start = [self.variants.program("emulated", program)]
        else:
            pytest.skip(f"no way to run {self.name} on this {platform.machine()} CPU")
        return [*start, "--simd", self.name]
